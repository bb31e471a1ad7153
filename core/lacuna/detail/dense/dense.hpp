#pragma once

// Dense arguments, reduced to a pointer and four axes.

#include <lacuna/detail/arguments.hpp>
#include <lacuna/detail/divider.hpp>
#include <lacuna/detail/footprint.hpp>
#include <lacuna/detail/scalar.hpp>
#include <lacuna/detail/vectors/pack.hpp>
#include <lacuna/error.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace lacuna::detail {

/// An axis of one element has stride 0, so that any index on it broadcasts.
struct Axis {
  bool is_contiguous() const { return extent <= 1 || stride == 1; }

  std::int64_t extent = 1;
  std::int64_t stride = 0;
};

/// One vector of a dense operand.
struct Place {
  std::int64_t member;
  std::int64_t row;
  std::int64_t head;
};

template <class T>
struct Dense {
  KOKKOS_FUNCTION T* at(const Place& place) const {
    return data + place.member * member.stride + place.row * row.stride + place.head * head.stride;
  }

  std::array<Axis, 4> axes() const { return {member, row, head, feature}; }
  std::int64_t size() const { return member.extent * row.extent * head.extent * feature.extent; }
  bool has_contiguous_vectors() const { return feature.is_contiguous(); }
  bool is_aligned() const { return is_pack_aligned(data, member.stride, row.stride, head.stride); }
  Dense transposed() const { return {data, member, feature, head, row}; }
  Dense<const T> read_only() const { return {data, member, row, head, feature}; }

  /// The same extents, without gaps, at `memory`. `order` lists the axes, fastest first.
  template <class U>
  Dense<U> packed(U* memory, const std::array<Axis Dense<U>::*, 4>& order) const {
    Dense<U> result{memory, member, row, head, feature};
    std::int64_t stride = 1;
    for (const auto axis : order) {
      (result.*axis).stride = (result.*axis).extent == 1 ? 0 : stride;
      stride *= (result.*axis).extent;
    }
    return result;
  }
  template <class U>
  Dense<U> packed(U* memory) const {
    return packed(memory, {&Dense<U>::feature, &Dense<U>::head, &Dense<U>::row, &Dense<U>::member});
  }

  T* data;
  Axis member;
  Axis row;
  Axis head;
  Axis feature;
};

/// One axis of a View.
template <class View>
Axis axis_of(const View& view, int number) {
  return {extent_of(view, number), view.extent(number) == 1 ? 0 : stride_of(view, number)};
}

inline void require_axis(const char* op, const char* name, const char* axis, std::int64_t extent,
                         std::int64_t expected) {
  if (extent != expected) {
    throw ShapeError(message(op, name, " has ", extent, " ", axis, " but must have ", expected));
  }
}

/// Whether two operands may have an element in common. Column blocks of one row-major array have
/// none, although their address ranges interleave.
template <class A, class B>
bool may_share_elements(const Dense<A>& a, const Dense<B>& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  // The bytes spanned by the axes whose stride is no multiple of `period` bytes.
  const auto reach = [](const auto& dense, std::int64_t period) {
    constexpr std::int64_t element = sizeof(*dense.data);
    std::int64_t last = 0;
    for (const Axis& axis : dense.axes()) {
      if (axis.stride * element % period != 0) last += (axis.extent - 1) * axis.stride;
    }
    return (last + 1) * element;
  };
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(b.data) -
                                                  reinterpret_cast<std::uintptr_t>(a.data));
  constexpr std::int64_t whole = highest<std::int64_t>;
  if (distance >= reach(a, whole) || -distance >= reach(b, whole)) return false;
  const auto interleaves = [&](const Axis& axis) {
    const std::int64_t bytes = axis.stride * static_cast<std::int64_t>(sizeof(A));
    if (bytes == 0) return false;
    const std::int64_t phase = (distance % bytes + bytes) % bytes;
    return phase >= reach(a, bytes) && phase + reach(b, bytes) <= bytes;
  };
  const auto axes = a.axes();
  return std::none_of(axes.begin(), axes.end(), interleaves);
}

template <class T>
Footprint footprint_of(const Dense<T>& dense) {
  Axes axes;
  for (const Axis& axis : dense.axes()) axes.push_back({axis.extent, axis.stride});
  return Tensor<T>{dense.data, axes};
}

template <class A, class B>
void require_no_shared_elements(const char* op, const char* output_name, const Dense<A>& output,
                                const char* input_name, const Dense<B>& input) {
  footprint_of(output).require_writable(op, output_name);
  footprint_of(input).require_memory(op, input_name);
  if (may_share_elements(output, input)) {
    throw ArgumentError(message(op, output_name, " must not overlap ", input_name));
  }
}

/// Finds the place of a stacked row. The row primitives' sets count the heads and, for a single
/// matrix that is broadcast, the members.
class Stacking {
 public:
  Stacking(std::int64_t rows, std::int64_t heads) : rows_(rows), heads_(heads) {}

  std::int64_t heads() const { return heads_.divisor(); }

  KOKKOS_FUNCTION std::int64_t member(std::int64_t stacked_row) const {
    return rows_.quotient(stacked_row);
  }

  KOKKOS_FUNCTION Place operator()(int set, std::int64_t stacked_row) const {
    const std::int64_t copy = heads_.quotient(set);
    const std::int64_t own = member(stacked_row);
    return {copy + own, stacked_row - own * rows_.divisor(), set - copy * heads_.divisor()};
  }

 private:
  Divider rows_;
  Divider heads_;
};

}  // namespace lacuna::detail
