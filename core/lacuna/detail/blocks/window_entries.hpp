#pragma once

// A pattern's entries, sorted by window and column. That tells what each window would gather.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/blocks/windows.hpp>
#include <lacuna/detail/rows/transposition.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace lacuna::detail {

/// Rows in some order, cut into windows.
struct WindowGrid {
  KOKKOS_FUNCTION std::int64_t row_at(std::int64_t position) const {
    return order ? order[position] : position;
  }
  /// The stacked row at one place of a window, or -1.
  KOKKOS_FUNCTION std::int64_t row_of(std::int64_t window, int place) const {
    const std::int64_t member = per_member.quotient(window);
    const std::int64_t own = (window - member * per_member.divisor()) * height + place;
    return own < rows ? row_at(member * rows + own) : -1;
  }

  std::int64_t rows_in(std::int64_t window) const {
    return min<std::int64_t>(rows - window % per_member.divisor() * height, height);
  }

  /// Null for the given order.
  const std::uint32_t* order;
  /// In each member.
  std::int64_t rows;
  Divider per_member;
  int height;
  int count;
};

struct WriteRowPlace {
  KOKKOS_FUNCTION void operator()(std::int64_t place) const {
    const std::int64_t row =
        grid.row_of(place / grid.height, static_cast<int>(place % grid.height));
    if (row >= 0) places[row] = static_cast<std::uint32_t>(place);
  }
  WindowGrid grid;
  std::uint32_t* places;
};

template <class Index>
struct WriteWindowKey {
  template <class Ordinal>
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry,
                                  Ordinal column) const {
    const std::uint32_t place = places[row];
    keys[entry.index] =
        std::uint64_t{place >> height_bits} << column_bits | static_cast<std::uint64_t>(column);
    rows[entry.index] = place & ((1U << height_bits) - 1);
  }
  const std::uint32_t* places;
  std::uint64_t* keys;
  Index* rows;
  int height_bits;
  int column_bits;
};

/// Where a window starts among the sorted entries and among their distinct keys.
struct WindowStart {
  std::int64_t entry;
  std::int64_t column;
  /// A mask has no bit for the second of two equal entries.
  int has_duplicates;
};

template <class Index>
struct SortedEntries {
  KOKKOS_FUNCTION std::int64_t window(std::int64_t i) const {
    return static_cast<std::int64_t>(keys[i] >> column_bits);
  }
  KOKKOS_FUNCTION int column(std::int64_t i) const {
    return static_cast<int>(keys[i] & ((std::uint64_t{1} << column_bits) - 1));
  }

  const std::uint64_t* keys;
  /// Within the window.
  const Index* rows;
  /// The number of distinct keys below each entry's, and then the number of them all.
  Index* ranks;
  WindowStart* starts;
  std::int64_t count;
  int column_bits;
};

template <class Index>
struct MarkLastOfKey {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const bool repeats = i + 1 < sorted.count && sorted.keys[i] == sorted.keys[i + 1];
    sorted.ranks[i] = repeats ? 0 : 1;
    if (repeats && sorted.rows[i] == sorted.rows[i + 1]) {
      Kokkos::atomic_fetch_or(&sorted.starts[sorted.window(i)].has_duplicates, 1);
    }
  }
  SortedEntries<Index> sorted;
};

template <class Index>
struct FindWindowStart {
  KOKKOS_FUNCTION void operator()(std::int64_t window) const {
    const auto first_key = static_cast<std::uint64_t>(window) << sorted.column_bits;
    const std::int64_t entry = lower_bound(sorted.keys, 0, sorted.count, first_key);
    sorted.starts[window].entry = entry;
    sorted.starts[window].column = static_cast<std::int64_t>(sorted.ranks[entry]);
  }
  SortedEntries<Index> sorted;
};

template <class Offset, class MemorySpace>
class WindowEntries {
  using Index = std::make_unsigned_t<Offset>;
  static constexpr const char* label = "lacuna::windows::sort";

