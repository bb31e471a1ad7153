#pragma once

// How a TensorTeam moves through a piece of a window: the copies that fill its shared
// memory, a lane's share of the masks, and the way of its results back.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/blocks/tensor_product.hpp>
#include <lacuna/detail/blocks/windows.hpp>

#include <cstdint>

namespace lacuna::detail {

/// The teams that a multiprocessor holds at once, if a thread needs so many registers.
template <class Team>
constexpr unsigned tensor_teams(std::size_t shared_bytes, std::size_t registers) {
  // The driver keeps a kilobyte for each team.
  return static_cast<unsigned>(min(Team::multiprocessor_kib * 1024 / (shared_bytes + 1024),
                                   max<std::size_t>(65536 / tensor_team_size / registers, 1)));
}

/// The team takes `Columns` in a step.
template <class Team, class Scalar, int Columns, int Width>
struct TensorStages {
  using Product = TensorProduct<Team, Scalar, Columns, Width>;
  using Real = typename Product::Real;
  using Word = std::uint32_t;
  static constexpr int height = tensor_window_rows;
  static constexpr int panel_packs = Product::Own::panel_packs;
  /// Eight lanes copy a vector, a cache line at a time.
  static constexpr int vectors_at_once = tensor_team_size / panel_packs;
  static constexpr int turns = Columns / vectors_at_once;

  /// A step covers two masks of each row, or one, or half of one.
  static constexpr int words = max(Columns / block_columns, 1);
  static constexpr Word own_columns = Columns < block_columns ? 0x0303 : 0x03030303;
  static constexpr Word all_bits = own_columns * (words == 2 ? 0x55 : 0x05);

  struct Masks {
    alignas(pack_bytes) Word of[words * height];
  };

  /// The place in the window of the lane's first or second row.
  KOKKOS_FORCEINLINE_FUNCTION unsigned place(int r) const {
    return product.warp * warp_rows + product.lane / 4 + 8 * r;
  }

  /// The row at a place, or -1.
  KOKKOS_FORCEINLINE_FUNCTION int row(unsigned own_place) const {
    return load_constant(windows.rows_of(number) + own_place);
  }

