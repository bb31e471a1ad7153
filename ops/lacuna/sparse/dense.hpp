#pragma once

// Dense Views <-> CsrMatrix. A View is `[rows][cols]` or `[batch][rows][cols]`, in any layout.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/dense_batch.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/sparse/detail/dense_kernels.hpp>
#include <lacuna/sparse/sort_rows.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna {
namespace detail {

template <class Dense>
inline constexpr bool is_dense_batch = rank_of<Dense> == 2 || rank_of<Dense> == 3;

}  // namespace detail

template <class MemorySpace = detail::DefaultMemorySpace>
struct DenseOptions : detail::Options<Workspace<MemorySpace>&> {
  using DenseOptions::Options::Options;
};

/// The elements of `dense` that are not zero (NaN is not), as a canonical matrix. Waits for its
/// size.
///
/// Throws OverflowError if it does not fit `Ordinal` or `Offset`.
template <class Ordinal = int, class Offset = Ordinal, class Exec, class... Properties>
[[nodiscard]] CsrMatrix<typename Kokkos::View<Properties...>::non_const_value_type, Ordinal, Offset,
                        typename Kokkos::View<Properties...>::memory_space>
to_csr(const Exec& exec, const Kokkos::View<Properties...>& dense,
       const DenseOptions<typename Kokkos::View<Properties...>::memory_space>& options = {}) {
  using Dense = Kokkos::View<Properties...>;
  using Scalar = typename Dense::non_const_value_type;
  using MemorySpace = typename Dense::memory_space;
  LACUNA_IMPL_REQUIRE_ACCESS("to_csr", Exec, MemorySpace);
  static_assert(detail::is_dense_batch<Dense>, "lacuna::to_csr: dense must have rank 2 or 3");
  const detail::Region region("lacuna::to_csr");
  const Shape shape = detail::shape_of(dense);
  const std::int64_t rows = shape.stacked_rows();
  detail::require_ordinal_fit<Ordinal>("to_csr", shape);

  const detail::CountedRuns<Scalar> runs(detail::DenseBatch<const Scalar>(dense), shape);
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  detail::Scratch scratch(exec, workspace);
  auto* starts = scratch.template take<std::int64_t>(runs.count() + 1);
  detail::fill(exec, "lacuna::to_csr::terminate", starts + runs.count(), 1, std::int64_t{0});
  detail::for_each_index(exec, "lacuna::to_csr::count", runs.count(),
                         detail::CountNonzeros<Scalar>{runs, starts});
  detail::exclusive_scan(exec, "lacuna::to_csr::scan", starts, runs.count() + 1, workspace);
  const std::int64_t nnz = detail::read_back<MemorySpace>(exec, starts + runs.count());
  detail::require_fit<Offset>("to_csr", "entries", nnz, "Offset");

  const auto offsets =
      detail::allocate<Offset, MemorySpace>(exec, "lacuna::to_csr::offsets", rows + 1);
  const auto columns = detail::allocate<Ordinal, MemorySpace>(exec, "lacuna::to_csr::columns", nnz);
  const auto values = detail::allocate<Scalar, MemorySpace>(exec, "lacuna::to_csr::values", nnz);
  detail::generate(exec, "lacuna::to_csr::offsets", offsets.data(), rows + 1,
                   detail::Strided<const std::int64_t>{starts, runs.per_row()});
  detail::for_each_index(
      exec, "lacuna::to_csr::copy", runs.count(),
      detail::CopyNonzeros<Scalar, Ordinal>{runs, starts, columns.data(), values.data()});
  const detail::PatternFacts facts{true, true,
                                   detail::longest_row(exec, offsets.data(), rows, workspace)};
  return {detail::PatternAccess::make(exec, "to_csr", shape, offsets, columns, facts), values};
}

/// Sets each stored entry of `csr` to the element of `dense` at its position, zero or not.
///
/// This is also the gradient of to_dense. Throws ShapeError, ArgumentError.
template <class Exec, class Dense, class Scalar, class Ordinal, class Offset, class MemorySpace>
void sample_dense(const Exec& exec, const Dense& dense,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr) {
  LACUNA_IMPL_REQUIRE_ACCESS("sample_dense", Exec, MemorySpace);
  LACUNA_IMPL_REQUIRE_ACCESS("sample_dense", Exec, typename Dense::memory_space);
  static_assert(
      detail::is_dense_batch<Dense> && std::is_same_v<typename Dense::non_const_value_type, Scalar>,
      "lacuna::sample_dense: dense must have rank 2 or 3 and the scalar type of csr, and csr be "
      "writable");
  constexpr const char* op = "sample_dense";
  const detail::Region region("lacuna::sample_dense");
  detail::require_shape(op, "dense", detail::shape_of(dense), "the pattern", csr.shape());
  detail::require_one_set(op, "csr", csr);
  detail::require_apart(op, "csr", csr.values(), "dense", dense);
  detail::require_off_patterns(op, "csr", csr.values(), csr.pattern());
  experimental::for_each_entry(
      exec, "lacuna::sample_dense::gather", experimental::rows_of(csr),
      detail::GatherFromDense<Scalar, Ordinal>{csr.pattern().columns().data(), csr.values().data(),
                                               detail::DenseBatch<const Scalar>(dense)});
}

