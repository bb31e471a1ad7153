#pragma once

#include <lacuna/detail/base/dense_batch.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/experimental/entry.hpp>

#include <cstdint>

namespace lacuna::detail {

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

  DenseRuns(const DenseBatch<T>& dense, const Shape& shape)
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
  DenseBatch<T> dense_;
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
  DenseBatch<Scalar> dense;
};

template <class Scalar, class Ordinal>
struct GatherFromDense {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    values[entry.index] = dense.row(row)[columns[entry.index]];
  }
  const Ordinal* columns;
  Scalar* values;
  DenseBatch<const Scalar> dense;
};

}  // namespace lacuna::detail
