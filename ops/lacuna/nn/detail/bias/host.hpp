#pragma once

// The bias and its gradient on CPU threads.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/nn/detail/bias/common.hpp>
#include <lacuna/nn/detail/sums.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {
inline namespace LACUNA_IMPL_HOST_ABI {

// Stores that pass a CPU's caches by. An ordinary store first reads its line from memory, which is
// a third of the traffic of an operator that writes as much as it reads.

/// A result of this size would not stay in a last-level cache for its next reader anyway.
inline constexpr std::size_t least_streamed_bytes = std::size_t{32} << 20;

/// The elements before the next start of a cache line.
template <class T>
inline std::int64_t elements_before_line(const T* address) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % cache_line /
                                   sizeof(T));
}

/// `to` must be aligned as a vector, and the rest of its line should follow soon.
template <class Real>
inline void stream_vector(Real* to, const Vector<Real>& vector) {
#if defined(__AVX__)
  asm("vmovntps %1, %0" : "=m"(reinterpret_cast<StoredVector<Real>*>(to)->vector) : "x"(vector));
#else
  store_vector(to, vector);
#endif
}

/// Streamed stores are not ordered with others, such as the one that says a thread has finished.
inline void finish_streaming() {
#if defined(__AVX__)
  asm volatile("sfence" ::: "memory");
#endif
}

/// A task is some items in some columns.
template <class T>
struct AddToPieces {
  /// Enough pieces to pay for a task's pattern of biases.
  static constexpr std::int64_t items_per_task = 32;

  void operator()(std::int64_t task) const {
    const std::int64_t column = task % pieces.column_count;
    const std::int64_t begin = task / pieces.column_count * items_per_task;
    T pattern[host_pieces.length];
    const T* const biases = pieces.crosses() ? biases_of(column, pattern) : nullptr;
    for (std::int64_t i = begin; i < min(begin + items_per_task, pieces.items.size()); ++i) {
      const Offsets<3> item = pieces.items(i);
      T* const to = y + column * pieces.column_step[0] + item[0];
      const T* const from = x + column * pieces.column_step[1] + item[1];
      const std::int64_t size = pieces.size_of(column, item);
      if (size <= 0) continue;
      if (pieces.crosses()) {
        add(to, from, size, [&](std::int64_t k) { return biases[k]; });
      } else {
        add(to, from, size, [own = bias[column]](std::int64_t /*k*/) { return own; });
      }
    }
    if (streams) finish_streaming();
  }

  /// One for each element of a column's pieces: a part of `bias`, or else `pattern`.
  const T* biases_of(std::int64_t column, T* pattern) const {
    const std::int64_t first = column * pieces.length;
    const std::int64_t size = min(pieces.length, pieces.run_length - first);
    if (pieces.inner == 1 && bias.stride == 1 && first + size <= pieces.channels) {
      return bias.data + first;
    }
    std::int64_t channel = first / pieces.inner % pieces.channels;
    const std::int64_t cycle = min(pieces.channels * pieces.inner, size);
    for (std::int64_t k = 0, end = pieces.inner - first % pieces.inner; k < cycle;
         k = end, end += pieces.inner) {
      std::fill(pattern + k, pattern + min(end, cycle), bias[channel]);
      if (++channel == pieces.channels) channel = 0;
    }
    for (std::int64_t done = cycle; done < size; done *= 2)
      std::copy_n(pattern, min(done, size - done), pattern + done);
    return pattern;
  }

  template <class Bias>
  void add(T* to, const T* from, std::int64_t size, const Bias& bias_at) const {
    const std::int64_t to_stride = pieces.strides[0];
    const std::int64_t from_stride = pieces.strides[1];
    if (to_stride != 1 || from_stride != 1) {
      for (std::int64_t k = 0; k < size; ++k)
        to[k * to_stride] = plus(from[k * from_stride], bias_at(k));
      return;
    }
    std::int64_t done = 0;
    if constexpr (std::is_same_v<T, Accumulator<T>>) {
      if (streams) {
        for (; done < min(elements_before_line(to), size); ++done)
          to[done] = from[done] + bias_at(done);
        done = add_lines(from, done, size, bias_at, [=](std::int64_t k, const Vector<T>& sums) {
          stream_vector(to + k, sums);
        });
      } else if (pieces.crosses() && pieces.column_count > 1) {
        // The hardware does not foresee the jump to the column's next piece.
        done = add_lines(from, done, size, bias_at,
                         [=, period = pieces.period](std::int64_t k, const Vector<T>& sums) {
                           prefetch(from + k + period);
                           prefetch(to + k + period);
                           store_vector(to + k, sums);
                         });
      }
    }
    for (std::int64_t k = done; k < size; ++k) to[k] = plus(from[k], bias_at(k));
  }

