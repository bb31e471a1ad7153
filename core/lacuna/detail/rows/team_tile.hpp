#pragma once

// The steps that a team of threads takes together on one tile.
//
// Global memory is read and written striped (thread t has positions t, t + team size, ...), which
// coalesces. Rows are reduced blocked (thread t has `Items` consecutive positions), so that most
// joins stay inside a thread and one scan across the team completes them.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/portable/team.hpp>
#include <lacuna/detail/raw_array.hpp>
#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Team, int Items, class Offset>
class TeamTile {
  static_assert(Items <= 16, "a thread's row ends are 16 flag bytes");
  static constexpr int capacity = Team::size * Items;

 public:
  template <class T>
  using Buffer = RawArray<T, capacity>;

  struct RowStorage {
    Buffer<std::uint16_t> rows;
    typename Team::template ScanStorage<int> scan;
  };

  struct EndStorage {
    // A byte for each position, so that no two rows write to the same place.
    struct alignas(16) Flags {
      std::uint32_t words[4];
    } flags[Team::size];
    typename Team::RunStorage runs;
  };

  template <class T>
  struct SpreadStorage {
    typename Team::template ScanStorage<T> scan;
    RawArray<T, Team::size + 1> run_totals;
  };

  KOKKOS_FUNCTION TeamTile(const Team& team, const Tile<Offset>& tile) : team_(team), tile_(tile) {}

  KOKKOS_FUNCTION int striped(int k) const { return team_.rank() + k * Team::size; }
  KOKKOS_FUNCTION int blocked(int k) const { return team_.rank() * Items + k; }

  /// The entry at `striped(k)`, summed so that `k` becomes a constant offset in the address.
  KOKKOS_FUNCTION Entry striped_entry(int k) const {
    return tile_.first + team_.rank() + k * Team::size;
  }

  /// Leaves each position's row in `storage.rows`.
  KOKKOS_FORCEINLINE_FUNCTION void find_rows(RowStorage& storage) const {
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) storage.rows[striped(k)] = 0;
    team_.barrier();
    for (int row = team_.rank() + 1; row <= tile_.rows; row += Team::size) {
      const int begin = tile_.row_begin(row);
      const int end = row < tile_.rows ? tile_.row_begin(row + 1) : tile_.size;
      if (begin < end) storage.rows[begin] = static_cast<std::uint16_t>(row);
    }
    team_.barrier();
    int rows[Items];
    int last = 0;
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) rows[k] = last = larger<int>(last, storage.rows[blocked(k)]);
    const int earlier = team_.join_before(last, {0, false}, experimental::Max<int>{}, storage.scan);
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) {
      storage.rows[blocked(k)] = static_cast<std::uint16_t>(larger(earlier, rows[k]));
    }
    team_.barrier();
  }

  /// Loads the positions in `[from, to)` into `items`, blocked, and finds where rows end.
  template <class Load, class Item, class Rows>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Load& load, int from, int to, Item (&items)[Items],
                                        Buffer<Item>& buffer, EndStorage& ends,
                                        [[maybe_unused]] Rows& rows) {
    ends.flags[team_.rank()] = {};
    if constexpr (takes_row<Load>) {
      find_rows(rows);
    } else {
      team_.barrier();
    }
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) {
      items[k] = Item{};
      if (striped(k) < from || striped(k) >= to) continue;
      if constexpr (takes_row<Load>) {
        items[k] = load(tile_.first_row + rows.rows[striped(k)], striped_entry(k));
      } else {
        items[k] = load(striped_entry(k));
      }
    }
    mark_row_ends(ends);
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) buffer[striped(k)] = items[k];
    team_.barrier();
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) items[k] = buffer[blocked(k)];
    read_row_ends(ends);
  }

  /// Replaces each term by the join of its row's terms up to and including it.
  template <class T, class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION void scan(T (&terms)[Items], const Reducer& reducer,
                                        typename Team::template ScanStorage<T>& storage) const {
    T open = reducer.identity();
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) {
      open = ends_row(k) ? reducer.identity() : reducer.join(open, terms[k]);
    }
    open = team_.join_before(open, run_, reducer, storage);
    LACUNA_UNROLL
    for (int k = 0; k < Items; ++k) {
      terms[k] = reducer.join(open, terms[k]);
      open = ends_row(k) ? reducer.identity() : terms[k];
    }
  }

  /// Replaces each term by its row's total: `known(summary)` if the row is cut.
  template <class T, class Reducer, class Known>
  KOKKOS_FORCEINLINE_FUNCTION void spread(T (&terms)[Items], const Reducer& reducer,
                                          const Known& known, SpreadStorage<T>& storage) const {
    T head_total = reducer.identity();
    T tail_total = reducer.identity();
    if (tile_.head > 0) head_total = known(tile_.head_summary);
    if (tile_.tail < tile_.size) tail_total = known(tile_.tail_summary);

    scan(terms, reducer, storage.scan);
    // The thread in which a row ends hands its total to the threads that the row came through.
    // The last run ends in no thread: it is the tail, and any padding.
    T total = tail_total;
    LACUNA_UNROLL
    for (int k = Items - 1; k >= 0; --k) total = ends_row(k) ? terms[k] : total;
    const int outgoing = run_.flagged ? team_.rank() + 1 : run_.incoming;
    if (run_.flagged) storage.run_totals[run_.incoming] = total;
    if (team_.rank() == Team::size - 1) storage.run_totals[outgoing] = tail_total;
    team_.barrier();

    total = storage.run_totals[outgoing];
    LACUNA_UNROLL
    for (int k = Items - 1; k >= 0; --k) terms[k] = total = ends_row(k) ? terms[k] : total;
    if (blocked(0) < tile_.head) {
      LACUNA_UNROLL
      for (int k = 0; k < Items; ++k) terms[k] = blocked(k) < tile_.head ? head_total : terms[k];
    }
  }

 private:
  KOKKOS_FUNCTION bool ends_row(int k) const { return (ends_ >> k & 1U) != 0; }

  KOKKOS_FORCEINLINE_FUNCTION void mark_row_ends(EndStorage& storage) const {
    for (int row = team_.rank(); row < tile_.rows; row += Team::size) {
      const int end = tile_.row_begin(row + 1);
      if (end == tile_.row_begin(row)) continue;
      const auto last = static_cast<unsigned>(end - 1);
      reinterpret_cast<unsigned char*>(storage.flags[last / Items].words)[last % Items] = 1;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void read_row_ends(EndStorage& storage) {
    // Multiplying by this gathers the low bits of four bytes into bits 24 to 27.
    constexpr std::uint32_t gather = 0x01020408;
    const auto flags = storage.flags[team_.rank()];
    LACUNA_UNROLL
    for (int word = 0; 4 * word < Items; ++word) {
      ends_ |= (flags.words[word] * gather >> 24) << (4 * word);
    }
    run_ = team_.find_runs(ends_ != 0, storage.runs);
  }

  const Team& team_;
  const Tile<Offset>& tile_;
  /// Bit `k` is set if `blocked(k)` is the last position of a row.
  std::uint32_t ends_ = 0;
  Run run_{};
};

}  // namespace lacuna::detail
