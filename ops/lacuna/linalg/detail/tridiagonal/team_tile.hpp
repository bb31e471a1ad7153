#pragma once

// How a GPU's threads are dealt out. Each takes one part of a system: a few rows, or at a higher
// level one segment. A team takes a tile: consecutive parts of each of several systems.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/error.hpp>
#include <lacuna/linalg/detail/tridiagonal/common.hpp>
#include <lacuna/linalg/detail/tridiagonal/screens.hpp>
#include <lacuna/linalg/detail/tridiagonal/segments.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// Elements in the 32 bytes that a GPU reads at least.
template <class T>
inline constexpr int sector_elements = 32 / sizeof(T);

/// One thread's work.
struct Task {
  std::int64_t system;
  std::int64_t tile;
  /// The system and the part, within the team.
  int local;
  int part;
  /// Whether the thread has a place in the tile. Even then its system may lie beyond the batch.
  bool in_tile;
};

struct TileLayout {
  /// A tile has up to `most_parts` of the `all_parts` of each of its systems. Those are a
  /// multiple of `width_unit` if it has room for so many.
  TileLayout(int team_size, std::int64_t systems, std::int64_t all_parts, int most_parts,
             bool parts_are_fastest, int width_unit = 1)
      : count(systems),
        tiles(divide_up<std::int64_t>(all_parts, most_parts)),
        parts(static_cast<int>(divide_up(all_parts, tiles))),
        width(team_size / parts < width_unit ? team_size / parts
                                             : team_size / parts / width_unit * width_unit),
        parts_fastest(parts_are_fastest),
        groups(divide_up<std::int64_t>(count, width)) {}

  /// Throws OverflowError.
  int teams() const {
    const std::int64_t all = groups.divisor() * tiles;
    if (all > max_value<int>)
      throw OverflowError(message("tridiagonal_solve", all, " tiles are too many for one launch"));
    return static_cast<int>(all);
  }

  /// Neighbouring teams take the same tile of other systems, which may share cache lines with it.
  KOKKOS_FORCEINLINE_FUNCTION Task task(int team, int rank) const {
    const std::int64_t tile = groups.quotient(team);
    const unsigned fast_extent = parts_fastest ? parts : width;
    const auto slow = static_cast<int>(rank / fast_extent);
    const auto fast = static_cast<int>(rank % fast_extent);
    const int local = parts_fastest ? slow : fast;
    const std::int64_t system = (team - tile * groups.divisor()) * width + local;
    return {system, tile, local, parts_fastest ? fast : slow, rank < parts * width};
  }

  std::int64_t count;
  /// In each system.
  std::int64_t tiles;
  int parts;
  /// Systems in a tile.
  int width;
  /// Whether consecutive threads take consecutive parts, and not consecutive systems.
  bool parts_fastest;
  Divider groups;
};

// A GPU thread's loads and stores of consecutive rows of one system.

/// Systems, and which of their arrays can be accessed in whole packs.
template <class T>
struct PackedSystems : Systems<T> {
  explicit PackedSystems(const Systems<T>& given) : Systems<T>(given) {
    for (int slot = 0; slot <= at_output; ++slot) {
      bool packs = given.row_step[slot] == 1 && given.origin[slot] == 0 &&
                   is_pack_aligned(slot == at_output ? given.output : given.inputs[slot]);
      for (int k = 0; k < given.rank; ++k) {
        packs = packs && given.axes[k].step[slot] % pack_size<T> == 0;
      }
      packed_slots |= int{packs} << slot;
    }
  }

  int packed_slots = 0;
};

/// `Count` rows from `first_row` on, which is a multiple of that.
template <class T, int Count>
class RowAccess {
  static constexpr int pack = pack_size<T>;
  using Whole = Pack<T, pack>;

 public:
  KOKKOS_FORCEINLINE_FUNCTION RowAccess(const PackedSystems<T>& systems, std::int64_t system,
                                        std::int64_t first_row)
      : systems_(systems),
        place_(systems.place_of(system).moved(systems.row_step, first_row)),
        is_top_(first_row == 0),
        left_(system < systems.count
                  ? static_cast<int>(min<std::int64_t>(systems.rows - first_row, Count + 1))
                  : 0),
        packed_(pack > 1 && (left_ >= Count || left_ % pack == 0) ? systems.packed_slots : 0) {}