  /// Calls `visit(place, row)` for the rows that this thread helps to copy.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_own_rows(const Visit& visit) const {
    constexpr int count = height / vectors_at_once;
    const unsigned first = product.warp * warp_rows + product.lane / panel_packs;
    int rows[count];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < count; ++k) rows[k] = row(first + k * warp_rows / count);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < count; ++k) visit(first + k * warp_rows / count, rows[k]);
  }

  /// The address of this thread's first pack of a vector.
  KOKKOS_FORCEINLINE_FUNCTION static const char* own_share(const Scalar* vector) {
    return reinterpret_cast<const char*>(vector) + Team::rank() % panel_packs * pack_bytes;
  }

  /// Copies this thread's share of a vector that has `existing` packs, where the products read
  /// `packs`. `offset` is that of its first pack.
  template <class Vectors>
  KOKKOS_FORCEINLINE_FUNCTION static void start_copy(Vectors& to, unsigned offset,
                                                     const char* share, int existing, int packs) {
    LACUNA_IMPL_UNROLL
    for (int panel = 0; panel < Vectors::panels; ++panel) {
      if (!Product::reads(panel, packs)) continue;
      Team::start_copy(
          to.bytes + offset + panel * Vectors::panel_bytes, share + panel * Vectors::row_bytes,
          static_cast<int>(Team::rank() % panel_packs) < existing - panel * panel_packs);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION int steps() const { return piece.blocks * block_columns / Columns; }

  /// The columns whose vectors this thread helps to copy, and its share of the masks.
  class Gather {
    using Gathered = typename Product::Gathered;

   public:
    KOKKOS_FORCEINLINE_FUNCTION explicit Gather(const TensorStages& stages)
        : first_(Team::rank() / panel_packs),
          offset_(afresh(static_cast<int>(Gathered::offset(first_, Team::rank() % panel_packs)))),
          own_(stages.windows.columns_of(stages.piece.first_block) + first_),
          masks_(stages.windows.masks_of(stages.piece.first_block) + 4 * Team::rank()) {}

    /// Well before the copies, or those would wait for their addresses.
    KOKKOS_FORCEINLINE_FUNCTION void read_columns(unsigned step) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < turns; ++k)
        columns_[k] = load_constant(own_ + std::uint64_t{step} * Columns + k * vectors_at_once);
    }

    /// Calls `visit(place, offset, column)` for the columns last read.
    template <class Visit>
    KOKKOS_FORCEINLINE_FUNCTION void for_each(const Visit& visit) const {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < turns; ++k) {
        visit(first_ + k * vectors_at_once, offset_ + k * vectors_at_once * Gathered::row_bytes,
              static_cast<Word>(columns_[k]));
      }
    }

    KOKKOS_FORCEINLINE_FUNCTION void start_masks(Masks (&masks)[2], unsigned step) const {
      if (Team::rank() >= sizeof(Masks) / pack_bytes) return;
      Team::start_copy(masks[step % 2].of + 4 * Team::rank(),
                       masks_ + std::uint64_t{step * Columns / block_columns} * height, true);
    }

   private:
    unsigned first_;
    unsigned offset_;
    const int* own_;
    const Word* masks_;
    int columns_[turns];
  };

  /// Calls `work(stage, step, between)` for each step. `fetch(side, stage, place, offset, column)`
  /// starts the copies of one of a column's two vectors, and `work` must call `between()` after its
  /// last use of side 0 and before its first of side 1. No thread may still be using the stages.
  ///
  /// With two `Stages`, a step's vectors arrive during the step before. With one, each side's
  /// arrive while the other is used, which takes a second barrier but leaves room for more teams.
  template <int Stages, class Fetch, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void walk(Masks (&masks)[2], const Fetch& fetch,
                                        const Work& work) const {
    const int count = steps();
    Gather gather(*this);
    const auto start = [&](int side, unsigned step) {
      gather.for_each([&](unsigned own_place, unsigned offset, Word column) {
        fetch(side, step % Stages, own_place, offset, column);
      });
      if (side == 1) {
        gather.read_columns(min<unsigned>(step + 1, count - 1));
      } else {
        gather.start_masks(masks, step);
      }
    };
    gather.read_columns(0);
    start(0, 0);
    if (Stages == 2) start(1, 0);
    LACUNA_IMPL_NO_UNROLL
    for (int step = 0; step < count; ++step) {
      Team::finish_copies();
      if (Stages == 1) {
        start(1, step);
      } else if (step + 1 < count) {
        start(0, step + 1);
        start(1, step + 1);
      }
      work(step & (Stages - 1), step, [&] {
        if (Stages == 2) return;
        Team::finish_copies();
        if (step + 1 < count) start(0, step + 1);
      });
    }
  }

  /// A lane's view of the masks of one step.
  struct Block {
    /// The fragment_bit of each element that is an entry.
    KOKKOS_FORCEINLINE_FUNCTION Word bits() const {
      Word all = 0;
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < words * 2; ++i)
        all |= (mask(i / 2, i % 2) >> first_column() & own_columns) << 2 * i;
      return all;
    }

    /// Needs the number of entries that each of the lane's rows has had so far, and updates that.
    KOKKOS_FORCEINLINE_FUNCTION void count_from(int (&counts)[2]) {
      const bool ends_mask = shift + Columns >= block_columns;
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < words * 2; ++i) {
        if (i < 2) before[i] = counts[i];
        if (ends_mask) counts[i % 2] += count_bits(mask(i / 2, i % 2));
      }
    }

    /// Calls `visit(tile, e, exists, its address in values)` for each element, after count_from.
    template <class T, class Visit>
    KOKKOS_FORCEINLINE_FUNCTION void for_each_entry(const EntryMap& map, T* values,
                                                    const Visit& visit) const {
      map.around(values, [&](const auto& run_at) {
        LACUNA_IMPL_UNROLL
        for (int r = 0; r < 2; ++r) {
          const auto address_of = run_at(
              load_constant(stages.windows.starts_of(stages.number) + stages.place(r)) + before[r]);
          unsigned passed = 0;
          LACUNA_IMPL_UNROLL
          for (int word = 0; word < words; ++word) {
            const Word own = mask(word, r) >> first_column();
            passed += count_bits(mask(word, r));
            LACUNA_IMPL_UNROLL
            for (int tile = 0; tile < Product::tiles / words; ++tile) {
              const Word rest = own >> tile * tile_columns;
              const unsigned k = passed - count_bits(rest);
              const bool exists[2] = {(rest & 1) != 0, (rest & 2) != 0};
              visit(word * 4 + tile, 2 * r, exists[0], address_of(k, exists[0]));
              visit(word * 4 + tile, 2 * r + 1, exists[1], address_of(k + (rest & 1), exists[1]));
            }
          }
        }
      });
    }

    KOKKOS_FORCEINLINE_FUNCTION Word mask(int word, int r) const {
      return masks.of[word * height + stages.place(r)];
    }
    KOKKOS_FORCEINLINE_FUNCTION unsigned first_column() const {
      return shift + stages.product.lane % 4 * 2;
    }

    const TensorStages& stages;
    const Masks& masks;
    unsigned shift;
    int before[2];
  };

  KOKKOS_FORCEINLINE_FUNCTION Block block(const Masks (&masks)[2], int step) const {
    return {*this, masks[step & 1], static_cast<unsigned>(step) * Columns % block_columns, {}};
  }

  /// Writes `packs` of the warp's `sums`, each times its row's factor, to `target_of(row)`. They
  /// pass through the warp's rows of `room`, and leave in whole cache lines. A factor of 0 gives
  /// zeros.
  template <int Tiles, class TargetOf>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Real (&sums)[Tiles][4], const Real (&factors)[2],
                                         typename Product::Own& room, int packs,
                                         const TargetOf& target_of) const {
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Tiles * 2; ++i) {
      const Real factor = factors[i % 2];
      const Real* const pair = sums[i / 2] + i % 2 * 2;
      const Pack<Real, 2> scaled{
          {factor == 0 ? 0 : pair[0] * factor, factor == 0 ? 0 : pair[1] * factor}};
      void* const to = room.at(place(i % 2), i / 2 * tile_columns + product.lane % 4 * 2);
      if constexpr (!Product::is_short) {
        *static_cast<Pack<Real, 2>*>(to) = scaled;
      } else {
        *static_cast<Word*>(to) = Team::template pack<Scalar>(scaled[0], scaled[1]);
      }
    }
    Team::warp_barrier();
    using Whole = Pack<Word, 4>;
    for_own_rows([&](unsigned own_place, int own_row) {
      if (own_row < 0) return;
      auto* const target = reinterpret_cast<Whole*>(target_of(own_row));
      LACUNA_IMPL_UNROLL
      for (int panel = 0; panel < Tiles / Product::panel_tiles; ++panel) {
        const int pack = panel * panel_packs + static_cast<int>(product.lane % panel_packs);
        if (pack < packs)
          store_once(target + pack, *reinterpret_cast<const Whole*>(room.pack(own_place, pack)));
      }
    });
  }

  const Windows& windows;
  /// Of the piece.
  int number;
  WindowPiece piece;
  Product product;
};

}  // namespace lacuna::detail
