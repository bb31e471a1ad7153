#pragma once

// Between a SparseTensor's tuples and stacked rows and columns.

#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/sparse/detail/coo.hpp>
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

template <class Exec, class Ordinal, class Index, class MemorySpace>
CooIndices<Ordinal, MemorySpace> unpack_tuples(const Exec& exec, const char* op, const Shape& shape,
                                               const Tensor<const Index>& tuples, Assume assumed,
                                               Workspace<MemorySpace>* workspace) {
  const std::int64_t nnz = tuples.axes[0].extent;
  require_ordinal_fit<Ordinal>(op, shape);
  const auto rows = allocate<Ordinal, MemorySpace>(exec, "lacuna::to_coo::rows", nnz);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, "lacuna::to_coo::columns", nnz);

  Scratch scratch(exec, workspace);
  const Options<BadIndex, RecordBadIndex<MemorySpace>> policy(
      assumed == Assume::nothing ? BadIndex::error : BadIndex::ignore);
  const IndexCheck check(exec, policy, scratch);
  const ReadTuple<Index> read{tuples.data, tuples.axes[0].stride, tuples.axes[1].stride,
                              shape.rank()};
  map_indices(exec, "lacuna::to_coo::unpack", nnz, read,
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
  return {shape, rows, columns};
}

template <class Ordinal, class Exec, class Scalar, class Index, class MemorySpace, class Layout>
CooMatrix<Scalar, Ordinal, MemorySpace> tensor_to_coo(
    const Exec& exec, const char* op,
    const SparseTensor<Scalar, Index, MemorySpace, Layout>& tensor, Assume assumed,
    Workspace<MemorySpace>* workspace) {
  const auto coo = unpack_tuples<Exec, Ordinal>(exec, op, tensor.shape(),
                                                read_tensor(tensor.indices()), assumed, workspace);
  return {coo.shape, coo.rows, coo.columns, tensor.values()};
}

template <class Index, class MemorySpace>
using TupleArray = Kokkos::View<Index**, Kokkos::LayoutRight, MemorySpace>;

template <class Index, class MemorySpace, class Exec>
TupleArray<Index, MemorySpace> allocate_tuples(const Exec& exec, const Shape& shape,
                                               std::int64_t count) {
  require_fit<Index>("to_sparse_tensor", "positions on one axis",
                     max(shape.batch(), max(shape.rows(), shape.cols())), "Index");
  return allocate_view<TupleArray<Index, MemorySpace>>(exec, "lacuna::to_sparse_tensor::indices",
                                                       count, shape.rank());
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

template <class Exec, class Index, class Ordinal, class MemorySpace>
TupleArray<Index, MemorySpace> tuples_of_coo(const Exec& exec,
                                             const CooIndices<Ordinal, MemorySpace>& coo) {
  const Region region("lacuna::to_sparse_tensor");
  const std::int64_t nnz = extent_of(coo.rows);
  auto tuples = allocate_tuples<Index, MemorySpace>(exec, coo.shape, nnz);
  map_indices(exec, "lacuna::to_sparse_tensor::pack", nnz,
              ReadCoordinates<Ordinal>{coo.rows.data(), coo.columns.data()},
              WriteTuple<Index>(tuples.data(), coo.shape));
  return tuples;
}

template <class Exec, class Index, class Ordinal, class Offset, class MemorySpace>
TupleArray<Index, MemorySpace> tuples_of_pattern(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  const Region region("lacuna::to_sparse_tensor");
  auto tuples = allocate_tuples<Index, MemorySpace>(exec, pattern.shape(), pattern.nnz());
  experimental::map_entries(exec, "lacuna::to_sparse_tensor::pack", experimental::rows_of(pattern),
                            ReadColumn<Ordinal>{pattern.columns().data()},
                            WriteTuple<Index>(tuples.data(), pattern.shape()));
  return tuples;
}

#define LACUNA_IMPL_COO_TUPLES()                                                                \
  LACUNA_IMPL_ENTRY(unpack_tuples<DefaultExec, int, int, DefaultMemorySpace>)                   \
  LACUNA_IMPL_ENTRY(unpack_tuples<DefaultExec, int, std::int64_t, DefaultMemorySpace>)          \
  LACUNA_IMPL_ENTRY(unpack_tuples<DefaultExec, std::int64_t, int, DefaultMemorySpace>)          \
  LACUNA_IMPL_ENTRY(unpack_tuples<DefaultExec, std::int64_t, std::int64_t, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(tuples_of_coo<DefaultExec, int, int, DefaultMemorySpace>)                   \
  LACUNA_IMPL_ENTRY(tuples_of_coo<DefaultExec, int, std::int64_t, DefaultMemorySpace>)          \
  LACUNA_IMPL_ENTRY(tuples_of_coo<DefaultExec, std::int64_t, int, DefaultMemorySpace>)          \
  LACUNA_IMPL_ENTRY(tuples_of_coo<DefaultExec, std::int64_t, std::int64_t, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_COO_TUPLES)

#define LACUNA_IMPL_PATTERN_TUPLES(Ordinal, Offset)                                           \
  LACUNA_IMPL_ENTRY(tuples_of_pattern<DefaultExec, int, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(                                                                          \
      tuples_of_pattern<DefaultExec, std::int64_t, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_PATTERN_TUPLES)

}  // namespace lacuna::detail
