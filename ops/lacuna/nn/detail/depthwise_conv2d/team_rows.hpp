#pragma once

// How a GPU thread reads and writes the rows of its strip.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/common.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

/// `address + steps * stride`, in global memory; `steps * sizeof(T)` must fit an `int`. On CUDA it
/// is one instruction, where the compiler would take three or keep a pointer for each step.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* step_address(T* address, int steps, int stride) {
#ifdef __CUDA_ARCH__
  T* result;
  asm("mad.wide.s32 %0, %1, %2, %3;"
      : "=l"(result)
      : "r"(stride), "r"(steps * int{sizeof(T)}), "l"(address));
  __builtin_assume(__isGlobal(result));
  return result;
#else
  return address + std::int64_t{steps} * stride;
#endif
}

enum class Access {
  strided,   ///< Any strides and dilation.
  adjacent,  ///< Columns have stride 1, so their addresses cost nothing.
  staged,    ///< Likewise, in shared memory.
};

template <class T>
struct Plane {
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int row, int column) const {
    return data[row * row_stride + column * column_stride];
  }

  T* data;
  int rows;
  int columns;
  int row_stride;
  int column_stride;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Plane<T> plane_at(T* data, const ImageAxes& axes) {
  return {data, static_cast<int>(axes.row.extent), static_cast<int>(axes.column.extent),
          static_cast<int>(axes.row.stride), static_cast<int>(axes.column.stride)};
}

/// Where a strip starts, and its number of rows. Its rows and columns are a dilation apart.
struct StripRows {
  int row;
  int count;
  int column;
};

template <Access How>
KOKKOS_FORCEINLINE_FUNCTION int gap_of(const Sweep& sweep) {
  return How == Access::strided ? static_cast<int>(sweep.dilation) : 1;
}

template <class T, int Width, Access How>
class Cursor {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Cursor(const Plane<T>& plane, int row, int column,
                                     const Correlation& shape)
      : row_step_(gap_of<How>(shape.rows) * plane.row_stride),
        column_step_(is_strided ? gap_of<How>(shape.columns) * plane.column_stride : 1),
        at_(plane.data +
            (row * plane.row_stride + column * (is_strided ? plane.column_stride : 1))) {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Width; ++k) {
      const int own = column + k * gap_of<How>(shape.columns);
      if (static_cast<unsigned>(own) < static_cast<unsigned>(plane.columns)) columns_ |= 1U << k;
    }
  }

  /// Bit `k` says whether the plane has column `k`.
  KOKKOS_FORCEINLINE_FUNCTION unsigned columns() const { return columns_; }

  KOKKOS_FORCEINLINE_FUNCTION T* operator[](int k) const {
    if (How == Access::staged) return at_ + k;
    return is_strided ? step_address(at_, k, column_step_) : step_address(at_, 0, 0) + k;
  }

  KOKKOS_FORCEINLINE_FUNCTION void next_row() {
    at_ = How == Access::staged ? at_ + row_step_ : step_address(at_, 1, row_step_);
  }

 private:
  static constexpr bool is_strided = How == Access::strided;

  int row_step_;
  int column_step_;
  T* at_;
  unsigned columns_ = 0;
};

/// Reads one row after another. Outside the plane, and after the last of `rows`, they are zero.
template <class T, int Width, Access How>
class RowReader {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RowReader(const Plane<const T>& plane, const StripRows& rows,
                                        const Correlation& shape)
      : cursor_(plane, rows.row, rows.column, shape),
        row_(rows.row),
        gap_(gap_of<How>(shape.rows)),
        end_row_(max(min(rows.row + rows.count * gap_, plane.rows), 0)) {}

  KOKKOS_FORCEINLINE_FUNCTION unsigned columns() const { return cursor_.columns(); }

  /// Half stays as it is, because converting it would wait for the load.
  KOKKOS_FORCEINLINE_FUNCTION void next(T (&pixels)[Width]) {
    const unsigned inside = static_cast<unsigned>(row_) < end_row_ ? columns() : 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Width; ++k) {
      const T* const pixel = cursor_[k];
      pixels[k] = (inside & 1U << k) == 0 ? T{}
                  : How == Access::staged ? *pixel
                                          : load_constant(pixel);
    }
    cursor_.next_row();
    row_ += gap_;
  }

 private:
  Cursor<const T, Width, How> cursor_;
  int row_;
  int gap_;
  unsigned end_row_;
};

/// Whether every row of every strip of `Width` adjacent columns is one aligned access.
template <int Width, class T>
bool has_packed_strips(const T* data, const ImageAxes& axes) {
  const auto is_aligned = [](const Axis& axis) {
    return axis.extent == 1 || axis.stride % Width == 0;
  };
  return axes.column.extent % Width == 0 &&
         reinterpret_cast<std::uintptr_t>(data) % (Width * sizeof(T)) == 0 &&
         is_aligned(axes.batch) && is_aligned(axes.channel) && is_aligned(axes.row);
}

/// Takes one row after another, from `early` rows before `rows` on, and writes only those of
/// `rows`.
template <class T, int Width, Access How>
class RowWriter {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RowWriter(const Plane<T>& plane, const StripRows& rows, int early,
                                        const Correlation& shape, bool is_packed)
      : cursor_(plane, rows.row - early * gap_of<How>(shape.rows), rows.column, shape),
        taken_(-early),
        count_(rows.count),
        is_packed_(is_packed) {}

  KOKKOS_FORCEINLINE_FUNCTION void next(const Pack<T, Width>& pixels) {
    const bool is_wanted = static_cast<unsigned>(taken_++) < count_;
    if (How == Access::adjacent && is_packed_) {
      if (is_wanted) store_once(reinterpret_cast<Pack<T, Width>*>(cursor_[0]), pixels);
    } else {
      const unsigned inside = is_wanted ? cursor_.columns() : 0;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Width; ++k) {
        T* const pixel = cursor_[k];
        if ((inside & 1U << k) != 0) *pixel = pixels[k];
      }
    }
    cursor_.next_row();
  }

 private:
  Cursor<T, Width, How> cursor_;
  int taken_;
  unsigned count_;
  bool is_packed_;
};

}  // namespace lacuna::detail::nn
