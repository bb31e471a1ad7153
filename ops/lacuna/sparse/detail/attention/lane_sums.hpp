#pragma once

// One GPU lane's share of the sums over a span of a row.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/team_vectors.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>
#include <lacuna/sparse/detail/attention/varied_batch.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {

/// A pack of features in registers. A compiler would give each 16-bit number one of its own, so
/// those stay in pairs until they are used.
template <class Scalar>
struct alignas(pack_bytes) Features {
  using Item = std::conditional_t<sizeof(Scalar) == 2, std::uint32_t, Scalar>;

  KOKKOS_FORCEINLINE_FUNCTION Accumulator<Scalar> operator[](int j) const {
    if constexpr (sizeof(Scalar) == 2) {
      return bits_as<Scalar>(static_cast<std::uint16_t>(items[j / 2] >> j % 2 * 16));
    } else {
      return items[j];
    }
  }

  Item items[pack_size<Item>];
};

template <class Real, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void add_products(Real& dot, const Features<Scalar>& a,
                                              const Features<Scalar>& b) {
  LACUNA_IMPL_UNROLL
  for (int j = 0; j < pack_features<Scalar>; ++j) dot = multiply_add(a[j], b[j], dot);
}

/// The lane works on the packs from `first` that are its own.
template <class Lanes, class Share, class Pass>
struct LaneSums {
  static constexpr int packs = Share::packs;
  using Scalar = typename Pass::Scalar;
  using Real = typename Pass::Real;
  using Column = typename Pass::Column;
  static constexpr int features = Pass::features;
  static constexpr int size = Share::batch;
  static constexpr bool varies = Share::may_vary && Pass::dots > 0;
  using Entries = Batch<Real, size, Pass::dots>;
  using Elements = Features<Scalar>;
  using Gathered = Elements[Pass::gathers][size][packs];

  struct Held : Pass::Carry {
    KOKKOS_FORCEINLINE_FUNCTION PartialSums<Pass> piece(int p) const {
      PartialSums<Pass> result{*this, {}};
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < Pass::outputs * features; ++i) {
        result.sums[i / features][i % features] = sums[p][i / features][i % features];
      }
      return result;
    }
    KOKKOS_FORCEINLINE_FUNCTION void join(const Held& other) {
      const auto factors = Pass::merge(*this, other);
      LACUNA_IMPL_UNROLL
      for (int p = 0; p < packs; ++p) add_scaled<Pass>(sums[p], other.sums[p], factors);
    }

