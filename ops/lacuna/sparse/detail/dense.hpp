#pragma once

// Between dense matrices and CSR.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/sparse/detail/sort_rows.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Dense>
inline constexpr bool is_dense_batch = rank_of<Dense> == 2 || rank_of<Dense> == 3;

inline Shape dense_shape(const Axes& axes) {
  if (axes.rank() == 2) return {axes[0].extent, axes[1].extent};
  return {axes[0].extent, axes[1].extent, axes[2].extent};
}

/// A tensor of rank 2 or 3, addressed by stacked row and column.
template <class T>
class StackedRows {
 public:
  explicit StackedRows(const Tensor<T>& dense)
      : data_(dense.data),
        rows_(dense.axes[dense.axes.rank() - 2].extent),
        member_stride_(dense.axes.rank() == 3 ? dense.axes[0].stride : 0),
        row_stride_(dense.axes[dense.axes.rank() - 2].stride),
        column_stride_(dense.axes[dense.axes.rank() - 1].stride) {}

  KOKKOS_FUNCTION Strided<T> row(std::int64_t stacked_row) const {
    const std::int64_t member = rows_.quotient(stacked_row);
    return {
        data_ + member * member_stride_ + (stacked_row - member * rows_.divisor()) * row_stride_,
        column_stride_};
  }

  /// Whether a step along a row is shorter in memory than a step down a column.
  bool is_row_major() const { return column_stride_ <= row_stride_; }

 private:
  T* data_;
  Divider rows_;
  std::int64_t member_stride_;
  std::int64_t row_stride_;
  std::int64_t column_stride_;
};

/// A dense batch cut into runs of `Length` columns, a thread's share each, whatever its shape. Runs
/// are numbered along the rows, but dealt to threads in the order of memory.
template <class T, int Length>
class DenseRuns {
 public:
  struct Run {
    Strided<T> row;
    std::int64_t begin;
    std::int64_t end;
    std::int64_t number;
  };

  DenseRuns(const StackedRows<T>& dense, const Shape& shape)
      : dense_(dense),
        rows_(shape.stacked_rows()),
        cols_(shape.cols()),
        per_row_(divide_up<std::int64_t>(cols_, Length)),
        row_major_(dense.is_row_major()),
        fastest_(row_major_ ? per_row_ : rows_) {}

  std::int64_t count() const { return rows_ * per_row_; }
  std::int64_t per_row() const { return per_row_; }

  KOKKOS_FUNCTION Run operator[](std::int64_t thread) const {
    const std::int64_t slow = fastest_.quotient(thread);
    const std::int64_t fast = thread - slow * fastest_.divisor();
    const std::int64_t row = row_major_ ? slow : fast;
    const std::int64_t run = row_major_ ? fast : slow;
    return {dense_.row(row), run * Length, min((run + 1) * Length, cols_), row * per_row_ + run};
  }

 private:
  StackedRows<T> dense_;
  std::int64_t rows_;
  std::int64_t cols_;
  std::int64_t per_row_;
  bool row_major_;
  Divider fastest_;
};

/// One 8-byte counter for this many elements keeps the scratch small.
template <class Scalar>
using CountedRuns = DenseRuns<const Scalar, 32>;

/// True of NaN, and false of -0.
template <class Scalar>
KOKKOS_FUNCTION bool is_nonzero(const Scalar& value) {
  return static_cast<Accumulator<Scalar>>(value) != Accumulator<Scalar>(0);
}

template <class Scalar>
struct CountNonzeros {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const auto run = runs[thread];
    int count = 0;
    for (std::int64_t j = run.begin; j < run.end; ++j) count += is_nonzero(run.row[j]) ? 1 : 0;
    counts[run.number] = count;
  }
  CountedRuns<Scalar> runs;
  std::int64_t* counts;
};

template <class Scalar, class Ordinal>
struct CopyNonzeros {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const auto run = runs[thread];
    const std::int64_t stop = starts[run.number + 1];
    for (std::int64_t j = run.begin, k = starts[run.number]; k < stop; ++j) {
      const Scalar value = run.row[j];
      if (!is_nonzero(value)) continue;
      columns[k] = static_cast<Ordinal>(j);
      values[k++] = value;
    }
  }
  CountedRuns<Scalar> runs;
  const std::int64_t* starts;
  Ordinal* columns;
  Scalar* values;
};

template <class Scalar>
struct ClearElement {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const auto element = elements[thread];
    element.row[element.begin] = static_cast<Scalar>(Accumulator<Scalar>(0));
  }
  DenseRuns<Scalar, 1> elements;
};

template <class Scalar, class Ordinal>
struct ScatterToDense {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    dense.row(row)[columns[entry.index]] = values[entry.index];
  }
  const Ordinal* columns;
  const Scalar* values;
  StackedRows<Scalar> dense;
};

