#pragma once

// Copies of dense operands that change their layout, scale or conjugate them.

#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/detail/team/portable.hpp>
#include <lacuna/detail/team/team.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

/// What a copy leaves in the place of `old`.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar blend(Accumulator<Scalar> beta, Scalar old, Scalar copied) {
  using Real = Accumulator<Scalar>;
  return static_cast<Scalar>(scale_add(beta, static_cast<Real>(old), static_cast<Real>(copied)));
}

/// One axis of both sides of a copy.
struct CopyAxis {
  std::int64_t extent;
  std::int64_t from;
  std::int64_t to;
};

/// The axes of a copy, merged where they continue each other. The first is the target's fastest,
/// and the second is the source's fastest of the rest.
template <class Scalar>
std::array<CopyAxis, 4> copy_axes(const Dense<const Scalar>& from, const Dense<Scalar>& to) {
  constexpr CopyAxis unused{1, 0, 0};
  std::array<CopyAxis, 4> axes{};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i] = {to.axes()[i].extent, from.axes()[i].stride, to.axes()[i].stride};
  }
  for (CopyAxis& inner : axes) {
    for (int round = 1; round < 4; ++round) {
      for (CopyAxis& outer : axes) {
        if (&outer == &inner || inner.extent == 1 || outer.extent == 1 ||
            outer.from != inner.from * inner.extent || outer.to != inner.to * inner.extent) {
          continue;
        }
        inner.extent *= std::exchange(outer, unused).extent;
      }
    }
  }
  const auto by = [](std::int64_t CopyAxis::*stride) {
    return [=](const CopyAxis& a, const CopyAxis& b) {
      return std::pair(a.extent == 1, a.*stride) < std::pair(b.extent == 1, b.*stride);
    };
  };
  std::swap(axes[0], *std::min_element(axes.begin(), axes.end(), by(&CopyAxis::to)));
  std::swap(axes[1], *std::min_element(axes.begin() + 1, axes.end(), by(&CopyAxis::from)));
  return axes;
}

inline namespace LACUNA_IMPL_HOST_ABI {

// copy_dense on CPU threads. A tile that changes its order passes through a buffer, so that both
// sides are accessed in long runs: lines a power of two apart would push each other out of the
// cache.

/// `x` runs along the first axis and `y` along the second.
template <class Scalar>
struct HostCopy {
  static constexpr int tile_size = (std::size_t{64} << 10) / sizeof(Scalar);
  static constexpr int usual_width = 128;
  static constexpr int padding = cache_line / sizeof(Scalar);

  HostCopy(const Scalar* source, Scalar* target, const std::array<CopyAxis, 4>& all,
           Accumulator<Scalar> old_factor, bool conjugates)
      : from(source),
        to(target),
        axes(all),
        beta(old_factor),
        conjugate(conjugates),
        // As wide as it must be to cover a short second axis, or as narrow as a short first.
        width(static_cast<int>(
            min(axes[0].extent, max<std::int64_t>(usual_width, tile_size / axes[1].extent)))),
        pitch(width < usual_width ? width : width + padding),
        height(static_cast<int>(min<std::int64_t>(axes[1].extent, tile_size / width))),
        across(divide_up<std::int64_t>(axes[0].extent, width)),
        down(divide_up<std::int64_t>(axes[1].extent, height)) {}

  std::int64_t tiles() const { return across * down * axes[2].extent * axes[3].extent; }

  void operator()(std::int64_t number) const {
    const std::int64_t plane = number / (across * down);
    const std::int64_t corner[] = {number % across * width, number / across % down * height,
                                   plane % axes[2].extent, plane / axes[2].extent};
    std::int64_t source = 0;
    Scalar* target = to;
    for (int axis = 0; axis < 4; ++axis) {
      source += corner[axis] * axes[axis].from;
      target += corner[axis] * axes[axis].to;
    }
    const auto xs = static_cast<int>(min<std::int64_t>(axes[0].extent - corner[0], width));
    const auto ys = static_cast<int>(min<std::int64_t>(axes[1].extent - corner[1], height));
    if (!from) {
      const Scalar zero{};
      write(&zero, 0, 0, target, xs, ys);
    } else if (ys == 1 || axes[0].from <= axes[1].from) {
      write(from + source, axes[0].from, axes[1].from, target, xs, ys);
    } else {
      RawArray<Scalar, tile_size + tile_size / usual_width * padding> buffer;
      turn(from + source, buffer.data(), xs, ys);
      write(buffer.data(), 1, pitch, target, xs, ys);
    }
  }

  LACUNA_IMPL_FLATTEN void turn(const Scalar* source, Scalar* buffer, int xs, int ys) const {
    const std::int64_t x_stride = axes[0].from;
    const std::int64_t y_stride = axes[1].from;
    const std::int64_t row = pitch;
    if constexpr (std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>) {
      constexpr int lanes = vector_lanes<Scalar>;
      if (y_stride == 1 && xs >= lanes && ys >= lanes) {
        for (int next_x = 0; next_x < xs; next_x += lanes) {
          for (int next_y = 0; next_y < ys; next_y += lanes) {
            // The last squares are moved back until they are whole.
            const int x = min(next_x, xs - lanes);
            const int y = min(next_y, ys - lanes);
            Vector<Scalar> square[lanes];
            unroll<lanes>([&](int k) { square[k] = load_vector(source + (x + k) * x_stride + y); });
            transpose_square<lanes>(square);
            unroll<lanes>([&](int k) { store_vector(buffer + (y + k) * row + x, square[k]); });
          }
        }
        return;
      }
    }
    for (int x = 0; x < xs; ++x) {
      for (int y = 0; y < ys; ++y) buffer[y * row + x] = source[x * x_stride + y * y_stride];
    }
  }

  void write(const Scalar* source, std::int64_t x_stride, std::int64_t y_stride, Scalar* target,
             int xs, int ys) const {
    const auto run = [&, factor = beta, conjugates = conjugate](
                         std::int64_t from_stride, std::int64_t to_stride, bool reads) {
      for (int y = 0; y < ys; ++y) {
        const Scalar* const in = source + y * y_stride;
        Scalar* const out = target + y * axes[1].to;
        for (int x = 0; x < xs; ++x) {
          out[x * to_stride] = blend(factor, reads ? out[x * to_stride] : Scalar{},
                                     conjugate_if(conjugates, in[x * from_stride]));
        }
      }
    };
    if (x_stride != 1 || axes[0].to != 1)
      return run(x_stride, axes[0].to, beta != Accumulator<Scalar>{});
    beta != Accumulator<Scalar>{} ? run(1, 1, true) : run(1, 1, false);
  }

  const Scalar* from;
  Scalar* to;
  std::array<CopyAxis, 4> axes;
  Accumulator<Scalar> beta;
  bool conjugate;
  int width;
  /// Between the buffer's rows.
  int pitch;
  int height;
  std::int64_t across;
  std::int64_t down;
};

template <class Exec, class Scalar>
void copy_on_host(const Exec& exec, const char* label, const Dense<const Scalar>& from,
                  const Dense<Scalar>& to, Accumulator<Scalar> beta, bool conjugate) {
  const HostCopy<Scalar> copy(from.data, to.data, copy_axes(from, to), beta, conjugate);
  for_each_index(exec, label, copy.tiles(), copy);
}

}  // namespace LACUNA_IMPL_HOST_ABI

