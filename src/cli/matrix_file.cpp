#include "matrix_file.hpp"

#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/load.hpp>
#include <lacuna/sparse/dense.hpp>

#include <algorithm>

namespace lacuna::cli {

template <class Scalar>
Matrix<Scalar> load(detail::MatrixReader& reader) {
  return detail::load_csr<Scalar, std::int64_t, std::int64_t>(Exec(), reader);
}

template <class Scalar>
DenseMatrix<Scalar> load_dense(detail::MatrixReader& reader) {
  return detail::load_dense<Scalar>(Exec(), reader);
}

bool is_all_ones(const Matrix<std::int64_t>& matrix) {
  const auto values = detail::bring_to_host(Exec(), "lacuna::convert::values", matrix.values());
  return std::all_of(values.data(), values.data() + values.size(),
                     [](std::int64_t value) { return value == 1; });
}

template <class Scalar>
void save(const std::string& path, const Matrix<Scalar>& matrix, Storage storage,
          const WriteOptions& options) {
  const Exec exec;
  if (storage == Storage::dense) {
    write_matrix(exec, path, to_dense(exec, matrix), options);
  } else {
    write_matrix(exec, path, matrix, options);
  }
}

template Matrix<double> load<double>(detail::MatrixReader&);
template Matrix<Complex> load<Complex>(detail::MatrixReader&);
template Matrix<std::int64_t> load<std::int64_t>(detail::MatrixReader&);

template DenseMatrix<double> load_dense<double>(detail::MatrixReader&);
template DenseMatrix<Complex> load_dense<Complex>(detail::MatrixReader&);

template void save(const std::string&, const Matrix<double>&, Storage, const WriteOptions&);
template void save(const std::string&, const Matrix<Complex>&, Storage, const WriteOptions&);
template void save(const std::string&, const Matrix<std::int64_t>&, Storage, const WriteOptions&);

}  // namespace lacuna::cli
