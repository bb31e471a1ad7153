#pragma once

// Which products Engine::automatic gives to Kokkos Kernels. Its spmv on a CPU adds up each row in
// turn, so its bits do not depend on the threads, and it allocates nothing.

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/blas/detail/spmm/row_sample.hpp>
#include <lacuna/config.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Returns false, and does nothing, if this Kokkos Kernels cannot serve. Only the library has its
/// definition, so that no caller parses Kokkos Kernels.
template <class Exec, class Matrix>
bool kernels_product(const char* op, const Exec& exec, ScalarOf<Matrix> alpha,
                     const ConstCsr<Matrix>& a, const Dense<const ScalarOf<Matrix>>& x,
                     ScalarOf<Matrix> beta, const Dense<ScalarOf<Matrix>>& y);

template <class Exec, class Matrix>
inline constexpr bool has_kernels_product = false;

#define LACUNA_IMPL_HAS_KERNELS_PRODUCT(...) \
  template <>                                \
  inline constexpr bool has_kernels_product<DefaultExec, CsrMatrix<__VA_ARGS__>> = true;
LACUNA_IMPL_FOR_KERNELS_MATRICES(LACUNA_IMPL_HAS_KERNELS_PRODUCT)

/// Whether its vectors are the columns of a LayoutLeft View.
template <class T>
bool is_column_major(const Dense<T>& dense) {
  return dense.member.extent == 1 && dense.head.extent == 1 && dense.row.is_contiguous() &&
         (dense.feature.extent == 1 || dense.feature.stride >= dense.row.extent);
}

/// `a` has entries, and is not transposed.
template <class Matrix, class Scalar>
bool suits_kokkos_kernels(Scalar alpha, const Matrix& a, const Dense<const Scalar>& x,
                          const Dense<Scalar>& y) {
  // Mean lengths. Lacuna unrolls the shortest rows, adds short ones of changing lengths without
  // branches, and has several sums going in long ones.
  constexpr std::int64_t unrolled = 5;
  constexpr std::int64_t short_row = 10;
  constexpr std::int64_t long_row = 128;
  constexpr std::int64_t widest = 4;
  const auto& pattern = a.pattern();
  const std::int64_t rows = a.shape().rows();
  const std::int64_t width = y.feature.extent;
  // Its sequential kernel counts in an int, whatever the matrix's types.
  if (max(a.nnz(), max(rows, a.shape().cols())) > max_value<int> || a.nnz() > long_row * rows ||
      width > widest || !is_column_major(x) || !is_column_major(y)) {
    return false;
  }
  // With several columns it scales each term and not the sum, so exact sums would round.
  if (width > 1 && alpha != 1 && alpha != -1) return false;
  const bool is_bare = PatternAccess::facts(pattern).is_bare;
  // Lacuna is done with so few before Kokkos Kernels has started its threads.
  if (a.nnz() <= short_loop && !is_bare) return false;
  // Finding the tiles of a bare pattern would use up Lacuna's lead with one vector.
  const bool is_level = (width == 1 && (is_bare || a.nnz() > short_row * rows)) ||
                        (a.nnz() > unrolled * rows && has_steady_lengths(pattern));
  return is_level && gathers_locally(pattern, width * sizeof(Scalar)) && is_balanced(pattern);
}

}  // namespace lacuna::detail
