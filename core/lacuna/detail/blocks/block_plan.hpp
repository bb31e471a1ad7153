#pragma once

// Divides a pattern's rows between windows and the kernels that go entry by entry. Every choice
// follows from counts, so the same pattern and rule always give the same plan.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/blocks/row_order.hpp>
#include <lacuna/detail/blocks/window_entries.hpp>
#include <lacuna/detail/blocks/windows.hpp>
#include <lacuna/detail/rows/row_subset.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace lacuna::detail {

template <class Ordinal, class Offset, class MemorySpace>
struct BlockPlan {
  Windows windows;
  /// The rows that are in no window.
  RowSubset<Ordinal, Offset, MemorySpace> rest;
  /// The windows' arrays.
  Blocks<MemorySpace> memory;
};

/// Which windows are kept, and their pieces. The host decides this, from a few numbers for each.
struct WindowLayout {
  template <class Entries>
  WindowLayout(const Entries& entries, const WindowRule& rule)
      : first_blocks(entries.grid().count, -1) {
    std::vector<Candidate> kept = choose(entries, rule);
    for (const Candidate& own : kept) {
      first_blocks[own.window] = block_count;
      block_count += own.blocks;
    }

    // Storing a piece's results and joining them costs about as much as four blocks.
    constexpr int shortest_piece = 16;
    const int longest = std::clamp(block_count / rule.wanted_pieces / block_unit * block_unit,
                                   min(shortest_piece, rule.longest_piece), rule.longest_piece);
    const auto pieces_in = [=](const Candidate& own) { return divide_up(own.blocks, longest); };
    // In a few classes of length, within which neighbours stay together and share the cache.
    const auto length_class = [=](const Candidate& own) {
      constexpr int classes = 8;
      return own.blocks / pieces_in(own) * classes / longest;
    };
    std::stable_sort(kept.begin(), kept.end(), [=](const Candidate& a, const Candidate& b) {
      return length_class(a) > length_class(b);
    });
    for (const Candidate& own : kept) add_pieces(own.window, own.blocks, pieces_in(own));
  }

  /// Of each window, or -1 if it is not kept.
  std::vector<int> first_blocks;
  std::vector<WindowPiece> pieces;
  std::vector<SplitWindow> splits;
  int block_count = 0;
  int slot_count = 0;
  /// What the windows that are kept, and all of them, would cost entry by entry.
  double kept_work = 0;
  double all_work = 0;

 private:
  struct Candidate {
    int window;
    int blocks;
    double work;
  };

  /// The cheapest of three: no windows, all that can be made, or those that pay on their own.
  template <class Entries>
  std::vector<Candidate> choose(const Entries& entries, const WindowRule& rule) {
    const auto cost_of = [&](const Candidate& own) {
      return rule.column_cost * block_columns * own.blocks;
    };
    std::vector<Candidate> possible;
    std::vector<Candidate> paying;
    std::int64_t all_blocks = 0;
    for (int window = 0; window < entries.grid().count; ++window) {
      const auto blocks =
          divide_up<std::int64_t>(entries.columns(window), block_columns * block_unit) * block_unit;
      const auto work =
          static_cast<double>(entries.entries(window) + row_cost * entries.grid().rows_in(window));
      all_work += work;
      all_blocks += blocks;
      if (blocks == 0 || entries.has_duplicates(window) || all_blocks > max_value<int>) continue;
      possible.push_back({window, static_cast<int>(blocks), work});
      if (cost_of(possible.back()) <= work) paying.push_back(possible.back());
    }
    std::vector<Candidate> best;
    double least = all_work;
    for (std::vector<Candidate>* choice : {&possible, &paying}) {
      double work = 0;
      double cost = 0;
      for (const Candidate& own : *choice) {
        work += own.work;
        cost += cost_of(own);
      }
      // Even a few rows that are left over need a launch of their own.
      if (work < all_work) cost += (all_work - work) * cost_beside_windows + cost / 32;
      if (choice->empty() || cost >= least) continue;
      least = cost;
      kept_work = work;
      best = std::move(*choice);
    }
    return best;
  }

  void add_pieces(int window, int blocks, int count) {
    if (count > 1) splits.push_back({static_cast<int>(pieces.size()), count});
    const auto start = [=](std::int64_t piece) {
      return static_cast<int>(blocks / block_unit * piece / count * block_unit);
    };
    for (int piece = 0; piece < count; ++piece) {
      pieces.push_back({window, first_blocks[window] + start(piece),
                        start(piece + 1) - start(piece), count > 1 ? slot_count++ : -1});
    }
  }
};

template <class Index>
struct WriteBlockEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t window = sorted.window(i);
    if (first_blocks[window] < 0) return;
    std::int64_t place = std::int64_t{first_blocks[window]} * block_columns +
                         static_cast<std::int64_t>(sorted.ranks[i]) - sorted.starts[window].column;
    Kokkos::atomic_fetch_or(
        masks + place / block_columns * height + static_cast<std::int64_t>(sorted.rows[i]),
        std::uint32_t{1} << place % block_columns);
    if (sorted.ranks[i + 1] == sorted.ranks[i]) return;
    const bool is_last = i + 1 == sorted.starts[window + 1].entry;
    do {
      columns[place++] = sorted.column(i);
    } while (is_last && place % (block_columns * block_unit) != 0);
  }

  SortedEntries<Index> sorted;
  const int* first_blocks;
  int height;
  int* columns;
  std::uint32_t* masks;
};

