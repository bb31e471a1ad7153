#pragma once

// A batch of square systems as kernels see it, whether its matrices are sparse or dense.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/linalg/detail/solvers/groups.hpp>

#include <cstdint>

namespace lacuna::detail::solvers {

/// Member `m` is head `m % heads` of matrix `m / heads`.
struct Extents {
  KOKKOS_FUNCTION std::int64_t members() const { return batch * heads; }

  std::int64_t batch = 0;
  std::int64_t heads = 1;
  std::int64_t rows = 0;
  bool has_batch_axis = false;
};

/// Offsets or columns of either width.
struct IndexArray {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](std::int64_t i) const {
    return is_wide ? static_cast<const std::int64_t*>(data)[i]
                   : std::int64_t{static_cast<const std::uint32_t*>(data)[i]};
  }

  const void* data;
  bool is_wide;
};

/// `alpha` or `beta` of a shift.
template <class Scalar>
struct Coefficient {
  KOKKOS_FORCEINLINE_FUNCTION Scalar operator[](std::int64_t member) const {
    if (!each) return number;
    if constexpr (is_complex<Scalar>) {
      if (has_imaginary_parts) return {each[member * stride], each[member * stride + 1]};
    }
    return each[member * stride];
  }

  Scalar number;
  const RealOf<Scalar>* each = nullptr;
  std::int64_t stride = 0;
  bool has_imaginary_parts = false;
};

/// One member's matrix.
template <class Scalar>
struct Matrix {
  /// Calls `visit(row, column, entry)`, without the shift. One thread takes a row's duplicates.
  template <class Group, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_entry(const Group& group, const Visit& visit) const {
    if (!offsets.data) {
      const bool by_rows = column_stride < row_stride;
      const auto row_of = [&](int cell, int line) { return by_rows ? line : cell - line * rows; };
      const auto line_of = [&](int cell) { return static_cast<int>(by_length.quotient(cell)); };
      const auto load = [&](int cell) {
        const int line = line_of(cell);
        return values[line * max(row_stride, column_stride) +
                      (cell - line * rows) * min(row_stride, column_stride)];
      };
      return map(group, rows * rows, load, [&](int cell, const Scalar& entry) {
        const int line = line_of(cell);
        visit(row_of(cell, line), by_rows ? cell - line * rows : line, entry);
      });
    }
    group.for_each(0, rows, [&](int row) {
      constexpr int batch = Group::is_single ? 1 : 4;
      const std::int64_t end = offsets[first_row + row + 1];
      for (std::int64_t entry = offsets[first_row + row]; entry < end; entry += batch) {
        int places[batch];
        Scalar items[batch];
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < batch; ++k) {
          places[k] = static_cast<int>(columns[min(entry + k, end - 1)]);
          items[k] = values[min(entry + k, end - 1)];
        }
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (entry + k < end) visit(row, places[k], items[k]);
        }
      }
    });
  }

  int rows;
  const Scalar* values;
  Scalar alpha;
  Scalar beta;
  /// Null for a dense matrix, which has the strides instead.
  IndexArray offsets{};
  IndexArray columns{};
  std::int64_t first_row = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  Divider by_length{};
};

template <class Scalar>
struct Matrices {
  KOKKOS_FORCEINLINE_FUNCTION Matrix<Scalar> operator[](std::int64_t member) const {
    const std::int64_t matrix = heads.quotient(member);
    Matrix<Scalar> own = first;
    own.values += matrix * batch_stride + (member - matrix * heads.divisor()) * head_stride;
    own.first_row = matrix * stacked_rows;
    own.alpha = alpha[member];
    own.beta = beta[member];
    return own;
  }

  Matrix<Scalar> first{};
  Divider heads;
  std::int64_t batch_stride = 0;
  std::int64_t head_stride = 0;
  /// From one matrix's offsets to the next; 0 if all have one pattern.
  std::int64_t stacked_rows = 0;
  Coefficient<Scalar> alpha{0};
  Coefficient<Scalar> beta{1};
};

/// The members in the lanes of a Number. Spare lanes repeat the last, and write nothing.
struct Members {
  KOKKOS_FORCEINLINE_FUNCTION static Members from(std::int64_t first, int lanes,
                                                  std::int64_t count) {
    return {min(first, count - 1), static_cast<int>(min<std::int64_t>(count - first, lanes))};
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](int lane) const {
    return first + max(min(lane, used - 1), 0);
  }

  std::int64_t first;
  /// Not positive in a spare group.
  int used;
};

/// Each member's right-hand sides and solutions.
template <class Scalar>
struct Sides {
  /// Batch, head, feature, and the parts of a complex number beside a real matrix.
  static constexpr int most_axes = 4;

  struct Step {
    std::int64_t b;
    std::int64_t x;
  };

  KOKKOS_FORCEINLINE_FUNCTION Step place_of(std::int64_t member, std::int64_t side) const {
    const std::int64_t matrix = heads.quotient(member);
    const std::int64_t head = member - matrix * heads.divisor();
    Step place{matrix * batch_step.b + head * head_step.b,
               matrix * batch_step.x + head * head_step.x};
    LACUNA_IMPL_UNROLL
    for (int axis = 0; axis < most_axes; ++axis) {
      if (side == 0) break;
      const std::int64_t rest = extents[axis].quotient(side);
      place.b += (side - rest * extents[axis].divisor()) * steps[axis].b;
      place.x += (side - rest * extents[axis].divisor()) * steps[axis].x;
      side = rest;
    }
    return place;
  }

  /// Calls `use(row, b)`, or with `x` if it `reads_x`.
  template <class Number, class Group, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void read(const Group& group, const Members& members, int side,
                                        bool reads_x, const Use& use) const {
    const Scalar* from[members_in<Number>];
    for (int lane = 0; lane < members_in<Number>; ++lane) {
      const Step place = place_of(members[lane], side);
      from[lane] = reads_x ? x + place.x : b + place.b;
    }
    const std::int64_t stride = reads_x ? row_step.x : row_step.b;
    group.for_each(0, rows, [&](int row) {
      use(row, conjugate_if(conjugate,
                            gather<Number>([&](int lane) { return from[lane][row * stride]; })));
    });
  }

  /// Sets each row of one member's `x` to `value_at(row)`.
  template <class Group, class ValueAt>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Group& group, std::int64_t member, int side,
                                         const ValueAt& value_at) const {
    Scalar* const to = x + place_of(member, side).x;
    group.for_each(0, rows,
                   [&](int row) { to[row * row_step.x] = conjugate_if(conjugate, value_at(row)); });
  }

  /// Makes all of a member's solutions NaN.
  template <class Group>
  KOKKOS_FUNCTION void spoil(const Group& group, std::int64_t member) const {
    for (int side = 0; side < count; ++side) {
      write(group, member, side, [](int /*row*/) { return not_a_number<Scalar>(); });
    }
  }

  const Scalar* b = nullptr;
  Scalar* x = nullptr;
  int rows = 0;
  /// Of each member.
  int count = 0;
  /// Whether the matrix is conjugated. Kernels conjugate `b` and `x` instead.
  bool conjugate = false;
  Divider heads;
  Step batch_step{};
  Step head_step{};
  Step row_step{};
  Divider extents[most_axes];
  Step steps[most_axes]{};
};

}  // namespace lacuna::detail::solvers
