#pragma once

// What the passes of attention have in common. Each sweeps the rows of a pattern. A row has up to
// two vectors of its own, and each entry gathers up to two: one as wide as a key, one as a value.
// Dot products of own and gathered vectors become weights, and the gathered vectors are summed with
// those weights.
//
//     pass               own       gathered   sums
//     forward            q         k, v       out
//     normalising        q         k                     (for rows with large scores)
//     key gradient       k, v      q, dout    dk, dv     (over the transposed pattern)
//     query gradient     q, dout   k, v       dq
//     kept scores                  k          dq         (if the key pass kept its weights)
//
// A pass has:
//
//     gathers, dots                         on how many sides it gathers, and needs a dot product
//     first_output, outputs                 the sides that it sums
//     owns_keys                             whether its rows are the keys
//     Carry                                 the numbers that travel along a row beside the sums
//     open(sources, set, place) -> Row
//     fetch(row, index, columns, batch)     what it needs of entries besides the dot products
//     weigh(row, carry, batch) -> factor    the weights; earlier sums shrink by the factor
//     record(row, index, batch)             anything that it stores for each entry
//     merge(carry, other) -> Factors        joins two pieces of a row
//     final_factor(carry, side)             for the finished sums; 0 makes them zeros
//     close(place, carry)                   anything that it stores for each row
//     is_selective, wants(place)            whether it skips tiles, and the rows that it needs
//
// Dropout and a Variation change the dot products before `weigh`, and the weights after it.
//
// A CPU has a weigh_block for each pass in the place of open, fetch, weigh and record.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/row_subset.hpp>
#include <lacuna/sparse/detail/attention/operands.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {

/// An entry is masked if its bias is minus infinity. Its vectors may hold anything, so
/// they must not even be multiplied by zero. This weight marks it; no probability has that sign.
template <class Real>
inline constexpr Real masked_weight = -Real{0};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_masked_weight(Real weight) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  return bits_as<Bits>(weight) == lowest<Bits>;
}

/// What additive scores and edge features add to a pass. Its arrays have a place for each set and
/// entry, in the order of the pattern.
template <class Real>
struct Variation {
  /// A score passes through a leaky ReLU, and has this slope there.
  KOKKOS_FORCEINLINE_FUNCTION Real slope_at(Real score) const {
    return select(score > 0, Real{1}, negative_slope);
  }

  Real negative_slope = 1;
  /// If not null, `terms_each` numbers that are added to the dot products.
  const Real* terms = nullptr;
  int terms_each = 0;
  /// Only with terms. If not null, the forward pass leaves the scores here, with minus infinity for
  /// those that are dropped, and the pass over the keys leaves the probabilities after dropout.
  Real* recorded = nullptr;
  std::int64_t entries = 0;
};

/// The operands, and the rows that are swept entry by entry.
template <class Scalar, class Ordinal>
struct Sweep : Operands<Scalar> {
  using Real = Accumulator<Scalar>;
  using Sources = typename Operands<Scalar>::Sources;
  using Column = std::make_unsigned_t<Ordinal>;
  static constexpr int gathers = sides;
  static constexpr bool is_selective = false;
  static constexpr bool owns_keys = false;

  /// The casts change no number. They tell the compiler where 32 bits are enough.
  KOKKOS_FORCEINLINE_FUNCTION Place place_of(int set, std::int64_t swept_row,
                                             bool may_be_subset = true) const {
    const auto ordinal = [](std::int64_t number) {
      return static_cast<std::int64_t>(static_cast<Column>(number) & Column{max_value<Ordinal>});
    };
    const Place place =
        stacking(set & max_value<int>,
                 ordinal(may_be_subset && origins ? origins[swept_row].row : swept_row));
    return {ordinal(place.member), ordinal(place.row), static_cast<std::uint32_t>(place.head)};
  }

  /// From the position of a row's entry in `columns` to its position in the pattern.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t shift_of(std::int64_t swept_row) const {
    return origins ? origins[swept_row].shift : 0;
  }

  /// From a position among the rows' own entries to that in the pattern.
  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t position_of(std::int64_t index) { return index; }

  bool varies() const {
    return this->dropout.is_on() || variation.negative_slope != 1 || variation.terms;
  }

  /// `origin` moved to the row `number` of a side's gathered vectors. On a GPU the product of two
  /// unsigned 32-bit numbers, added to an address, is one instruction.
  KOKKOS_FORCEINLINE_FUNCTION const Scalar* gather(const Scalar* origin, int side,
                                                   Column number) const {
    const auto* bytes = reinterpret_cast<const char*>(origin);
    return reinterpret_cast<const Scalar*>(bytes + std::uint64_t{number} * this->row_bytes[side]);
  }

  /// Sets the bias of each entry `k` of a batch from the row's `bias[position(k)]`.
  template <class Entries, class Position>
  KOKKOS_FORCEINLINE_FUNCTION void fetch_bias(const Sources& row, Entries& batch,
                                              const Position& position) const {
    if (!this->bias) return;
    batch.for_each(
        [&](int k) { batch.bias[k] = static_cast<Real>(load_constant(row.bias + position(k))); });
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(const Sources& row, std::int64_t index,
                                         const Column* /*columns*/, Entries& batch) const {
    fetch_bias(row, batch, [&](int k) { return index + k; });
  }

  template <class Entries>
  KOKKOS_FUNCTION void record(const Sources& /*row*/, std::int64_t /*index*/,
                              const Entries& /*batch*/) const {}

  const Ordinal* columns;
  /// Null if the rows are the pattern's own.
  const RowOrigin* origins;
  Stacking stacking;
  Variation<Real> variation;
};

