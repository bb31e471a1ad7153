#pragma once

// The block kernels that each machine has for spmm and sddmm. They do not depend on the index
// types.

#include <lacuna/blas/detail/blocks/common.hpp>
#include <lacuna/blas/detail/blocks/host.hpp>
#include <lacuna/detail/base/backend.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/blas/detail/blocks/tensor.hpp>
#include <lacuna/detail/cuda/tensor_team.hpp>
#endif

namespace lacuna::detail {

template <class Exec, class Scalar, bool IsSpmm>
ProductKernelsOf<Exec, Scalar, IsSpmm> product_kernels([[maybe_unused]] const Exec& exec,
                                                       int width) {
  // Narrower vectors cost less than the entries that name them.
  constexpr std::size_t least_bytes = 32;
  if (width * sizeof(Scalar) < least_bytes) return {};
  ProductKernelsOf<Exec, Scalar, IsSpmm> kernels{{order_alone}};
  if constexpr (!is_complex<Scalar> && runs_on_host<Exec>) {
    kernels = host_product_kernels<Exec, Scalar, IsSpmm>(exec, width);
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
  } else if constexpr (!is_complex<Scalar> && is_cuda<Exec> && TensorTeam::is_compiled) {
    kernels = tensor_product_kernels<TensorTeam, Exec, Scalar, IsSpmm>(exec, width);
#endif
  }
  // With fewer multiplications, the start of a second kernel would show.
  kernels.least_entries = (runs_on_host<Exec> ? 0x1p20 : 0x1p26) / width;
  // A CPU gains from an order only what it would fetch from far caches.
  kernels.least_ordered_bytes = runs_on_host<Exec> ? 8 * second_level_cache : 0;
  return kernels;
}

#define LACUNA_IMPL_PRODUCT_BLOCKS(Scalar)                      \
  LACUNA_IMPL_ENTRY(product_kernels<DefaultExec, Scalar, true>) \
  LACUNA_IMPL_ENTRY(product_kernels<DefaultExec, Scalar, false>)
LACUNA_IMPL_FOR_BLAS_SCALARS(LACUNA_IMPL_PRODUCT_BLOCKS)
LACUNA_IMPL_FOR_HALVES(LACUNA_IMPL_PRODUCT_BLOCKS)

}  // namespace lacuna::detail
