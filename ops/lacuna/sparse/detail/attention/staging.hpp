#pragma once

// The kernels gather whole, aligned packs. Vectors of any other kind go through copies, padded with
// zeros: a streaming pass costs far less than a narrow gather for every entry.

#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/sparse/detail/attention/operands.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {

template <class T>
int packs_of(const Dense<T>& dense) {
  return static_cast<int>(
      divide_up<std::int64_t>(dense.feature.extent, pack_features<std::remove_const_t<T>>));
}

/// Whether the kernels can take it as it is.
template <class T>
bool is_direct(const Dense<T>& dense) {
  constexpr int features = pack_features<std::remove_const_t<T>>;
  const auto is_whole = [](std::int64_t elements) { return elements % features == 0; };
  return dense.has_contiguous_vectors() && is_whole(dense.feature.extent) &&
         is_whole(dense.member.stride) && is_whole(dense.row.stride) &&
         is_whole(dense.head.stride) && dense.row.stride * sizeof(T) <= max_value<std::uint32_t> &&
         reinterpret_cast<std::uintptr_t>(dense.data) % (features * sizeof(T)) == 0;
}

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
class Staging {
 public:
  Staging(const Exec& exec, const char* label, Scratch<Exec, MemorySpace>& scratch)
      : exec_(exec), label_(label), scratch_(scratch) {}

  Dense<const Scalar> input(const Dense<const Scalar>& dense) const {
    if (dense.size() == 0 || is_direct(dense)) return dense;
    const Dense<Scalar> copy = room_for(dense);
    const std::int64_t padded = padded_size(dense);
    if (padded > dense.size()) fill(exec_, label_, copy.data, padded, Scalar{});
    copy_dense(exec_, label_, dense, copy);
    return copy.read_only();
  }

  /// Where a kernel should write `dense`.
  Dense<Scalar> output(const Dense<Scalar>& dense) const {
    return dense.size() == 0 || is_direct(dense) ? dense : room_for(dense);
  }

  /// Where a kernel should write the parts of `dense` that come from each of `group` heads.
  Dense<Scalar> output(const Dense<Scalar>& dense, std::int64_t group) const {
    Dense<Scalar> parts = dense;
    parts.head.extent *= group;
    return group == 1 || dense.size() == 0 ? output(dense) : room_for(parts);
  }

  void deliver(const Dense<Scalar>& written, const Dense<Scalar>& dense) const {
    if (written.data == dense.data) return;
    if (written.head.extent == dense.head.extent) {
      copy_dense(exec_, label_, written.read_only(), dense);
    } else {
      for_each_index(
          exec_, label_, dense.size() / dense.feature.extent * packs_of(dense),
          SumOverGroup<Scalar>{written.read_only(), dense, Divider(packs_of(dense)),
                               Divider(dense.head.extent), Divider(dense.row.extent),
                               static_cast<int>(written.head.extent / dense.head.extent)});
    }
  }

 private:
  template <class T>
  static std::int64_t padded_width(const Dense<T>& dense) {
    return std::int64_t{packs_of(dense)} * pack_features<Scalar>;
  }
  template <class T>
  static std::int64_t padded_size(const Dense<T>& dense) {
    return dense.size() / dense.feature.extent * padded_width(dense);
  }

  template <class T>
  Dense<Scalar> room_for(const Dense<T>& dense) const {
    Dense<T> padded = dense;
    padded.feature.extent = padded_width(dense);
    // Rows next to each other, so that their stride is small whatever the number of heads.
    using D = Dense<Scalar>;
    D room = padded.packed(scratch_.template take<Scalar>(padded.size()),
                           {&D::feature, &D::row, &D::head, &D::member});
    room.feature.extent = dense.feature.extent;
    return room;
  }

  const Exec& exec_;
  const char* label_;
  Scratch<Exec, MemorySpace>& scratch_;
};

}  // namespace lacuna::detail::attention_impl
