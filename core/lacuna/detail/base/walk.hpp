#pragma once

// One number for an element of several axes, and where that element lies in each of some tensors.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/tensor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace lacuna::detail {

/// The same extents as each of `Count` tensors lays them out.
template <std::size_t Count>
using SharedAxes = std::array<Axes, Count>;

/// Reorders the axes so that row-major order is the order of tensor `leader` in memory.
template <std::size_t Count>
[[gnu::noinline]] SharedAxes<Count> in_memory_order(SharedAxes<Count> tensors, int leader) {
  const Axes& order = tensors[leader];
  for (int next = 1; next < order.rank(); ++next) {
    for (int axis = next; axis > 0 && order[axis - 1].stride < order[axis].stride; --axis) {
      for (Axes& tensor : tensors) std::swap(tensor[axis - 1], tensor[axis]);
    }
  }
  return tensors;
}

/// The same row-major order on the fewest axes, at least one.
template <std::size_t Count>
[[gnu::noinline]] SharedAxes<Count> merged(const SharedAxes<Count>& tensors) {
  SharedAxes<Count> result;
  for (int axis = 0; axis < tensors[0].rank(); ++axis) {
    const std::int64_t extent = tensors[0][axis].extent;
    if (extent == 1) continue;
    const int last = result[0].rank() - 1;
    bool continues = last >= 0;
    for (std::size_t t = 0; continues && t < Count; ++t) {
      continues = result[t][last].stride == extent * tensors[t][axis].stride;
    }
    for (std::size_t t = 0; t < Count; ++t) {
      if (continues) {
        result[t][last] = {result[t][last].extent * extent, tensors[t][axis].stride};
      } else {
        result[t].push_back(tensors[t][axis]);
      }
    }
  }
  if (result[0].rank() == 0) {
    for (Axes& tensor : result) tensor.push_back({1, 0});
  }
  return result;
}

template <std::size_t Count>
struct Offsets {
  KOKKOS_FUNCTION std::int64_t operator[](int tensor) const { return in[tensor]; }
  std::int64_t in[Count];
};

/// Numbers the elements in row-major order. Tensors without gaps need no division for that.
template <std::size_t Count>
class Walk {
 public:
  [[gnu::noinline]] explicit Walk(const SharedAxes<Count>& tensors) {
    const SharedAxes<Count> axes = merged(tensors);
    size_ = axes[0].size();
    inner_count_ = axes[0].rank() - 1;
    for (std::size_t t = 0; t < Count; ++t) outer_.in[t] = axes[t][0].stride;
    for (int level = 0; level < inner_count_; ++level) {
      const int axis = inner_count_ - level;
      inner_[level].extent = Divider(axes[0][axis].extent);
      for (std::size_t t = 0; t < Count; ++t) inner_[level].strides.in[t] = axes[t][axis].stride;
    }
  }

  KOKKOS_FUNCTION std::int64_t size() const { return size_; }

  /// Whether every element is `step()` from the one before.
  KOKKOS_FUNCTION bool is_flat() const { return inner_count_ == 0; }
  KOKKOS_FUNCTION const Offsets<Count>& step() const { return outer_; }

  KOKKOS_FORCEINLINE_FUNCTION Offsets<Count> operator()(std::int64_t number) const {
    Offsets<Count> offsets{};
    LACUNA_IMPL_NO_UNROLL
    for (int level = 0; level < inner_count_; ++level) {
      const Level& inner = inner_[level];
      const std::int64_t rest = inner.extent.quotient(number);
      advance(offsets, number - rest * inner.extent.divisor(), inner.strides);
      number = rest;
    }
    advance(offsets, number, outer_);
    return offsets;
  }

 private:
  struct Level {
    Divider extent{1};
    Offsets<Count> strides{};
  };

  KOKKOS_FORCEINLINE_FUNCTION static void advance(Offsets<Count>& offsets, std::int64_t steps,
                                                  const Offsets<Count>& strides) {
    LACUNA_IMPL_UNROLL
    for (std::size_t t = 0; t < Count; ++t) offsets.in[t] += steps * strides.in[t];
  }

  std::int64_t size_;
  int inner_count_;
  Offsets<Count> outer_;
  // Fastest first. With the outer one there is room for a View's axes and its elements' bytes.
  Level inner_[most_view_axes];
};

}  // namespace lacuna::detail
