#pragma once

// The gradient of a small square filter, in registers. A thread keeps a sum for each tap, walks
// down a strip, and multiplies each row of `x` by all the rows of `dy` that have read it.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/nn/detail/correlation.hpp>
#include <lacuna/nn/detail/strips/rows.hpp>

namespace lacuna::detail::nn {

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
                                              const Plane<const T>& dy, const Rows& rows,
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
