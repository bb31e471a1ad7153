#include <blas/implementation.hpp>

#include <Eigen/Sparse>

#include <memory>

namespace lacuna::bench {
namespace by_eigen {
namespace {

template <class Real>
using SparseOf = Eigen::SparseMatrix<Real, Eigen::RowMajor, int>;
using Sparse = SparseOf<float>;

template <class Real>
Eigen::Map<const SparseOf<Real>> map(const RawMatrixOf<Real>& a) {
  return {a.rows, a.cols, a.nnz(), a.offsets.data(), a.columns.data(), a.values.data()};
}

template <int Columns, int Order, class Real>
Run multiply(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense) {
  return [a, dense] {
    using Block = Eigen::Map<Eigen::Matrix<Real, Eigen::Dynamic, Columns, Order>>;
    const Block x(dense.x.data(), dense.x_rows(a), dense.width);
    Block y(dense.y.data(), dense.y_rows(a), dense.width);
    if (dense.transposed) {
      y.noalias() = map(a).transpose() * x;
    } else {
      y.noalias() = map(a) * x;
    }
  };
}

template <class Real>
Run product(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense) {
  if (dense.width == 1) return multiply<1, Eigen::ColMajor>(a, dense);
  return dense.column_major ? multiply<Eigen::Dynamic, Eigen::ColMajor>(a, dense)
                            : multiply<Eigen::Dynamic, Eigen::RowMajor>(a, dense);
}

/// The result lives until the next call.
template <class Compute>
SparseRun keeping_result(const Compute& compute) {
  return [compute, kept = std::make_shared<Sparse>()]() -> RawMatrix {
    Sparse().swap(*kept);
    compute(*kept);
    const auto nnz = static_cast<std::size_t>(kept->nonZeros());
    return {static_cast<int>(kept->rows()), static_cast<int>(kept->cols()),
            DeviceArray<const int>(kept->outerIndexPtr(), kept->rows() + 1),
            DeviceArray<const int>(kept->innerIndexPtr(), nnz),
            DeviceArray<float>(kept->valuePtr(), nnz)};
  };
}

SparseRun transpose(const RawMatrix& a) {
  return keeping_result([a](Sparse& c) { c = map(a).transpose(); });
}

SparseRun add(const RawMatrix& a, const RawMatrix& b) {
  return keeping_result([a, b](Sparse& c) { c = map(a) + map(b); });
}

SparseRun spgemm(const RawMatrix& a, const RawMatrix& b) {
  return keeping_result([a, b](Sparse& c) { c = map(a) * map(b); });
}

}  // namespace
}  // namespace by_eigen

Peer eigen_peer() {
  return {"eigen",
          true,
          {{by_eigen::product<float>, nullptr}, {by_eigen::product<double>, nullptr}, {}},
          by_eigen::transpose,
          by_eigen::add,
          by_eigen::spgemm};
}

}  // namespace lacuna::bench
