#pragma once

// Changes of dense layout, through tiles, so that both sides are accessed in their own order.

#include <lacuna/blas/detail/dense.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/portable/team.hpp>
#include <lacuna/detail/raw_array.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/detail/sort_buffers.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Team, class Scalar>
struct CopyDenseTile {
  /// Eight elements in flight in each GPU thread.
  static constexpr int tile_bits = 11;
  static constexpr int per_thread = (1 << tile_bits) / Team::size;
  /// A row of 32 elements is at least a cache line.
  static constexpr int most_width_bits = 5;

  /// With one element of padding in 32, against bank conflicts.
  using Shared = RawArray<Scalar, (1 << tile_bits) + (1 << (tile_bits - 5))>;

  struct Cell {
    int row;
    int feature;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const std::int64_t number = first + team.number();
    const std::int64_t band = across.quotient(number);
    const std::int64_t matrix = down.quotient(band);
    const std::int64_t member = heads.quotient(matrix);
    const Place corner{member, (band - matrix * down.divisor()) << (tile_bits - width_bits),
                       matrix - member * heads.divisor()};
    const std::int64_t feature = (number - band * across.divisor()) << width_bits;
    const auto inside = [&](Cell cell) {
      return cell.row < to.row.extent - corner.row && cell.feature < to.feature.extent - feature;
    };

    if (from.data) {
      const Scalar* source = from.at(corner) + feature * from.feature.stride;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < per_thread; ++k) {
        const Cell cell = cell_of(from, k * Team::size + team.rank());
        shared[slot(cell)] = inside(cell) ? source[offset(from, cell)] : Scalar{};
      }
      team.barrier();
    }
    Scalar* target = to.at(corner) + feature * to.feature.stride;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < per_thread; ++k) {
      const Cell cell = cell_of(to, k * Team::size + team.rank());
      if (!inside(cell)) continue;
      Scalar& element = target[offset(to, cell)];
      const Scalar value = from.data ? conjugate_if(conjugate, shared[slot(cell)]) : Scalar{};
      element = beta == Scalar{} ? value : multiply_add(beta, element, value);
    }
  }

  /// The `i`th cell of a tile, in the order of `dense`'s memory.
  template <class T>
  KOKKOS_FUNCTION Cell cell_of(const Dense<T>& dense, int i) const {
    const int height_bits = tile_bits - width_bits;
    if (dense.feature.stride <= dense.row.stride) {
      return {i >> width_bits, i & ((1 << width_bits) - 1)};
    }
    return {i & ((1 << height_bits) - 1), i >> height_bits};
  }
  template <class T>
  KOKKOS_FUNCTION static std::int64_t offset(const Dense<T>& dense, Cell cell) {
    return cell.row * dense.row.stride + cell.feature * dense.feature.stride;
  }
  KOKKOS_FUNCTION int slot(Cell cell) const {
    const int i = (cell.row << width_bits) + cell.feature;
    return i + (i >> 5);
  }

  Dense<const Scalar> from;
  Dense<Scalar> to;
  Scalar beta;
  bool conjugate;
  int width_bits;
  Divider across;
  Divider down;
  Divider heads;
  std::int64_t first;
};

/// `to = from + beta * to`, where `from` broadcasts and counts as zero if it has no data. `to` is
/// not read if `beta` is 0.
template <class Exec, class Scalar>
void copy_dense(const Exec& exec, const char* label, const Dense<const Scalar>& from,
                const Dense<Scalar>& to, Scalar beta = {}, bool conjugate = false) {
  using Team = StreamingTeam<Exec>;
  using Kernel = CopyDenseTile<Team, Scalar>;
  if (to.size() == 0) return;
  // A tile is as wide as it must be to cover a short matrix, or as narrow as a narrow one.
  const int width_bits =
      smaller(bits_for(to.feature.extent),
              larger(+Kernel::most_width_bits, Kernel::tile_bits - bits_for(to.row.extent)));
  const auto across = divide_up(to.feature.extent, std::int64_t{1} << width_bits);
  const auto down = divide_up(to.row.extent, std::int64_t{1} << (Kernel::tile_bits - width_bits));
  const std::int64_t tiles = to.member.extent * to.head.extent * down * across;
  for (std::int64_t first = 0; first < tiles; first += highest<int>) {
    Team::launch(exec, label, static_cast<int>(smaller<std::int64_t>(tiles - first, highest<int>)),
                 Kernel{from, to, beta, conjugate, width_bits, Divider(across), Divider(down),
                        Divider(to.head.extent), first});
  }
}

/// `dense`, or a copy in `scratch` if its features are not next to each other.
template <class Exec, class Scalar, class MemorySpace>
Dense<const Scalar> with_contiguous_vectors(const Exec& exec, const char* label,
                                            const Dense<const Scalar>& dense,
                                            Scratch<Exec, MemorySpace>& scratch) {
  if (dense.has_contiguous_vectors()) return dense;
  const Dense<Scalar> copy = dense.packed(scratch.template take<Scalar>(dense.size()));
  copy_dense(exec, label, dense, copy);
  return copy.read_only();
}

}  // namespace lacuna::detail