/// The first piece of a window does this for all of them.
template <class Offset>
struct WritePieceRow {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    std::int64_t piece = i / grid.height;
    const auto place = static_cast<int>(i % grid.height);
    const int window = windows.pieces[piece].window;
    if (piece > 0 && windows.pieces[piece - 1].window == window) return;
    const std::int64_t row = grid.row_of(window, place);
    std::int64_t start = row < 0 ? 0 : static_cast<std::int64_t>(offsets[row]);
    for (; piece < windows.piece_count && windows.pieces[piece].window == window; ++piece) {
      const WindowPiece own = windows.pieces[piece];
      rows[piece * grid.height + place] = static_cast<int>(row < 0 ? -1 : row % grid.rows);
      starts[piece * grid.height + place] = start;
      for (int block = 0; own.slot >= 0 && block < own.blocks; ++block) {
        start += count_bits(windows.masks_of(own.first_block + block)[place]);
      }
    }
  }

  WindowGrid grid;
  Windows windows;
  const Offset* offsets;
  int* rows;
  std::int64_t* starts;
};

/// The row at a position of `grid`, or -1 if it is in a window that is kept.
struct RowOutsideWindows {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t position) const {
    const std::int64_t row = grid.row_at(position);
    return first_blocks && first_blocks[places[row] / grid.height] >= 0 ? -1 : row;
  }
  WindowGrid grid;
  const std::uint32_t* places;
  /// Null if none is kept.
  const int* first_blocks;
};

/// Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
BlockPlan<Ordinal, Offset, MemorySpace> make_block_plan(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const WindowEntries<Offset, MemorySpace>& entries, const WindowRule& rule) {
  constexpr const char* label = "lacuna::windows::fill";
  BlockPlan<Ordinal, Offset, MemorySpace> plan{{}, all_rows(pattern), {}};
  Arena<Exec, MemorySpace> arena(exec, nullptr);
  arena.keep_in(plan.memory);
  const auto upload = [&](auto* to, const auto& from) {
    transfer<MemorySpace, Kokkos::HostSpace>(exec, to, from.data(), from.size() * sizeof(*to));
    return to;
  };

  const WindowLayout layout(entries, rule);
  RowOutsideWindows rest{entries.grid(), entries.places(), nullptr};
  if (!rule.orders_rest) rest.grid.order = nullptr;
  if (!layout.pieces.empty()) {
    const std::int64_t blocks = layout.block_count;
    const auto pieces = static_cast<int>(layout.pieces.size());
    const auto splits = static_cast<int>(layout.splits.size());
    const std::int64_t piece_rows = std::int64_t{pieces} * rule.height;
    auto* const columns = arena.template persistent<int>(blocks * block_columns, label);
    auto* const masks = arena.template persistent<std::uint32_t>(blocks * rule.height, label);
    auto* const rows = arena.template persistent<int>(piece_rows, label);
    auto* const starts = arena.template persistent<std::int64_t>(piece_rows, label);
    rest.first_blocks =
        upload(arena.template temporary<int>(entries.grid().count), layout.first_blocks);
    plan.windows = {rule.height,
                    entries.grid().per_member,
                    columns,
                    masks,
                    upload(arena.template persistent<WindowPiece>(pieces, label), layout.pieces),
                    pieces,
                    rows,
                    starts,
                    upload(arena.template persistent<SplitWindow>(splits, label), layout.splits),
                    splits,
                    layout.slot_count,
                    layout.kept_work / static_cast<double>(blocks * block_columns),
                    layout.kept_work / layout.all_work};

    fill(exec, label, masks, blocks * rule.height, std::uint32_t{0});
    for_each_index(exec, label, pattern.nnz(),
                   WriteBlockEntry<std::make_unsigned_t<Offset>>{
                       entries.sorted(), rest.first_blocks, rule.height, columns, masks});
    for_each_index(exec, label, piece_rows,
                   WritePieceRow<Offset>{entries.grid(), plan.windows, pattern.offsets().data(),
                                         rows, starts});
  }
  if (rest.first_blocks || rest.grid.order) plan.rest = choose_rows(exec, pattern, rest);
  fence(exec, label);
  return plan;
}

/// Calls `points()` for the locality points of the rows, if an order may help. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
BlockPlan<Ordinal, Offset, MemorySpace> plan_blocks(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const WindowRule& rule,
    const NonDeduced<std::function<Kokkos::View<float*, MemorySpace>()>>& points) {
  if (!fits_windows(pattern, rule.height)) return {{}, all_rows(pattern), {}};
  WindowEntries<Offset, MemorySpace> entries(exec, pattern, rule.height);
  const double row_length =
      static_cast<double>(pattern.nnz()) / static_cast<double>(pattern.shape().stacked_rows());
  // No order gives a reuse near the row length.
  const bool may_gain = rule.orders_rest || row_length >= 4 * rule.column_cost;
  const double gain = may_gain ? improve_order(exec, pattern, entries, points) : 1;
  // Kernels that go entry by entry gain less from reuse, and lose more by leaving the given order.
  WindowRule own = rule;
  own.orders_rest = rule.orders_rest && gain >= 2;
  return make_block_plan(exec, pattern, entries, own);
}

#define LACUNA_IMPL_BLOCK_PLAN(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(plan_blocks<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_BLOCK_PLAN)

}  // namespace lacuna::detail