  /// Calls `store(k, sums)` for the vectors of whole cache lines. Returns where the rest begins.
  template <class Bias, class Store>
  static std::int64_t add_lines(const T* from, std::int64_t first, std::int64_t size,
                                const Bias& bias_at, const Store& store) {
    constexpr int line = cache_line / sizeof(T);
    const std::int64_t end = first + (size - first) / line * line;
    for (std::int64_t k = first; k < end; k += vector_lanes<T>) {
      store(k, load_vector(from + k) + make_vector<T>([&](int lane) { return bias_at(k + lane); }));
    }
    return end;
  }

  BiasPieces<2> pieces;
  const T* x;
  Strided<const T> bias;
  T* y;
  bool streams;
};

/// The partial sums of a gradient. A task is one part of a column.
template <class T>
struct SumPieces {
  using Sum = Accumulator<T>;
  /// Distant pieces that are read side by side. The hardware fetches only a little ahead of each,
  /// and one would leave memory idle, even with prefetch instructions.
  static constexpr int streams = 4;

  void operator()(std::int64_t task) const {
    const std::int64_t part = task / plan.outputs;
    const std::int64_t column = task % plan.outputs;
    const std::int64_t begin = part * plan.per_part;
    const std::int64_t end = min(begin + plan.per_part, plan.items);
    const std::int64_t apart = items_in_stream(end - begin);
    Sum sums[host_pieces.length] = {};
    for (std::int64_t i = begin; i < begin + apart; ++i) add_side_by_side(column, i, apart, sums);
    for (std::int64_t i = begin + streams * apart; i < end; ++i) add(piece_of(column, i), 0, sums);
    store(column, sums, partial_sums + part * part_size);
  }

  /// Whole runs if there are several, so that their short last pieces come together.
  std::int64_t items_in_stream(std::int64_t items) const {
    if (pieces.strides[0] != 1) return 0;
    const std::int64_t per_run = divide_up(pieces.run_length, pieces.period);
    const std::int64_t most = items / streams;
    return most < per_run ? most : most - most % per_run;
  }

  struct Elements {
    const T* data;
    std::int64_t size;
  };

  Elements piece_of(std::int64_t column, std::int64_t number) const {
    const Offsets<2> item = pieces.items(number);
    return {dy + (column * pieces.column_step[0] + item[0]), pieces.size_of(column, item)};
  }

  void add_side_by_side(std::int64_t column, std::int64_t first, std::int64_t apart,
                        Sum* sums) const {
    Elements each[streams];
    std::int64_t shared = pieces.length;
    for (int s = 0; s < streams; ++s) {
      each[s] = piece_of(column, first + s * apart);
      shared = min(shared, max<std::int64_t>(each[s].size, 0));
    }
    for (std::int64_t k = 0; k < shared; ++k) {
      Sum sum = sums[k];
      for (const Elements& piece : each) sum += static_cast<Sum>(piece.data[k]);
      sums[k] = sum;
    }
    for (const Elements& piece : each) add(piece, shared, sums);
  }

  void add(const Elements& piece, std::int64_t first, Sum* sums) const {
    const auto add_with = [&](std::int64_t stride) {
      for (std::int64_t k = first; k < piece.size; ++k)
        sums[k] += static_cast<Sum>(piece.data[k * stride]);
    };
    pieces.strides[0] == 1 ? add_with(1) : add_with(pieces.strides[0]);
  }

  void store(std::int64_t column, Sum* sums, Sum* to) const {
    const std::int64_t first = column * pieces.column_step[1];
    if (pieces.crosses()) {
      // A piece may pass through the channels many times.
      for (std::int64_t passes = pieces.period / part_size; passes > 1; passes -= passes / 2) {
        const std::int64_t later = (passes - passes / 2) * part_size;
        for (std::int64_t k = 0; k < passes / 2 * part_size; ++k) sums[k] += sums[later + k];
      }
      for (std::int64_t k = 0; k < min(pieces.length, part_size - first); ++k)
        to[first + k] = sums[k];
    } else {
      const auto used = static_cast<int>(min(pieces.length, pieces.run_length));
      to[column] = reduce_padded(experimental::Sum<Sum>(), sums, used, Unchanged{});
    }
  }

  BiasPieces<1> pieces;
  SumPlan plan;
  const T* dy;
  Sum* partial_sums;
  std::int64_t part_size;
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::nn
