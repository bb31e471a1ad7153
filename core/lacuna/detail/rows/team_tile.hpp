#pragma once

// The steps that a team of threads takes together on one tile.
//
// Global memory is read and written striped (thread t has positions t, t + team size, ...), which
// coalesces. Rows are reduced blocked (thread t has `Items` consecutive positions), so that most
// joins stay inside a thread and one scan across the team completes them.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/team/portable.hpp>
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
    std::uint32_t bits[Team::size];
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

  /// Whether `striped(k) < end`, in the form that compares with a constant.
  KOKKOS_FUNCTION bool striped_below(int k, int end) const {
    return k * Team::size < end - team_.rank();
  }

  /// The entry at `striped(k)`, summed so that `k` becomes a constant offset in the address.
  KOKKOS_FUNCTION Entry striped_entry(int k) const {
    return tile_.first + team_.rank() + k * Team::size;
  }

  /// Leaves each position's row in `storage.rows`.
  KOKKOS_FORCEINLINE_FUNCTION void find_rows(RowStorage& storage) const {
    number_spans(storage, tile_.rows, [&](int row) { return tile_.row_begin(row); });
  }

  /// The same for any consecutive spans that cover the tile: those from 1 to `last_span` start at
  /// `begin_of(span)`.
  template <class BeginOf>
  KOKKOS_FORCEINLINE_FUNCTION void number_spans(RowStorage& storage, int last_span,
                                                const BeginOf& begin_of) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) storage.rows[striped(k)] = 0;
    team_.barrier();
    for (int span = team_.rank() + 1; span <= last_span; span += Team::size) {
      const int begin = begin_of(span);
      const int end = span < last_span ? begin_of(span + 1) : tile_.size;
      if (begin < end) storage.rows[begin] = static_cast<std::uint16_t>(span);
    }
    team_.barrier();
    int rows[Items];
    int last = 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) rows[k] = last = max<int>(last, storage.rows[blocked(k)]);
    const int earlier = team_.join_before(last, {0, false}, experimental::Max<int>{}, storage.scan);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) {
      storage.rows[blocked(k)] = static_cast<std::uint16_t>(max(earlier, rows[k]));
    }
    team_.barrier();
  }

  /// Loads the tile into `items`, blocked, and finds where rows end.
  template <class Load, class Item, class Rows>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Load& load, Item (&items)[Items],
                                        Buffer<Item>& buffer, EndStorage& ends,
                                        [[maybe_unused]] Rows& rows) {
    ends.flags[team_.rank()] = {};
    if constexpr (takes_row<Load> && !loads_tiles<Load>) {
      find_rows(rows);
    } else {
      team_.barrier();
    }
    if constexpr (loads_tiles<Load>) {
      load.load_tile(*this, tile_, items, rows);
    } else {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Items; ++k) {
        items[k] = Item{};
        if (!striped_below(k, tile_.size)) continue;
        if constexpr (takes_row<Load>) {
          items[k] = load(tile_.first_row + rows.rows[striped(k)], striped_entry(k));
        } else {
          items[k] = load(striped_entry(k));
        }
      }
    }
    mark_row_ends(ends);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) buffer[striped(k)] = items[k];
    team_.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) items[k] = buffer[blocked(k)];
    read_row_ends(ends);
  }

  /// Replaces each term by the join of its row's terms up to and including it.
  template <class T, class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION void scan(T (&terms)[Items], const Reducer& reducer,
                                        typename Team::template ScanStorage<T>& storage) const {
    T open = reducer.identity();
    Ends ends = row_ends();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k)
      open = ends[k] ? reducer.identity() : reducer.join(open, terms[k]);
    open = team_.join_before(open, run_, reducer, storage);
    ends = row_ends();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) {
      terms[k] = reducer.join(open, terms[k]);
      open = ends[k] ? reducer.identity() : terms[k];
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
    Ends ends = row_ends();
    LACUNA_IMPL_UNROLL
    for (int k = Items - 1; k >= 0; --k) total = ends[k] ? terms[k] : total;
    const int outgoing = run_.flagged ? team_.rank() + 1 : run_.incoming;
    if (run_.flagged) storage.run_totals[run_.incoming] = total;
    if (team_.rank() == Team::size - 1) storage.run_totals[outgoing] = tail_total;
    team_.barrier();

    total = storage.run_totals[outgoing];
    ends = row_ends();
    LACUNA_IMPL_UNROLL
    for (int k = Items - 1; k >= 0; --k) terms[k] = total = ends[k] ? terms[k] : total;
    if (const int in_head = tile_.head - blocked(0); in_head > 0) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Items; ++k) terms[k] = k < in_head ? head_total : terms[k];
    }
  }

 private:
  /// Which of a thread's positions are the last of a row.
  struct Ends {
    KOKKOS_FUNCTION bool operator[](int k) const { return (bits >> k & 1U) != 0; }
    std::uint32_t bits;
  };

  /// Read anew for each loop. A compiler that sees one value throughout keeps each bit in a
  /// register of its own.
  KOKKOS_FUNCTION Ends row_ends() const { return {*end_bits_}; }

  KOKKOS_FORCEINLINE_FUNCTION void mark_row_ends(EndStorage& storage) const {
    // Several rows at a time, or a tile of short rows would wait for memory again and again.
    constexpr int batch = 4;
    const auto first = static_cast<unsigned>(tile_.first.index);
    LACUNA_IMPL_NO_UNROLL
    for (int row = team_.rank(); row < tile_.rows; row += batch * Team::size) {
      const Offset* offsets = tile_.offsets + row;
      Offset begins[batch] = {};
      Offset ends[batch] = {};
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (k * Team::size >= tile_.rows - row) continue;
        begins[k] = offsets[k * Team::size];
        ends[k] = offsets[k * Team::size + 1];
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (begins[k] == ends[k]) continue;
        const unsigned last = static_cast<unsigned>(ends[k]) - first - 1;
        reinterpret_cast<unsigned char*>(storage.flags)[last + last / Items * (16 - Items)] = 1;
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void read_row_ends(EndStorage& storage) {
    // Multiplying by this gathers the low bits of four bytes into bits 24 to 27.
    constexpr std::uint32_t gather = 0x01020408;
    const auto flags = storage.flags[team_.rank()];
    std::uint32_t bits = 0;
    LACUNA_IMPL_UNROLL
    for (int word = 0; 4 * word < Items; ++word) {
      bits |= (flags.words[word] * gather >> 24) << (4 * word);
    }
    storage.bits[team_.rank()] = bits;
    end_bits_ = &storage.bits[team_.rank()];
    run_ = team_.find_runs(bits != 0, storage.runs);
  }

  const Team& team_;
  const Tile<Offset>& tile_;
  const volatile std::uint32_t* end_bits_ = nullptr;
  Run run_{};
};

}  // namespace lacuna::detail
