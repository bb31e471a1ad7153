#pragma once

#include <lacuna/error.hpp>

#include <cublas_v2.h>

#include <string>

namespace lacuna::bench::by_cublas {

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw Error("cuBLAS gave status " + std::to_string(status));
}

inline cublasHandle_t handle() {
  // Never destroyed: that would come after Kokkos has released the device.
  static const cublasHandle_t shared = [] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made));
    return made;
  }();
  return shared;
}

}  // namespace lacuna::bench::by_cublas
