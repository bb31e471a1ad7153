#pragma once

// An outside engine multiplies one matrix by one dense block. A batch, heads, and any Op or layout
// reach it as one product with a block-diagonal matrix.

#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/repeat_pattern.hpp>
#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/scratch.hpp>

#include <array>
#include <cstdint>

namespace lacuna::detail {

enum class Major { row, column };

/// `y = alpha * a * x + beta * y`, where `x` and `y` have `width` columns and no gaps.
template <class Matrix>
struct SingleProduct {
  using Scalar = typename Matrix::value_type;

  ConstCsr<Matrix> a;
  const Scalar* x;
  Scalar* y;
  std::int64_t width;
  Scalar alpha;
  Scalar beta;
};

template <class A, class B>
bool has_strides_of(const Dense<A>& a, const Dense<B>& b) {
  return a.member.stride == b.member.stride && a.row.stride == b.row.stride &&
         a.head.stride == b.head.stride && a.feature.stride == b.feature.stride;
}

/// Returns what `multiply(SingleProduct)` does: whether it has done the work.
template <class Product, class Multiply>
bool as_single_product(const Product& product, Major major, const Multiply& multiply) {
  using Scalar = typename Product::Scalar;
  using D = Dense<Scalar>;
  constexpr const char* label = "lacuna::engine::operand";
  const auto& exec = product.exec;
  const int copies = product.copies();
  auto& blocks = product.kept->block_diagonal;
  if (!blocks || blocks->nnz() != copies * product.pattern.nnz()) {
    if (blocks) fence(exec, "lacuna::plan::free");
    product.kept->handles.reset();
    blocks = block_diagonal_pattern(exec, product.op, product.pattern, copies);
  }

  Scratch scratch(exec, product.workspace);
  const ValueSource<Scalar, typename Product::Offset> given{product.values, nullptr,
                                                            product.conjugate_a};
  const Scalar* values = product.values;
  if (!given.is_plain() || product.sets != copies) {
    auto* moved = scratch.template take<Scalar>(blocks->nnz());
    move_values(exec, label, given, product.pattern.nnz(), product.sets, moved, copies);
    values = moved;
  }

  // The copies are the outer blocks, and the pattern's own members the inner ones.
  const bool batched = product.pattern.shape().batch() != 1;
  const auto inner = batched ? &D::member : &D::head;
  const auto outer = batched ? &D::head : &D::member;
  const auto order = major == Major::row ? std::array{&D::feature, &D::row, inner, outer}
                                         : std::array{&D::row, inner, outer, &D::feature};
  Dense<const Scalar> source = product.x;
  source.member.extent = product.y.member.extent;
  source.head.extent = product.y.head.extent;
  D x = source.packed(static_cast<Scalar*>(nullptr), order);
  if (!has_strides_of(x, source) || (product.conjugate_x && is_complex<Scalar>)) {
    x.data = scratch.template take<Scalar>(x.size());
    copy_dense(exec, label, source, x, {}, product.conjugate_x);
  }
  D y = product.y.packed(product.y.data, order);
  const bool direct = has_strides_of(y, product.y);
  if (!direct) y.data = scratch.template take<Scalar>(y.size());

  using Values = Kokkos::View<const Scalar*, typename Product::MemorySpace>;
  const bool done =
      multiply(SingleProduct<typename Product::Matrix>{{*blocks, Values(values, blocks->nnz())},
                                                       x.data ? x.data : source.data,
                                                       y.data,
                                                       y.feature.extent,
                                                       product.alpha,
                                                       direct ? product.beta : Scalar{}});
  if (done && !direct)
    copy_dense(exec, "lacuna::engine::result", y.read_only(), product.y, product.beta);
  return done;
}

/// A pattern that an outside engine has made. Waits, to check that it is canonical.
template <class Exec, class Offsets, class Columns, class MemorySpace>
auto adopt_pattern(const Exec& exec, const char* op, const Shape& shape, const Offsets& offsets,
                   const Columns& columns, Workspace<MemorySpace>* workspace) {
  auto pattern =
      PatternAccess::make_checked(exec, op, shape, offsets, columns, Assume::nothing, workspace);
  if (!pattern.is_canonical())
    throw Error(message(op, "the engine's result has a column repeated or out of order"));
  return pattern;
}

/// The left factor of a batched sparse product as one matrix, whose columns are the stacked rows of
/// the right one.
template <class Product>
decltype(Product::a) stacked_left_factor(const Product& product) {
  if (product.b.shape().batch() == 1) return product.a;
  return {block_diagonal_pattern(product.exec, "spgemm", product.a.pattern(), 1),
          product.a.values()};
}

}  // namespace lacuna::detail
