#pragma once

// spmv for rows of similar, short lengths. A few lanes take each row, so there is no scan, no
// barrier and no shared memory, which leaves the whole first-level cache to the vector. A small
// matrix may come here with other rows, or a few vectors, since one launch then does it all.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/cuda/lanes.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace lacuna::detail {

/// Entries in flight in each lane.
inline constexpr int short_row_batch = 4;
/// The most entries of a short row that one lane takes.
inline constexpr int longest_lane_share = 8 * short_row_batch;
inline constexpr int most_short_row_vectors = 4;

inline constexpr int warp_lane_bits = 5;
/// For a kernel that serves every number of lanes.
inline constexpr int any_lane_bits = -1;

/// A constant number of lanes puts a lane's entries at constant distances. Their addresses then
/// take no registers, and all the loads fit. There are at most `Width` vectors.
template <class Scalar, class Ordinal, class Offset, bool Plain, int LaneBits, int Width = 1,
          bool HasLongRows = false>
struct SumShortRows {
  static constexpr int batch = short_row_batch;
  static constexpr bool has_constant_lanes = LaneBits != any_lane_bits;
  using Arrays = ProductArrays<Scalar, Ordinal>;

  struct Sums {
    Scalar of[Width];
  };
  struct Row {
    std::int64_t number;
    Offset begin;
    int set;
    int length;
  };

  __device__ void operator()(std::int64_t thread) const {
    const int lane_bits = has_constant_lanes ? LaneBits : given_lane_bits;
    const int lanes = 1 << lane_bits;
    const LaneGroup warp(static_cast<int>(thread));
    // Spare groups in the last warp repeat the last row, since the shuffles need every lane.
    const std::int64_t number = min(thread >> lane_bits, count - 1);
    const bool is_owner = thread == number << lane_bits;
    const Row row = row_of(number);
    const bool is_long = HasLongRows && row.length > longest_lane_share << lane_bits;
    Sums sums = sum(warp, row, 0, is_long ? 0 : row.length, lanes);
    if constexpr (HasLongRows) {
      for (unsigned owners = warp.ballot(is_long && is_owner); owners != 0; owners &= owners - 1) {
        const int owner = count_bits(~owners & (owners - 1));
        const Sums total = sum_long_row(warp, warp.shuffle(row, owner));
        if (warp.lane() == owner) sums = total;
      }
    }
    if (!is_owner) return;
    Scalar* const y = Plain ? arrays.y.data + row.number * arrays.y.row.stride
                            : arrays.target(row.set, row.number);
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < Width; ++j) {
      if (has_vector(j)) arrays.scaling.update(y[j * arrays.y.feature.stride], sums.of[j]);
    }
  }

  __device__ __forceinline__ bool has_vector(int j) const {
    return j < 2 || j < arrays.y.feature.extent;
  }

  __device__ __forceinline__ Row row_of(std::int64_t number) const {
    const auto set = Plain ? 0 : static_cast<int>(rows.quotient(number));
    const std::int64_t row = number - set * rows.divisor();
    const Offset begin = load_constant(offsets + row);
    return {row, begin, set, static_cast<int>(load_constant(offsets + row + 1) - begin)};
  }

  /// Of `size` entries from the row's entry `first`, in each of a group's `lanes`.
  __device__ __forceinline__ Sums sum(const LaneGroup& warp, const Row& row, int first, int size,
                                      int lanes) const {
    const int lane = warp.lane() & (lanes - 1);
    const auto inputs =
        Plain ? arrays.plain_inputs(row.number) : arrays.inputs(row.set, row.number);
    const Ordinal* columns = arrays.columns + row.begin + first + lane;
    const Scalar* values = inputs.values + row.begin + first + lane;
    Sums sums{};
    LACUNA_IMPL_NO_UNROLL
    for (int left = size - lane; left > 0;
         left -= batch * lanes, columns += batch * lanes, values += batch * lanes) {
      if constexpr (has_constant_lanes) {
        columns = keep_in_registers(columns);
        values = keep_in_registers(values);
      }
      Ordinal places[batch];
      Scalar factors[batch];
      Scalar elements[batch][Width];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        places[k] = k * lanes < left ? load_once(columns + k * lanes) : Ordinal{};
        factors[k] = k * lanes < left ? load_once(values + k * lanes) : Scalar{};
      }
      if constexpr (has_constant_lanes) issue_loads();
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < batch * Width; ++i) {
        const int k = i / Width;
        const int j = i % Width;
        const Scalar* element =
            inputs.x + places[k] * (Plain ? 1 : arrays.x.row.stride) + j * arrays.x.feature.stride;
        const auto load = [=] { return has_constant_lanes ? *element : load_constant(element); };
        elements[k][j] = k * lanes < left && has_vector(j) ? load() : Scalar{};
      }
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < batch * Width; ++i) {
        Scalar& own = sums.of[i % Width];
        own = multiply_add(conjugate_if(arrays.conjugate, factors[i / Width]),
                           elements[i / Width][i % Width], own);
      }
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < Width; ++j) {
        if (has_vector(j)) sums.of[j] += warp.shuffle_xor(sums.of[j], distance);
      }
    }
    return sums;
  }

  /// By the whole warp, and in pieces, so that no running sum is long.
  __device__ __forceinline__ Sums sum_long_row(const LaneGroup& warp, const Row& row) const {
    constexpr int piece = longest_lane_share * warp_size;
    Sums total{};
    LACUNA_IMPL_NO_UNROLL
    for (int first = 0; first < row.length; first += piece) {
      const Sums sums = sum(warp, row, first, min(row.length - first, +piece), warp_size);
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < Width; ++j) total.of[j] += sums.of[j];
    }
    return total;
  }

  Arrays arrays;
  const Offset* offsets;
  Divider rows;
  /// The stacked rows of all the copies.
  std::int64_t count;
  int given_lane_bits;
};

