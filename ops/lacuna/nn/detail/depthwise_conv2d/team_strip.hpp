#pragma once

// A GPU thread's way down a strip of a few columns, one row at a time.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/common.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/team_rows.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

// The shapes of the strips.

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
  static constexpr int batch = Shape::batch_of(Size > 7  ? 1
                                               : is_wide ? 4 - Down
                                               : Size == 3 || (Size == 5 && Down * Up == 1) ? 4
                                                                                            : 2);
  static constexpr unsigned resident_teams = Shape::resident_of(Size > 7    ? 3
                                                                : Size > 3  ? 4
                                                                : is_wide   ? 5
                                                                : Down == 2 ? 6
                                                                            : 8);
  static constexpr int tallest = Size == 3 ? (sizeof(T) == 2 ? 16 : 8) : Size == 5 ? 32 : 64;
};

template <class T, int Size, int Down, int Up, Access How>
struct FilterGradStrip : StripShape<T, Size, Down, Up, How> {
  using Shape = StripShape<T, Size, Down, Up, How>;
  static constexpr bool is_wide = Shape::width * Down > 4;
  static constexpr int batch = Shape::batch_of(Size >= 7               ? 1
                                               : Size == 3 && !is_wide ? 4 / Down
                                                                       : 2);
  static constexpr unsigned resident_teams = Shape::resident_of(Size > 7              ? 3
                                                                : Size > 3 || is_wide ? 4
                                                                                      : 4 + Down);
  static constexpr int tallest = 64;
};

// A correlation with a small square filter, in registers. A thread keeps the taps, walks down a
// strip, and adds each source row to all the target rows that it reaches.

template <class T, class Strip>
class StripFilter {
  using Sum = Accumulator<T>;
  static constexpr int size = Strip::size;
  static constexpr int down = Strip::down;
  static constexpr int up = Strip::up;
  /// With an `up` of 2, the parity of the padding decides which columns use which taps. One more
  /// column than is written keeps that out of the register numbers.
  static constexpr int computed = Strip::width + up - 1;
  static constexpr int window = ((computed - 1) * down + size - 1) / up + 1;

  using OpenRows = Sum[Strip::open_rows][computed];
  using Writer = RowWriter<T, Strip::width, Strip::access>;

 public:
  KOKKOS_FORCEINLINE_FUNCTION StripFilter(const T* first_tap, const FilterAxes& axes) {
    LACUNA_IMPL_UNROLL
    for (int a = 0; a < size; ++a) {
      LACUNA_IMPL_UNROLL
      for (int b = 0; b < size; ++b) {
        taps_[a][b] = static_cast<Sum>(
            load_constant(first_tap + a * axes.row.stride + b * axes.column.stride));
      }
    }
  }

  /// Whether `apply` gives the right sums.
  KOKKOS_FORCEINLINE_FUNCTION bool suits(const Correlation& shape) const {
    if (!shape.omits_padding) return true;
    Sum zero = 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < size * size; ++k)
      zero = multiply_add(taps_[k / size][k % size], Sum{0}, zero);
    return zero == 0;
  }

  /// Writes `rows` of the target slowly, with no terms for padding.
  KOKKOS_FORCEINLINE_FUNCTION static void apply_inside(const T* first_tap, const Correlation& shape,
                                                       const Plane<const T>& source,
                                                       const Plane<T>& target,
                                                       const StripRows& rows) {
    LACUNA_IMPL_NO_UNROLL
    for (int pixel = 0; pixel < rows.count * Strip::width; ++pixel) {
      const int row = rows.row + pixel / Strip::width * gap_of<Strip::access>(shape.rows);
      const int column = rows.column + pixel % Strip::width * gap_of<Strip::access>(shape.columns);
      if (column >= target.columns) continue;
      Sum sum = 0;
      LACUNA_IMPL_NO_UNROLL
      for (int k = 0; k < size * size; ++k) {
        const int i = shape.rows.reach(row, k / size);
        const int j = shape.columns.reach(column, k % size);
        if (i % up != 0 || j % up != 0) continue;
        if (!in_range(i / up, source.rows) || !in_range(j / up, source.columns)) continue;
        const T tap =
            first_tap[k / size * shape.filter.row.stride + k % size * shape.filter.column.stride];
        sum = multiply_add(static_cast<Sum>(source(i / up, j / up)), static_cast<Sum>(tap), sum);
      }
      target(row, column) = static_cast<T>(sum);
    }
  }

  /// Writes `rows` of the target.
  KOKKOS_FORCEINLINE_FUNCTION void apply(const Correlation& shape, const Plane<const T>& source,
                                         const Plane<T>& target, const StripRows& rows,
                                         bool is_packed) const {
    const auto top = static_cast<int>(shape.rows.before);
    const auto left = static_cast<int>(shape.columns.before);
    const int shift = left & (up - 1);
    // The first steps complete rows above the strip, and without all their terms.
    const int early = Strip::open_rows - 1 + ((rows.row - top) & (up - 1));
    const int steps = (early + rows.count + up - 1) / up;
    const int above = (early * down - size + down) * gap_of<Strip::access>(shape.rows);
    RowReader<T, window, Strip::access> reader(source,
                                               {(rows.row * down - top - above) / up, steps * down,
                                                (rows.column * down - left - shift) / up},
                                               shape);
    Writer writer(target, rows, early, shape, is_packed);
    OpenRows sums = {};
    LACUNA_IMPL_NO_UNROLL
    for (int to_do = steps; to_do > 0; to_do -= Strip::batch) {
      T pixels[Strip::batch * down][window];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Strip::batch * down; ++k) reader.next(pixels[k]);
      LACUNA_IMPL_UNROLL
      for (int step = 0; step < Strip::batch; ++step) {
        if (step >= to_do) continue;
        LACUNA_IMPL_UNROLL
        for (int r = 0; r < down; ++r) add_row(r, pixels[step * down + r], sums);
        complete_rows(shift, writer, sums);
      }
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void add_row(int r, const T (&pixels)[window], OpenRows& sums) const {
    LACUNA_IMPL_UNROLL
    for (int open = 0; open < Strip::open_rows; ++open) {
      const int a = Strip::tap_row(r, open);
      if (a < 0) continue;
      LACUNA_IMPL_UNROLL
      for (int b = 0; b < size; ++b) {
        LACUNA_IMPL_UNROLL
        for (int t = 0; t < computed; ++t) {
          const int reach = t * down + b;
          if (reach % up != 0) continue;
          sums[open][t] =
              multiply_add(static_cast<Sum>(pixels[reach / up]), taps_[a][b], sums[open][t]);
        }
      }
    }
  }

  /// Moving the other rows up is free: the next multiply-add names another register.
  KOKKOS_FORCEINLINE_FUNCTION static void complete_rows(int shift, Writer& writer, OpenRows& sums) {
    LACUNA_IMPL_UNROLL
    for (int open = 0; open < up; ++open) {
      Pack<T, Strip::width> pixels;
      LACUNA_IMPL_UNROLL
      for (int t = 0; t < Strip::width; ++t) {
        pixels[t] = static_cast<T>(shift != 0 ? sums[open][t + up - 1] : sums[open][t]);
      }
      writer.next(pixels);
    }
    LACUNA_IMPL_UNROLL
    for (int open = 0; open < Strip::open_rows; ++open) {
      LACUNA_IMPL_UNROLL
      for (int t = 0; t < computed; ++t) {
        sums[open][t] = open + up < Strip::open_rows ? sums[open + up][t] : 0;
      }
    }
  }

  Sum taps_[size][size];
};

