#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/shape.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace lacuna {

/// A row, a column and a value for each entry, in any order. Entries at one position add up.
///
/// In a batch the rows are stacked: row `r` of member `b` is `b * rows + r`. The matrix shares the
/// Views it is given; their contents are checked by to_csr.
template <class Scalar, class Ordinal = int, class MemorySpace = detail::DefaultMemorySpace>
class CooMatrix {
  static_assert(detail::is_index<Ordinal>, "lacuna::CooMatrix: indices must have 32 or 64 bits");

 public:
  using value_type = Scalar;
  using ordinal_type = Ordinal;
  using memory_space = MemorySpace;
  using indices_type = Kokkos::View<const Ordinal*, MemorySpace>;
  using values_type = Kokkos::View<Scalar*, MemorySpace>;

  /// One 0 x 0 matrix.
  CooMatrix() = default;

  /// Throws ShapeError if the Views differ in length, OverflowError if the shape does not fit
  /// `Ordinal`.
  template <class Rows, class Columns, class Values>
  CooMatrix(const Shape& shape, const Rows& rows, const Columns& columns, const Values& values)
      : shape_(shape),
        rows_(detail::contiguous<indices_type>("CooMatrix", "rows", rows)),
        columns_(detail::contiguous<indices_type>("CooMatrix", "columns", columns)),
        values_(detail::contiguous<values_type>("CooMatrix", "values", values)) {
    detail::require_ordinal_fit<Ordinal>("CooMatrix", shape);
    detail::require_extent("CooMatrix", "rows", detail::extent_of(rows_), nnz(), "as values");
    detail::require_extent("CooMatrix", "columns", detail::extent_of(columns_), nnz(), "as values");
  }

  const Shape& shape() const { return shape_; }
  std::int64_t nnz() const { return detail::extent_of(values_); }
  const indices_type& rows() const { return rows_; }
  const indices_type& columns() const { return columns_; }
  const values_type& values() const { return values_; }

 private:
  Shape shape_;
  indices_type rows_;
  indices_type columns_;
  values_type values_;
};

template <class Rows, class Columns, class Values>
CooMatrix(const Shape&, const Rows&, const Columns&, const Values&)
    -> CooMatrix<typename Values::value_type, typename Rows::non_const_value_type,
                 typename Values::memory_space>;

}  // namespace lacuna
