#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/shape.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna {

/// A tuple of indices and a value for each entry, in any order. Entries at one position add up.
///
/// A tuple is (row, column) if the shape has rank 2, and (member, row, column) if it has rank 3.
/// The tensor shares the Views it is given; their contents are checked by to_csr and to_coo.
template <class Scalar, class Index = std::int64_t, class MemorySpace = detail::DefaultMemorySpace,
          class Layout = Kokkos::LayoutRight>
class SparseTensor {
  static_assert(detail::is_index<Index>, "lacuna::SparseTensor: indices must have 32 or 64 bits");

 public:
  using value_type = Scalar;
  using index_type = Index;
  using memory_space = MemorySpace;
  using indices_type = Kokkos::View<const Index**, Layout, MemorySpace>;
  using values_type = Kokkos::View<Scalar*, MemorySpace>;

  /// One 0 x 0 matrix.
  SparseTensor() = default;

  /// Wraps `indices[nnz][rank]` and `values[nnz]`. Throws ShapeError for other extents.
  template <class Indices, class Values>
  SparseTensor(const Shape& shape, const Indices& indices, const Values& values)
      : shape_(shape),
        indices_(indices),
        values_(detail::contiguous<values_type>("SparseTensor", "values", values)) {
    // Kokkos would convert some other layouts, and abort if their strides did not suit.
    static_assert(std::is_same_v<typename Indices::array_layout, Layout> ||
                      std::is_same_v<Layout, Kokkos::LayoutStride>,
                  "lacuna::SparseTensor: Layout must be that of indices, or LayoutStride");
    detail::require_extent("SparseTensor", "axis 0 of indices", detail::extent_of(indices_, 0),
                           nnz(), "as values");
    detail::require_extent("SparseTensor", "axis 1 of indices", detail::extent_of(indices_, 1),
                           shape.rank(), "the shape's rank");
  }

  const Shape& shape() const { return shape_; }
  std::int64_t nnz() const { return detail::extent_of(values_); }
  const indices_type& indices() const { return indices_; }
  const values_type& values() const { return values_; }

 private:
  Shape shape_;
  indices_type indices_;
  values_type values_;
};

template <class Indices, class Values>
SparseTensor(const Shape&, const Indices&, const Values&)
    -> SparseTensor<typename Values::value_type, typename Indices::non_const_value_type,
                    typename Values::memory_space, typename Indices::array_layout>;

}  // namespace lacuna
