#pragma once

// Between a SparseTensor's tuples and stacked rows and columns.

#include <lacuna/coo_matrix.hpp>
#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/experimental/entry.hpp>
#include <lacuna/sparse_tensor.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail {

template <class Index>
struct Tuple {
  Index member;
  Index row;
  Index column;
};

template <class Index>
struct ReadTuple {
  KOKKOS_FUNCTION Tuple<Index> operator()(std::int64_t i) const {
    const Index* tuple = indices + i * tuple_stride;
    return {rank == 3 ? tuple[0] : Index{0}, tuple[(rank - 2) * axis_stride],
            tuple[(rank - 1) * axis_stride]};
  }
  const Index* indices;
  std::int64_t tuple_stride;
  std::int64_t axis_stride;
  int rank;
};

/// Checks each index at its full width, before it is narrowed.
template <class Ordinal>
struct WriteCoordinates {
  template <class Index>
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Tuple<Index>& tuple) const {
    if (in_range(tuple.member, batch) && in_range(tuple.row, row_count) &&
        in_range(tuple.column, column_count)) {
      rows[i] = static_cast<Ordinal>(static_cast<std::int64_t>(tuple.member) * row_count +
                                     static_cast<std::int64_t>(tuple.row));
      columns[i] = static_cast<Ordinal>(tuple.column);
    } else {
      report_bad(i);
    }
  }
  Ordinal* rows;
  Ordinal* columns;
  std::int64_t batch;
  std::int64_t row_count;
  std::int64_t column_count;
  BadIndexSink report_bad;
};

template <class Ordinal, class Exec, class Scalar, class Index, class MemorySpace, class Layout>
CooMatrix<Scalar, Ordinal, MemorySpace> unpack_tuples(
    const Exec& exec, const char* op,
    const SparseTensor<Scalar, Index, MemorySpace, Layout>& tensor, Assume assumed,
    Workspace<MemorySpace>* workspace) {
  const Shape& shape = tensor.shape();
  require_ordinal_fit<Ordinal>(op, shape);
  const auto rows = allocate<Ordinal, MemorySpace>(exec, "lacuna::to_coo::rows", tensor.nnz());
  const auto columns =
      allocate<Ordinal, MemorySpace>(exec, "lacuna::to_coo::columns", tensor.nnz());

  Scratch scratch(exec, workspace);
  const Options<BadIndex, RecordBadIndex<MemorySpace>> policy(
      assumed == Assume::nothing ? BadIndex::error : BadIndex::ignore);
  const IndexCheck check(exec, policy, scratch);
  const ReadTuple<Index> read{tensor.indices().data(), stride_of(tensor.indices(), 0),
                              stride_of(tensor.indices(), 1), shape.rank()};
  map_indices(exec, "lacuna::to_coo::unpack", tensor.nnz(), read,
              WriteCoordinates<Ordinal>{rows.data(), columns.data(), shape.batch(), shape.rows(),
                                        shape.cols(), check.sink()});

  if (const auto i = check.error_position()) {
    std::string tuple;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const Index* index = read.indices + *i * read.tuple_stride + axis * read.axis_stride;
      tuple += concat(axis > 0 ? ", " : "", read_back<MemorySpace>(exec, index));
    }
    throw IndexError(message(op, "indices[", *i, "] is (", tuple, "), outside ", shape.to_string()),
                     *i);
  }
  return {shape, rows, columns, tensor.values()};
}

template <class Index, class MemorySpace, class Exec>
Kokkos::View<Index**, Kokkos::LayoutRight, MemorySpace> allocate_tuples(const Exec& exec,
                                                                        const Shape& shape,
                                                                        std::int64_t count) {
  require_fit<Index>("to_sparse_tensor", "positions on one axis",
                     max(shape.batch(), max(shape.rows(), shape.cols())), "Index");
  return allocate_view<Kokkos::View<Index**, Kokkos::LayoutRight, MemorySpace>>(
      exec, "lacuna::to_sparse_tensor::indices", count, shape.rank());
}

template <class Ordinal>
struct Coordinates {
  Ordinal row;
  Ordinal column;
};

template <class Ordinal>
struct ReadCoordinates {
  KOKKOS_FUNCTION Coordinates<Ordinal> operator()(std::int64_t i) const {
    return {rows[i], columns[i]};
  }
  const Ordinal* rows;
  const Ordinal* columns;
};

template <class Ordinal>
struct ReadColumn {
  KOKKOS_FUNCTION Ordinal operator()(experimental::Entry entry) const {
    return columns[entry.index];
  }
  const Ordinal* columns;
};

template <class Index>
class WriteTuple {
 public:
  WriteTuple(Index* indices, const Shape& shape)
      : indices_(indices),
        rows_(shape.rows()),
        stacked_rows_(shape.stacked_rows()),
        cols_(shape.cols()),
        rank_(shape.rank()) {}

  template <class Ordinal>
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Coordinates<Ordinal>& at) const {
    if (in_range(at.row, stacked_rows_) && in_range(at.column, cols_)) {
      return (*this)(static_cast<std::int64_t>(at.row), {i, i, 0}, at.column);
    }
    // Narrowing could bring a bad index into range.
    for (int axis = 0; axis < rank_; ++axis) indices_[i * rank_ + axis] = static_cast<Index>(-1);
  }

  template <class Ordinal>
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry,
                                  Ordinal column) const {
    Index* tuple = indices_ + entry.index * rank_;
    if (rank_ == 3) {
      const std::int64_t member = rows_.quotient(row);
      *tuple++ = static_cast<Index>(member);
      row -= member * rows_.divisor();
    }
    tuple[0] = static_cast<Index>(row);
    tuple[1] = static_cast<Index>(column);
  }

 private:
  Index* indices_;
  Divider rows_;
  std::int64_t stacked_rows_;
  std::int64_t cols_;
  int rank_;
};

}  // namespace lacuna::detail
