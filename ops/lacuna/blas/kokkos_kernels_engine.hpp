#pragma once

// Makes Engine::kokkos_kernels available to spmv, spmm, add and spgemm. Slow to compile, so
// lacuna.hpp leaves it out.

#include <lacuna/blas/detail/kokkos_kernels.hpp>
#include <lacuna/blas/engine.hpp>
