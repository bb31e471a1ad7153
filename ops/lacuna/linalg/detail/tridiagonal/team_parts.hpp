#pragma once

// The two kinds of part that a GPU thread holds: rows of the matrix, or a tile of the level below.

#include <lacuna/linalg/detail/tridiagonal/screens.hpp>
#include <lacuna/linalg/detail/tridiagonal/segments.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_rows.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// As many as leave their pivot rows in registers.
template <class T>
inline constexpr int part_rows = sizeof(T) == 4 ? 16 : 8;

/// Finds a part's unknowns, `x[k]` from `row_for(k)`, and returns their flaws.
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
  return flaws_of_unknown(x[1]);
}

template <bool Pivots, class T, int Count = part_rows<T>>
class RowPart {
 public:
  using Source = PackedSystems<T>;
  static constexpr int rows = Count;

  KOKKOS_FORCEINLINE_FUNCTION RowPart(const Source& systems, std::int64_t system, std::int64_t part)
      : access_(systems, system, part * Count) {}

  template <class Watcher>
  KOKKOS_FORCEINLINE_FUNCTION Segment<T> reduce(Watcher& watch) {
    Row<T, 4> own[Count];
    access_.load(own);
    LACUNA_IMPL_UNROLL
    for (const Row<T, 4>& row : own) is_in_doubt_ |= !is_dominant(row);
    Segment<T> segment = segment_of(own[0], own[1]);
    LACUNA_IMPL_UNROLL
    for (int k = 2; k < Count; ++k) inner_[k - 2] = extend<Pivots>(segment, own[k], watch);
    return segment;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_in_doubt() const { return is_in_doubt_; }
  KOKKOS_FORCEINLINE_FUNCTION const InnerRow<T>& inner(int k) const { return inner_[k]; }

  /// Returns the flaws of the unknowns.
  KOKKOS_FORCEINLINE_FUNCTION int substitute_back(const Ends<T>& ends) {
    return substitute_part(ends, x_, [&](int k) { return inner_[k - 1]; });
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int flaws) const { access_.store(x_, flaws); }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t member() const { return access_.member(); }

 private:
  RowAccess<T, Count> access_;
  InnerRow<T> inner_[Count - 2];
  Row<T, Count> x_;
  bool is_in_doubt_ = false;
};

/// What a level knows of each tile of each system.
template <class T>
struct TileRecords {
  struct Record {
    Segment<T> segment;
    Ends<T> ends;
    bool is_in_doubt;
  };

  KOKKOS_FORCEINLINE_FUNCTION Record& operator()(std::int64_t system, std::int64_t tile) const {
    return records[system * tiles + tile];
  }

  Record* records;
  std::int64_t count;
  std::int64_t tiles;
};

template <class T>
class SegmentPart {
 public:
  using Source = TileRecords<T>;
  static constexpr int rows = 0;

  KOKKOS_FORCEINLINE_FUNCTION SegmentPart(const Source& below, std::int64_t system,
                                          std::int64_t part)
      : record_(system < below.count && part < below.tiles ? &below(system, part) : nullptr) {}

  KOKKOS_FORCEINLINE_FUNCTION Segment<T> reduce(Watch<T>& /*watch*/) const {
    return record_ ? record_->segment : identity_segment<T>();
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_in_doubt() const { return record_ && record_->is_in_doubt; }
  KOKKOS_FORCEINLINE_FUNCTION int substitute_back(const Ends<T>& ends) const {
    if (record_) record_->ends = ends;
    return no_flaw;
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(int /*flaws*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t member() const { return 0; }

 private:
  typename Source::Record* record_;
};

}  // namespace lacuna::detail::tridiagonal
