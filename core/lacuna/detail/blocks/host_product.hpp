#pragma once

// Products of blocks in a CPU's registers. The rows of a window lie across the SIMD lanes, so that
// no sum ever crosses them, and a gathered vector is read one number at a time.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/blocks/block_tasks.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/detail/host/widen.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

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

  /// Gathers a block's vectors, and asks for those of the next block if it `has_next`.
  template <class Scalar>
  static void gather_block(Panel* to, const Scalar* first, std::int64_t stride, const int* columns,
                           int width, bool has_next) {
    for (int column = 0; column < block_columns; ++column) {
      if (has_next) prefetch_vector(first + columns[block_columns + column] * stride, width);
      gather(to, column, first + columns[column] * stride, width);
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

  static bool are_finite(const Lanes* sums, int width) {
    Lanes zeros = {};
    for (int f = 0; f < width; ++f) {
      LACUNA_IMPL_SIMD
      for (int row = 0; row < host_window_rows; ++row) zeros[row] += sums[f][row] * 0;
    }
    return std::all_of(zeros, zeros + host_window_rows, [](Real zero) { return zero == 0; });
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

/// Follows the entries of a piece's rows from one block to the next.
class BlockEntries {
 public:
  BlockEntries(const BlockTasks& tasks, int piece) : map_(tasks.entry_map) {
    std::copy_n(tasks.windows.starts_of(piece), host_window_rows, starts_);
  }

  static bool is_empty(const std::uint32_t* masks) {
    return std::all_of(masks, masks + host_window_rows, [](auto mask) { return mask == 0; });
  }

  /// Calls `visit(column, row, the entry's element of values)`.
  template <class T, class Visit>
  void for_each(const std::uint32_t* masks, T* values, const Visit& visit) const {
    const auto through = [&](const auto& map) {
      for (int row = 0; row < host_window_rows; ++row) {
        std::int64_t entry = starts_[row];
        for (std::uint32_t left = masks[row]; left != 0; left &= left - 1) {
          visit(lowest_bit(left), row, values[map(entry++)]);
        }
      }
    };
    map_.is_identity() ? through([](std::int64_t entry) { return entry; }) : through(map_);
  }

  /// Writes `to[column][row]`, with zeros where there is no entry.
  template <class Scalar>
  void read(const std::uint32_t* masks, const Scalar* values,
            RowLanes<Accumulator<Scalar>>* to) const {
    const auto spread = [&](RowLanes<Scalar>* dense) {
      std::memset(static_cast<void*>(dense), 0, block_columns * sizeof(*dense));
      for_each(masks, values,
               [=](int column, int row, Scalar value) { dense[column][row] = value; });
    };
    if constexpr (is_float16<Scalar>) {
      RowLanes<Scalar> narrow[block_columns];
      spread(narrow);
      for (int column = 0; column < block_columns; ++column) {
        for (int row = 0; row < host_window_rows; row += vector_lanes<float>)
          store_vector(to[column] + row, load_widened(narrow[column] + row));
      }
    } else {
      spread(to);
    }
  }

  /// Asks for the next block's values. The hardware does not follow so many rows at once.
  template <class Scalar>
  void expect(const Scalar* values) const {
    if (!map_.is_identity()) return;
    for (const std::int64_t start : starts_) prefetch_gathered(values + start, block_columns);
  }

  void pass(const std::uint32_t* masks) {
    for (int row = 0; row < host_window_rows; ++row) starts_[row] += count_bits(masks[row]);
  }

 private:
  EntryMap map_;
  std::int64_t starts_[host_window_rows];
};

/// Each thread makes one `Kernel` on its share of the room, and runs tasks until none is left.
template <class Kernel, class Exec, class Arguments>
void run_host_tasks(const Exec& exec, const char* label, const Arguments& arguments,
                    std::int64_t tasks, std::int64_t room_each) {
  std::atomic<int> next{0};
  for_each_index(exec, label, min<std::int64_t>(exec.concurrency(), tasks),
                 [&](std::int64_t worker) {
                   Kernel kernel(arguments, arguments.room + worker * room_each);
                   for (int task = next++; task < tasks; task = next++) kernel.run(task);
                 });
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
