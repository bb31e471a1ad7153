#pragma once

// What every operator's kernels over windows have in common: their tasks, and the estimate of their
// time by which a call chooses them.

#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/blocks/windows.hpp>

#include <cstdint>

namespace lacuna::detail {

/// One piece of a window, for one member and head.
struct BlockTask {
  KOKKOS_FORCEINLINE_FUNCTION Place place(int row) const { return {member, row, head}; }

  int number;
  WindowPiece piece;
  int member;
  int head;
  int set;
};

struct BlockTasks {
  BlockTasks(const Windows& all, const EntryMap& map, std::int64_t head_count, std::int64_t members)
      : windows(all),
        entry_map(map),
        heads(head_count),
        pieces(all.piece_count),
        copies(static_cast<int>(members)) {}

  KOKKOS_FUNCTION std::int64_t sets() const { return copies * heads.divisor(); }
  std::int64_t tasks() const { return windows.piece_count * sets(); }

  /// The heads of a piece are neighbours, since their vectors are. Then come its neighbours.
  KOKKOS_FORCEINLINE_FUNCTION BlockTask task(int number) const {
    const auto stacked = static_cast<int>(heads.quotient(number & max_value<int>));
    const auto copy = static_cast<int>(pieces.quotient(stacked & max_value<int>));
    return task(stacked - copy * windows.piece_count, copy,
                number - stacked * static_cast<int>(heads.divisor()));
  }
  KOKKOS_FORCEINLINE_FUNCTION BlockTask task(int number, int copy, int head) const {
    const WindowPiece piece = windows.pieces[number];
    return {number, piece, copy + static_cast<int>(windows.member_of(piece)), head,
            copy * static_cast<int>(heads.divisor()) + head};
  }

  /// Pieces of windows that are split leave results for each set and place, numbered so.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t partial_row(int slot, int set, int place) const {
    return (slot * sets() + set) * windows.height + place;
  }
  std::int64_t partial_rows() const { return partial_row(windows.slot_count, 0, 0); }

  Windows windows;
  EntryMap entry_map;
  Divider heads;
  Divider pieces;
  /// The members that a single pattern serves.
  int copies;
};

/// Numbers the packs of the rows of the windows that are split, for the kernels that join them.
class SplitRows {
 public:
  struct Part {
    /// Of the window's first piece.
    BlockTask task;
    int pieces;
    int place;
    /// -1 if the place is empty.
    int row;
    int pack;
  };

  SplitRows(const BlockTasks& tasks, int packs)
      : packs_(packs), height_(tasks.windows.height), sets_(tasks.sets()) {}

  std::int64_t count(const BlockTasks& tasks) const {
    return tasks.windows.split_count * sets_.divisor() * height_.divisor() * packs_.divisor();
  }

  KOKKOS_FORCEINLINE_FUNCTION Part part(const BlockTasks& tasks, std::int64_t i) const {
    const std::int64_t vector = packs_.quotient(i);
    const std::int64_t stacked = height_.quotient(vector);
    const std::int64_t number = sets_.quotient(stacked);
    const auto place = static_cast<int>(vector - stacked * height_.divisor());
    const auto set = static_cast<int>(stacked - number * sets_.divisor());
    const auto copy = static_cast<int>(tasks.heads.quotient(set));
    const SplitWindow split = tasks.windows.splits[number];
    return {
        tasks.task(split.first_piece, copy, set - copy * static_cast<int>(tasks.heads.divisor())),
        split.pieces, place, tasks.windows.rows_of(split.first_piece)[place],
        static_cast<int>(i - vector * packs_.divisor())};
  }

 private:
  Divider packs_;
  Divider height_;
  Divider sets_;
};

/// An operator's block kernels for one type and width. `Arguments` are BlockTasks.
template <class Exec, class Arguments>
struct BlockKernels {
  /// The time of a pass with these windows, if it takes 1 without them, and `elsewhere` for the
  /// rows outside them.
  double cost_of(const Windows& windows, std::int64_t sets, double elsewhere = 1) const {
    if (windows.piece_count == 0) return elsewhere;
    // A piece takes up to two teams.
    const bool fits =
        windows.piece_count * sets <= max_value<int> / 2 && windows.height == rule.height;
    if (!launch || !fits) return infinity<double>;
    return windows.share * rule.column_cost * handicap / windows.work_per_column +
           (1 - windows.share) * elsewhere;
  }

  void run(const Exec& exec, const char* label, const Arguments& arguments) const {
    if (arguments.tasks() > 0) launch(exec, label, arguments);
  }

  /// For a plan that this call fills.
  WindowRule rule;
  /// Null if there is none for these widths.
  void (*launch)(const Exec&, const char*, const Arguments&) = nullptr;
  /// How much more than the rule says a column costs at these widths.
  double handicap = 1;
  /// For the buffers of a CPU's threads.
  std::int64_t room_numbers = 0;
};

/// For a machine without block kernels. Its caches still gain from an order of the rows.
inline constexpr WindowRule order_alone{64, infinity<double>, 1024, block_unit, true};

}  // namespace lacuna::detail
