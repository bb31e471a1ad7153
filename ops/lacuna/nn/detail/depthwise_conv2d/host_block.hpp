#pragma once

// The innermost loops, over one block of targets in registers.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/host_tiling.hpp>

#include <cstdint>

namespace lacuna::detail::nn {
inline namespace LACUNA_IMPL_HOST_ABI {

/// The sources of a block of targets. Rows and columns that the array does not have read as zero.
template <class Sum>
struct BlockSource {
  const TileTap* taps;
  int tap_count;
  const Sum* array;
  /// Where the first tap of the first target is.
  std::int64_t place;
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows;
  std::int64_t columns;
  /// From one load to the next: a row, or for runs of 1 the rows from one target to the next.
  std::int64_t row_step;
  std::int64_t place_step;
};

/// `value += step`, here and now. A compiler would work out all of a block's steps in advance, and
/// run out of registers.
inline void step_in_turn(std::int64_t& value, std::int64_t step) {
  value += step;
  asm volatile("" : "+r"(value));
}

/// `Rows` vectors of targets, `Down` source rows apart, and runs of `Run` taps down a column. Each
/// source row of a run is loaded once, for all the targets that read it.
template <class Sum, int Rows, int Run, int Down>
struct Block {
  static constexpr int width = vector_lanes<Sum>;
  static constexpr int loads = (Rows - 1) * Down + Run;

  /// Calls `term(target, a, pixels)` for the run that starts at `tap`.
  template <class Term>
  static void for_each_term(const BlockSource<Sum>& source, const TileTap& tap, const Term& term) {
    const Sum* const array = source.array;
    const std::int64_t place_step = source.place_step;
    std::int64_t place = source.place + tap.in_source;
    const auto take_rows = [&](const auto& next_exists) {
      unroll<loads>([&](int row) {
        Vector<Sum> pixels{};
        if (__builtin_expect(next_exists(), 1)) pixels = load_vector(array + place);
        step_in_turn(place, place_step);
        unroll<Run>([&](int a) {
          const int rest = row - a;
          if (rest >= 0 && rest % Down == 0 && rest / Down < Rows) term(rest / Down, a, pixels);
        });
      });
    };
    const std::int64_t rows =
        in_range(source.column + tap.column, source.columns) ? source.rows : 0;
    const std::int64_t row_step = Run == 1 ? source.row_step : 1;
    std::int64_t next = source.row + tap.row;
    if constexpr (Rows == block_rows) {
      if (next >= 0 && next + (loads - 1) * row_step < rows) return take_rows([] { return true; });
    }
    take_rows([&] {
      const bool exists = in_range(next, rows);
      step_in_turn(next, row_step);
      return exists;
    });
  }

  /// For `abreast` blocks in consecutive channels. `weights` has a vector for each tap, and those
  /// of the next block are `tap_pitch` vectors on.
  [[gnu::flatten]] static void correlate(const BlockSource<Sum>& first, int abreast,
                                         const Sum* weights, int tap_pitch, Sum* target,
                                         std::int64_t row_stride) {
    BlockSource<Sum> source = first;
    for (int block = 0; block < abreast; ++block) {
      Vector<Sum> sums[Rows] = {};
      for (int tap = 0; tap < source.tap_count; tap += Run) {
        Vector<Sum> run[Run];
        unroll<Run>([&](int a) { run[a] = load_vector(weights + (tap + a) * width); });
        for_each_term(source, source.taps[tap],
                      [&](int i, int a, const Vector<Sum>& pixels) { sums[i] += pixels * run[a]; });
      }
      std::int64_t place = block * width;
      unroll<Rows>([&](int i) {
        store_vector(target + place, sums[i]);
        step_in_turn(place, row_stride);
      });
      source.array += width;
      weights += tap_pitch * width;
    }
  }

  /// Adds to a vector of `totals` for each tap. Lanes past the end of a row of `dy` have real
  /// pixels, which might be infinite, so they are cleared and not multiplied away.
  [[gnu::flatten]] static void add_products(const BlockSource<Sum>& source, const Sum* dy,
                                            std::int64_t row_stride, int lane_count, Sum* totals) {
    const FirstLanes<Sum> lanes(lane_count);
    Vector<Sum> gradients[Rows];
    unroll<Rows>([&](int i) { gradients[i] = load_vector(dy + i * row_stride); });
    for (int tap = 0; tap < source.tap_count; tap += Run) {
      Vector<Sum> sums[Run] = {};
      for_each_term(source, source.taps[tap], [&](int i, int a, const Vector<Sum>& pixels) {
        sums[a] += pixels * gradients[i];
      });
      unroll<Run>([&](int a) {
        Sum* const total = totals + (tap + a) * width;
        store_vector(total, load_vector(total) + lanes.of(sums[a]));
      });
    }
  }
};

inline int block_height(int rows_left) {
  if (rows_left >= block_rows) return block_rows;
  return rows_left >= short_block_rows ? short_block_rows : 1;
}

/// `pick(Block<...>())` for a tiling's runs and each height that a block may have.
template <class Sum, class Function>
class BlockFunctions {
 public:
  template <class Pick>
  BlockFunctions(const ImageTiling& tiling, const Pick& pick) {
    const bool is_halving = tiling.rows.down == 2;
    if (tiling.run == 1) fill<1, 1>(pick);
    if (tiling.run == 3) is_halving ? fill<3, 2>(pick) : fill<3, 1>(pick);
    if (tiling.run == 5) is_halving ? fill<5, 2>(pick) : fill<5, 1>(pick);
    if (tiling.run == 7) is_halving ? fill<7, 2>(pick) : fill<7, 1>(pick);
  }

  Function operator[](int rows) const { return by_rows_[rows]; }

 private:
  template <int Run, int Down, class Pick>
  void fill(const Pick& pick) {
    by_rows_[1] = pick(Block<Sum, 1, Run, Down>());
    by_rows_[short_block_rows] = pick(Block<Sum, short_block_rows, Run, Down>());
    by_rows_[block_rows] = pick(Block<Sum, block_rows, Run, Down>());
  }

  Function by_rows_[block_rows + 1] = {};
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::nn
