#pragma once

// Products of blocks in a CPU's registers. The rows of a window lie across the SIMD lanes, so that
// no sum ever crosses them, and a gathered vector is read one number at a time.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/blocks/windows.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/detail/host/widen.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {

/// Two of the widest vectors. Taller windows would be emptier, and gain nothing.
inline constexpr int host_window_rows = 32;

/// The features that a dot product adds up in turn, and that a gathered vector has side by side.
inline constexpr int host_panel = 64;

inline namespace LACUNA_IMPL_HOST_ABI {

/// A number for each row of a window.
template <class Real>
using RowLanes = Real[host_window_rows];

/// Some features of each of a block's gathered vectors.
template <class Real>
using GatheredPanel = Real[block_columns][host_panel];

template <class Real>
struct HostBlockProduct {
  using Lanes = RowLanes<Real>;
  using Panel = GatheredPanel<Real>;
  static constexpr int lanes = vector_lanes<Real>;
  /// Widths must be padded to a multiple of this.
  static constexpr int width_unit = 8;

  template <class Scalar>
  static void gather(Panel* to, int column, const Scalar* vector, int width) {
    for (int first = 0; first < width; first += host_panel, ++to) {
      Real* const row = (*to)[column];
      const Scalar* const from = vector + first;
      const auto copy_vector = [&](int f) { store_vector(row + f, load_widened(from + f)); };
      if (width - first >= host_panel) {
        unroll<host_panel / lanes>([&](int k) { copy_vector(k * lanes); });
        continue;
      }
      int f = 0;
      for (; f + lanes <= width - first; f += lanes) copy_vector(f);
      for (; f < width - first; ++f) row[f] = static_cast<Real>(from[f]);
    }
  }

  /// `dots[column][row]`, from the rows' vectors as `own[feature][row]`.
  [[gnu::noinline]] LACUNA_IMPL_FLATTEN static void find_dots(Lanes* dots, const Lanes* own,
                                                              const Panel* gathered, int width) {
    for (int first = 0; first < width; first += host_panel, ++gathered) {
      multiply<host_panel, 1>(block_columns, (*gathered)[0], own + first,
                              min(width - first, +host_panel),
                              [=](int i, int lane, Vector<Real> sum) {
                                Real* const to = dots[i] + lane;
                                store_vector(to, first == 0 ? sum : load_vector(to) + sum);
                              });
    }
  }

  /// Multiplies `sums[feature][row]` by `factors[row]`, and adds the weighted gathered vectors.
  [[gnu::noinline]] LACUNA_IMPL_FLATTEN static void add_sums(Lanes* sums, const Lanes& factors,
                                                             const Lanes* weights,
                                                             const Panel* gathered, int width) {
    for (int first = 0; first < width; first += host_panel, ++gathered) {
      multiply<1, host_panel>(min(width - first, +host_panel), (*gathered)[0], weights,
                              block_columns, [&](int i, int lane, Vector<Real> sum) {
                                Real* const to = sums[first + i] + lane;
                                store_vector(to,
                                             load_vector(to) * load_vector(factors + lane) + sum);
                              });
    }
  }

  /// The same, slowly, over only the entries in `masks`: zero times NaN would be NaN.
  static void add_sums_by_entry(Lanes* sums, const Lanes& factors, const Lanes* weights,
                                const Panel* gathered, int width, const std::uint32_t* masks) {
    for (int f = 0; f < width; ++f) {
      Lanes found = {};
      for (int column = 0; column < block_columns; ++column) {
        const Real element = gathered[f / host_panel][column][f % host_panel];
        for (int row = 0; row < host_window_rows; ++row) {
          found[row] +=
              select<Real>((masks[row] >> column & 1) != 0, weights[column][row] * element, 0);
        }
      }
      for (int row = 0; row < host_window_rows; ++row) {
        sums[f][row] = sums[f][row] * factors[row] + found[row];
      }
    }
  }

 private:
  /// Calls `finish(i, lane, sum)` with each vector of `sum = a[i][0] b[0] + a[i][1] b[1] + ...`
  template <int Stride, int DepthStride, class Finish>
  static void multiply(int count, const Real* a, const Lanes* b, int depth, const Finish& finish) {
    // Two vectors for each of these take half the registers.
    constexpr int together = vector_bytes == 64 ? width_unit : width_unit / 2;
    for (int lane = 0; lane < host_window_rows; lane += 2 * lanes) {
      for (int first = 0; first < count; first += together) {
        Vector<Real> sums[together][2];
        unroll<together>([&](int i) { sums[i][0] = sums[i][1] = Vector<Real>{}; });
        const Real* numbers = a + first * Stride;
        for (int d = 0; d < depth; ++d, numbers += DepthStride) {
          const Vector<Real> low = load_vector(b[d] + lane);
          const Vector<Real> high = load_vector(b[d] + lane + lanes);
          unroll<together>([&](int i) {
            sums[i][0] += numbers[i * Stride] * low;
            sums[i][1] += numbers[i * Stride] * high;
          });
        }
        unroll<2 * together>(
            [&](int k) { finish(first + k / 2, lane + k % 2 * lanes, sums[k / 2][k % 2]); });
      }
    }
  }
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
