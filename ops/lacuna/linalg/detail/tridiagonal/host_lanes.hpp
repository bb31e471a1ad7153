#pragma once

// On a CPU each SIMD lane takes a system, or a part of one. Rows pass through a small block that
// has the lanes side by side, whatever the layout of the arguments.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/linalg/detail/tridiagonal/common.hpp>
#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

// For a loop that GCC must unroll, however large, to vectorise the loop around it.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define LACUNA_IMPL_HOST_UNROLL _Pragma("GCC unroll 16")
#else
#define LACUNA_IMPL_HOST_UNROLL
#endif

// A loop vectorises only where the compiler sees that its arrays are local.
#define LACUNA_IMPL_INLINE_LAMBDA __attribute__((always_inline))

namespace lacuna::detail::tridiagonal {
inline namespace LACUNA_IMPL_HOST_ABI {

/// Several vectors, whose divisions overlap; and two cache lines of an interleaved row.
template <class T>
inline constexpr int host_width = 128 / sizeof(T);

/// A block stays in the first-level cache.
inline constexpr int block_rows = 16;

template <class T, int Size, int Width>
struct LaneRows {
  KOKKOS_FORCEINLINE_FUNCTION Row<T, Size> get(int lane) const {
    Row<T, Size> row;
    LACUNA_IMPL_HOST_UNROLL
    for (int k = 0; k < Size; ++k) row[k] = at[k].get(lane);
    return row;
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const Row<T, Size>& row) {
    LACUNA_IMPL_HOST_UNROLL
    for (int k = 0; k < Size; ++k) at[k].set(lane, row[k]);
  }

  LaneArray<T, Width> at[Size];
};

template <class T, int Width>
struct LaneChecks {
  LaneChecks() {
    for (int lane = 0; lane < Width; ++lane) set(lane, {});
  }
  KOKKOS_FORCEINLINE_FUNCTION PivotCheck<T> get(int lane) const {
    return {regular[lane], zero[lane]};
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const PivotCheck<T>& check) {
    regular[lane] = check.regular;
    zero[lane] = check.zero;
  }

  RealOf<T> regular[Width];
  RealOf<T> zero[Width];
};

/// Up to `block_rows` rows of one array.
template <class T, int Width>
using Block = LaneRows<T, block_rows, Width>;

/// Calls `step(std::bool_constant<pivoting>())`. Only the inner loops of a solver come in both
/// forms: a flag within them would lengthen the chain of dependent operations.
template <class Body>
[[gnu::always_inline]] inline void with_pivoting(bool pivoting, const Body& step) {
  pivoting ? step(std::true_type()) : step(std::false_type());
}

// Moving rows between the arguments and the blocks of a CPU's lanes.

/// Where the rows of each lane are.
template <class T, int Width>
class LaneAccess {
 public:
  /// A system to a lane, from `first` on, each from `first_row` on. Spare lanes repeat the last.
  static LaneAccess of_systems(const Systems<T>& systems, std::int64_t first,
                               std::int64_t first_row = 0) {
    LaneAccess access(systems, first_row, 0);
    access.used_ = static_cast<int>(min<std::int64_t>(Width, systems.count - first));
    const BatchAxis& fastest = systems.axes[0];
    const std::int64_t extent = fastest.extent.divisor();
    access.is_regular_ = first + Width <= (fastest.extent.quotient(first) + 1) * extent;
    access.lane_step_ = fastest.step;
    access.places_[0] = systems.place_of(first);
    for (int lane = 1; lane < Width; ++lane) {
      access.places_[lane] = access.is_regular_
                                 ? access.places_[0].moved(fastest.step, lane)
                                 : systems.place_of(first + min(lane, access.used_ - 1));
    }
    access.look_ahead();
    return access;
  }

  /// `rows_apart` rows of one system to a lane, from `first_row` on.
  static LaneAccess of_parts(const Systems<T>& systems, std::int64_t system, std::int64_t first_row,
                             int rows_apart) {
    LaneAccess access(systems, first_row, rows_apart);
    access.lane_step_ = Place{}.moved(systems.row_step, rows_apart);
    std::fill_n(access.places_, Width, systems.place_of(system));
    access.look_ahead();
    return access;
  }

  int used() const { return used_; }
  const Place& place(int lane) const { return places_[lane]; }
  /// In its system, modulo 2^32.
  std::uint32_t row_number(int lane, int row) const {
    return static_cast<std::uint32_t>(first_row_) + lane * rows_apart_ + row;
  }
  bool shares_matrix() const { return is_regular_ && lane_step_.keeps_matrix(); }

  /// Asks for one row's share of the next group's memory in arrays `first` to `last`. Called with
  /// each row's arithmetic, it keeps memory busy all the while, which a burst for a block does not.
  /// Inlined by force, or GCC drops the call as having no effect.
  [[gnu::always_inline]] void prefetch_row(int row, int first, int last) const {
    if constexpr (Width > 1) {
      for (int slot = first; slot <= last; ++slot)
        prefetch(next_[slot] + row * pitch_[slot], Width);
    }
  }

  /// Reads `count` rows of an input, from each lane's row `row` on.
  void load(int input, int row, int count, Block<T, Width>& block) const {
    const std::int64_t first = first_row_ + row;
    // Every lane has the rows from `begin` to `end`.
    int begin = has(input, first) ? 0 : 1;
    auto end = static_cast<int>(std::clamp<std::int64_t>(
        systems_.end_row(input) - first - (Width - 1) * rows_apart_, 0, count));
    if (is_side_by_side(input) || end <= begin) begin = end = 0;
    for (int i = 0; i < begin; ++i) load_row(input, first + i, block.at[i]);
    if (begin < end) load_apart(input, first + begin, end - begin, block.at + begin);
    for (int i = end; i < count; ++i) load_row(input, first + i, block.at[i]);
    if (input == at_input) conjugate(count, block);
  }

  /// Writes `count` rows of the output, and leaves the block undefined.
  void store(int row, int count, Block<T, Width>& block) const {
    conjugate(count, block);
    const std::int64_t stride = systems_.row_step[at_output];
    const std::int64_t first = first_row_ + row;
    if (is_side_by_side(at_output)) {
      for (int i = 0; i < min<std::int64_t>(count, systems_.rows - first); ++i) {
        T* const to = systems_.output + (places_[0][at_output] + (first + i) * stride);
        for (int lane = 0; lane < Width; ++lane) to[lane] = block.at[i].get(lane);
      }
      return;
    }
    for (int lane = 0; lane < used_; ++lane) {
      const std::int64_t own = first + lane * rows_apart_;
      const auto inside = min<std::int64_t>(count, systems_.rows - own);
      if (inside <= 0) return;
      T* const to = systems_.output + (places_[lane][at_output] + own * stride);
      for (int i = 0; i < inside; ++i) to[i * stride] = block.at[i].get(lane);
    }
  }

 private:
  LaneAccess(const Systems<T>& systems, std::int64_t first_row, int rows_apart)
      : systems_(systems), first_row_(first_row), rows_apart_(rows_apart) {}

  bool is_side_by_side(int slot) const { return is_regular_ && lane_step_[slot] == 1; }

  bool has(int input, std::int64_t row) const {
    return row >= systems_.first_row(input) && row < systems_.end_row(input);
  }

  /// The next group is taken to be beside this one, or one run of memory that follows it.
  void look_ahead() {
    const Place next = places_[0].moved(systems_.row_step, first_row_).moved(lane_step_, Width);
    for (int slot = 0; slot <= at_output; ++slot) {
      next_[slot] = (slot == at_output ? systems_.output : systems_.inputs[slot]) + next[slot];
      const bool is_run = systems_.row_step[slot] == 1 && lane_step_[slot] > 0;
      pitch_[slot] = lane_step_[slot] == 1 ? systems_.row_step[slot] : Width * int{is_run};
    }
  }

  /// Rows that every lane has, in memory of its own. Given a loop across the lanes, a compiler
  /// would use gather instructions, which are several times slower than single loads on many CPUs.
  LACUNA_IMPL_FLATTEN void load_apart(int input, std::int64_t first, int count,
                                      LaneArray<T, Width>* rows) const {
    constexpr int together = is_complex<T> || Width == 1 ? 1 : vector_lanes<T>;
    const T* const data = systems_.inputs[input];
    const std::int64_t stride = systems_.row_step[input];
    for (int lane = 0; lane < Width; lane += together) {
      const T* from[together];
      unroll<together>([&](int k) {
        from[k] = data + (places_[lane + k][input] + (first + (lane + k) * rows_apart_) * stride);
        // With fewer rows, even without a corner, there is no next block.
        if (count >= block_rows - 1) prefetch(from[k] + count * stride);
      });
      for (int i = 0; i < count; ++i) {
        if constexpr (together > 1) {
          store_vector(rows[i].parts[0] + lane,
                       make_vector<T>([&](int k) { return from[k][i * stride]; }));
        } else {
          rows[i].set(lane, from[0][i * stride]);
        }
      }
    }
  }

  /// A row that some lane lacks, or whose lanes are side by side.
  void load_row(int input, std::int64_t row, LaneArray<T, Width>& to) const {
    const T* const data = systems_.inputs[input];
    const std::int64_t stride = systems_.row_step[input];
    if (rows_apart_ == 0 && !has(input, row)) {
      for (int lane = 0; lane < Width; ++lane) to.set(lane, systems_.padding(input));
    } else if (rows_apart_ > 0) {
      for (int lane = 0; lane < Width; ++lane, row += rows_apart_) {
        to.set(lane, systems_.entry(places_[0], input, row));
      }
    } else {
      const T* const from = data + (places_[0][input] + row * stride);
      for (int lane = 0; lane < Width; ++lane) to.set(lane, from[lane]);
    }
  }

  void conjugate([[maybe_unused]] int count, [[maybe_unused]] Block<T, Width>& block) const {
    if constexpr (is_complex<T>) {
      if (!systems_.conjugate) return;
      for (int i = 0; i < count; ++i) {
        LaneArray<T, Width>& values = block.at[i];
        for (int lane = 0; lane < Width; ++lane) values.set(lane, conjugate_of(values.get(lane)));
      }
    }
  }

  const Systems<T>& systems_;
  std::int64_t first_row_;
  /// From one lane's first row to the next one's.
  int rows_apart_;
  int used_ = Width;
  /// Whether the lanes are different systems, each `lane_step_` after the one before.
  bool is_regular_ = false;
  Place lane_step_;
  Place places_[Width];
  const T* next_[at_output + 1];
  std::int64_t pitch_[at_output + 1];
};

/// A block of each input.
template <class T, int Width>
struct InputBlocks {
  void load(const LaneAccess<T, Width>& access, int row, int count) {
    for (int input = 0; input < input_count; ++input) access.load(input, row, count, of[input]);
  }
  KOKKOS_FORCEINLINE_FUNCTION Row<T, 4> get(int i, int lane) const {
    return {{of[0].at[i].get(lane), of[1].at[i].get(lane), of[2].at[i].get(lane),
             of[3].at[i].get(lane)}};
  }

  Block<T, Width> of[input_count];
};

template <class T, int Width>
using LaneProbes = LaneRows<T, probe_fields, Width>;

/// The probe of the first `rows` rows of each lane.
template <class T, int Width>
[[gnu::noinline]] LACUNA_IMPL_FLATTEN LaneProbes<T, Width> probe_lanes(
    const LaneAccess<T, Width>& access, int rows) {
  LaneProbes<T, Width> probes{};
  LaneRows<T, 4, Width> pending{};
  LaneRows<T, 4, Width> balanced;
  Block<T, Width> inputs[at_input];
  // A row is balanced once the next is known, and the row before the first is loaded alone.
  for (int row = -1, count = 1; row <= rows; row += count) {
    if (row >= 0) count = min(block_rows, rows + 1 - row);
    for (int input = 0; input < at_input; ++input) access.load(input, row, count, inputs[input]);
    for (int i = 0; i < count; ++i) {
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < Width; ++lane) {
        const auto entry = [&](int input) { return inputs[input].at[i].get(lane); };
        BalancedRow<T> own = pending.get(lane);
        balanced.set(lane, balance(own, {{entry(at_lower), entry(at_main), entry(at_upper)}}));
        pending.set(lane, own);
      }
      for (int lane = 0; lane < (row + i == 1 ? Width : 0); ++lane) {
        probes.set(lane, started(balanced.get(lane), access.row_number(lane, 0)));
      }
      if (row + i <= 1) continue;
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < Width; ++lane) {
        probes.set(lane, extended(probes.get(lane), balanced.get(lane),
                                  access.row_number(lane, row + i - 1)));
      }
    }
  }
  return probes;
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::tridiagonal
