#pragma once

// The shapes of the strip kernels, and which correlations they serve.

#include <lacuna/nn/detail/correlation.hpp>
#include <lacuna/nn/detail/strips/rows.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

/// A filter of `Size` x `Size`. A step reads `Down` source rows and completes `Up` target rows.
template <class T, int Size, int Down, int Up, Access How>
struct StripShape {
  static constexpr int size = Size;
  static constexpr int down = Down;
  static constexpr int up = Up;
  static constexpr Access access = How;
  /// The target rows that one step's source rows reach.
  static constexpr int open_rows = (Size + Down - 1) / Down;

  /// The filter's row between a step's source row `r` and an open row, or a negative number.
  KOKKOS_FUNCTION static constexpr int tap_row(int r, int open) {
    return Size - Down + r - open * Down;
  }

  /// Four source columns, besides the overlap, for a thread: with more, a warp's load from one row
  /// would need too many cache lines. Strided half needs more to keep enough bytes in flight.
  static constexpr int width =
      (sizeof(T) == 2 && Size == 3 && Up == 1 && How == Access::strided ? 8 : 4) / Down;

 protected:
  /// From the figures for `float`. A `double` takes two registers.
  static constexpr int in_registers(int for_float) {
    return max(for_float * 4 / int{sizeof(Accumulator<T>)}, 1);
  }
  static constexpr int batch_of(int steps) {
    return How == Access::staged ? 1 : in_registers(steps);
  }
  static constexpr unsigned resident_of(int teams) { return in_registers(teams); }
};

/// `batch` steps have their loads in flight together, and `resident_teams` is the most that leaves
/// registers for those. A strip starts with steps that complete nothing, so the larger the filter
/// the taller it is; short strips read memory more nearly in order.
template <class T, int Size, int Down, int Up, Access How>
struct CorrelateStrip : StripShape<T, Size, Down, Up, How> {
  using Shape = StripShape<T, Size, Down, Up, How>;
  static constexpr bool is_wide = Shape::width * Down > 4;
  static constexpr int batch = Shape::batch_of(is_wide ? 4 - Down
                                               : Size == 3 || (Size == 5 && Down * Up == 1) ? 4
                                                                                            : 2);
  static constexpr unsigned resident_teams = Shape::resident_of(Size > 3    ? 4
                                                                : is_wide   ? 5
                                                                : Down == 2 ? 6
                                                                            : 8);
  static constexpr int tallest = Size == 3 ? (sizeof(T) == 2 ? 16 : 8) : Size == 5 ? 32 : 64;
};

template <class T, int Size, int Down, int Up, Access How>
struct FilterGradStrip : StripShape<T, Size, Down, Up, How> {
  using Shape = StripShape<T, Size, Down, Up, How>;
  static constexpr bool is_wide = Shape::width * Down > 4;
  static constexpr int batch = Shape::batch_of(Size == 7               ? 1
                                               : Size == 3 && !is_wide ? 4 / Down
                                                                       : 2);
  static constexpr unsigned resident_teams = Shape::resident_of(Size > 3 || is_wide ? 4 : 4 + Down);
  static constexpr int tallest = 64;
};

/// Strips are made shorter until there are this many, which fill a large GPU.
inline constexpr std::int64_t enough_strips = 1 << 16;
inline constexpr std::int64_t shortest_strip = 4;

/// Whether the strip kernels serve `shape`.
inline bool suits_strips(const Correlation& shape) {
  const std::int64_t size = shape.filter.row.extent;
  const std::int64_t stride = shape.rows.down * shape.rows.up;
  const bool is_dilated = shape.rows.dilation > 1 || shape.columns.dilation > 1;
  return (size == 3 || size == 5 || size == 7) && shape.filter.column.extent == size &&
         stride <= (is_dilated ? 1 : 2) && shape.columns.down == shape.rows.down &&
         shape.columns.up == shape.rows.up && shape.terms == 1 && shape.has_int_planes();
}

inline bool has_adjacent_columns(const Correlation& shape) {
  return shape.source.column.stride == 1 && shape.target.column.stride == 1 &&
         shape.rows.dilation == 1 && shape.columns.dilation == 1;
}

template <class T>
struct Tag {
  using type = T;
};

/// Calls `use(Tag<Strip<T, Size, Down, Up, How>>())` for a `shape` that suits strips. Only with
/// `Adjoint` may it have an `up` of 2, and only without a `down` of 2.
template <template <class, int, int, int, Access> class Strip, class T, bool Adjoint, class Use>
void with_strip(const Correlation& shape, Access access, const Use& use) {
  const auto with_size = [&](auto stride, auto how) {
    constexpr int down = Adjoint ? 1 : decltype(stride)::value;
    constexpr int up = Adjoint ? decltype(stride)::value : 1;
    const std::int64_t size = shape.filter.row.extent;
    if (size == 3) use(Tag<Strip<T, 3, down, up, decltype(how)::value>>());
    if (size == 5) use(Tag<Strip<T, 5, down, up, decltype(how)::value>>());
    if (size == 7) use(Tag<Strip<T, 7, down, up, decltype(how)::value>>());
  };
  const auto with_stride = [&](auto how) {
    if (shape.rows.down * shape.rows.up == 1)
      return with_size(std::integral_constant<int, 1>(), how);
    with_size(std::integral_constant<int, 2>(), how);
  };
  if (access == Access::strided) with_stride(std::integral_constant<Access, Access::strided>());
  if (access == Access::adjacent) with_stride(std::integral_constant<Access, Access::adjacent>());
  if (access == Access::staged) with_stride(std::integral_constant<Access, Access::staged>());
}

}  // namespace lacuna::detail::nn
