#pragma once

// Makes Engine::kokkos_kernels available to spmv, spmm, add and spgemm. Slow to compile, so
// lacuna.hpp leaves it out.

#include <lacuna/blas/detail/kokkos_kernels/add.hpp>
#include <lacuna/blas/detail/kokkos_kernels/dense_product.hpp>
#include <lacuna/blas/detail/kokkos_kernels/spgemm.hpp>
#include <lacuna/blas/engine.hpp>
