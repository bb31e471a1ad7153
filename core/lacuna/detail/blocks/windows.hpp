#pragma once

// A window is a few dozen rows of one member that share many columns. It lists its distinct columns
// in ascending order, in blocks, and each block has a bit mask for each row. So a kernel gathers a
// column's vector once for the whole window, and multiplies dense blocks.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>

namespace lacuna::detail {

/// The bits of a mask.
inline constexpr int block_columns = 32;

/// A window or a piece has a multiple of so many blocks, which a kernel may take together.
inline constexpr int block_unit = 2;

/// The kernels that go entry by entry take as long over a row as over so many entries.
inline constexpr int row_cost = 3;

/// They slow down by this much if they get only the rows that windows leave over.
inline constexpr double cost_beside_windows = 1.3;

/// How the kernels that will use them want the windows.
struct WindowRule {
  int height;
  /// The time for each column that a window gathers, in entries of the other kernels.
  double column_cost;
  /// Long windows are split until there are about so many pieces, ...
  int wanted_pieces;
  /// ... and always until none has more blocks than this, which also limits the length of a sum.
  int longest_piece;
  /// Whether the other rows are worth reordering too.
  bool orders_rest;
};

/// A run of one window's blocks.
struct alignas(16) WindowPiece {
  int window;
  int first_block;
  int blocks;
  /// Where its partial results go, or -1 if it is the whole window.
  int slot;
};

/// A window in several pieces. Those are consecutive, and so are their slots.
struct SplitWindow {
  int first_piece;
  int pieces;
};

/// As a kernel sees them.
struct Windows {
  KOKKOS_FUNCTION std::int64_t member_of(const WindowPiece& piece) const {
    return per_member.quotient(piece.window);
  }
  KOKKOS_FUNCTION const int* columns_of(std::int64_t block) const {
    return columns + block * block_columns;
  }
  KOKKOS_FUNCTION const std::uint32_t* masks_of(std::int64_t block) const {
    return masks + block * height;
  }
  KOKKOS_FUNCTION const int* rows_of(std::int64_t piece) const { return rows + piece * height; }
  KOKKOS_FUNCTION const std::int64_t* starts_of(std::int64_t piece) const {
    return starts + piece * height;
  }

  int height = 0;
  Divider per_member{1};
  /// The spare places at the end of a window repeat its last column.
  const int* columns = nullptr;
  const std::uint32_t* masks = nullptr;

  /// The longest come first, so that none is left to run alone.
  const WindowPiece* pieces = nullptr;
  int piece_count = 0;
  /// Counted within the member; -1 where a window is short of rows.
  const int* rows = nullptr;
  /// The position of each row's first entry in the piece, if the row is sorted. A count of mask
  /// bits gives the others.
  const std::int64_t* starts = nullptr;

  const SplitWindow* splits = nullptr;
  int split_count = 0;
  int slot_count = 0;

  /// What they would cost entry by entry, for each column that they gather.
  double work_per_column = 0;
  /// Of the pattern's work.
  double share = 0;
};

/// From an entry's position in the sorted rows that windows were made of to its position in the
/// caller's values. It has no template argument, so that one kernel serves all index types.
class EntryMap {
 public:
  EntryMap() = default;
  template <class Offset>
  explicit EntryMap(const Offset* order) : order_(order), is_wide_(sizeof(Offset) == 8) {}

  bool is_identity() const { return order_ == nullptr; }
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t entry) const {
    if (!order_) return entry;
    return is_wide_ ? static_cast<const std::int64_t*>(order_)[entry]
                    : static_cast<const std::uint32_t*>(order_)[entry];
  }

  /// For a GPU. Calls `loop(run_at)`, where `run_at(start)(k, exists)` is the address of entry
  /// `start + k`, found without a branch. If that does not exist, neither may what is at the
  /// address.
  template <class T, class Loop>
  KOKKOS_FORCEINLINE_FUNCTION void around(T* values, const Loop& loop) const {
    const auto through = [&](const auto* order) {
      loop([=](std::int64_t start) {
        return [=, first = keep_in_registers(order + start)](unsigned k, bool exists) {
          return values + (exists ? load_constant(first + k) : 0);
        };
      });
    };
    if (!order_) {
      loop([=](std::int64_t start) {
        return [first = keep_in_registers(values + start)](unsigned k, bool) { return first + k; };
      });
    } else if (is_wide_) {
      through(static_cast<const std::int64_t*>(order_));
    } else {
      through(static_cast<const std::uint32_t*>(order_));
    }
  }

 private:
  const void* order_ = nullptr;
  bool is_wide_ = false;
};

}  // namespace lacuna::detail
