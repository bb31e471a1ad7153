#pragma once

// The entries of a matrix between two diagonals, numbered row by row, in closed form.
//
// From top to bottom a band's rows grow by one, then keep their length, then shrink by one. Any of
// the three parts may be missing. The last, read backwards, has the form of the first.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/error.hpp>

#include <cstdint>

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
    tail_start_ = checked_sum(op, middle_start_, tail - middle, longest_row());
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

  /// `sum + a * b`.
  static std::int64_t checked_sum(const char* op, std::int64_t sum, std::int64_t a,
                                  std::int64_t b) {
    if (a > 0 && b > (max_value<std::int64_t> - sum) / a) {
      throw OverflowError(message(op, "the number of entries does not fit a 64-bit integer"));
    }
    return sum + a * b;
  }

  static std::int64_t checked_size(const char* op, std::int64_t sum, const Trapezoid& part) {
    sum = checked_sum(op, sum, part.rows, part.shortest);
    return checked_sum(op, sum, part.rows >> 1, (part.rows - 1) | 1);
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

}  // namespace lacuna::detail
