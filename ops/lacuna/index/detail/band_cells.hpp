#pragma once

// A loop over a band's cells that finds a row only when it has left the one before.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/index/detail/band.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// A GPU thread's cells are a block apart, so that its neighbours' stores join its own.
template <class Visit>
struct VisitCellsStriped {
  static constexpr int batch = 8;
  static constexpr std::int64_t block = 256;

  static std::int64_t calls(std::int64_t cells) { return divide_up(cells, batch * block) * block; }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    std::int64_t position = (thread & -block) * batch + (thread & (block - 1));
    const std::int64_t stop = min(position + batch * block, band.size());
    Cell cell{};
    std::int64_t left_in_row = 0;
    LACUNA_IMPL_NO_UNROLL
    for (; position < stop; position += block) {
      if (left_in_row > block) {
        cell.column += block;
        left_in_row -= block;
      } else {
        cell = band.cell(position);
        left_in_row = band.end(cell.row) - cell.column;
      }
      visit(position, cell);
    }
  }

  Band band;
  Visit visit;
};

/// A CPU thread's are consecutive, so that each row's part is a loop that vectorises.
template <class Visit>
struct VisitCellsBlocked {
  static constexpr std::int64_t block = 16384;

  static std::int64_t calls(std::int64_t cells) { return divide_up(cells, block); }

  void operator()(std::int64_t number) const {
    // A local copy cannot alias the output.
    const Visit local = visit;
    std::int64_t position = number * block;
    const std::int64_t stop = min(position + block, band.size());
    for (Cell cell = band.cell(position);; cell = {cell.row + 1, band.begin(cell.row + 1)}) {
      const std::int64_t run = min(band.end(cell.row) - cell.column, stop - position);
      for (std::int64_t i = 0; i < run; ++i) local(position + i, Cell{cell.row, cell.column + i});
      position += run;
      if (position == stop) return;
    }
  }

  Band band;
  Visit visit;
};

/// Calls `visit(position, cell)` once for each cell.
template <class Exec, class Visit>
void for_each_cell(const Exec& exec, const char* label, const Band& band, const Visit& visit) {
  using Loop =
      std::conditional_t<runs_on_host<Exec>, VisitCellsBlocked<Visit>, VisitCellsStriped<Visit>>;
  for_each_index(exec, label, Loop::calls(band.size()), Loop{band, visit});
}

}  // namespace lacuna::detail