    Real sums[packs][max(+Pass::outputs, 1)][features];
  };

  /// A lane's packs are a line apart, however many lanes there are, so one address serves them all.
  KOKKOS_FORCEINLINE_FUNCTION int pack(int p) const {
    return first + (group.lane() & -Share::line) * (packs - 1) + group.lane() + p * Share::line;
  }

  KOKKOS_FORCEINLINE_FUNCTION Held over(const NearTile& tile, Span span) const {
    Held held{};
    if (span.size() == 0) return held;
    const Place place = pass.place_of(tile.first.set, tile.first_row + span.row, !Share::is_plain);
    const std::int64_t first_entry =
        tile_entry + (Share::is_plain ? 0 : pass.shift_of(tile.first_row + span.row));
    const auto sources = pass.sources(place, Pass::owns_keys, !Share::is_plain);
    const auto own_column = [&](int side) {
      return keep_in_registers(sources.first_gathered[side] + pack(0) * features);
    };
    const Scalar* const origins[sides] = {own_column(key_side), own_column(value_side)};

    // The partial batch goes first, so what is never loaded stays zero.
    Gathered gathered = {};
    Column columns[size] = {};
    Entries batch{};
    int at = span.begin;
    batch.resize((span.size() - 1) % size + 1);
    gather(origins, at, batch.count, columns, gathered);

    Elements own[max(+Pass::dots, 1)][packs];
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Pass::dots * packs; ++i) {
      own[i / packs][i % packs] = read(sources.own[i / packs], i / packs, pack(i % packs));
    }
    const bool leads = first == 0 && group.lane() == 0;
    const auto row = pass.open(sources, tile.first.set, place);
    VariedBatch<Pass, size> varied(pass, tile.first.set, place);
    const auto fetch = [&] {
      pass.fetch(row, first_entry + at, columns, batch);
      if constexpr (varies) varied.fetch(first_entry + at, columns, batch);
      if (pass.bias) drop_masked(batch, gathered);
    };
    fetch();

    LACUNA_IMPL_NO_UNROLL
    while (true) {
      LACUNA_IMPL_UNROLL
      for (Real& dot : batch.dots) dot = 0;
      // Every round adds the products in the same order, and so finds the same scores.
      if constexpr (Share::in_rounds) add_other_rounds(row, columns, 0, first, batch);
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < Pass::dots * size * packs; ++i) {
        const int side = i / packs / size;
        const int k = i / packs % size;
        const int p = i % packs;
        add_products(batch.dot(side, k), own[side][p], gathered[side][k][p]);
      }
      if constexpr (Share::in_rounds)
        add_other_rounds(row, columns, first + lanes * packs, max_value<int>, batch);
      if constexpr (Pass::dots > 0) {
        group.template sum<Share::fewest_lanes, Share::most_lanes>(batch.dots);
      }
      Real factor;
      if constexpr (varies) {
        factor = varied.weigh(row, held, batch);
        if (leads) varied.record(first_entry + at, batch);
      } else {
        factor = pass.weigh(row, held, batch);
      }
      if (leads) pass.record(row, first_entry + at, batch);
      add_weighted(held, factor, batch, gathered);
      at += batch.count;
      if (at == span.end) return held;
      batch.resize(size);
      gather(origins, at, size, columns, gathered);
      fetch();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void gather(const Scalar* const (&origins)[sides], int at, int count,
                                          Column (&columns)[size], Gathered& gathered) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < size; ++k) {
      if (k == 0 || k < count) columns[k] = tile_columns[at + k];
    }
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Pass::gathers * size; ++i) {
      const int side = i / size;
      const int k = i % size;
      const Scalar* const vector = keep_in_registers(pass.gather(origins[side], side, columns[k]));
      LACUNA_IMPL_UNROLL
      for (int p = 0; p < packs; ++p) {
        if ((k == 0 || k < count) && pack(p) < pass.packs[side]) {
          gathered[side][k][p] =
              load_constant(reinterpret_cast<const Elements*>(vector) + p * Share::line);
        }
      }
    }
  }

  /// The dot products' terms from the packs of other rounds, `begin` to `end`.
  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION void add_other_rounds(const Row& row, const Column* columns,
                                                    int begin, int end, Entries& batch) const {
    LACUNA_IMPL_UNROLL
    for (int side = 0; side < Pass::dots; ++side) {
      LACUNA_IMPL_NO_UNROLL
      for (int round = begin; round < min(end, pass.packs[side]); round += lanes * packs) {
        LACUNA_IMPL_UNROLL
        for (int p = 0; p < packs; ++p) {
          const int other = round - first + pack(p);
          const Elements own = read(row.own[side], side, other);
          batch.for_each([&](int k) {
            add_products(
                batch.dot(side, k), own,
                read(pass.gather(row.first_gathered[side], side, columns[k]), side, other));
          });
        }
      }
    }
  }

  /// A pass without dot products has fetched weights in the place of the bias.
  KOKKOS_FORCEINLINE_FUNCTION static void drop_masked(Entries& batch, Gathered& gathered) {
    unsigned masked = 0;
    batch.for_each([&](int k) {
      const bool is_masked = Pass::dots > 0 ? batch.bias[k] == -infinity<Real>
                                            : is_masked_weight(batch.weights[key_side][k]);
      masked |= unsigned{is_masked} << k;
    });
    if (masked == 0) return;
    batch.live &= ~masked;
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Pass::outputs * size * packs; ++i) {
      const int k = i / packs % size;
      if (!batch.is_live(k)) gathered[Pass::first_output + i / packs / size][k][i % packs] = {};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_weighted(Held& held, Real factor,
                                                       const Entries& batch,
                                                       const Gathered& gathered) {
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Pass::outputs * packs * features; ++i) {
      const int output = i / features / packs;
      const int p = i / features % packs;
      const int j = i % features;
      const int side = Pass::first_output + output;
      const auto element = [&](int k) { return gathered[side][k][p][j]; };
      // The batch first, so that a long row's sum is rounded less often.
      Real sum = batch.weights[side][0] * element(0);
      LACUNA_IMPL_UNROLL
      for (int k = 1; k < size; ++k) sum = multiply_add(batch.weights[side][k], element(k), sum);
      held.sums[p][output][j] = multiply_add(held.sums[p][output][j], factor, sum);
    }
  }

  /// Zeros for a pack that does not exist.
  KOKKOS_FORCEINLINE_FUNCTION Elements read(const Scalar* vector, int side, int number) const {
    const auto* const elements = reinterpret_cast<const Elements*>(vector) + number;
    if (number >= pass.packs[side]) return {};
    return Share::in_rounds ? load_constant(elements) : load_once(elements);
  }

  const Pass& pass;
  const Lanes& group;
  const Column* tile_columns;
  std::int64_t tile_entry;
  int lanes;
  int first;
};

}  // namespace lacuna::detail::attention_impl
