#pragma once

// SparseTensor <-> CooMatrix and CsrMatrix.

#include <lacuna/coo_matrix.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/detail/tuples.hpp>
#include <lacuna/sparse_tensor.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct TensorOptions : detail::Options<Assume, Workspace<MemorySpace>&> {
  using TensorOptions::Options::Options;
};

/// The same entries in the same order, with stacked rows. The result shares the values.
///
/// Waits once to check the indices, unless the options vouch for them. Throws IndexError, or
/// OverflowError if the shape does not fit `Ordinal`.
template <class Ordinal = int, class Exec, class Scalar, class Index, class MemorySpace,
          class Layout>
[[nodiscard]] CooMatrix<Scalar, Ordinal, MemorySpace> to_coo(
    const Exec& exec, const SparseTensor<Scalar, Index, MemorySpace, Layout>& tensor,
    const detail::NonDeduced<TensorOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_coo", Exec, MemorySpace);
  const detail::Region region("lacuna::to_coo");
  return detail::tensor_to_coo<Ordinal>(exec, "to_coo", tensor, options.template get<Assume>(),
                                        options.template get<Workspace<MemorySpace>>());
}

/// The canonical CSR form of `tensor`, as to_csr makes it of a CooMatrix.
///
/// It always waits for `exec`. With Assume::canonical the result shares the values, unless they are
/// const. Throws IndexError, OverflowError.
template <class Ordinal = int, class Offset = Ordinal, class Exec, class Scalar, class Index,
          class MemorySpace, class Layout>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> to_csr(
    const Exec& exec, const SparseTensor<Scalar, Index, MemorySpace, Layout>& tensor,
    const detail::NonDeduced<TensorOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_csr", Exec, MemorySpace);
  const detail::Region region("lacuna::to_csr");
  const Assume assumed = options.template get<Assume>();
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  detail::require_fit<Offset>("to_csr", "entries", tensor.nnz(), "Offset");
  const auto coo = detail::tensor_to_coo<Ordinal>(exec, "to_csr", tensor, assumed, workspace);
  auto csr = to_csr<Ordinal, Offset>(exec, coo, {assumed, workspace});
  detail::fence(exec, "lacuna::to_csr::free");
  return csr;
}

/// The same entries in the same order, as tuples of the shape's rank. The result shares the values.
///
/// An entry outside the shape gets a tuple of -1. Throws OverflowError if the shape does not fit
/// `Index`.
template <class Index = std::int64_t, class Exec, class Scalar, class Ordinal, class MemorySpace>
[[nodiscard]] SparseTensor<Scalar, Index, MemorySpace> to_sparse_tensor(
    const Exec& exec, const CooMatrix<Scalar, Ordinal, MemorySpace>& coo) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_sparse_tensor", Exec, MemorySpace);
  return {coo.shape(), detail::tuples_of_coo<Exec, Index>(exec, detail::indices_of(coo)),
          coo.values()};
}

/// The entries of `csr` in storage order, likewise. Also throws ShapeError for several value sets.
template <class Index = std::int64_t, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
[[nodiscard]] SparseTensor<Scalar, Index, MemorySpace> to_sparse_tensor(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_sparse_tensor", Exec, MemorySpace);
  detail::require_one_set("to_sparse_tensor", "csr", csr);
  return {csr.shape(), detail::tuples_of_pattern<Exec, Index>(exec, csr.pattern()), csr.values()};
}

}  // namespace lacuna
