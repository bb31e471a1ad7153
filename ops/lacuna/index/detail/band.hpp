#pragma once

// The entries of a matrix between two diagonals, numbered row by row, in closed form.
//
// From top to bottom a band's rows grow by one, then keep their length, then shrink by one. Any of
// the three parts may be missing. The last, read backwards, has the form of the first.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/error.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

struct Cell {
  std::int64_t row;
  std::int64_t column;
};

/// Rows of `shortest`, `shortest + 1`, ... entries.
struct Trapezoid {
  KOKKOS_FUNCTION std::int64_t entries_before(std::int64_t row) const {
    // The even factor is halved first, so that no product exceeds the result.
    return row * shortest + (row >> 1) * ((row - 1) | 1);
  }

  KOKKOS_FUNCTION Cell cell(std::int64_t position) const {
    // The root of entries_before(row) = position is only a guess; integers settle it.
    const double half = static_cast<double>(shortest) - 0.5;
    const double root = math::sqrt(half * half + 2 * static_cast<double>(position)) - half;
    std::int64_t row = min(static_cast<std::int64_t>(root), rows - 1);
    std::int64_t column = position - entries_before(row);
    while (column < 0) column += shortest + --row;
    while (column >= shortest + row) column -= shortest + row++;
    return {row, column};
  }

  std::int64_t rows;
  std::int64_t shortest;
};

/// `sum + a * b`. Throws OverflowError.
inline std::int64_t add_cells(const char* op, std::int64_t sum, std::int64_t a, std::int64_t b) {
  if (a > 0 && b > (max_value<std::int64_t> - sum) / a) {
    throw OverflowError(message(op, "the number of entries does not fit a 64-bit integer"));
  }
  return sum + a * b;
}

/// The cells of a `rows x cols` matrix with `first <= column - row <= last`.
class Band {
 public:
  /// Throws ShapeError, or OverflowError if there are 2^63 or more.
  Band(const char* op, std::int64_t rows, std::int64_t cols, std::int64_t first, std::int64_t last)
      : cols_(cols) {
    if (rows < 0 || cols < 0) {
      throw ShapeError(message(op, rows < 0 ? "rows is " : "cols is ", rows < 0 ? rows : cols,
                               " but must not be negative"));
    }
    if (rows == 0 || cols == 0) return;
    first_ = max(first, 1 - rows);
    last_ = min(last, cols - 1);
    if (first_ > last_) return;

    // The row in which a diagonal meets the last column, or would if it is the last row.
    const auto exit_row = [&](std::int64_t diagonal) {
      return diagonal < cols - rows ? rows - 1 : cols - 1 - diagonal;
    };
    top_ = max<std::int64_t>(-last_, 0);
    bottom_ = exit_row(first_) + 1;
    const auto left_corner = max<std::int64_t>(-first_, 0);
    const std::int64_t middle = min(left_corner, exit_row(last_));
    const std::int64_t tail = max(left_corner, exit_row(last_)) + 1;
    head_ = {middle - top_, length(top_)};
    width_ = Divider(length(middle));
    tail_ = {bottom_ - tail, length(bottom_ - 1)};

    middle_start_ = checked_size(op, 0, head_);
    tail_start_ = add_cells(op, middle_start_, tail - middle, longest_row());
    size_ = checked_size(op, tail_start_, tail_);
  }

  KOKKOS_FUNCTION std::int64_t size() const { return size_; }
  KOKKOS_FUNCTION std::int64_t longest_row() const { return width_.divisor(); }

  /// The columns of a row that has entries.
  KOKKOS_FUNCTION std::int64_t begin(std::int64_t row) const {
    return max<std::int64_t>(row + first_, 0);
  }
  KOKKOS_FUNCTION std::int64_t end(std::int64_t row) const {
    return row + min(last_, cols_ - 1 - row) + 1;
  }

  KOKKOS_FUNCTION std::int64_t entries_before(std::int64_t row) const {
    if (row >= bottom_) return size_;
    if (row >= bottom_ - tail_.rows) return size_ - tail_.entries_before(bottom_ - row);
    const auto below_top = max<std::int64_t>(row - top_, 0);
    if (below_top <= head_.rows) return head_.entries_before(below_top);
    return middle_start_ + (below_top - head_.rows) * longest_row();
  }

