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
    const std::int64_t first = take_digit(i, packs) * features;
    const std::int64_t head = take_digit(i, heads);
    const std::int64_t row = take_digit(i, rows);
    const Place place{i, row, head};
    Accumulator<Scalar> sums[features] = {};
    for (int k = 0; k < group; ++k) {
      const auto part = WholePack<features>{first}.read(parts.at({i, row, head * group + k}), 1);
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

/// Additive scores are the dot products of `(1, q)` and `(k, 1)`.
template <class Scalar>
struct PairWithOne {
  KOKKOS_FUNCTION Pack<Scalar, pack_features<Scalar>> operator()(std::int64_t i) const {
    const std::int64_t row = take_digit(i, rows);
    const std::int64_t head = take_digit(i, heads);
    const Scalar own = *from.at({i, row, head});
    return {{is_second ? Scalar(1) : own, is_second ? own : Scalar(1)}};
  }

  Dense<const Scalar> from;
  Divider rows;
  Divider heads;
  bool is_second;
};

template <class Exec, class Scalar, class MemorySpace>
class GroupStaging : public Staging<Exec, Scalar, MemorySpace> {
 public:
  using Staging<Exec, Scalar, MemorySpace>::Staging;

  /// Of the queries or the keys.
  Dense<const Scalar> scored(const Dense<const Scalar>& dense, bool is_additive,
                             bool is_query) const {
    if (!is_additive) return this->input(dense);
    const Dense<Scalar> room = this->room_for(dense);
    generate(this->exec_, this->label_,
             reinterpret_cast<Pack<Scalar, pack_features<Scalar>>*>(room.data), dense.size(),
             PairWithOne<Scalar>{dense, Divider(dense.row.extent), Divider(dense.head.extent),
                                 is_query});
    return room.read_only();
  }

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
