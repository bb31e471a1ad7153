#pragma once

// Products of blocks on tensor cores. A warp has 16 rows of a window, and holds their results as
// fragments: tiles of 8 columns, of which lane `l` has rows `l / 4` and `l / 4 + 8`, and in each
// the columns `l % 4 * 2` and the next. `Team` is a TensorTeam.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

inline constexpr int warp_rows = 16;
/// Four warps, which Hopper multiplies with together. Taller windows would gather less, but they
/// are emptier, and their warps wait longer for each other.
inline constexpr int tensor_window_rows = 4 * warp_rows;
inline constexpr int tensor_team_size = 4 * 32;
inline constexpr int tile_columns = 8;

template <class Real, int Columns>
using Fragments = Real[Columns / tile_columns][4];

/// A lane's bit for element `e` of a tile, in the word that says which of its elements exist.
KOKKOS_FORCEINLINE_FUNCTION constexpr std::uint32_t fragment_bit(int tile, int e) {
  return std::uint32_t{1} << (tile % 4 * 8 + tile / 4 * 4 + e);
}

/// Vectors in shared memory, in panels of 128 bytes each. The packs of a row are permuted, so that
/// one pack of eight rows lies in different banks.
template <class Scalar, int Rows, int Width>
struct SharedVectors {
  static constexpr int panel_packs = 8;
  static constexpr int panel_width = panel_packs * pack_size<Scalar>;
  static constexpr int panels = Width / panel_width;
  static constexpr unsigned row_bytes = panel_packs * pack_bytes;
  static constexpr unsigned panel_bytes = Rows * row_bytes;

  KOKKOS_FORCEINLINE_FUNCTION static unsigned offset(unsigned row, unsigned number) {
    return number / panel_packs * panel_bytes + row * row_bytes +
           (number % panel_packs ^ row % 8) * unsigned{pack_bytes};
  }
  KOKKOS_FORCEINLINE_FUNCTION unsigned char* pack(unsigned row, unsigned number) {
    return bytes + offset(row, number);
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar* at(unsigned row, unsigned feature) {
    return reinterpret_cast<Scalar*>(pack(row, feature / pack_size<Scalar>)) +
           feature % pack_size<Scalar>;
  }

  alignas(pack_bytes) unsigned char bytes[panels * panel_bytes];
};

/// A `float` is the sum of two TF32 numbers, and three products of those are as accurate as one of
/// floats.
template <class Team, int Count, bool InTf32 = false>
struct Tf32Parts {
  using Word = std::uint32_t;

  Tf32Parts() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Tf32Parts(const Word (&whole)[Count]) {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) {
      // The shorter form may lose a NaN, which the low part then has.
      high[k] = InTf32 ? Team::round_to_tf32(whole[k]) : (whole[k] + 0x1000U) & 0xffffe000U;
      low[k] = bits_as<Word>(bits_as<float>(whole[k]) - bits_as<float>(high[k]));
    }
  }
  Word high[Count];
  Word low[Count];
};

/// Calls `start()`, which may start several products into `count` blocks of sums, and waits for
/// them.
template <class Team, bool InGroups, class Real, int Tiles, class Start>
KOKKOS_FORCEINLINE_FUNCTION void complete_products([[maybe_unused]] Real (*sums)[Tiles][4],
                                                   [[maybe_unused]] int count, const Start& start) {
  if constexpr (InGroups) {
    const auto receive = [&] {
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < count * Tiles; ++i) Team::receive(sums[i / Tiles][i % Tiles]);
    };
    receive();
    Team::open_group();
    start();
    Team::close_group();
    receive();
  } else {
    start();
  }
}

/// For a team that gathers `Columns` vectors at a time. Products of floats keep their accuracy
/// unless they are `InTf32`.
template <class Team, class Scalar, int Columns, int Width>
struct TensorProduct {
  using Word = std::uint32_t;
  using Real = Accumulator<Scalar>;
  using Own = SharedVectors<Scalar, tensor_window_rows, Width>;
  using Gathered = SharedVectors<Scalar, Columns, Width>;
  using Weights = Fragments<Real, Columns>;
  static constexpr int tiles = Columns / tile_columns;
  static constexpr int panel_tiles = Own::panel_width / tile_columns;
  /// Of 32 bytes each.
  static constexpr int panel_steps = 4;

