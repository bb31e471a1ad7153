#pragma once

// copy_dense on a GPU, through tiles, so that both sides are accessed in their own order.

#include <lacuna/detail/dense/copy_axes.hpp>
#include <lacuna/detail/dense/dense.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/portable/team.hpp>
#include <lacuna/detail/raw_array.hpp>
#include <lacuna/detail/sort_buffers.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Team, class Scalar>
struct CopyDenseTile {
  /// Eight elements in flight in each GPU thread.
  static constexpr int batch_bits = 3;
  static constexpr int batch = 1 << batch_bits;
  static constexpr int tile_bits = 11;
  static constexpr int threads = 1 << (tile_bits - batch_bits);

  static_assert(Team::size == threads);

  /// With one element of padding in 32, against bank conflicts.
  using Shared = RawArray<Scalar, (1 << tile_bits) + (1 << (tile_bits - 5))>;

  /// `x` runs along the first axis and `y` along the second.
  struct Cell {
    int x;
    int y;
  };
  /// A thread's cells are `first + k * step`.
  struct Walk {
    KOKKOS_FUNCTION Cell operator[](int k) const {
      return {first.x + k * step.x, first.y + k * step.y};
    }
    Cell first;
    Cell step;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const std::int64_t number = first_tile + team.number();
    const std::int64_t band = across.quotient(number);
    const std::int64_t plane = down.quotient(band);
    const std::int64_t outer = planes.quotient(plane);
    const std::int64_t corner[] = {(number - band * across.divisor()) << x_bits,
                                   (band - plane * down.divisor()) << (tile_bits - x_bits),
                                   plane - outer * planes.divisor(), outer};
    const Scalar* source = from;
    Scalar* target = to;
    LACUNA_IMPL_UNROLL
    for (int axis = 0; axis < 4; ++axis) {
      source += corner[axis] * axes[axis].from;
      target += corner[axis] * axes[axis].to;
    }
    const Cell end{
        static_cast<int>(smaller<std::int64_t>(axes[0].extent - corner[0], 1 << tile_bits)),
        static_cast<int>(smaller<std::int64_t>(axes[1].extent - corner[1], 1 << tile_bits))};
    copy_together(team, source, target, end, shared);
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_together(const Team& team, const Scalar* source,
                                                 Scalar* target, Cell end, Shared& shared) const {
    const auto inside = [&](Cell cell) { return cell.x < end.x && cell.y < end.y; };
    const auto slot = [&](Cell cell) {
      return (cell.y << x_bits) + cell.x + (((cell.y << x_bits) + cell.x) >> 5);
    };
    const auto along_x = [&](int bits) -> Walk {
      if (bits + batch_bits <= tile_bits)
        return {{team.rank() & ((1 << bits) - 1), team.rank() >> bits}, {0, threads >> bits}};
      const int part = bits - batch_bits;
      return {{team.rank() & ((1 << part) - 1), team.rank() >> part}, {1 << part, 0}};
    };
    const Walk write = along_x(x_bits);
    const Walk turned = along_x(tile_bits - x_bits);
    const Walk read = axes[0].from <= axes[1].from
                          ? write
                          : Walk{{turned.first.y, turned.first.x}, {turned.step.y, turned.step.x}};

    Scalar items[batch];
    source += read.first.x * axes[0].from + read.first.y * axes[1].from;
    const std::int64_t read_step = read.step.x * axes[0].from + read.step.y * axes[1].from;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k, source += read_step)
      items[k] = from && inside(read[k]) ? *source : Scalar{};
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k) shared[slot(read[k])] = conjugate_if(conjugate, items[k]);

    target += write.first.x * axes[0].to + write.first.y * axes[1].to;
    const std::int64_t write_step = write.step.x * axes[0].to + write.step.y * axes[1].to;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k)
      items[k] = beta != Scalar{} && inside(write[k]) ? target[k * write_step] : Scalar{};
    team.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k, target += write_step) {
      const Scalar value = blend(beta, items[k], shared[slot(write[k])]);
      if (inside(write[k])) *target = value;
    }
  }

  const Scalar* from;
  Scalar* to;
  CopyAxis axes[4];
  Scalar beta;
  bool conjugate;
  int x_bits;
  Divider across;
  Divider down;
  Divider planes;
  std::int64_t first_tile;
};

template <class Exec, class Scalar>
void copy_in_teams(const Exec& exec, const char* label, const Dense<const Scalar>& from,
                   const Dense<Scalar>& to, Scalar beta, bool conjugate) {
  using Team = StreamingTeam<Exec>;
  using Kernel = CopyDenseTile<Team, Scalar>;
  // Two of a GPU's cache lines of floats.
  constexpr int usual_x_bits = 6;
  const auto axes = copy_axes(from, to);
  // A tile is as wide as it must be to cover a short second axis, or as narrow as a short first.
  const int x_bits = smaller(bits_for(axes[0].extent),
                             larger(usual_x_bits, Kernel::tile_bits - bits_for(axes[1].extent)));
  const auto across = divide_up(axes[0].extent, std::int64_t{1} << x_bits);
  const auto down = divide_up(axes[1].extent, std::int64_t{1} << (Kernel::tile_bits - x_bits));
  const std::int64_t tiles = across * down * axes[2].extent * axes[3].extent;
  for (std::int64_t first = 0; first < tiles; first += highest<int>) {
    Team::launch(exec, label, static_cast<int>(smaller<std::int64_t>(tiles - first, highest<int>)),
                 Kernel{from.data,
                        to.data,
                        {axes[0], axes[1], axes[2], axes[3]},
                        beta,
                        conjugate,
                        x_bits,
                        Divider(across),
                        Divider(down),
                        Divider(axes[2].extent),
                        first});
  }
}

}  // namespace lacuna::detail
