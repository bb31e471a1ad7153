#pragma once

// Lacuna's own product with vectors.

#include <lacuna/blas/detail/copy_dense.hpp>
#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

/// For one matrix and one contiguous vector, where an entry need not know its row.
template <class Scalar, class Ordinal, class Offset, bool Permuted>
struct SingleTerm {
  KOKKOS_FUNCTION Scalar operator()(experimental::Entry entry) const {
    const std::int64_t k = entry.index;
    const Scalar value = values.values[Permuted ? static_cast<std::int64_t>(values.order[k]) : k];
    return conjugate_if(values.conjugate, value) * x[columns[k]];
  }
  ValueSource<Scalar, Offset> values;
  const Ordinal* columns;
  const Scalar* x;
};

template <class Arrays>
struct StackedTerm {
  KOKKOS_FUNCTION auto operator()(std::int64_t row, experimental::Entry entry) const {
    const auto inputs = arrays.inputs(entry.set, row);
    const auto column = static_cast<std::int64_t>(arrays.columns[entry.index]);
    return inputs.values(entry.index) * inputs.x[column * arrays.x.row.stride];
  }
  Arrays arrays;
};

template <class Arrays>
struct StoreRowSum {
  template <class Scalar>
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, Scalar sum) const {
    arrays.scaling.update(*arrays.target(set, row), sum);
  }
  Arrays arrays;
};

template <class Product>
void balanced_spmv(const Product& product) {
  using Scalar = typename Product::Scalar;
  using Ordinal = typename Product::Matrix::ordinal_type;
  using Offset = typename Product::Offset;
  using Arrays = ArraysOf<typename Product::Matrix>;
  const Arrays arrays(product, product.x, product.y, product.beta);
  const auto run = [&](const auto& term) {
    experimental::reduce_rows(product.exec, "lacuna::spmv::rows",
                              experimental::rows_of(product.pattern).repeated(product.copies()),
                              term, experimental::Sum<Scalar>{}, StoreRowSum<Arrays>{arrays},
                              product.workspace);
  };
  if (!arrays.is_single || arrays.x.row.stride > 1) {
    run(StackedTerm<Arrays>{arrays});
  } else if (arrays.values.order) {
    run(SingleTerm<Scalar, Ordinal, Offset, true>{arrays.values, arrays.columns, arrays.x.data});
  } else {
    run(SingleTerm<Scalar, Ordinal, Offset, false>{arrays.values, arrays.columns, arrays.x.data});
  }
}

/// An entry's row selects from `x`, and its column from `y`.
template <class Arrays>
struct ScatterTerm {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const Place place = arrays.is_single ? Place{0, row, 0} : arrays.stacking(entry.set, row);
    const auto value = arrays.values.shifted(place.head * arrays.set_stride)(entry.index);
    const auto column = static_cast<std::int64_t>(arrays.columns[entry.index]);
    add_atomically(arrays.y.at({place.member, column, place.head}),
                   arrays.scaling(value * *arrays.x.at(place), {}));
  }
  Arrays arrays;
};

/// The product with the transpose of `product.pattern`, by atomics, without transposing it.
template <class Product>
void scattering_spmv(const Product& product) {
  using Arrays = ArraysOf<typename Product::Matrix>;
  copy_dense(product.exec, "lacuna::spmv::scale", {}, product.y, product.beta);
  experimental::for_each_entry(product.exec, "lacuna::spmv::scatter",
                               experimental::rows_of(product.pattern).repeated(product.copies()),
                               ScatterTerm<Arrays>{{product, product.x, product.y, {}}});
}

}  // namespace lacuna::detail