  /// For `0 <= position < size()`.
  KOKKOS_FUNCTION Cell cell(std::int64_t position) const {
    if (position >= middle_start_ && position < tail_start_) {
      const std::int64_t rows = width_.quotient(position - middle_start_);
      const std::int64_t row = top_ + head_.rows + rows;
      return {row, begin(row) + (position - middle_start_ - rows * longest_row())};
    }
    const bool in_head = position < middle_start_;
    const Trapezoid part = in_head ? head_ : tail_;
    const Cell local = part.cell(in_head ? position : size_ - 1 - position);
    // The head's rows begin in the first column, and the tail's end in the last.
    return in_head ? Cell{top_ + local.row, local.column}
                   : Cell{bottom_ - 1 - local.row, cols_ - 1 - local.column};
  }

 private:
  std::int64_t length(std::int64_t row) const { return end(row) - begin(row); }

  static std::int64_t checked_size(const char* op, std::int64_t sum, const Trapezoid& part) {
    sum = add_cells(op, sum, part.rows, part.shortest);
    return add_cells(op, sum, part.rows >> 1, (part.rows - 1) | 1);
  }

  std::int64_t cols_;
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
  // The rows that have entries.
  std::int64_t top_ = 0;
  std::int64_t bottom_ = 0;
  Trapezoid head_{};
  Divider width_{0};
  Trapezoid tail_{};
  // Positions.
  std::int64_t middle_start_ = 0;
  std::int64_t tail_start_ = 0;
  std::int64_t size_ = 0;
};

inline Band lower_triangle(const char* op, std::int64_t rows, std::int64_t cols,
                           std::int64_t offset) {
  return {op, rows, cols, lowest<std::int64_t>, offset};
}

inline Band upper_triangle(const char* op, std::int64_t rows, std::int64_t cols,
                           std::int64_t offset) {
  return {op, rows, cols, offset, max_value<std::int64_t>};
}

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

inline namespace LACUNA_IMPL_HOST_ABI {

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

}  // namespace LACUNA_IMPL_HOST_ABI

/// Calls `visit(position, cell)` once for each cell. It finds a row only when it has left the one
/// before.
template <class Backend = void, class Exec, class Visit>
void for_each_cell(const Exec& exec, const char* label, const Band& band, const Visit& visit) {
  using Loop = std::conditional_t<is_host<BackendFor<Exec, Backend>>, VisitCellsBlocked<Visit>,
                                  VisitCellsStriped<Visit>>;
  for_each_index(exec, label, Loop::calls(band.size()), Loop{band, visit});
}

template <class Index>
struct WriteCell {
  KOKKOS_FUNCTION void operator()(std::int64_t position, Cell cell) const {
    rows[position * stride] = static_cast<Index>(cell.row);
    columns[position * stride] = static_cast<Index>(cell.column);
  }
  Index* rows;
  Index* columns;
  std::int64_t stride;
};

template <class Index>
void require_cells_fit(const char* op, const Band& band) {
  static_assert(is_index<Index> && !std::is_const_v<Index>,
                "lacuna::tril_indices, triu_indices: indices must be writable 32- or 64-bit "
                "integers");
  if (band.size() == 0) return;
  const Cell last = band.cell(band.size() - 1);
  if (static_cast<std::uint64_t>(max(last.row, last.column)) >
      static_cast<std::uint64_t>(max_value<Index>)) {
    throw OverflowError(message(op, "the pair (", last.row, ", ", last.column, ") does not fit ",
                                8 * sizeof(Index), "-bit indices; choose 64-bit ones"));
  }
}

template <class Backend = void, class Exec, class Index>
void run_write_cells(const Exec& exec, const char* op, const Band& band,
                     const Tensor<Index>& indices) {
  const Region region(concat("lacuna::", op).c_str());
  require_cells_fit<Index>(op, band);
  require_extent(op, "axis 0 of indices", indices.axes[0].extent, 2, "rows, columns");
  require_extent(op, "axis 1 of indices", indices.axes[1].extent, band.size(), "the count");
  Footprint(indices).require_writable(op, "indices");
  if (band.size() == 0) return;
  for_each_cell<Backend>(exec, concat("lacuna::", op, "::write").c_str(), band,
                         WriteCell<Index>{indices.data, indices.data + indices.axes[0].stride,
                                          indices.axes[1].stride});
}

#define LACUNA_IMPL_BAND_CELLS()                             \
  LACUNA_IMPL_ENTRY(run_write_cells<void, DefaultExec, int>) \
  LACUNA_IMPL_ENTRY(run_write_cells<void, DefaultExec, std::int64_t>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_BAND_CELLS)

}  // namespace lacuna::detail