// copy_dense on a GPU, through tiles, so that both sides are accessed in their own order.

template <class Team, class Scalar>
struct CopyDenseTile {
  static constexpr int threads = Team::size;
  /// Eight elements in flight in each GPU thread. A test's small team must take fewer.
  static constexpr int batch_bits = min(3, bits_for(threads) + 1);
  static constexpr int batch = 1 << batch_bits;
  static constexpr int tile_bits = bits_for(threads) + batch_bits;

  static_assert(threads * batch == 1 << tile_bits);

  /// With one element of padding in 32, against bank conflicts.
  using Shared = RawArray<Scalar, threads * batch + threads * batch / 32>;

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
    const Cell end{static_cast<int>(min<std::int64_t>(axes[0].extent - corner[0], 1 << tile_bits)),
                   static_cast<int>(min<std::int64_t>(axes[1].extent - corner[1], 1 << tile_bits))};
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
      items[k] =
          beta != Accumulator<Scalar>{} && inside(write[k]) ? target[k * write_step] : Scalar{};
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
  Accumulator<Scalar> beta;
  bool conjugate;
  int x_bits;
  Divider across;
  Divider down;
  Divider planes;
  std::int64_t first_tile;
};

template <class Team, class Exec, class Scalar>
void copy_in_teams(const Exec& exec, const char* label, const Dense<const Scalar>& from,
                   const Dense<Scalar>& to, Accumulator<Scalar> beta, bool conjugate) {
  using Kernel = CopyDenseTile<Team, Scalar>;
  // Two of a GPU's cache lines of floats.
  constexpr int usual_x_bits = min(6, Kernel::tile_bits - 1);
  const auto axes = copy_axes(from, to);
  // A tile is as wide as it must be to cover a short second axis, or as narrow as a short first.
  const int x_bits = min(bits_for(axes[0].extent),
                         max(usual_x_bits, Kernel::tile_bits - bits_for(axes[1].extent)));
  const auto across = divide_up(axes[0].extent, std::int64_t{1} << x_bits);
  const auto down = divide_up(axes[1].extent, std::int64_t{1} << (Kernel::tile_bits - x_bits));
  const std::int64_t tiles = across * down * axes[2].extent * axes[3].extent;
  for (std::int64_t first = 0; first < tiles; first += max_value<int>) {
    Team::launch(exec, label, static_cast<int>(min<std::int64_t>(tiles - first, max_value<int>)),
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

/// `to = from + beta * to`, where `from` broadcasts and counts as zero if it has no data. `to` is
/// not read if `beta` is 0.
template <class Backend = void, class Exec, class Scalar>
void copy_dense(const Exec& exec, const char* label, const Dense<const Scalar>& from,
                const Dense<Scalar>& to, Accumulator<Scalar> beta = {}, bool conjugate = false) {
  if (to.size() == 0) return;
  if constexpr (is_host<BackendFor<Exec, Backend>>) {
    copy_on_host(exec, label, from, to, beta, conjugate);
  } else {
    using Team = std::conditional_t<std::is_void_v<Backend>, StreamingTeam<Exec>, Backend>;
    copy_in_teams<Team>(exec, label, from, to, beta, conjugate);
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

#define LACUNA_IMPL_COPY(Scalar) LACUNA_IMPL_ENTRY(copy_dense<void, DefaultExec, Scalar>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_COPY)
LACUNA_IMPL_FOR_HALVES(LACUNA_IMPL_COPY)

}  // namespace lacuna::detail
