#pragma once

// For kernels that move whole, aligned packs. Vectors of any other kind go through copies, padded
// with zeros: a streaming pass costs far less than a narrow gather for every entry.

#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// The width in whole packs.
template <class T>
std::int64_t padded_width(const Dense<T>& dense) {
  return divide_up<std::int64_t>(dense.feature.extent, pack_size<T>) * pack_size<T>;
}

template <class T>
int packs_of(const Dense<T>& dense) {
  return static_cast<int>(padded_width(dense) / pack_size<T>);
}

/// Whether the kernels can take it as it is.
template <class T>
bool is_in_packs(const Dense<T>& dense) {
  return dense.size() == 0 ||
         (dense.has_contiguous_vectors() && dense.feature.extent % pack_size<T> == 0 &&
          dense.is_aligned() && dense.row.stride * sizeof(T) <= max_value<std::uint32_t>);
}

template <class Exec, class Scalar, class MemorySpace>
class Staging {
 public:
  Staging(const Exec& exec, const char* label, Scratch<Exec, MemorySpace>& scratch)
      : exec_(exec), label_(label), scratch_(scratch) {}

  Dense<const Scalar> input(const Dense<const Scalar>& dense) const {
    return is_in_packs(dense) ? dense : copy_of(dense).read_only();
  }

  /// Where a kernel should write `dense`.
  Dense<Scalar> output(const Dense<Scalar>& dense) const {
    return is_in_packs(dense) ? dense : room_for(dense);
  }

  /// Where a kernel should read and write `dense`.
  Dense<Scalar> updated(const Dense<Scalar>& dense) const {
    return is_in_packs(dense) ? dense : copy_of(dense.read_only());
  }

  void deliver(const Dense<Scalar>& written, const Dense<Scalar>& dense) const {
    if (written.data != dense.data) copy_dense(exec_, label_, written.read_only(), dense);
  }

 protected:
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

 private:
  Dense<Scalar> copy_of(const Dense<const Scalar>& dense) const {
    const Dense<Scalar> copy = room_for(dense);
    const std::int64_t padded = dense.size() / dense.feature.extent * padded_width(dense);
    if (padded > dense.size()) fill(exec_, label_, copy.data, padded, Scalar{});
    copy_dense(exec_, label_, dense, copy);
    return copy;
  }

  Scratch<Exec, MemorySpace>& scratch_;
};

}  // namespace lacuna::detail
