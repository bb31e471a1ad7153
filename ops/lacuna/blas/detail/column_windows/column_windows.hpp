#pragma once

// The product of a transpose with a vector on CPU threads, without atomics.
//
// The tiles are dealt into ranges, by the pattern alone. Each range adds its terms to a window of
// its own, which spans its columns. The windows are then added up in order.

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace lacuna::detail {

/// After so many terms a column's sum is set aside and starts again, so that rounding errors grow
/// no faster than in the rows of a product.
inline constexpr int terms_per_spill = 1024;

struct Spill {
  /// In the window.
  std::int64_t place;
  /// The number of the total that it joins. The spills of one place share one.
  std::int64_t total;
  /// It happens after this one.
  int tile;
};

struct ColumnWindow {
  std::int64_t width() const { return end_column > first_column ? end_column - first_column : 0; }

  int first_tile;
  int end_tile;
  /// Stacked.
  std::int64_t first_column;
  std::int64_t end_column;
  /// Of its sums, among those of all the windows.
  std::int64_t start;
  std::int64_t first_spill;
  std::int64_t end_spill;
};

struct ColumnWindows {
  Kokkos::View<ColumnWindow*, Kokkos::HostSpace> windows;
  /// Each window's are in the order of their tiles.
  Kokkos::View<Spill*, Kokkos::HostSpace> spills;
  std::int64_t sums;
};

}  // namespace lacuna::detail