/// A few consecutive entries of a row, of which `count` exist.
template <class Real, int Size, int Dots>
struct Batch {
  static constexpr int size = Size;

  KOKKOS_FORCEINLINE_FUNCTION Real& dot(int side, int k) { return dots[side * Size + k]; }
  KOKKOS_FORCEINLINE_FUNCTION Real score(Real scale, int k) {
    return multiply_add(scale, dot(key_side, k), bias[k]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void resize(int entries) {
    count = entries;
    live = (1U << entries) - 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_live(int k) const { return (live >> k & 1) != 0; }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Visit& visit) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) {
      if (k < count) visit(k);
    }
  }

  int count;
  /// A bit for each entry that exists and is not masked.
  unsigned live;
  Real dots[max(Dots, 1) * Size];
  Real bias[Size];
  RowStatistics<Real> statistics[Size];
  Real weights[sides][Size];
};

/// What two pieces' sums are multiplied by when they are added.
template <class Real>
struct Factors {
  Real own;
  Real other;
};

/// One pack of each output, over a piece of a row.
template <class Pass>
struct PartialSums : Pass::Carry {
  typename Pass::Real sums[max(+Pass::outputs, 1)][Pass::features];
};

template <class Pass, class Sums, class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_scaled(Sums& own, const Sums& other, Factors<Real> factors) {
  LACUNA_IMPL_UNROLL
  for (int output = 0; output < Pass::outputs; ++output) {
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < Pass::features; ++j) {
      own[output][j] = multiply_add(own[output][j], factors.own, other[output][j] * factors.other);
    }
  }
}

template <class Pass>
struct JoinPartialSums {
  using value_type = PartialSums<Pass>;

  KOKKOS_FUNCTION static value_type identity() { return {}; }
  KOKKOS_FORCEINLINE_FUNCTION static value_type join(value_type a, const value_type& b) {
    add_scaled<Pass>(a.sums, b.sums, Pass::merge(a, b));
    return a;
  }
};

template <class Pass>
KOKKOS_FORCEINLINE_FUNCTION void store_pack(const Pass& pass, const Place& place, int pack,
                                            const PartialSums<Pass>& whole) {
  LACUNA_IMPL_UNROLL
  for (int output = 0; output < Pass::outputs; ++output) {
    const int side = Pass::first_output + output;
    pass.store(place, side, pack, pass.final_factor(whole, side), whole.sums[output]);
  }
}

/// Ends a pack of a row whose pieces have all been joined.
template <class Pass>
struct FinishPack {
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, std::int64_t pack,
                                  const PartialSums<Pass>& whole) const {
    const Place place = pass.place_of(set, row);
    if (pack == 0) pass.close(place, whole);
    store_pack(pass, place, static_cast<int>(pack), whole);
  }

  Pass pass;
};

/// At least one, because a row also has numbers that are no vector's.
template <class Pass>
int output_packs(const Pass& pass) {
  int most = 1;
  for (int k = 0; k < Pass::outputs; ++k) most = max(most, pass.packs[Pass::first_output + k]);
  return most;
}

/// Whether a selective pass wants any `step`th row of a tile, from `first` on.
template <class Pass, class Offset>
KOKKOS_FORCEINLINE_FUNCTION bool wants_rows(const Pass& pass, const Tile<Offset>& tile, int first,
                                            int step) {
  bool wanted = false;
  for (int row = first; row < span_count(tile); row += step) {
    wanted |= pass.wants(pass.place_of(tile.first.set, tile.first_row + row));
  }
  return wanted;
}

/// The cut rows of a tile that is skipped are still joined.
template <class Pass, class Offset>
KOKKOS_FORCEINLINE_FUNCTION void clear_pieces(const CutTotals<PartialSums<Pass>>& pieces,
                                              const Tile<Offset>& tile, int number) {
  if (tile.head > 0) *pieces.head(number) = {};
  if (tile.tail < tile.size) *pieces.tail(number) = {};
}

}  // namespace lacuna::detail::attention_impl
