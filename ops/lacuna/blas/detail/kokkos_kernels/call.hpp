#pragma once

// What the adapters to Kokkos Kernels share.

#include <lacuna/blas/detail/types.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/error.hpp>
#include <lacuna/sparse/kokkos_kernels.hpp>

#include <KokkosKernels_Handle.hpp>

#include <exception>
#include <new>
#include <string>
#include <type_traits>

namespace lacuna::detail {

template <class Exec, class Matrix>
using KernelsHandle = KokkosKernels::Experimental::KokkosKernelsHandle<
    typename Matrix::offset_type, typename Matrix::ordinal_type, typename Matrix::value_type, Exec,
    MemoryOf<Matrix>, MemoryOf<Matrix>>;

/// An input as a CrsMatrix of its stacked rows. Its interfaces take no const values.
template <class Exec, class Matrix>
auto as_crs_input(const Exec& exec, const Matrix& matrix) {
  static_assert(std::is_signed_v<typename Matrix::ordinal_type>,
                "lacuna: Engine::kokkos_kernels needs a signed Ordinal");
  using Writable = CsrOf<Matrix>;
  auto* values = const_cast<ScalarOf<Matrix>*>(matrix.values().data());
  return to_crs_matrix(
      exec, Writable(matrix.pattern(), typename Writable::values_type(values, matrix.nnz())));
}

/// Runs `call`, and turns whatever it throws into one of Lacuna's errors.
template <class Call>
void with_kernels_errors(const char* op, const Call& call) {
  try {
    call();
  } catch (const std::bad_alloc& error) {
    throw MemoryError(message(op, "Kokkos Kernels ran out of memory: ", error.what()));
  } catch (const std::exception& error) {
    // Kokkos has no type of its own for a failed allocation.
    const std::string what = error.what();
    for (const char* sign :
         {"allocat", "MemoryAllocation", "ALLOC_FAILED", "INSUFFICIENT_RESOURCES"}) {
      if (what.find(sign) == std::string::npos) continue;
      throw MemoryError(message(op, "Kokkos Kernels ran out of memory: ", what));
    }
    throw Error(message(op, "Kokkos Kernels: ", what));
  }
}

/// For a call that works on the default instance: it follows the work queued on `exec`, and has
/// finished on return.
template <class Exec, class Call>
void on_default_instance(const char* op, const Exec& exec, const Call& call) {
  fence(exec, "lacuna::kokkos_kernels::before");
  constexpr const char* after = "lacuna::kokkos_kernels::after";
  try {
    with_kernels_errors(op, call);
  } catch (const Error&) {
    // What it has queued may still read the caller's scratch.
    fence(Exec(), after);
    throw;
  }
  fence(Exec(), after);
}

}  // namespace lacuna::detail