  static constexpr bool is_short = sizeof(Scalar) == 2;
  static constexpr bool is_float = sizeof(Scalar) == 4;
  static constexpr bool is_double = sizeof(Scalar) == 8;
  static constexpr bool in_groups = Team::has_warp_groups && is_short && Columns == 64;

  /// Products in 16 bits need zeros in the panels beyond a vector's packs. Others leave them out.
  KOKKOS_FORCEINLINE_FUNCTION static bool reads(int panel, int packs) {
    return is_short || panel == 0 || panel * Own::panel_packs < packs;
  }

  template <int Count, int Tiles, class Start>
  KOKKOS_FORCEINLINE_FUNCTION static void complete(Real (&sums)[Count][Tiles][4],
                                                   const Start& start) {
    complete_products<Team, in_groups>(sums, Count, start);
  }

  /// The dot products of the warp's own vectors with the gathered ones.
  /// With `Swapped`, each has the bits that it would have if its two vectors changed places.
  template <bool Swapped, bool InTf32>
  KOKKOS_FORCEINLINE_FUNCTION void start_dots(Weights& dots, Own& own, Gathered& gathered,
                                              [[maybe_unused]] int packs, bool adds = false) const {
    if constexpr (in_groups) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Own::panels * panel_steps; ++k) {
        // Both tiles have 64 rows.
        const unsigned offset = k / panel_steps * Own::panel_bytes + k % panel_steps * 32;
        Team::template start_dots<Scalar>(dots, Team::advanced(Team::describe(own.bytes), offset),
                                          Team::advanced(Team::describe(gathered.bytes), offset),
                                          adds || k > 0);
      }
    } else {
      if (!adds) clear(dots);
      LACUNA_IMPL_UNROLL
      for (int panel = 0; panel < Own::panels; ++panel) {
        if (!reads(panel, packs)) continue;
        if constexpr (is_double) {
          add_double_dots(dots, own, gathered, panel);
        } else {
          add_dots<Swapped, InTf32>(dots, own, gathered, panel);
        }
      }
    }
  }

  /// Finds again, slowly, the dot products of floats that are NaN. An infinity makes them so even
  /// where they should be infinite, since its low part is NaN.
  KOKKOS_FORCEINLINE_FUNCTION void mend_dots(Weights& dots, Word live, Own& own, Gathered& gathered,
                                             int packs) const {
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < tiles * 4; ++i) {
      float& dot = dots[i / 4][i % 4];
      if (dot == dot || (live & fragment_bit(i / 4, i % 4)) == 0) continue;
      dot = 0;
      LACUNA_IMPL_NO_UNROLL
      for (int f = 0; f < packs * pack_size<Scalar>; ++f) {
        dot += *own.at(warp * warp_rows + lane / 4 + i % 4 / 2 * 8, f) *
               *gathered.at(i / 4 * tile_columns + lane % 4 * 2 + i % 2, f);
      }
    }
  }

  /// The weights as the tensor cores take them.
  struct Rounded {
    Word steps[is_short ? tiles / 2 : tiles][4];
  };

  KOKKOS_FORCEINLINE_FUNCTION static Rounded rounded(const Weights& weights) {
    Rounded result;
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < tiles * 2; ++i) {
      const Real* const pair = &weights[i / 2][i % 2 * 2];
      if constexpr (is_short) {
        result.steps[i / 4][i % 4] = Team::template pack<Scalar>(pair[0], pair[1]);
      } else {
        // A lane's two columns serve as depths `l % 4` and `l % 4 + 4`.
        result.steps[i / 2][i % 2] = bits_as<Word>(pair[0]);
        result.steps[i / 2][i % 2 + 2] = bits_as<Word>(pair[1]);
      }
    }
    return result;
  }

  /// Adds the weighted sums of the gathered vectors' features from `first_panel` on.
  template <bool InTf32, int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION void start_sums(Real (&sums)[Tiles][4], const Rounded& weights,
                                              Gathered& gathered, int first_panel,
                                              [[maybe_unused]] int packs) const {
    if constexpr (in_groups) {
      const auto b = Team::describe(gathered.pack(0, first_panel * Own::panel_packs));
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < tiles / 2 * Tiles / panel_tiles; ++i) {
        const int step = i / (Tiles / panel_tiles);
        const int panel = i % (Tiles / panel_tiles);
        Team::template start_product<Scalar>(
            sums + panel * panel_tiles, weights.steps[step],
            Team::advanced(b, panel * Gathered::panel_bytes + step * 16 * Gathered::row_bytes));
      }
    } else if constexpr (is_float) {
      Split<4, InTf32> a[tiles];
      LACUNA_IMPL_UNROLL
      for (int step = 0; step < tiles; ++step) a[step] = Split<4, InTf32>(weights.steps[step]);
      LACUNA_IMPL_UNROLL
      for (int panel = 0; panel < Tiles / panel_tiles; ++panel) {
        if (reads(first_panel + panel, packs)) {
          add_float_sums<InTf32>(sums + panel * panel_tiles, a, gathered, first_panel + panel);
        }
      }
    } else {
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < tiles / 2 * Tiles / 2; ++i) {
        const int step = i / (Tiles / 2);
        const int tile = i % (Tiles / 2) * 2;
        Word b[4];
        Team::template load_matrices<true>(
            b, gathered.pack(step * 16 + lane % 16,
                             first_panel * Own::panel_packs + tile + lane / 16));
        Team::template multiply<Scalar>(sums[tile], weights.steps[step], b[0], b[1]);
        Team::template multiply<Scalar>(sums[tile + 1], weights.steps[step], b[2], b[3]);
      }
    }
  }

  /// The same, slowly, over only the elements in `live`: zero times NaN would be NaN.
  template <int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION void add_sums_by_entry(Real (&sums)[Tiles][4], const Weights& weights,
                                                     Word live, Gathered& gathered, int first_panel,
                                                     int packs) const {
    // An array with a running index leaves the registers, so the weights themselves must not be it.
    Real own[tiles * 4];
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < tiles * 4; ++i) own[i] = weights[i / 4][i % 4];
    LACUNA_IMPL_UNROLL
    for (int panel = 0; panel < Tiles / panel_tiles; ++panel) {
      if (!reads(first_panel + panel, packs)) continue;
      Fragments<Real, Own::panel_width> found = {};
      LACUNA_IMPL_NO_UNROLL
      for (int column = 0; column < Columns; ++column) {
        const unsigned holder = lane / 4 * 4 + column % tile_columns / 2;
        const Word bits = Team::shuffle(live, holder);
        LACUNA_IMPL_UNROLL
        for (int e = 0; e < 4; e += 2) {
          const Real weight =
              Team::shuffle(own[column / tile_columns * 4 + e + column % 2], holder);
          if ((bits & fragment_bit(column / tile_columns, e + column % 2)) == 0) continue;
          LACUNA_IMPL_UNROLL
          for (int i = 0; i < panel_tiles * 2; ++i) {
            const Scalar* const pair =
                gathered.at(column, (first_panel + panel) * Own::panel_width +
                                        i / 2 * tile_columns + lane % 4 * 2);
            Real& sum = found[i / 2][e + i % 2];
            sum = multiply_add(weight, static_cast<Real>(pair[i % 2]), sum);
          }
        }
      }
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < panel_tiles * 4; ++i)
        sums[panel * panel_tiles + i / 4][i % 4] += found[i / 4][i % 4];
    }
  }

  template <int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION static void clear(Real (&sums)[Tiles][4]) {
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Tiles * 4; ++i) sums[i / 4][i % 4] = 0;
  }

  unsigned warp;
  unsigned lane;

 private:
  KOKKOS_FORCEINLINE_FUNCTION void add_double_dots(Weights& dots, Own& own, Gathered& gathered,
                                                   int panel) const {
    LACUNA_IMPL_UNROLL
    for (int step = 0; step < 2; ++step) {
      // A lane's pack serves as both its depths. Every second pack leaves no bank to two rows.
      const auto load = [&](auto& vectors, unsigned first_row) {
        return *reinterpret_cast<const Pack<double, 2>*>(
            vectors.pack(first_row + lane / 4, panel * Own::panel_packs + lane % 4 * 2 + step));
      };
      const auto upper = load(own, warp * warp_rows);
      const auto lower = load(own, warp * warp_rows + 8);
      const double a[4] = {upper[0], lower[0], upper[1], lower[1]};
      LACUNA_IMPL_UNROLL
      for (int tile = 0; tile < tiles; ++tile) {
        const auto b = load(gathered, tile * tile_columns);
        Team::multiply(dots[tile], a, b[0], b[1]);
      }
    }
  }

  // Tensor cores cut off their sums instead of rounding them. So each sum of floats takes only a
  // few terms, the small ones apart, before an ordinary addition.

  template <int Count, bool InTf32>
  using Split = Tf32Parts<Team, Count, InTf32>;

  template <bool InTf32>
  struct SplitSum {
    template <bool Swapped, int Count>
    KOKKOS_FORCEINLINE_FUNCTION void add(const Split<4, InTf32>& a, const Split<Count, InTf32>& b,
                                         int first = 0) {
      if (InTf32)
        return Team::template multiply<float>(large, a.high, b.high[first], b.high[first + 1]);
      if (Swapped) Team::template multiply<float>(small, a.high, b.low[first], b.low[first + 1]);
      Team::template multiply<float>(small, a.low, b.high[first], b.high[first + 1]);
      Team::template multiply<float>(large, a.high, b.high[first], b.high[first + 1]);
      if (!Swapped) Team::template multiply<float>(small, a.high, b.low[first], b.low[first + 1]);
    }
    KOKKOS_FORCEINLINE_FUNCTION void add_to(float (&sums)[4]) const {
      LACUNA_IMPL_UNROLL
      for (int e = 0; e < 4; ++e) sums[e] += InTf32 ? large[e] : large[e] + small[e];
    }
    float large[4] = {};
    float small[4] = {};
  };

  template <bool Swapped, bool InTf32>
  KOKKOS_FORCEINLINE_FUNCTION void add_dots(Weights& dots, Own& own, Gathered& gathered,
                                            int panel) const {
    [[maybe_unused]] SplitSum<InTf32> parts[tiles];
    LACUNA_IMPL_UNROLL
    for (int step = 0; step < panel_steps; ++step) {
      const int first = panel * Own::panel_packs + step * 2;
      Word a[4];
      Team::template load_matrices<false>(
          a, own.pack(warp * warp_rows + lane % 16, first + lane / 16));
      LACUNA_IMPL_UNROLL
      for (int tile = 0; tile < tiles; tile += 2) {
        Word b[4];
        Team::template load_matrices<false>(
            b, gathered.pack((tile + lane / 16) * tile_columns + lane % 8, first + lane / 8 % 2));
        if constexpr (is_float) {
          parts[tile].template add<Swapped>(Split<4, InTf32>(a), Split<4, InTf32>(b), 0);
          parts[tile + 1].template add<Swapped>(Split<4, InTf32>(a), Split<4, InTf32>(b), 2);
        } else {
          Team::template multiply<Scalar>(dots[tile], a, b[0], b[1]);
          Team::template multiply<Scalar>(dots[tile + 1], a, b[2], b[3]);
        }
      }
    }
    if constexpr (is_float) {
      LACUNA_IMPL_UNROLL
      for (int tile = 0; tile < tiles; ++tile) parts[tile].add_to(dots[tile]);
    }
  }

  template <bool InTf32>
  KOKKOS_FORCEINLINE_FUNCTION void add_float_sums(float (*sums)[4],
                                                  const Split<4, InTf32> (&a)[tiles],
                                                  Gathered& gathered, int panel) const {
    SplitSum<InTf32> parts[panel_tiles];
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < tiles * panel_tiles; ++i) {
      const int step = i / panel_tiles;
      const unsigned feature = panel * Own::panel_width + i % panel_tiles * tile_columns + lane / 4;
      const unsigned column = step * tile_columns + lane % 4 * 2;
      const Word b[2] = {*reinterpret_cast<const Word*>(gathered.at(column, feature)),
                         *reinterpret_cast<const Word*>(gathered.at(column + 1, feature))};
      parts[i % panel_tiles].template add<false>(a[step], Split<2, InTf32>(b));
    }
    LACUNA_IMPL_UNROLL
    for (int tile = 0; tile < panel_tiles; ++tile) parts[tile].add_to(sums[tile]);
  }
};

}  // namespace lacuna::detail
