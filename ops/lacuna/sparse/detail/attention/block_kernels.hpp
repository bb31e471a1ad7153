#pragma once

// The block kernels that each machine has. They do not depend on the index types.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/sparse/detail/attention/blocks.hpp>
#include <lacuna/sparse/detail/attention/host_blocks.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/tensor_team.hpp>
#include <lacuna/sparse/detail/attention/tensor_blocks.hpp>
#endif

namespace lacuna::detail::attention_impl {

/// The widths are whole packs.
template <class Exec, class Scalar>
SweepKernels<Exec, Scalar> block_kernels([[maybe_unused]] const Exec& exec,
                                         [[maybe_unused]] int key_width,
                                         [[maybe_unused]] int value_width) {
  if constexpr (runs_on_host<Exec>) {
    return host_block_kernels<Exec, Scalar>(exec, key_width, value_width);
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
  } else if constexpr (is_cuda<Exec> && TensorTeam::is_compiled && sizeof(Scalar) <= 4) {
    return tensor_block_kernels<TensorTeam, Exec, Scalar>(exec, key_width, value_width);
#endif
  } else {
    return {order_alone};
  }
}

}  // namespace lacuna::detail::attention_impl

namespace lacuna::detail {

#define LACUNA_IMPL_ATTENTION_BLOCKS(Scalar) \
  LACUNA_IMPL_ENTRY(attention_impl::block_kernels<DefaultExec, Scalar>)
LACUNA_IMPL_FOR_REALS(LACUNA_IMPL_ATTENTION_BLOCKS)
LACUNA_IMPL_FOR_HALVES(LACUNA_IMPL_ATTENTION_BLOCKS)

}  // namespace lacuna::detail
