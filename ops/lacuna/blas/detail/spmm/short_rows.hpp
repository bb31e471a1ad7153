#pragma once

// spmv for rows of similar, short lengths. A few lanes take each row, so there is no scan, no
// barrier and no shared memory, which leaves the whole first-level cache to the vector.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/cuda/lanes.hpp>

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Entries in flight in each lane.
inline constexpr int short_row_batch = 4;

inline constexpr int warp_lane_bits = 5;
/// For a kernel that serves every number of lanes.
inline constexpr int any_lane_bits = -1;

/// A constant number of lanes puts a lane's entries at constant distances. Their addresses then
/// take no registers, and all the loads fit.
template <class Scalar, class Ordinal, class Offset, bool Plain, int LaneBits>
struct SumShortRows {
  static constexpr int batch = short_row_batch;
  static constexpr bool has_constant_lanes = LaneBits != any_lane_bits;

  __device__ void operator()(std::int64_t thread) const {
    const int lane_bits = has_constant_lanes ? LaneBits : given_lane_bits;
    const int lanes = 1 << lane_bits;
    const int lane = static_cast<int>(thread) & (lanes - 1);
    // Spare groups in the last warp repeat the last row, since the shuffles need every lane.
    const std::int64_t number = min(thread >> lane_bits, count - 1);
    const auto set = Plain ? 0 : static_cast<int>(rows.quotient(number));
    const std::int64_t row = number - set * rows.divisor();
    const Offset begin = load_constant(offsets + row);
    int left = static_cast<int>(load_constant(offsets + row + 1) - begin) - lane;
    const auto inputs = Plain ? arrays.plain_inputs(row) : arrays.inputs(set, row);
    const Ordinal* columns = arrays.columns + begin + lane;
    const Scalar* values = inputs.values + begin + lane;

    Scalar sum{};
    LACUNA_IMPL_NO_UNROLL
    for (; left > 0; left -= batch * lanes, columns += batch * lanes, values += batch * lanes) {
      if constexpr (has_constant_lanes) {
        columns = keep_in_registers(columns);
        values = keep_in_registers(values);
      }
      Ordinal places[batch];
      Scalar factors[batch];
      Scalar elements[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        places[k] = k * lanes < left ? load_once(columns + k * lanes) : Ordinal{};
        factors[k] = k * lanes < left ? load_once(values + k * lanes) : Scalar{};
      }
      if constexpr (has_constant_lanes) issue_loads();
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        const Scalar* element = inputs.x + places[k] * (Plain ? 1 : arrays.x.row.stride);
        const auto load = [=] { return has_constant_lanes ? *element : load_constant(element); };
        elements[k] = k * lanes < left ? load() : Scalar{};
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        sum = multiply_add(conjugate_if(arrays.conjugate, factors[k]), elements[k], sum);
      }
    }
    const LaneGroup warp(static_cast<int>(thread));
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      sum += warp.shuffle_xor(sum, distance);
    if (thread != number << lane_bits) return;
    arrays.scaling.update(
        Plain ? arrays.y.data[row * arrays.y.row.stride] : *arrays.target(set, row), sum);
  }

  using Arrays = ProductArrays<Scalar, Ordinal>;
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

/// Returns false, having done nothing, if a long row would hold its warp up.
template <class Product, class Scalar, class Ordinal>
bool sum_short_rows(const Product& product, const ProductArrays<Scalar, Ordinal>& arrays) {
  using Offset = typename Product::Offset;
  constexpr int batch = short_row_batch;
  constexpr int most_rounds = 8;
  const auto& rows = experimental::rows_of(product.pattern);
  // Up to here a row is about a memory sector, which one lane reads as well as several.
  constexpr double longest_for_one_lane = 6;
  // Rows a little above the mean should take one round too.
  constexpr double spare = 1.1;
  const double mean = static_cast<double>(rows.entries()) / static_cast<double>(rows.rows());
  const auto lanes =
      static_cast<std::int64_t>(std::ceil(min<double>(mean * spare / batch, warp_size)));
  const int lane_bits = mean <= longest_for_one_lane ? 0 : bits_for(lanes);
  if (rows.longest_row() > (most_rounds * batch) << lane_bits) return false;

  const std::int64_t count = rows.rows() * product.copies();
  const auto launch = [&](auto plain, auto bits) {
    for_each_index(
        product.exec, "lacuna::spmv::short_rows",
        divide_up<std::int64_t>(count << lane_bits, warp_size) * warp_size,
        SumShortRows<Scalar, Ordinal, Offset, decltype(plain)::value, decltype(bits)::value>{
            arrays, rows.offsets().data(), Divider(rows.rows()), count, lane_bits});
  };
  const std::integral_constant<int, any_lane_bits> any_lanes;
  if (!arrays.is_plain || !arrays.x.row.is_contiguous()) {
    launch(std::false_type{}, any_lanes);
  } else if constexpr (sizeof(Scalar) > 4) {
    // With constant lanes the compiler fits wider numbers into fewer registers, and gathers in
    // turn.
    launch(std::true_type{}, any_lanes);
  } else {
    with_lane_bits(lane_bits, [&](auto bits) { launch(std::true_type{}, bits); });
  }
  return true;
}

}  // namespace lacuna::detail
