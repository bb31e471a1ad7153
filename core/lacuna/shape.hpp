#pragma once

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <cstdint>
#include <limits>
#include <string>

namespace lacuna {

/// The extents of one matrix (rank 2) or of a batch of matrices (rank 3).
class Shape {
 public:
  /// One 0 x 0 matrix.
  Shape() = default;

  /// Throws ShapeError for a negative extent.
  Shape(std::int64_t rows, std::int64_t cols) : rows_(rows), cols_(cols) { check(); }

  /// Also throws OverflowError if `batch * rows` or `batch * cols` exceeds 63 bits.
  Shape(std::int64_t batch, std::int64_t rows, std::int64_t cols)
      : batch_(batch), rows_(rows), cols_(cols), rank_(3) {
    check();
  }

  int rank() const { return rank_; }
  std::int64_t batch() const { return batch_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }

  /// `batch * rows`: row `r` of member `b` is stacked row `b * rows + r`.
  std::int64_t stacked_rows() const { return batch_ * rows_; }

  /// `"3 x 4"` or `"2 x 3 x 4"`.
  std::string to_string() const {
    return detail::concat(rank_ == 3 ? detail::concat(batch_, " x ") : "", rows_, " x ", cols_);
  }

  /// Compares extents, not ranks: a single matrix equals a batch of one.
  friend bool operator==(const Shape& a, const Shape& b) {
    return a.batch_ == b.batch_ && a.rows_ == b.rows_ && a.cols_ == b.cols_;
  }
  friend bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }

 private:
  void check() const {
    if (batch_ < 0 || rows_ < 0 || cols_ < 0) {
      throw ShapeError(detail::message("Shape", to_string(), " has a negative extent"));
    }
    // One short of the limit, so that the offsets' extra element can be counted too.
    const std::int64_t limit = std::numeric_limits<std::int64_t>::max() - 1;
    if (batch_ > 0 && (rows_ > limit / batch_ || cols_ > limit / batch_)) {
      throw OverflowError(detail::message("Shape", to_string(), " is too large to stack"));
    }
  }

  std::int64_t batch_ = 1;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  int rank_ = 2;
};

}  // namespace lacuna
