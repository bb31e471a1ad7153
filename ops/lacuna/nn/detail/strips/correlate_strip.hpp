#pragma once

// A correlation with a small square filter, in registers. A thread keeps the taps, walks down a
// strip, and adds each source row to all the target rows that it reaches.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/nn/detail/correlation.hpp>
#include <lacuna/nn/detail/strips/rows.hpp>

namespace lacuna::detail::nn {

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

  /// Writes `rows` of the target.
  KOKKOS_FORCEINLINE_FUNCTION void apply(const Correlation& shape, const Plane<const T>& source,
                                         const Plane<T>& target, const Rows& rows,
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

}  // namespace lacuna::detail::nn
