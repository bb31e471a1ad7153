#pragma once

// Lacuna's own product with dense matrices.

#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/experimental/vector_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Scalar, class Ordinal>
struct SpmmOp : experimental::Sum<Scalar> {
  using Arrays = ProductArrays<Scalar, Ordinal>;

  struct Sources {
    KOKKOS_FUNCTION experimental::WeightedVector<Scalar, Scalar> operator()(std::int64_t k) const {
      return {inputs.x + static_cast<std::int64_t>(load_once(columns + k)) * pitch,
              conjugate_if(conjugate, load_once(inputs.values + k))};
    }
    typename Arrays::Inputs inputs;
    const Ordinal* columns;
    std::int64_t pitch;
    bool conjugate;
  };

  KOKKOS_FUNCTION Sources sources(int set, std::int64_t row) const {
    return {arrays.inputs(set, row), arrays.columns, arrays.x.row.stride, arrays.conjugate};
  }
  KOKKOS_FUNCTION static Scalar add(Scalar sum, Scalar value, Scalar element) {
    return multiply_add(value, element, sum);
  }
  KOKKOS_FUNCTION Scalar* target(int set, std::int64_t row) const {
    return arrays.target(set, row);
  }
  KOKKOS_FUNCTION bool reads_target() const { return arrays.scaling.reads_old(); }
  KOKKOS_FUNCTION Scalar result(Scalar sum, Scalar old) const { return arrays.scaling(sum, old); }

  Arrays arrays;
};

/// The kernel gathers whole vectors, so operands whose features are apart go through row-major
/// copies: two streaming passes cost far less than a memory sector for every element.
template <class Product>
void balanced_spmm(const Product& product) {
  using Scalar = typename Product::Scalar;
  using Kernel = SpmmOp<Scalar, typename Product::Matrix::ordinal_type>;
  const auto& exec = product.exec;
  Scratch scratch(exec, product.workspace);
  const auto x = with_contiguous_vectors(exec, "lacuna::spmm::pack", product.x, scratch);
  const bool direct = product.y.has_contiguous_vectors();
  const auto y =
      direct ? product.y : product.y.packed(scratch.template take<Scalar>(product.y.size()));
  const auto rows = experimental::rows_of(product.pattern).repeated(product.copies());
  experimental::reduce_row_vectors(exec, "lacuna::spmm::rows", rows.for_vectors(y.feature.extent),
                                   {y.feature.extent, 1, 1, x.is_aligned() && y.is_aligned()},
                                   Kernel{{}, {product, x, y, direct ? product.beta : Scalar{}}},
                                   product.workspace);
  if (!direct) copy_dense(exec, "lacuna::spmm::unpack", y.read_only(), product.y, product.beta);
}

}  // namespace lacuna::detail