 public:
  /// Waits for `exec`. `height` is a power of two.
  template <class Exec, class Ordinal>
  WindowEntries(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                int height)
      : grid_{nullptr, pattern.shape().rows(),
              Divider(divide_up<std::int64_t>(pattern.shape().rows(), height)), height, 0},
        places_(allocate<std::uint32_t, MemorySpace>(exec, label, pattern.shape().stacked_rows())),
        keys_(allocate<std::uint64_t, MemorySpace>(exec, label, 2 * pattern.nnz())),
        values_(allocate<Index, MemorySpace>(exec, label, 2 * (pattern.nnz() + 1))) {
    grid_.count = static_cast<int>(pattern.shape().batch() * grid_.per_member.divisor());
    device_starts_ = allocate<WindowStart, MemorySpace>(exec, label, grid_.count + 1);
    starts_.resize(grid_.count + 1);
    sort(exec, pattern, {});
  }

  /// Starts again with the rows in this order, or as given if it is empty. Waits for `exec`.
  template <class Exec, class Ordinal>
  void sort(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
            const Kokkos::View<std::uint32_t*, MemorySpace>& order) {
    const std::int64_t nnz = pattern.nnz();
    const int column_bits = bits_for(pattern.shape().cols());
    Workspace<MemorySpace>* const no_workspace = nullptr;
    order_ = order;
    grid_.order = order.data();
    for_each_index(exec, label, std::int64_t{grid_.count} * grid_.height,
                   WriteRowPlace{grid_, places_.data()});
    SortBuffers<std::uint64_t, Index> buffers{keys_.data(), keys_.data() + nnz, values_.data(),
                                              values_.data() + nnz + 1, nnz};
    experimental::map_entries(exec, label, experimental::rows_of(pattern),
                              AtEntry<ReadArray<Ordinal>>{{pattern.columns().data()}},
                              WriteWindowKey<Index>{places_.data(), buffers.keys, buffers.values,
                                                    bits_for(grid_.height), column_bits});
    sort_by_key(exec, buffers, column_bits + bits_for(grid_.count), no_workspace);

    sorted_ = {buffers.keys, buffers.values, buffers.spare_values, device_starts_.data(),
               nnz,          column_bits};
    fill(exec, label, sorted_.starts, grid_.count + 1, WindowStart{});
    for_each_index(exec, label, nnz + 1, MarkLastOfKey<Index>{sorted_});
    exclusive_scan(exec, label, sorted_.ranks, nnz + 1, no_workspace);
    for_each_index(exec, label, grid_.count + 1, FindWindowStart<Index>{sorted_});
    transfer<Kokkos::HostSpace, MemorySpace>(exec, starts_.data(), sorted_.starts,
                                             starts_.size() * sizeof(WindowStart));
  }

  const WindowGrid& grid() const { return grid_; }
  const SortedEntries<Index>& sorted() const { return sorted_; }
  /// Of each stacked row: its window times the height, plus its place in the window.
  const std::uint32_t* places() const { return places_.data(); }

  std::int64_t entries(int window) const {
    return starts_[window + 1].entry - starts_[window].entry;
  }
  std::int64_t columns(int window) const {
    return starts_[window + 1].column - starts_[window].column;
  }
  bool has_duplicates(int window) const { return starts_[window].has_duplicates != 0; }
  /// The entries for each distinct column of a window, over all of them.
  double reuse() const {
    return static_cast<double>(starts_.back().entry) / static_cast<double>(starts_.back().column);
  }

 private:
  WindowGrid grid_;
  Kokkos::View<std::uint32_t*, MemorySpace> order_;
  Kokkos::View<std::uint32_t*, MemorySpace> places_;
  Kokkos::View<std::uint64_t*, MemorySpace> keys_;
  Kokkos::View<Index*, MemorySpace> values_;
  Kokkos::View<WindowStart*, MemorySpace> device_starts_;
  std::vector<WindowStart> starts_;
  SortedEntries<Index> sorted_{};
};

}  // namespace lacuna::detail
