#pragma once

#include <lacuna/blas/detail/cusparse/objects.hpp>
#include <lacuna/blas/detail/single_product.hpp>
#include <lacuna/blas/engine.hpp>

#include <any>
#include <cstddef>
#include <cstdint>

namespace lacuna::detail {
namespace cusparse {

/// One product's descriptors and analysed buffer. It can be run again on other values and vectors.
template <class Matrix, int Rank>
class PreparedProduct {
  using Scalar = typename Matrix::value_type;

 public:
  PreparedProduct(const Kokkos::Cuda& exec, const SingleProduct<Matrix>& product, SumOrder order)
      : handle_(make_handle()), a_(describe_csr(product.a)), width_(product.width), order_(order) {
    std::size_t bytes = 0;
    bind(exec, product);
    if constexpr (Rank == 1) {
      call(cusparseSpMV_bufferSize, "cusparseSpMV_bufferSize", product, &bytes);
    } else {
      call(cusparseSpMM_bufferSize, "cusparseSpMM_bufferSize", product, &bytes);
    }
    buffer_ = allocate<char, MemoryOf<Matrix>>(exec, "lacuna::cusparse::buffer",
                                               static_cast<std::int64_t>(bytes) + 1);
    if constexpr (Rank == 1) {
      call(cusparseSpMV_preprocess, "cusparseSpMV_preprocess", product, buffer_.data());
    } else {
      call(cusparseSpMM_preprocess, "cusparseSpMM_preprocess", product, buffer_.data());
    }
  }

  bool serves(const SingleProduct<Matrix>& product, SumOrder order) const {
    return product.width == width_ && order == order_;
  }

  void run(const Kokkos::Cuda& exec, const SingleProduct<Matrix>& product) {
    bind(exec, product);
    if constexpr (Rank == 1) {
      call(cusparseSpMV, "cusparseSpMV", product, buffer_.data());
    } else {
      call(cusparseSpMM, "cusparseSpMM", product, buffer_.data());
    }
  }

 private:
  void bind(const Kokkos::Cuda& exec, const SingleProduct<Matrix>& product) {
    const Shape& shape = product.a.shape();
    LACUNA_IMPL_CUSPARSE(cusparseSetStream, handle_.get(), exec.cuda_stream());
    LACUNA_IMPL_CUSPARSE(cusparseSpMatSetValues, a_.get(), untyped(product.a.values().data()));
    if constexpr (Rank == 1) {
      x_ = describe_vector(shape.cols(), product.x);
      y_ = describe_vector(shape.rows(), product.y);
    } else {
      x_ = describe_dense(shape.cols(), width_, product.x);
      y_ = describe_dense(shape.rows(), width_, product.y);
    }
  }

  /// With the fastest algorithm, or the fastest that repeats its bits.
  template <class Function, class Last>
  void call(Function function, const char* name, const SingleProduct<Matrix>& product, Last last) {
    const bool any = order_ == SumOrder::any;
    if constexpr (Rank == 1) {
      check(function(handle_.get(), as_stored, &product.alpha, a_.get(), x_.get(), &product.beta,
                     y_.get(), scalar_type<Scalar>,
                     any ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2, last),
            name);
    } else {
      check(function(handle_.get(), as_stored, as_stored, &product.alpha, a_.get(), x_.get(),
                     &product.beta, y_.get(), scalar_type<Scalar>,
                     any ? CUSPARSE_SPMM_CSR_ALG2 : CUSPARSE_SPMM_CSR_ALG3, last),
            name);
    }
  }

  using DenseDescriptor =
      Owned<std::conditional_t<Rank == 1, cusparseDnVecDescr_t, cusparseDnMatDescr_t>>;

  Owned<cusparseHandle_t> handle_;
  Owned<cusparseSpMatDescr_t> a_;
  DenseDescriptor x_;
  DenseDescriptor y_;
  Kokkos::View<char*, MemoryOf<Matrix>> buffer_;
  std::int64_t width_;
  SumOrder order_;
};

/// Whether some version of cuSPARSE is known to go wrong on this product.
template <int Rank, class Matrix>
bool meets_known_fault(const SingleProduct<Matrix>& product) {
  // Past a grid's height, SpMM leaves columns out without an error.
  constexpr std::int64_t widest = std::int64_t{65535} * 16;
  const bool is_misaligned = reinterpret_cast<std::uintptr_t>(product.y) % 16 != 0;
  return product.width > widest || (CUDART_VERSION < 12050 && Rank == 1 && is_misaligned);
}

}  // namespace cusparse

/// spmv and spmm.
template <class Matrix, int Rank>
struct Adapter<EngineKind::cusparse, DenseProduct<Kokkos::Cuda, Matrix, Rank>> {
  using Product = DenseProduct<Kokkos::Cuda, Matrix, Rank>;

  template <int DenseRank>
  static bool multiply(const Product& product, const SingleProduct<Matrix>& single) {
    using Prepared = cusparse::PreparedProduct<Matrix, DenseRank>;
    if (cusparse::meets_known_fault<DenseRank>(single)) return false;
    std::any& kept = product.kept->handles;
    auto* prepared = std::any_cast<Prepared>(&kept);
    if (!prepared || !prepared->serves(single, product.order)) {
      if (kept.has_value()) fence(product.exec, "lacuna::plan::free");
      try {
        prepared = &kept.emplace<Prepared>(product.exec, single, product.order);
      } catch (const MemoryError&) {
        return false;
      }
    }
    prepared->run(product.exec, single);
    return true;
  }

  static bool run(const Product& product) {
    return as_single_product(product, Major::row, [&](const SingleProduct<Matrix>& single) {
      cusparse::require_supported(Product::op, single.a);
      require_canonical(product.exec, Product::op, "an operand of Engine::cusparse",
                        single.a.pattern(), product.workspace);
      return single.width == 1 ? multiply<Rank>(product, single) : multiply<2>(product, single);
    });
  }
};

}  // namespace lacuna::detail
