#pragma once

// cuSPARSE's handles, descriptors and statuses, as C++ objects and errors.

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cusparse.h>

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

namespace lacuna::detail::cusparse {

/// A shortage that another engine may not have is a MemoryError.
inline void check(cusparseStatus_t status, const char* function) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  const std::string text =
      concat("lacuna::cusparse: ", function, " gave ", cusparseGetErrorName(status), ", ",
             cusparseGetErrorString(status));
  if (status == CUSPARSE_STATUS_ALLOC_FAILED || status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES) {
    throw MemoryError(text);
  }
  throw Error(text);
}

#define LACUNA_IMPL_CUSPARSE(function, ...) \
  ::lacuna::detail::cusparse::check(function(__VA_ARGS__), #function)

/// Shared, so that a plan can hold it.
template <class Pointer>
using Owned = std::shared_ptr<std::remove_pointer_t<Pointer>>;

template <class Scalar>
inline constexpr cudaDataType scalar_type = std::is_same_v<Scalar, half>     ? CUDA_R_16F
                                            : std::is_same_v<Scalar, float>  ? CUDA_R_32F
                                            : std::is_same_v<Scalar, double> ? CUDA_R_64F
                                            : sizeof(Scalar) == 8            ? CUDA_C_32F
                                                                             : CUDA_C_64F;

inline constexpr cusparseOperation_t as_stored = CUSPARSE_OPERATION_NON_TRANSPOSE;

/// Its descriptors take no const pointers before CUDA 12.
template <class T>
void* untyped(const T* pointer) {
  return const_cast<T*>(pointer);
}

inline Owned<cusparseHandle_t> make_handle() {
  cusparseHandle_t handle = nullptr;
  LACUNA_IMPL_CUSPARSE(cusparseCreate, &handle);
  return {handle, cusparseDestroy};
}

/// Its indices are signed, and its offsets and columns of one width.
template <class Matrix>
void require_supported(const char* op, const Matrix& matrix) {
  using Ordinal = typename Matrix::ordinal_type;
  if (sizeof(Ordinal) != sizeof(typename Matrix::offset_type)) {
    throw ArgumentError(
        message(op, "Engine::cusparse needs an Ordinal and an Offset of one width"));
  }
  require_ordinal_fit<std::make_signed_t<Ordinal>>(op, matrix.shape());
  require_fit<std::make_signed_t<Ordinal>>(op, "entries", matrix.nnz(), "index of cuSPARSE");
}

template <class Scalar, class Ordinal, class Offset>
Owned<cusparseSpMatDescr_t> describe_csr(const Shape& shape, std::int64_t nnz,
                                         const Offset* offsets, const Ordinal* columns,
                                         const Scalar* values) {
  constexpr auto index_type = sizeof(Ordinal) == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
  cusparseSpMatDescr_t descriptor = nullptr;
  LACUNA_IMPL_CUSPARSE(cusparseCreateCsr, &descriptor, shape.stacked_rows(), shape.cols(), nnz,
                       untyped(offsets), untyped(columns), untyped(values), index_type, index_type,
                       CUSPARSE_INDEX_BASE_ZERO, scalar_type<Scalar>);
  return {descriptor, cusparseDestroySpMat};
}

/// A batch is described as its stacked rows.
template <class Matrix>
Owned<cusparseSpMatDescr_t> describe_csr(const Matrix& matrix) {
  return describe_csr(matrix.shape(), matrix.nnz(), matrix.pattern().offsets().data(),
                      matrix.pattern().columns().data(), matrix.values().data());
}

template <class Scalar>
Owned<cusparseDnVecDescr_t> describe_vector(std::int64_t size, const Scalar* data) {
  cusparseDnVecDescr_t descriptor = nullptr;
  LACUNA_IMPL_CUSPARSE(cusparseCreateDnVec, &descriptor, size, untyped(data), scalar_type<Scalar>);
  return {descriptor, cusparseDestroyDnVec};
}

template <class Scalar>
Owned<cusparseDnMatDescr_t> describe_dense(std::int64_t rows, std::int64_t width,
                                           const Scalar* data,
                                           cusparseOrder_t order = CUSPARSE_ORDER_ROW) {
  cusparseDnMatDescr_t descriptor = nullptr;
  LACUNA_IMPL_CUSPARSE(cusparseCreateDnMat, &descriptor, rows, width,
                       order == CUSPARSE_ORDER_ROW ? width : rows, untyped(data),
                       scalar_type<Scalar>, order);
  return {descriptor, cusparseDestroyDnMat};
}

}  // namespace lacuna::detail::cusparse
