#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/index/detail/band.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <optional>

namespace lacuna {
namespace detail {

template <class Index, class Exec>
using IndexPairs = Kokkos::View<Index**, Kokkos::LayoutRight, typename Exec::memory_space>;

template <class Exec, class Indices>
void write_cells(const Exec& exec, const char* op, const Band& band, const Indices& indices) {
  LACUNA_IMPL_REQUIRE_ACCESS("tril_indices, triu_indices", Exec, typename Indices::memory_space);
  static_assert(rank_of<Indices> == 2, "lacuna::tril_indices, triu_indices: indices has rank 2");
  run_write_cells(exec, op, band, write_tensor(indices));
}

template <class Index, class Exec>
IndexPairs<Index, Exec> list_cells(const Exec& exec, const char* op, const Band& band) {
  require_cells_fit<Index>(op, band);
  auto indices = allocate_view<IndexPairs<Index, Exec>>(
      exec, concat("lacuna::", op, "::indices").c_str(), 2, band.size());
  write_cells(exec, op, band, indices);
  return indices;
}

}  // namespace detail

/// How many cells of a `rows x cols` matrix have `column - row <= offset`.
///
/// Throws ShapeError for a negative extent, OverflowError from 2^63 cells.
inline std::int64_t tril_count(std::int64_t rows, std::int64_t cols, std::int64_t offset = 0) {
  return detail::lower_triangle("tril_count", rows, cols, offset).size();
}

/// The same for `column - row >= offset`.
inline std::int64_t triu_count(std::int64_t rows, std::int64_t cols, std::int64_t offset = 0) {
  return detail::upper_triangle("triu_count", rows, cols, offset).size();
}

/// Lists the cells with `column - row <= offset`, row by row, in `indices[2][tril_count]`: first
/// their rows, then their columns.
///
/// Throws ShapeError, or OverflowError if a row or column does not fit the type of `indices`.
template <class Exec, class... Properties>
void tril_indices(const Exec& exec, std::int64_t rows, std::int64_t cols, std::int64_t offset,
                  const Kokkos::View<Properties...>& indices) {
  constexpr const char* op = "tril_indices";
  detail::write_cells(exec, op, detail::lower_triangle(op, rows, cols, offset), indices);
}

/// The same, into a new row-major View. Without `cols` the matrix is square.
template <class Index = std::int64_t, class Exec>
[[nodiscard]] detail::IndexPairs<Index, Exec> tril_indices(const Exec& exec, std::int64_t rows,
                                                           std::optional<std::int64_t> cols = {},
                                                           std::int64_t offset = 0) {
  constexpr const char* op = "tril_indices";
  return detail::list_cells<Index>(exec, op,
                                   detail::lower_triangle(op, rows, cols.value_or(rows), offset));
}

/// As tril_indices, for the cells with `column - row >= offset`.
template <class Exec, class... Properties>
void triu_indices(const Exec& exec, std::int64_t rows, std::int64_t cols, std::int64_t offset,
                  const Kokkos::View<Properties...>& indices) {
  constexpr const char* op = "triu_indices";
  detail::write_cells(exec, op, detail::upper_triangle(op, rows, cols, offset), indices);
}

/// The same, into a new row-major View. Without `cols` the matrix is square.
template <class Index = std::int64_t, class Exec>
[[nodiscard]] detail::IndexPairs<Index, Exec> triu_indices(const Exec& exec, std::int64_t rows,
                                                           std::optional<std::int64_t> cols = {},
                                                           std::int64_t offset = 0) {
  constexpr const char* op = "triu_indices";
  return detail::list_cells<Index>(exec, op,
                                   detail::upper_triangle(op, rows, cols.value_or(rows), offset));
}

}  // namespace lacuna
