#pragma once

// The copies that attention's vectors go through, and the sums over heads that share their keys.

#include <lacuna/detail/algorithm/staging.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/sparse/detail/attention/operands.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {

/// One pack of a head of the keys, from the heads of the queries that share it.
template <class Scalar>
struct SumOverGroup {
  static constexpr int features = pack_features<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t vector = packs.quotient(i);
    const std::int64_t stacked_row = heads.quotient(vector);
    const std::int64_t member = rows.quotient(stacked_row);
    const Place place{member, stacked_row - member * rows.divisor(),
                      vector - stacked_row * heads.divisor()};
    const std::int64_t first = (i - vector * packs.divisor()) * features;
    Accumulator<Scalar> sums[features] = {};
    for (int k = 0; k < group; ++k) {
      const auto part =
          WholePack<features>{first}.read(parts.at({member, place.row, place.head * group + k}), 1);
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < features; ++j) sums[j] += static_cast<Accumulator<Scalar>>(part[j]);
    }
    Pack<Scalar, features> whole;
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < features; ++j) whole[j] = static_cast<Scalar>(sums[j]);
    LoosePack<features>{first, 1, to.feature.extent}.write(to.at(place), to.feature.stride, whole);
  }

  Dense<const Scalar> parts;
  Dense<Scalar> to;
  Divider packs;
  Divider heads;
  Divider rows;
  int group;
};

template <class Exec, class Scalar, class MemorySpace>
class GroupStaging : public Staging<Exec, Scalar, MemorySpace> {
 public:
  using Staging<Exec, Scalar, MemorySpace>::Staging;

  /// Where a kernel should write the parts of `dense` that come from each of `group` heads.
  Dense<Scalar> parts_of(const Dense<Scalar>& dense, std::int64_t group) const {
    Dense<Scalar> parts = dense;
    parts.head.extent *= group;
    return group == 1 || dense.size() == 0 ? this->output(dense) : this->room_for(parts);
  }

  void deliver_sum(const Dense<Scalar>& parts, const Dense<Scalar>& dense) const {
    if (parts.head.extent == dense.head.extent) return this->deliver(parts, dense);
    for_each_index(this->exec_, this->label_, dense.size() / dense.feature.extent * packs_of(dense),
                   SumOverGroup<Scalar>{parts.read_only(), dense, Divider(packs_of(dense)),
                                        Divider(dense.head.extent), Divider(dense.row.extent),
                                        static_cast<int>(parts.head.extent / dense.head.extent)});
  }
};

}  // namespace lacuna::detail::attention_impl
