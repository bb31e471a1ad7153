// cuSPARSE called directly, with whichever of its algorithms is fastest on the operands. Its
// handle, descriptors, analysis and scratch are reused.

#include <blas/implementation.hpp>
#include <harness/timing.hpp>

#include <lacuna/blas/detail/cusparse/objects.hpp>

#include <initializer_list>
#include <limits>
#include <memory>

namespace lacuna::bench {
namespace by_cusparse {
namespace {

using namespace detail::cusparse;

template <class Real>
const detail::Accumulator<Real> one = 1;
template <class Real>
const detail::Accumulator<Real> zero = 0;
template <class Real>
constexpr cudaDataType sum_type = scalar_type<detail::Accumulator<Real>>;

cusparseHandle_t handle() {
  // Never destroyed: that would come after Kokkos has released the device.
  static const auto* const shared = new auto(make_handle());
  return shared->get();
}

template <class Real>
auto describe(const RawMatrixOf<Real>& a) {
  return describe_csr({a.rows, a.cols}, a.nnz(), a.offsets.data(), a.columns.data(),
                      a.values.data());
}

/// Grows in the first call.
class Buffer {
 public:
  void* of_size(std::size_t bytes) const {
    if (memory_->size() <= bytes) *memory_ = peer_array<char>(bytes + 1);
    return memory_->data();
  }