template <class Scalar, class Ordinal>
struct GatherFromDense {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    values[entry.index] = dense.row(row)[columns[entry.index]];
  }
  const Ordinal* columns;
  Scalar* values;
  StackedRows<const Scalar> dense;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> dense_to_csr(const Exec& exec,
                                                             const Tensor<const Scalar>& dense,
                                                             Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::to_csr");
  const Shape shape = dense_shape(dense.axes);
  const std::int64_t rows = shape.stacked_rows();
  require_ordinal_fit<Ordinal>("to_csr", shape);

  const CountedRuns<Scalar> runs(StackedRows<const Scalar>(dense), shape);
  Scratch scratch(exec, workspace);
  auto* starts = scratch.template take<std::int64_t>(runs.count() + 1);
  fill(exec, "lacuna::to_csr::terminate", starts + runs.count(), 1, std::int64_t{0});
  for_each_index(exec, "lacuna::to_csr::count", runs.count(), CountNonzeros<Scalar>{runs, starts});
  exclusive_scan(exec, "lacuna::to_csr::scan", starts, runs.count() + 1, workspace);
  const std::int64_t nnz = read_back<MemorySpace>(exec, starts + runs.count());
  require_fit<Offset>("to_csr", "entries", nnz, "Offset");

  const auto offsets = allocate<Offset, MemorySpace>(exec, "lacuna::to_csr::offsets", rows + 1);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, "lacuna::to_csr::columns", nnz);
  const auto values = allocate<Scalar, MemorySpace>(exec, "lacuna::to_csr::values", nnz);
  generate(exec, "lacuna::to_csr::offsets", offsets.data(), rows + 1,
           Strided<const std::int64_t>{starts, runs.per_row()});
  for_each_index(exec, "lacuna::to_csr::copy", runs.count(),
                 CopyNonzeros<Scalar, Ordinal>{runs, starts, columns.data(), values.data()});
  const PatternFacts facts{true, true, longest_row(exec, offsets.data(), rows, workspace)};
  return {PatternAccess::make(exec, "to_csr", shape, offsets, columns, facts), values};
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void dense_at_entries(const Exec& exec, const Tensor<const Scalar>& dense,
                      const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr) {
  constexpr const char* op = "sample_dense";
  const Region region("lacuna::sample_dense");
  require_shape(op, "dense", dense_shape(dense.axes), "the pattern", csr.shape());
  require_one_set(op, "csr", csr);
  require_apart(op, "csr", csr.values(), "dense", dense);
  require_off_patterns(op, "csr", csr.values(), csr.pattern());
  experimental::for_each_entry(
      exec, "lacuna::sample_dense::gather", experimental::rows_of(csr),
      GatherFromDense<Scalar, Ordinal>{csr.pattern().columns().data(), csr.values().data(),
                                       StackedRows<const Scalar>(dense)});
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void csr_to_dense(const Exec& exec,
                  const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& csr,
                  const Tensor<Scalar>& dense) {
  constexpr const char* op = "to_dense";
  const Region region("lacuna::to_dense");
  require_shape(op, "dense", dense_shape(dense.axes), "csr", csr.shape());
  require_one_set(op, "csr", csr);
  require_apart(op, "dense", dense, "csr", csr.values());
  require_off_patterns(op, "dense", dense, csr.pattern());
  if (!csr.pattern().is_canonical()) {
    const auto canonical =
        canonical_copy<Exec, Scalar, Ordinal, Offset, MemorySpace>(exec, csr, nullptr);
    csr_to_dense(exec, CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>(canonical), dense);
    fence(exec, "lacuna::to_dense::free");
    return;
  }

  const StackedRows<Scalar> output(dense);
  if (dense.axes.span() == dense.axes.size()) {
    fill(exec, "lacuna::to_dense::clear", dense.data, dense.axes.size(),
         static_cast<Scalar>(Accumulator<Scalar>(0)));
  } else {
    const DenseRuns<Scalar, 1> elements(output, csr.shape());
    for_each_index(exec, "lacuna::to_dense::clear", elements.count(),
                   ClearElement<Scalar>{elements});
  }
  experimental::for_each_entry(
      exec, "lacuna::to_dense::scatter", experimental::rows_of(csr),
      ScatterToDense<Scalar, Ordinal>{csr.pattern().columns().data(), csr.values().data(), output});
}

#define LACUNA_IMPL_DENSE(Scalar, Ordinal, Offset)                                              \
  LACUNA_IMPL_ENTRY(dense_to_csr<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)     \
  LACUNA_IMPL_ENTRY(dense_at_entries<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(csr_to_dense<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_DENSE)

}  // namespace lacuna::detail