  /// Each row as lower, main, upper and right-hand side.
  KOKKOS_FORCEINLINE_FUNCTION void load(Row<T, 4> (&rows)[Count], bool periodic = false) const {
    // Nothing may touch a value until all loads are under way, or each would wait for the last.
    Row<T, Count> values[input_count];
    LACUNA_IMPL_UNROLL
    for (int input = 0; input < input_count; ++input) load(input, values[input]);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) {
      rows[k] = {{if_else(has(at_lower, k), values[at_lower][k], T(0)), values[at_main][k],
                  if_else(has(at_upper, k), values[at_upper][k], T(0)),
                  conjugate_if(systems_.conjugate, values[at_input][k])}};
    }
    if (!periodic) return;
    if (is_top_ && left_ > 0) rows[0][0] = systems_.corner(place_, at_lower);
    if (left_ > Count) return;
    const T last = left_ > 0 ? systems_.corner(
                                   place_.moved(systems_.row_step, left_ - systems_.rows), at_upper)
                             : T(0);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (k + 1 == left_) rows[k][2] = last;
      if (!has_row(k)) rows[k] = padding_row<T>(true);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_row(int k) const { return k < left_; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_periodic() const { return systems_.periodic; }

  KOKKOS_FORCEINLINE_FUNCTION Row<T, Count> load_side() const {
    Row<T, Count> side;
    load(at_input, side);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) side[k] = conjugate_if(systems_.conjugate, side[k]);
    return side;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Row<T, Count> x, int status_bits) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) {
      x[k] = if_else((status_bits & ~in_doubt) == no_failure,
                     conjugate_if(systems_.conjugate, x[k]), not_a_number<T>());
    }
    T* to = systems_.output + place_[at_output];
    if (is_packed(at_output)) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Count; k += pack) {
        Whole whole;
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < pack; ++j) whole[j] = x[k + j];
        if (k < left_) *reinterpret_cast<Whole*>(to + k) = whole;
      }
      return;
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k, to += systems_.row_step[at_output]) {
      if (k < left_) *to = x[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t member() const { return place_[at_member]; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool is_packed(int slot) const { return (packed_ >> slot & 1) != 0; }

  KOKKOS_FORCEINLINE_FUNCTION bool has(int input, int k) const {
    return k + (input == at_upper) < left_ && !(input == at_lower && k == 0 && is_top_);
  }

  /// A pack may bring a corner with it.
  KOKKOS_FORCEINLINE_FUNCTION void load(int input, Row<T, Count>& values) const {
    const T* from = systems_.inputs[input] + place_[input];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) values[k] = systems_.padding(input);
    if (is_packed(input)) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Count; k += pack) {
        if (k >= left_) continue;
        const Whole whole = *reinterpret_cast<const Whole*>(from + k);
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < pack; ++j) values[k + j] = whole[j];
      }
      return;
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k, from += systems_.row_step[input]) {
      if (has(input, k)) values[k] = *from;
    }
  }

  const Systems<T>& systems_;
  Place place_;
  bool is_top_;
  /// Rows that the system has from the first on, counted to one beyond these.
  int left_;
  int packed_;
};

// The two kinds of part that a GPU thread holds: rows of the matrix, or a tile of the level below.

/// As many as leave their pivot rows in registers.
template <class T>
inline constexpr int part_rows = sizeof(T) == 4 ? 16 : 8;

/// Finds a part's unknowns, `x[k]` from `row_for(k)`, and returns their status bits.
template <class T, int Count, class RowFor>
KOKKOS_FORCEINLINE_FUNCTION int substitute_part(const Ends<T>& ends, Row<T, Count>& x,
                                                const RowFor& row_for) {
  Pair<T> next = ends.end;
  x[Count - 1] = next.left;
  LACUNA_IMPL_UNROLL
  for (int k = Count - 2; k > 0; --k) {
    x[k] = inner_unknown(row_for(k), next, ends.start);
    next = {x[k], next.left};
  }
  x[0] = ends.start.right;
  return check_unknown(x[1]);
}

/// Tells `run` as a type whether the systems are periodic, since a kernel that must ask is a
/// twentieth slower. A periodic system always pivots.
template <bool Pivots, class T, class Run>
void with_wrapping([[maybe_unused]] const Systems<T>& systems, const Run& run) {
  if constexpr (Pivots) {
    if (systems.periodic) return run(std::true_type());
  }
  run(std::false_type());
}

template <bool Pivots, class T, bool MayWrap, int Count = part_rows<T>>
class RowPart {
 public:
  static constexpr bool may_wrap = MayWrap;
  using Source = PackedSystems<T>;
  static constexpr int rows = Count;

