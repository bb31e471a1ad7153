#pragma once

// Makes Engine::cusparse available to spmv, spmm and spgemm, in a build with
// LACUNA_ENABLE_CUSPARSE.

#include <lacuna/blas/engine.hpp>
#include <lacuna/config.hpp>

#ifdef LACUNA_ENABLE_CUSPARSE
#include <lacuna/blas/detail/cusparse/adapters.hpp>
#endif