/// The same, into new values over `pattern`.
template <class Exec, class Dense, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] CsrMatrix<typename Dense::non_const_value_type, Ordinal, Offset, MemorySpace>
sample_dense(const Exec& exec, const Dense& dense,
             const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  CsrMatrix<typename Dense::non_const_value_type, Ordinal, Offset, MemorySpace> csr(exec, pattern);
  sample_dense(exec, dense, csr);
  return csr;
}

/// Overwrites `dense` with `csr`: zero where it has no entry. Duplicates add up.
///
/// A matrix that is not canonical goes through sum_duplicates first, which allocates and waits.
/// Throws ShapeError, ArgumentError.
template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace, class Dense>
void to_dense(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& csr,
              const Dense& dense) {
  using Scalar = std::remove_const_t<Input>;
  LACUNA_IMPL_REQUIRE_ACCESS("to_dense", Exec, MemorySpace);
  LACUNA_IMPL_REQUIRE_ACCESS("to_dense", Exec, typename Dense::memory_space);
  static_assert(
      detail::is_dense_batch<Dense> && std::is_same_v<typename Dense::value_type, Scalar>,
      "lacuna::to_dense: dense must be writable, with rank 2 or 3 and the scalar type of csr");
  constexpr const char* op = "to_dense";
  const detail::Region region("lacuna::to_dense");
  detail::require_shape(op, "dense", detail::shape_of(dense), "csr", csr.shape());
  detail::require_one_set(op, "csr", csr);
  detail::require_apart(op, "dense", dense, "csr", csr.values());
  detail::require_off_patterns(op, "dense", dense, csr.pattern());
  if (!csr.pattern().is_canonical()) {
    const auto canonical = sum_duplicates(exec, csr);
    to_dense(exec, canonical, dense);
    detail::fence(exec, "lacuna::to_dense::free");
    return;
  }

  const detail::DenseBatch<Scalar> output(dense);
  if (dense.span_is_contiguous()) {
    detail::fill(exec, "lacuna::to_dense::clear", dense.data(),
                 static_cast<std::int64_t>(dense.size()),
                 static_cast<Scalar>(detail::Accumulator<Scalar>(0)));
  } else {
    const detail::DenseRuns<Scalar, 1> elements(output, csr.shape());
    detail::for_each_index(exec, "lacuna::to_dense::clear", elements.count(),
                           detail::ClearElement<Scalar>{elements});
  }
  experimental::for_each_entry(exec, "lacuna::to_dense::scatter", experimental::rows_of(csr),
                               detail::ScatterToDense<Scalar, Ordinal>{
                                   csr.pattern().columns().data(), csr.values().data(), output});
}

/// The same, into a new View of rank `Rank`: 2 for one matrix, or 3 for any batch.
template <int Rank = 2, class Exec, class Input, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] Kokkos::View<
    std::conditional_t<Rank == 2, std::remove_const_t<Input>**, std::remove_const_t<Input>***>,
    MemorySpace>
to_dense(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& csr) {
  static_assert(Rank == 2 || Rank == 3, "lacuna::to_dense: Rank must be 2 or 3");
  using Dense = decltype(to_dense<Rank>(exec, csr));
  constexpr const char* label = "lacuna::to_dense::result";
  const Shape& shape = csr.shape();
  Dense dense;
  if constexpr (Rank == 2) {
    if (shape.batch() != 1) {
      throw ShapeError(detail::message("to_dense", "csr is ", shape.to_string(),
                                       " but the result has rank 2; call to_dense<3>"));
    }
    dense = detail::allocate_view<Dense>(exec, label, shape.rows(), shape.cols());
  } else {
    dense = detail::allocate_view<Dense>(exec, label, shape.batch(), shape.rows(), shape.cols());
  }
  to_dense(exec, csr, dense);
  return dense;
}

}  // namespace lacuna
