#pragma once

// Dense Views <-> CsrMatrix. A View is `[rows][cols]` or `[batch][rows][cols]`, in any layout.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/detail/dense.hpp>
#include <lacuna/sparse/sort_rows.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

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
  return detail::dense_to_csr<Exec, Scalar, Ordinal, Offset>(
      exec, detail::read_tensor(dense), options.template get<Workspace<MemorySpace>>());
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
  detail::dense_at_entries(exec, detail::read_tensor(dense), csr);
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
  detail::csr_to_dense(exec, CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>(csr),
                       detail::write_tensor(dense));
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
