#pragma once

// Between a plane for each lane and a vector for each pixel, a square of lanes at a time.

#include <lacuna/detail/host/simd.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail::nn {

/// Some rows of adjacent pixels in each of a vector's planes, and their place among the vectors.
template <class Real>
struct PixelBox {
  static constexpr int width = vector_lanes<Real>;

  /// Rows that follow each other in the planes are one run.
  int run() const { return row_stride == columns ? rows * columns : columns; }
  bool has_squares() const { return run() >= width; }

  /// Copies from whichever is const. The box must have squares.
  template <class InPlanes, class InVectors>
  [[gnu::flatten]] void transpose(InPlanes* planes, InVectors* vectors) const {
    const int length = run();
    for (int row = 0; row < rows; row += length / columns) {
      for (int next = 0; next < length; next += width) {
        // The last square is moved back until it is whole.
        const int first = min(next, length - width);
        int column = first % columns;
        InVectors* pixel = vectors + (row + first / columns) * pitch + column * width;
        InPlanes* const start = planes + row * row_stride + first;
        Vector<Real> square[width];
        if constexpr (std::is_const_v<InPlanes>) {
          unroll<width>([&](int k) { square[k] = load_vector(start + plane_starts[k]); });
          transpose_square<width>(square);
          unroll<width>([&](int k) { store_vector(take(pixel, column), square[k]); });
        } else {
          unroll<width>([&](int k) { square[k] = load_vector(take(pixel, column)); });
          transpose_square<width>(square);
          unroll<width>([&](int k) { store_vector(start + plane_starts[k], square[k]); });
        }
      }
    }
  }

  /// Gives `pixel`, and moves it on to the next.
  template <class InVectors>
  InVectors* take(InVectors*& pixel, int& column) const {
    const bool is_last = ++column == columns;
    if (is_last) column = 0;
    return std::exchange(pixel, pixel + (is_last ? pitch - (columns - 1) * width : width));
  }

  int rows;
  int columns;
  std::int64_t row_stride;
  const std::int64_t* plane_starts;
  /// From one row of vectors to the next.
  int pitch;
};

}  // namespace lacuna::detail::nn