// The gradient of a small square filter, in registers. A thread keeps a sum for each tap, walks
// down a strip, and multiplies each row of `x` by all the rows of `dy` that have read it.

template <class T, class Strip>
class StripProducts {
  using Sum = Accumulator<T>;
  static constexpr int size = Strip::size;
  static constexpr int down = Strip::down;
  static constexpr int width = Strip::width;
  static constexpr int window = (width - 1) * down + size;
  static constexpr int newest = Strip::open_rows - 1;

 public:
  using Sums = Sum[size * size];

  /// Adds the terms of `rows` of `dy`.
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Correlation& shape, const Plane<const T>& x,
                                              const Plane<const T>& dy, const StripRows& rows,
                                              Sums& sums) {
    const int steps = rows.count + newest;
    const int above = (newest * down - size + down) * gap_of<Strip::access>(shape.rows);
    RowReader<T, window, Strip::access> x_reader(
        x,
        {shape.rows.reach(rows.row, 0) - above, steps * down, shape.columns.reach(rows.column, 0)},
        shape);
    RowReader<T, width, Strip::access> dy_reader(dy, rows, shape);
    OpenRows open;
    LACUNA_IMPL_NO_UNROLL
    for (int to_do = steps; to_do > 0; to_do -= Strip::batch) {
      Step batch[Strip::batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Strip::batch; ++k) {
        LACUNA_IMPL_UNROLL
        for (int r = 0; r < down; ++r) x_reader.next(batch[k].x[r]);
        dy_reader.next(batch[k].dy);
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Strip::batch; ++k) {
        if (k >= to_do) continue;
        open.push(batch[k].dy, to_do - k > newest);
        add_step(batch[k], open, dy_reader.columns(), sums);
      }
    }
  }

 private:
  struct Step {
    T x[down][window];
    T dy[width];
  };

  /// The rows of `dy` that reach the current rows of `x`. What lies outside the strip is left out,
  /// not taken as zero, which would turn an infinite `x` into NaN at taps that never read it.
  struct OpenRows {
    KOKKOS_FORCEINLINE_FUNCTION void push(const T (&row)[width], bool exists) {
      LACUNA_IMPL_UNROLL
      for (int open = 0; open <= newest; ++open) {
        LACUNA_IMPL_UNROLL
        for (int t = 0; t < width; ++t) {
          dy[open][t] = open < newest ? dy[open + 1][t] : static_cast<Sum>(row[t]);
        }
      }
      present = present >> 1 | (exists ? 1U << newest : 0);
    }

    Sum dy[Strip::open_rows][width] = {};
    unsigned present = 0;
  };

  KOKKOS_FORCEINLINE_FUNCTION static void add_step(const Step& step, const OpenRows& rows,
                                                   unsigned columns, Sums& sums) {
    // Once, and not under each of the conditions below.
    Sum x[down][window];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < down * window; ++k) {
      x[k / window][k % window] = static_cast<Sum>(step.x[k / window][k % window]);
    }
    LACUNA_IMPL_UNROLL
    for (int open = 0; open <= newest; ++open) {
      const unsigned present = (rows.present & 1U << open) != 0 ? columns : 0;
      LACUNA_IMPL_UNROLL
      for (int t = 0; t < width; ++t) {
        if ((present & 1U << t) == 0) continue;
        LACUNA_IMPL_UNROLL
        for (int r = 0; r < down; ++r) {
          const int a = Strip::tap_row(r, open);
          if (a < 0) continue;
          LACUNA_IMPL_UNROLL
          for (int b = 0; b < size; ++b) {
            Sum& sum = sums[a * size + b];
            sum = multiply_add(x[r][t * down + b], rows.dy[open][t], sum);
          }
        }
      }
    }
  }
};

}  // namespace lacuna::detail::nn