 private:
  std::shared_ptr<DeviceArray<char>> memory_ = std::make_shared<DeviceArray<char>>();
};

/// `make(algorithm)` for the fastest, made anew so that its scratch counts as its own.
template <class Algorithm, class Make>
auto fastest(std::initializer_list<Algorithm> algorithms, const Make& make) {
  Algorithm best = *algorithms.begin();
  double best_ms = std::numeric_limits<double>::infinity();
  for (const Algorithm algorithm : algorithms) {
    try {
      const auto run = make(algorithm);
      time_ms(run);
      const double ms = detail::min(time_ms(run), time_ms(run));
      if (ms < best_ms) best = algorithm;
      best_ms = detail::min(best_ms, ms);
    } catch (const Error&) {
      // It does not serve these operands.
    }
  }
  return make(best);
}

/// `call(function, last argument)` with each of an operator's three functions in turn.
template <class Call, class Size, class Analyse, class Compute>
Run analysed_once(Call call, Size size, Analyse analyse, Compute compute) {
  return [=, buffer = Buffer(), memory = std::make_shared<void*>()] {
    if (!*memory) {
      std::size_t bytes = 0;
      check(call(size, &bytes), "a size query");
      *memory = buffer.of_size(bytes);
      check(call(analyse, *memory), "an analysis");
    }
    check(call(compute, *memory), "a product");
  };
}

template <class Real>
Run product(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense) {
  const auto op = dense.transposed ? CUSPARSE_OPERATION_TRANSPOSE : as_stored;
  if (dense.width == 1) {
    const auto x = describe_vector(dense.x_rows(a), dense.x.data());
    const auto y = describe_vector(dense.y_rows(a), dense.y.data());
    return fastest({CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}, [&](auto algorithm) {
      const auto call = [=, matrix = describe(a)](auto function, auto last) {
        return function(handle(), op, &one<Real>, matrix.get(), x.get(), &zero<Real>, y.get(),
                        sum_type<Real>, algorithm, last);
      };
      return analysed_once(call, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV);
    });
  }
  const auto order = dense.column_major ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW;
  const auto x = describe_dense(dense.x_rows(a), dense.width, dense.x.data(), order);
  const auto y = describe_dense(dense.y_rows(a), dense.width, dense.y.data(), order);
  return fastest({CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3},
                 [&](auto algorithm) {
                   const auto call = [=, matrix = describe(a)](auto function, auto last) {
                     return function(handle(), op, as_stored, &one<Real>, matrix.get(), x.get(),
                                     &zero<Real>, y.get(), sum_type<Real>, algorithm, last);
                   };
                   return analysed_once(call, cusparseSpMM_bufferSize, cusparseSpMM_preprocess,
                                        cusparseSpMM);
                 });
}

template <class Real>
Run sddmm(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense) {
  const auto left = describe_dense(a.rows, dense.width, dense.y.data());
  const auto right = describe_dense(a.cols, dense.width, dense.x.data());
  const auto call = [=, matrix = describe(a)](auto function, auto last) {
    return function(handle(), as_stored, CUSPARSE_OPERATION_TRANSPOSE, &one<Real>, left.get(),
                    right.get(), &zero<Real>, matrix.get(), sum_type<Real>,
                    CUSPARSE_SDDMM_ALG_DEFAULT, last);
  };
  return analysed_once(call, cusparseSDDMM_bufferSize, cusparseSDDMM_preprocess, cusparseSDDMM);
}

SparseRun transpose(const RawMatrix& a) {
  return [a, buffer = Buffer()]() -> RawMatrix {
    const auto offsets = peer_array<int>(a.cols + 1);
    const auto columns = peer_array<int>(a.nnz());
    const auto values = peer_array<float>(a.nnz());
    const auto call = [&](auto function, auto last) {
      check(
          function(handle(), a.rows, a.cols, a.nnz(), a.values.data(), a.offsets.data(),
                   a.columns.data(), values.data(), offsets.data(), columns.data(), CUDA_R_32F,
                   CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last),
          "cusparseCsr2cscEx2");
    };
    std::size_t bytes = 0;
    call(cusparseCsr2cscEx2_bufferSize, &bytes);
    call(cusparseCsr2cscEx2, buffer.of_size(bytes));
    return {a.cols, a.rows, offsets, columns, values};
  };
}

SparseRun add(const RawMatrix& a, const RawMatrix& b) {
  cusparseMatDescr_t raw = nullptr;
  LACUNA_IMPL_CUSPARSE(cusparseCreateMatDescr, &raw);
  return [=, owner = Owned<cusparseMatDescr_t>(raw, cusparseDestroyMatDescr),
          buffer = Buffer()]() -> RawMatrix {
    const auto offsets = peer_array<int>(a.rows + 1);
    const auto call = [&](auto function, float* values, int* columns, auto last) {
      check(
          function(handle(), a.rows, a.cols, &one<float>, raw, a.nnz(), a.values.data(),
                   a.offsets.data(), a.columns.data(), &one<float>, raw, b.nnz(), b.values.data(),
                   b.offsets.data(), b.columns.data(), raw, values, offsets.data(), columns, last),
          "cusparseScsrgeam2");
    };
    std::size_t bytes = 0;
    call(cusparseScsrgeam2_bufferSizeExt, nullptr, nullptr, &bytes);
    int nnz = 0;
    LACUNA_IMPL_CUSPARSE(cusparseXcsrgeam2Nnz, handle(), a.rows, a.cols, raw, a.nnz(),
                         a.offsets.data(), a.columns.data(), raw, b.nnz(), b.offsets.data(),
                         b.columns.data(), raw, offsets.data(), &nnz, buffer.of_size(bytes));
    const auto columns = peer_array<int>(nnz);
    const auto values = peer_array<float>(nnz);
    call(cusparseScsrgeam2, values.data(), columns.data(), buffer.of_size(bytes));
    return {a.rows, a.cols, offsets, columns, values};
  };
}

/// Its other algorithms save memory at the cost of time.
SparseRun spgemm(const RawMatrix& a, const RawMatrix& b) {
  return [a, b, first = Buffer(), second = Buffer(), left = describe(a),
          right = describe(b)]() -> RawMatrix {
    const auto offsets = peer_array<int>(a.rows + 1);
    const auto c = describe_csr<float, int>({a.rows, b.cols}, 0, offsets.data(), nullptr, nullptr);
    cusparseSpGEMMDescr_t raw = nullptr;
    LACUNA_IMPL_CUSPARSE(cusparseSpGEMM_createDescr, &raw);
    const Owned<cusparseSpGEMMDescr_t> owner(raw, cusparseSpGEMM_destroyDescr);
    const auto call = [&](auto function, auto... last) {
      check(function(handle(), as_stored, as_stored, &one<float>, left.get(), right.get(),
                     &zero<float>, c.get(), CUDA_R_32F, CUSPARSE_SPGEMM_DEFAULT, raw, last...),
            "cusparseSpGEMM");
    };
    std::size_t bytes = 0;
    call(cusparseSpGEMM_workEstimation, &bytes, nullptr);
    call(cusparseSpGEMM_workEstimation, &bytes, first.of_size(bytes));
    call(cusparseSpGEMM_compute, &bytes, nullptr);
    call(cusparseSpGEMM_compute, &bytes, second.of_size(bytes));
    std::int64_t sizes[3] = {};
    LACUNA_IMPL_CUSPARSE(cusparseSpMatGetSize, c.get(), sizes, sizes + 1, sizes + 2);
    const auto columns = peer_array<int>(sizes[2]);
    const auto values = peer_array<float>(sizes[2]);
    LACUNA_IMPL_CUSPARSE(cusparseCsrSetPointers, c.get(), offsets.data(), columns.data(),
                         values.data());
    call(cusparseSpGEMM_copy);
    return {a.rows, b.cols, offsets, columns, values};
  };
}

}  // namespace
}  // namespace by_cusparse

Peer cusparse_peer() {
  return {"cusparse",
          true,
          {{by_cusparse::product<float>, by_cusparse::sddmm<float>},
           {by_cusparse::product<double>, by_cusparse::sddmm<double>},
           {by_cusparse::product<half>, by_cusparse::sddmm<half>}},
          by_cusparse::transpose,
          by_cusparse::add,
          by_cusparse::spgemm};
}

}  // namespace lacuna::bench
