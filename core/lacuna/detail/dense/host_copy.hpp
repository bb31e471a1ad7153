#pragma once

// copy_dense on CPU threads. A tile that changes its order passes through a buffer, so that both
// sides are accessed in long runs: lines a power of two apart would push each other out of the
// cache.

#include <lacuna/detail/dense/copy_axes.hpp>
#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/host/vector.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/raw_array.hpp>

#include <array>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// `x` runs along the first axis and `y` along the second.
template <class Scalar>
struct HostCopy {
  static constexpr int tile_size = (std::size_t{64} << 10) / sizeof(Scalar);
  static constexpr int usual_width = 128;
  static constexpr int padding = cache_line / sizeof(Scalar);

  HostCopy(const Scalar* source, Scalar* target, const std::array<CopyAxis, 4>& all,
           Scalar old_factor, bool conjugates)
      : from(source),
        to(target),
        axes(all),
        beta(old_factor),
        conjugate(conjugates),
        // As wide as it must be to cover a short second axis, or as narrow as a short first.
        width(static_cast<int>(smaller(
            axes[0].extent, larger<std::int64_t>(usual_width, tile_size / axes[1].extent)))),
        pitch(width < usual_width ? width : width + padding),
        height(static_cast<int>(smaller<std::int64_t>(axes[1].extent, tile_size / width))),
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
    const auto xs = static_cast<int>(smaller<std::int64_t>(axes[0].extent - corner[0], width));
    const auto ys = static_cast<int>(smaller<std::int64_t>(axes[1].extent - corner[1], height));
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
            const int x = smaller(next_x, xs - lanes);
            const int y = smaller(next_y, ys - lanes);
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
    if (x_stride != 1 || axes[0].to != 1) return run(x_stride, axes[0].to, beta != Scalar{});
    beta != Scalar{} ? run(1, 1, true) : run(1, 1, false);
  }

  const Scalar* from;
  Scalar* to;
  std::array<CopyAxis, 4> axes;
  Scalar beta;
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
                  const Dense<Scalar>& to, Scalar beta, bool conjugate) {
  const HostCopy<Scalar> copy(from.data, to.data, copy_axes(from, to), beta, conjugate);
  for_each_index(exec, label, copy.tiles(), copy);
}

}  // namespace lacuna::detail
