#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/shape.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class View>
Shape shape_of(const View& view) {
  if constexpr (rank_of<View> == 2) {
    return {extent_of(view, 0), extent_of(view, 1)};
  } else {
    return {extent_of(view, 0), extent_of(view, 1), extent_of(view, 2)};
  }
}

/// A View of rank 2 or 3 and any layout, addressed by stacked row and column.
template <class T>
class DenseBatch {
 public:
  template <class View>
  explicit DenseBatch(const View& view)
      : data_(view.data()),
        rows_(extent_of(view, rank_of<View> - 2)),
        member_stride_(rank_of<View> == 3 ? stride_of(view, 0) : 0),
        row_stride_(stride_of(view, rank_of<View> - 2)),
        column_stride_(stride_of(view, rank_of<View> - 1)) {}

  KOKKOS_FUNCTION Strided<T> row(std::int64_t stacked_row) const {
    const std::int64_t member = rows_.quotient(stacked_row);
    return {
        data_ + member * member_stride_ + (stacked_row - member * rows_.divisor()) * row_stride_,
        column_stride_};
  }

  /// Whether a step along a row is shorter in memory than a step down a column.
  bool is_row_major() const { return column_stride_ <= row_stride_; }

 private:
  T* data_;
  Divider rows_;
  std::int64_t member_stride_;
  std::int64_t row_stride_;
  std::int64_t column_stride_;
};

}  // namespace lacuna::detail
