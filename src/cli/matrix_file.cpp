#include "matrix_file.hpp"

#include "commands.hpp"
#include "exact_values.hpp"
#include "input_files.hpp"

#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/load.hpp>
#include <lacuna/io/detail/lossless.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/sparse/dense.hpp>

#include <algorithm>

namespace lacuna::cli {

void on_threads(std::size_t count, const detail::Task& task) {
  detail::host_parallel_for(count, task);
}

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

Field field_for(const std::string& path, Field own) {
  const std::string extension = detail::format_extension(path);
  const bool is_numpy = extension == ".npy" || extension == ".npz";
  return own == Field::pattern && is_numpy ? Field::integer : own;
}

template <class Scalar>
void save(const std::string& path, const Matrix<Scalar>& matrix, Storage storage,
          const WriteOptions& options, const std::optional<detail::Extents>& extents) {
  const Exec exec;
  if (detail::storage_for(path, storage) == Storage::sparse) {
    if (extents && extents->size() > 3) {
      throw ShapeError(
          detail::concat("the array is ", detail::extents_text(*extents),
                         ", but a sparse file has at most three axes; write an .npy file"));
    }
    return write_matrix(exec, path, matrix,
                        {options.get<Field>(), options.get<Symmetry>(), options.get<SparseFormat>(),
                         options.get<detail::ElementType>(), text_options.base});
  }
  const Shape& shape = matrix.shape();
  detail::FileHeader header;
  header.path = path;
  header.set_extents(extents.value_or(detail::Extents{shape.rows(), shape.cols()}));
  if (header.stacked_rows() == 0 || header.cols == 0) {
    using Value = typename detail::FileValue<Scalar>::type;
    return write_empty(path, header.extents, detail::natural_field<Value>(), options);
  }
  detail::require_dense_memory<Scalar>(header);
  using Dense = Kokkos::View<Scalar***, Kokkos::LayoutRight, Exec::memory_space>;
  const auto dense = detail::allocate_view<Dense>(exec, "lacuna::save::dense", shape.batch(),
                                                  shape.rows(), shape.cols());
  to_dense(exec, matrix, dense);
  detail::write_elements<Exec::memory_space>(
      exec, path, dense.data(), header.extents,
      detail::packed_strides(header.extents, detail::Order::row_major), options);
}

template Matrix<double> load<double>(detail::MatrixReader&);
template Matrix<Complex> load<Complex>(detail::MatrixReader&);
template Matrix<std::int64_t> load<std::int64_t>(detail::MatrixReader&);

template DenseMatrix<double> load_dense<double>(detail::MatrixReader&);
template DenseMatrix<Complex> load_dense<Complex>(detail::MatrixReader&);

template void save(const std::string&, const Matrix<double>&, Storage, const WriteOptions&,
                   const std::optional<detail::Extents>&);
template void save(const std::string&, const Matrix<Complex>&, Storage, const WriteOptions&,
                   const std::optional<detail::Extents>&);
template void save(const std::string&, const Matrix<std::int64_t>&, Storage, const WriteOptions&,
                   const std::optional<detail::Extents>&);

}  // namespace lacuna::cli
