#pragma once

// The kernels gather whole, aligned packs. Vectors of any other kind go through copies, padded with
// zeros: a streaming pass costs far less than a narrow gather for every entry.

#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/sparse/detail/attention/sweep.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attend {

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

  void deliver(const Dense<Scalar>& written, const Dense<Scalar>& dense) const {
    if (written.data != dense.data) copy_dense(exec_, label_, written.read_only(), dense);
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

}  // namespace lacuna::detail::attend