  KOKKOS_FORCEINLINE_FUNCTION RowPart(const Source& systems, std::int64_t system, std::int64_t part)
      : access_(systems, system, part * Count) {}

  /// If it `screens`, it calls `take_bound(the rows' PivotBound, they are strictly dominant)`.
  template <class Check, class TakeBound>
  KOKKOS_FORCEINLINE_FUNCTION Segment<T> reduce(Check& check, bool screens,
                                                const TakeBound& take_bound) {
    Row<T, 4> own[Count];
    const bool periodic = MayWrap && access_.is_periodic();
    access_.load(own, periodic);
    const bool is_strict = (Pivots || screens) && are_strictly_dominant(own);
    if (screens && is_strict) {
      take_bound(PivotBound<T>::of_dominant(own[0], own[Count - 1]), true);
    } else if (screens && periodic) {
      // Only dominance carries over to a periodic matrix.
      PivotBound<T> bound;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Count; ++k) {
        if (access_.has_row(k) && !is_strictly_dominant(own[k])) bound.ratio = nan_value<RealOf<T>>;
      }
      take_bound(bound, false);
    } else if (screens) {
      PivotBound<T> bound;
      LACUNA_IMPL_UNROLL
      for (const Row<T, 4>& row : own) bound.observe(row);
      take_bound(bound, false);
    }
    if constexpr (Pivots) {
      bool needs_exchanges = false;
      if (!is_strict) {
        LACUNA_IMPL_UNROLL
        for (const Row<T, 4>& row : own) needs_exchanges |= !is_weakly_dominant(row);
      }
      if (needs_exchanges) return eliminate_inside<true>(own, check);
    }
    return eliminate_inside<false>(own, check);
  }

  KOKKOS_FORCEINLINE_FUNCTION const InnerRow<T>& inner(int k) const { return inner_[k]; }

  /// Returns the status bits of the unknowns.
  KOKKOS_FORCEINLINE_FUNCTION int substitute_back(const Ends<T>& ends) {
    return substitute_part(ends, x_, [&](int k) { return inner_[k - 1]; });
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int status_bits) const { access_.store(x_, status_bits); }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t member() const { return access_.member(); }

 private:
  template <bool Exchanges, class Check>
  KOKKOS_FORCEINLINE_FUNCTION Segment<T> eliminate_inside(const Row<T, 4> (&own)[Count],
                                                          Check& check) {
    Segment<T> segment = segment_of(own[0], own[1]);
    LACUNA_IMPL_UNROLL
    for (int k = 2; k < Count; ++k) inner_[k - 2] = extend<Exchanges>(segment, own[k], check);
    return segment;
  }

  RowAccess<T, Count> access_;
  InnerRow<T> inner_[Count - 2];
  Row<T, Count> x_;
};

/// What each tile of each system sends to the level above, and what it gets back.
template <class T>
struct TileRecords {
  struct alignas(pack_bytes) Summary {
    Segment<T> segment;
    PivotBound<T> bound;
  };
  struct alignas(pack_bytes) Answer : Ends<T> {};

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t number(std::int64_t system, std::int64_t tile) const {
    return system * tiles + tile;
  }

  Summary* summaries;
  Answer* answers;
  std::int64_t count;
  std::int64_t tiles;
  Seam seam;
};

template <class T>
class SegmentPart {
 public:
  using Source = TileRecords<T>;
  static constexpr bool may_wrap = true;
  static constexpr int rows = 0;

  KOKKOS_FORCEINLINE_FUNCTION SegmentPart(const Source& below, std::int64_t system,
                                          std::int64_t part)
      : below_(below),
        number_(system < below.count && part < below.tiles ? below.number(system, part) : -1) {}

  template <class TakeBound>
  KOKKOS_FORCEINLINE_FUNCTION Segment<T> reduce(PivotCheck<T>& /*check*/, bool screens,
                                                const TakeBound& take_bound) const {
    typename Source::Summary summary{padding_segment<T>(below_.seam != Seam::none), {}};
    if (number_ >= 0) summary = below_.summaries[number_];
    if (screens) take_bound(summary.bound, false);
    return summary.segment;
  }
  KOKKOS_FORCEINLINE_FUNCTION int substitute_back(const Ends<T>& ends) const {
    if (number_ >= 0) below_.answers[number_] = {ends};
    return no_failure;
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(int /*status_bits*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t member() const { return 0; }

 private:
  const Source& below_;
  /// Negative beyond the last tile or system.
  std::int64_t number_;
};

}  // namespace lacuna::detail::tridiagonal
