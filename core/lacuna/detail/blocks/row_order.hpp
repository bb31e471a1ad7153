#pragma once

// Chooses between the given order of the rows and the one that locality.hpp finds, by the reuse
// that windows would have in each.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/blocks/locality.hpp>
#include <lacuna/detail/blocks/window_entries.hpp>
#include <lacuna/detail/rows/transposition.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Windows need entries, and count their rows and columns in 32 bits.
template <class Pattern>
bool fits_windows(const Pattern& pattern, int height) {
  const Shape& shape = pattern.shape();
  return pattern.nnz() > 0 && shape.cols() <= max_value<int> && shape.rows() <= max_value<int> &&
         shape.batch() < max_value<int> / (shape.rows() + height);
}

/// The locality points of a pattern whose transpose is not at hand. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Kokkos::View<float*, MemorySpace> points_of_rows(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  Workspace<MemorySpace>* const no_workspace = nullptr;
  const auto transposed =
      transpose_pattern(exec, pattern, static_cast<Offset*>(nullptr), no_workspace);
  return find_locality_points(exec, pattern, transposed).of_rows;
}

/// Takes `entries` from the given order to that of `points()`, if that is clearly better. Returns
/// the factor by which the reuse grew. Waits for `exec`.
template <class Exec, class Pattern, class Entries, class Points>
double improve_order(const Exec& exec, const Pattern& pattern, Entries& entries,
                     const Points& points) {
  const Shape& shape = pattern.shape();
  const int height = entries.grid().height;
  const double given_reuse = entries.reuse();
  // No order of a mesh gives much more than half full windows.
  if (shape.rows() <= height || given_reuse >= 0.45 * height) return 1;
  // Every row and column has a point, even an empty one.
  constexpr std::int64_t most_points_for_an_entry = 4;
  if ((shape.rows() + shape.cols()) / most_points_for_an_entry > pattern.nnz() / shape.batch()) {
    return 1;
  }
  entries.sort(exec, pattern, order_by_bisection(exec, points(), shape, height));
  // In the given order, rows that are neighbours in a window are so in memory too.
  if (entries.reuse() < 1.25 * given_reuse) entries.sort(exec, pattern, {});
  return entries.reuse() / given_reuse;
}

}  // namespace lacuna::detail
