#pragma once

// spmv for rows of similar, short lengths. A few lanes take each row, so there is no scan, no
// barrier and no shared memory, which leaves the whole first-level cache to the vector.

#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/detail/cache_hints.hpp>
#include <lacuna/detail/cuda/lanes.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/sort_buffers.hpp>

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Scalar, class Ordinal, class Offset, bool Plain>
struct SumShortRows {
  /// Entries in flight in each lane.
  static constexpr int batch = 4;

  __device__ void operator()(std::int64_t thread) const {
    const int lanes = 1 << lane_bits;
    const int lane = static_cast<int>(thread) & (lanes - 1);
    // Spare groups in the last warp repeat the last row, since the shuffles need every lane.
    const std::int64_t number = smaller(thread >> lane_bits, count - 1);
    const auto set = Plain ? 0 : static_cast<int>(rows.quotient(number));
    const std::int64_t row = number - set * rows.divisor();
    const Offset begin = load_constant(offsets + row);
    int left = static_cast<int>(load_constant(offsets + row + 1) - begin) - lane;
    const auto inputs = Plain ? arrays.plain_inputs(row) : arrays.inputs(set, row);
    const Ordinal* columns = arrays.columns + begin + lane;
    const Scalar* values = inputs.values + begin + lane;

    Scalar sum{};
    for (; left > 0; left -= batch * lanes, columns += batch * lanes, values += batch * lanes) {
      Ordinal places[batch];
      Scalar factors[batch];
      Scalar elements[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        places[k] = k * lanes < left ? load_once(columns + k * lanes) : Ordinal{};
        factors[k] = k * lanes < left ? load_once(values + k * lanes) : Scalar{};
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        const Scalar* element = inputs.x + places[k] * (Plain ? 1 : arrays.x.row.stride);
        elements[k] = k * lanes < left ? load_constant(element) : Scalar{};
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
  int lane_bits;
};

/// Returns false, having done nothing, if a long row would hold its warp up.
template <class Product, class Scalar, class Ordinal>
bool sum_short_rows(const Product& product, const ProductArrays<Scalar, Ordinal>& arrays) {
  using Offset = typename Product::Offset;
  constexpr int batch = SumShortRows<Scalar, Ordinal, Offset, true>::batch;
  constexpr int most_rounds = 8;
  const auto& rows = experimental::rows_of(product.pattern);
  // Up to here a row is about a memory sector, which one lane reads as well as several.
  constexpr double longest_for_one_lane = 6;
  // Rows a little above the mean should take one round too.
  constexpr double spare = 1.1;
  const double mean = static_cast<double>(rows.entries()) / static_cast<double>(rows.rows());
  const auto lanes =
      static_cast<std::int64_t>(std::ceil(smaller<double>(mean * spare / batch, warp_size)));
  const int lane_bits = mean <= longest_for_one_lane ? 0 : bits_for(lanes);
  if (rows.longest_row() > (most_rounds * batch) << lane_bits) return false;

  const std::int64_t count = rows.rows() * product.copies();
  const auto launch = [&](auto plain) {
    for_each_index(product.exec, "lacuna::spmv::short_rows",
                   divide_up<std::int64_t>(count << lane_bits, warp_size) * warp_size,
                   SumShortRows<Scalar, Ordinal, Offset, decltype(plain)::value>{
                       arrays, rows.offsets().data(), Divider(rows.rows()), count, lane_bits});
  };
  arrays.is_plain&& arrays.x.row.is_contiguous() ? launch(std::true_type{})
                                                 : launch(std::false_type{});
  return true;
}

}  // namespace lacuna::detail
