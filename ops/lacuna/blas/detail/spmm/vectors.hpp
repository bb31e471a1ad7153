#pragma once

// spmm: windows go to the block kernels, and the other rows to reduce_row_vectors.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/blas/detail/spmm/host_narrow.hpp>
#include <lacuna/detail/algorithm/staging.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/experimental/vector_primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Scalar, class Ordinal>
struct SpmmOp : experimental::Sum<Accumulator<Scalar>> {
  using Sum = Accumulator<Scalar>;
  using Arrays = ProductArrays<Scalar, Ordinal>;

  struct Sources {
    KOKKOS_FUNCTION experimental::WeightedVector<Scalar, Sum> operator()(std::int64_t k) const {
      return {vector(k), conjugate_if(conjugate, static_cast<Sum>(load_once(inputs.values + k)))};
    }
    KOKKOS_FUNCTION const Scalar* vector(std::int64_t k) const {
      return inputs.x + static_cast<std::int64_t>(load_once(columns + k)) * pitch;
    }
    typename Arrays::Inputs inputs;
    const Ordinal* columns;
    std::int64_t pitch;
    bool conjugate;
  };

  KOKKOS_FUNCTION Sources sources(int set, std::int64_t row) const {
    return {arrays.inputs(set, row), arrays.columns, arrays.x.row.stride, arrays.conjugate};
  }
  KOKKOS_FUNCTION static Sum add(Sum sum, Sum value, Sum element) {
    return multiply_add(value, element, sum);
  }
  KOKKOS_FUNCTION Scalar* target(int set, std::int64_t row) const {
    return arrays.target(set, row);
  }
  KOKKOS_FUNCTION bool reads_target() const { return arrays.scaling.reads_old(); }
  KOKKOS_FUNCTION Scalar result(Sum sum, Sum old) const { return arrays.scaling(sum, old); }

  Arrays arrays;
};

/// Over the rows of a RowSubset, whose columns `arrays` has.
template <class Scalar, class Ordinal>
struct SubsetSpmmOp : SpmmOp<Scalar, Ordinal> {
  using Whole = SpmmOp<Scalar, Ordinal>;
  static constexpr bool has_rows_apart = true;

  KOKKOS_FUNCTION typename Whole::Sources sources(int set, std::int64_t row) const {
    const RowOrigin origin = origin_of(row);
    auto own = Whole::sources(set, origin.row);
    own.inputs.values += origin.shift;
    return own;
  }
  KOKKOS_FUNCTION Scalar* target(int set, std::int64_t row) const {
    return Whole::target(set, origin_of(row).row);
  }
  void expect(int set, std::int64_t row, std::int64_t first, int count) const {
    prefetch_vector(sources(set, row).inputs.values + first,
                    count + cache_line / sizeof(Scalar) - 1);
    prefetch_vector(target(set, row), this->arrays.y.feature.extent);
  }
  KOKKOS_FUNCTION RowOrigin origin_of(std::int64_t row) const {
    return origins ? load_constant(origins + row) : RowOrigin{row, 0};
  }

  const RowOrigin* origins;
};

template <class Product>
using SpmmRows = ProductRows<typename Product::Exec, typename Product::Matrix::pattern_type,
                             SpmmBlocks<typename Product::Scalar>>;

template <class Backend, class Product, class Scalar>
void sum_rows(const Product& product, const SpmmRows<Product>& rows, const Dense<const Scalar>& x,
              const Dense<Scalar>& y, std::int64_t width, Accumulator<Scalar> beta) {
  using Ordinal = typename Product::Matrix::ordinal_type;
  SubsetSpmmOp<Scalar, Ordinal> op{{{}, {product, x, y, beta}}, rows.rest.origins.data()};
  op.arrays.columns = rows.rest.columns.data();
  const auto step = [](const auto& dense) {
    return dense.has_contiguous_vectors() ? 1 : dense.feature.stride;
  };
  const auto run = [&](const auto& kernel) {
    experimental::reduce_row_vectors<Backend>(
        product.exec, "lacuna::spmm::rows", rows.rest.rows.for_vectors(width),
        {width, step(x), step(y), x.is_aligned() && y.is_aligned()}, kernel, product.workspace);
  };
  // A GPU's threads have no registers to spare, and a CPU would lose a tenth on short rows.
  op.origins ? run(op) : run(SpmmOp<Scalar, Ordinal>(op));
}

/// The kernels gather whole vectors, so operands whose features are apart go through row-major
/// copies: two streaming passes cost far less than a memory sector for every element.
template <class Backend, class Product>
void balanced_spmm(const Product& product, const SpmmRows<Product>& rows) {
  using Scalar = typename Product::Scalar;
  using Sum = Accumulator<Scalar>;
  const auto& exec = product.exec;
  Scratch scratch(exec, product.workspace);
  if (!rows.has_windows()) {
    if constexpr (is_host<Backend> && std::is_floating_point_v<Scalar>) {
      if (host_narrow_spmm(product)) return;
    }
    // On a GPU, a few columns repay a copy only if each element is gathered often.
    constexpr std::int64_t most_in_place = 4;
    constexpr std::int64_t least_gathers = 8;
    const std::int64_t width = product.x.feature.extent;
    const bool is_narrow = !is_host<Backend> && width <= most_in_place;
    const bool is_seldom_read =
        product.pattern.nnz() * product.copies() < least_gathers * product.x.size() / width;
    const auto x = is_narrow && is_seldom_read
                       ? product.x
                       : with_contiguous_vectors(exec, "lacuna::spmm::pack", product.x, scratch);
    if (is_narrow || product.y.has_contiguous_vectors()) {
      return sum_rows<Backend>(product, rows, x, product.y, width, product.beta);
    }
    const auto y = product.y.packed(scratch.template take<Scalar>(product.y.size()));
    // In 16 bits, the old `y` must join the sums before they are rounded.
    const Sum early = is_float16<Scalar> ? product.beta : Sum{};
    if (early != Sum{}) copy_dense(exec, "lacuna::spmm::pack", product.y.read_only(), y);
    sum_rows<Backend>(product, rows, x, y, width, early);
    return copy_dense(exec, "lacuna::spmm::unpack", y.read_only(), product.y,
                      is_float16<Scalar> ? Sum{} : product.beta);
  }

  const Staging<typename Product::Exec, Scalar, typename Product::MemorySpace> staging(
      exec, "lacuna::spmm::pack", scratch);
  const auto x = staging.input(product.x);
  const auto y = product.beta == Sum{} ? staging.output(product.y) : staging.updated(product.y);
  const std::int64_t width = padded_width(y);
  SpmmBlocks<Scalar> blocks{
      {rows.windows, rows.entry_map, y.head.extent, product.copies() / y.head.extent},
      product.values,
      product.sets > 1 ? product.pattern.nnz() : 0,
      x,
      y,
      static_cast<int>(width),
      {product.alpha, product.beta, false},
      nullptr,
      scratch.template take<Sum>(rows.kernels.room_numbers)};
  blocks.partials = scratch.template take<Sum>(blocks.partial_rows() * width);
  // These rows come first, since they may still lack scratch.
  sum_rows<Backend>(product, rows, x, y, width, product.beta);
  rows.kernels.run(exec, "lacuna::spmm::blocks", blocks);
  staging.deliver(y, product.y);
}

}  // namespace lacuna::detail
