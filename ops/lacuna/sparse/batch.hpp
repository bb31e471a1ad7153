#pragma once

// Putting batches together and taking them apart.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/sparse/detail/batch.hpp>

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace lacuna {

/// A matrix or batch without entries, in the memory of `exec`. Throws OverflowError.
template <class Scalar, class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrMatrix<Scalar, Ordinal, Offset, typename Exec::memory_space> empty_csr(
    const Exec& exec, const Shape& shape) {
  using MemorySpace = typename Exec::memory_space;
  return {detail::empty_pattern<Exec, Ordinal, Offset, MemorySpace>(exec, shape),
          Kokkos::View<Scalar*, MemorySpace>()};
}

/// One batch of copies of all the members of `matrices`, which must agree in rows, columns and
/// sets.
///
/// Waits for `exec`. Throws ShapeError, also for an empty list, and OverflowError.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> stack(
    const Exec& exec,
    const std::vector<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>& matrices) {
  LACUNA_IMPL_REQUIRE_ACCESS("stack", Exec, MemorySpace);
  return detail::join_as_batch(exec, matrices);
}

/// One matrix with copies of `matrices`, single matrices of any sizes, along its diagonal.
///
/// Waits for `exec`. Throws ShapeError, OverflowError.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> block_diagonal(
    const Exec& exec,
    const std::vector<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>& matrices) {
  LACUNA_IMPL_REQUIRE_ACCESS("block_diagonal", Exec, MemorySpace);
  return detail::join_on_diagonal(exec, matrices);
}

/// For a list in braces.
template <class Exec, class Matrix>
[[nodiscard]] auto stack(const Exec& exec, std::initializer_list<Matrix> matrices) {
  return stack(exec, std::vector<Matrix>(matrices));
}
template <class Exec, class Matrix>
[[nodiscard]] auto block_diagonal(const Exec& exec, std::initializer_list<Matrix> matrices) {
  return block_diagonal(exec, std::vector<Matrix>(matrices));
}

/// A copy of member `index` of `batch`, as a single matrix.
///
/// Waits for `exec`. Throws ArgumentError if there is no such member.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> batch_member(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& batch,
    std::int64_t index) {
  LACUNA_IMPL_REQUIRE_ACCESS("batch_member", Exec, MemorySpace);
  return detail::copy_member(exec, CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>(batch),
                             index);
}

}  // namespace lacuna