/// Calls `use` with `bits` as a constant.
template <int Bits = warp_lane_bits, class Use>
void with_lane_bits(int bits, const Use& use) {
  if constexpr (Bits > 0) {
    if (bits < Bits) return with_lane_bits<Bits - 1>(bits, use);
  }
  use(std::integral_constant<int, Bits>{});
}

/// How the rows of a product are dealt to lanes.
struct ShortRows {
  int lane_bits;
  bool has_long_rows;
};

/// None if a long row would hold its warp up. The pattern needs no tiles.
template <class Pattern, class Scalar>
std::optional<ShortRows> short_rows_of(const Pattern& pattern, const Dense<Scalar>& y) {
  // Up to here a row is about a memory sector, which one lane reads as well as several.
  constexpr double longest_for_one_lane = 6;
  // Rows a little above the mean should take one round too.
  constexpr double spare = 1.1;
  // Rows that would take more lanes are faster in two rounds.
  constexpr double most_lanes_for_one_round = 8;
  // Fewer leave a GPU partly idle.
  constexpr std::int64_t enough_threads = 1 << 17;
  constexpr double most_small_entries = 1 << 20;
  // A warp adds so many in the time that the kernels over tiles take to start.
  constexpr std::int64_t longest_for_warp = 2048;
  const auto& rows = experimental::rows_of(pattern);
  const std::int64_t width = y.feature.extent;
  const std::int64_t count = y.size() / width;
  const double mean = static_cast<double>(rows.entries()) / static_cast<double>(rows.rows());
  const bool is_small = mean * static_cast<double>(count) <= most_small_entries;
  if (width > (is_small ? most_short_row_vectors : 1)) return {};

  double lanes = mean <= longest_for_one_lane ? 1 : mean * spare / short_row_batch;
  if (lanes > most_lanes_for_one_round) lanes = min<double>(lanes / 2, warp_size);
  int bits = bits_for(static_cast<std::int64_t>(std::ceil(lanes)));
  while (bits < warp_lane_bits && rows.longest_row() > short_row_batch << bits &&
         count <= enough_threads >> (bits + 1)) {
    ++bits;
  }
  if (rows.longest_row() <= longest_lane_share << bits) return ShortRows{bits, false};
  // The longest row of a bare pattern is not known.
  const bool saves_launches = PatternAccess::facts(pattern).is_bare ||
                              (width > 1 && rows.longest_row() <= longest_for_warp);
  if (!is_small || !saves_launches) return {};
  return ShortRows{bits, true};
}

template <class Product>
void sum_short_rows(const Product& product, const ShortRows& dealt) {
  using Scalar = typename Product::Scalar;
  using Ordinal = typename Product::Matrix::ordinal_type;
  using Offset = typename Product::Offset;
  const auto& rows = experimental::rows_of(product.pattern);
  const ProductArrays<Scalar, Ordinal> arrays(product, product.x, product.y, product.beta);
  const std::int64_t count = rows.rows() * product.copies();
  const auto launch = [&](auto kernel) {
    using Kernel = typename decltype(kernel)::type;
    for_each_index(
        product.exec, "lacuna::spmv::short_rows",
        divide_up<std::int64_t>(count << dealt.lane_bits, warp_size) * warp_size,
        Kernel{arrays, rows.offsets().data(), Divider(rows.rows()), count, dealt.lane_bits});
  };
  if (product.y.feature.extent > 1) {
    launch(TypeIdentity<SumShortRows<Scalar, Ordinal, Offset, false, any_lane_bits,
                                     most_short_row_vectors, true>>());
  } else if (dealt.has_long_rows) {
    launch(TypeIdentity<SumShortRows<Scalar, Ordinal, Offset, false, any_lane_bits, 1, true>>());
  } else if (!arrays.is_plain || !arrays.x.row.is_contiguous()) {
    launch(TypeIdentity<SumShortRows<Scalar, Ordinal, Offset, false, any_lane_bits>>());
  } else if constexpr (sizeof(Scalar) > 4) {
    // With constant lanes the compiler fits wider numbers into fewer registers, and gathers in
    // turn.
    launch(TypeIdentity<SumShortRows<Scalar, Ordinal, Offset, true, any_lane_bits>>());
  } else {
    with_lane_bits(dealt.lane_bits, [&](auto bits) {
      launch(TypeIdentity<SumShortRows<Scalar, Ordinal, Offset, true, decltype(bits)::value>>());
    });
  }
}

}  // namespace lacuna::detail
