#pragma once

// The adapters to cuSPARSE.

#include <lacuna/blas/detail/cusparse/objects.hpp>
#include <lacuna/blas/detail/single_product.hpp>
#include <lacuna/blas/detail/spgemm/entry.hpp>
#include <lacuna/blas/engine.hpp>

#include <any>
#include <cstddef>
#include <cstdint>
#include <optional>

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
struct Adapter<EngineKind::cusparse, DenseProduct<Kokkos::Cuda, Matrix>, Rank> {
  static_assert(is_blas_scalar<ScalarOf<Matrix>>, "lacuna: only Engine::lacuna takes 16-bit types");
  using Product = DenseProduct<Kokkos::Cuda, Matrix>;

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
      cusparse::require_supported(product.op, single.a);
      require_canonical(product.exec, product.op, "an operand of Engine::cusparse",
                        single.a.pattern(), product.workspace);
      return single.width == 1 ? multiply<Rank>(product, single) : multiply<2>(product, single);
    });
  }
};

template <class Matrix>
struct Adapter<EngineKind::cusparse, SparseProduct<Kokkos::Cuda, Matrix>> {
  using Product = SparseProduct<Kokkos::Cuda, Matrix>;
  using Scalar = typename Matrix::value_type;
  using Ordinal = typename Matrix::ordinal_type;
  using Offset = typename Matrix::offset_type;
  using MemorySpace = typename Matrix::memory_space;

  /// Its scratch grows with the multiplications, so it runs short long before the result does.
  static std::optional<Matrix> run(const Product& product) {
    const auto left = stacked_left_factor(product);
    cusparse::require_supported("spgemm", left);
    cusparse::require_supported("spgemm", product.b);
    // Before CUDA 13 it has no 64-bit indices.
    if (CUDART_VERSION < 13000 && sizeof(Offset) == 8) return std::nullopt;
    try {
      return multiply(product, left);
    } catch (const MemoryError&) {
      fence(product.exec, "lacuna::cusparse::give_up");
      return std::nullopt;
    }
  }

  static Matrix multiply(const Product& product, const ConstCsr<Matrix>& left) {
    using namespace cusparse;
    const Kokkos::Cuda& exec = product.exec;
    const auto handle = make_handle();
    LACUNA_IMPL_CUSPARSE(cusparseSetStream, handle.get(), exec.cuda_stream());
    const auto offsets = allocate<Offset, MemorySpace>(exec, "lacuna::spgemm::offsets",
                                                       product.shape.stacked_rows() + 1);
    const auto a = describe_csr(left);
    const auto b = describe_csr(product.b);
    const auto c =
        describe_csr<Scalar, Ordinal>(product.shape, 0, offsets.data(), nullptr, nullptr);
    cusparseSpGEMMDescr_t raw = nullptr;
    LACUNA_IMPL_CUSPARSE(cusparseSpGEMM_createDescr, &raw);
    const Owned<cusparseSpGEMMDescr_t> state(raw, cusparseSpGEMM_destroyDescr);

    const Scalar one = 1;
    const Scalar zero = 0;
    const auto step = [&](auto function, const char* name, auto... last) {
      check(function(handle.get(), as_stored, as_stored, &one, a.get(), b.get(), &zero, c.get(),
                     scalar_type<Scalar>, CUSPARSE_SPGEMM_DEFAULT, raw, last...),
            name);
    };
    // Not from the workspace, which would keep them.
    Scratch<Kokkos::Cuda, MemorySpace> scratch(exec, nullptr);
    const auto with_buffer = [&](auto function, const char* name) {
      std::size_t bytes = 0;
      step(function, name, &bytes, nullptr);
      step(function, name, &bytes,
           scratch.template take<char>(static_cast<std::int64_t>(bytes) + 1));
    };
    with_buffer(cusparseSpGEMM_workEstimation, "cusparseSpGEMM_workEstimation");
    with_buffer(cusparseSpGEMM_compute, "cusparseSpGEMM_compute");

    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t nnz = 0;
    LACUNA_IMPL_CUSPARSE(cusparseSpMatGetSize, c.get(), &rows, &cols, &nnz);
    const auto columns = allocate<Ordinal, MemorySpace>(exec, "lacuna::spgemm::columns", nnz);
    const auto values = allocate<Scalar, MemorySpace>(exec, "lacuna::spgemm::values", nnz);
    LACUNA_IMPL_CUSPARSE(cusparseCsrSetPointers, c.get(), offsets.data(), columns.data(),
                         values.data());
    step(cusparseSpGEMM_copy, "cusparseSpGEMM_copy");
    return {adopt_pattern(exec, "spgemm", product.shape, offsets, columns, product.workspace),
            values};
  }
};

}  // namespace lacuna::detail
