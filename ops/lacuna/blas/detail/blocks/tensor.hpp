#pragma once

// Which tensor-core kernel a product takes, and what a window costs it.

#include <lacuna/blas/detail/blocks/tensor_half_spmm.hpp>
#include <lacuna/blas/detail/blocks/tensor_sddmm.hpp>
#include <lacuna/blas/detail/blocks/tensor_spmm.hpp>

#include <type_traits>

namespace lacuna::detail {

template <class Team, class Scalar, int Width>
using TensorSpmmFor = std::conditional_t<sizeof(Scalar) == 2, TensorHalfSpmm<Team, Scalar, Width>,
                                         TensorSpmm<Team, Scalar, Width>>;

template <class Team, class Exec, class Scalar, bool IsSpmm>
ProductKernelsOf<Exec, Scalar, IsSpmm> tensor_product_kernels(const Exec& exec, int width) {
  ProductKernelsOf<Exec, Scalar, IsSpmm> kernels;
  // In entries, as measured on an H200. A float takes three products, and a narrow vector leaves
  // part of each idle.
  constexpr double costs[3][3] = {{8, 3.5, 2.5}, {20, 12, 8.5}, {14, 7, 4}};
  const double column_cost = costs[sizeof(Scalar) / 4][int{width > 32} + int{width > 64}];
  kernels.rule = WindowRule{tensor_window_rows, column_cost, 768, 256, true};
  const auto use = [&](auto* kernel) {
    using Kernel = std::remove_pointer_t<decltype(kernel)>;
    const bool pays = sizeof(Scalar) < 8 || Team::is_fast_in_double(exec);
    if (pays && Team::grants(exec, sizeof(typename Kernel::Shared)))
      kernels.launch = Kernel::template launch<Exec>;
  };
  if constexpr (IsSpmm) {
    constexpr int wide = sizeof(Scalar) == 8 ? 64 : 128;
    width <= 64 ? use(static_cast<TensorSpmmFor<Team, Scalar, 64>*>(nullptr))
                : use(static_cast<TensorSpmmFor<Team, Scalar, wide>*>(nullptr));
    kernels.parts = divide_up(width, wide);
  } else {
    use(static_cast<TensorSddmm<Team, Scalar>*>(nullptr));
  }
  return kernels;
}

}  // namespace lacuna::detail
