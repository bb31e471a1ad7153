#pragma once

// One matrix's values at another's positions.

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/rows/find_entry.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Looks a position up in a canonical matrix.
template <class Scalar, class Ordinal, class Offset>
struct ValueAt {
  KOKKOS_FUNCTION Scalar operator()(int set, std::int64_t row, Ordinal column) const {
    const std::int64_t k = find(row, column);
    return k >= 0 ? values[set * nnz + k] : Scalar{};
  }
  EntryFinder<Ordinal, Offset> find;
  const Scalar* values;
  std::int64_t nnz;
};

/// The source's stacked rows repeat if the result has more.
template <class Scalar, class Ordinal, class Offset>
struct LookUpEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const std::int64_t source_row = row - source_rows.quotient(row) * source_rows.divisor();
    values[entry.value] = value_at(entry.set, source_row, columns[entry.index]);
  }
  ValueAt<Scalar, Ordinal, Offset> value_at;
  Divider source_rows;
  const Ordinal* columns;
  Scalar* values;
};

struct Multiple {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i * factor; }
  std::int64_t factor;
};

/// Each entry of the result is a "row" with one term for each member.
template <class Scalar, class Ordinal, class Offset>
struct MemberTerms {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t k, experimental::Entry term) const {
    const std::int64_t member = term.index - k * members;
    return value_at(term.set, member * rows + static_cast<std::int64_t>(row_of[k]), columns[k]);
  }
  KOKKOS_FUNCTION void operator()(int set, std::int64_t k, Scalar sum) const {
    values[set * nnz + k] = sum;
  }
  ValueAt<Scalar, Ordinal, Offset> value_at;
  std::int64_t members;
  std::int64_t rows;
  const Ordinal* row_of;
  const Ordinal* columns;
  Scalar* values;
  std::int64_t nnz;
};

template <class Exec, class Matrix>
void run_restrict_to(const Exec& exec, const ConstCsr<Matrix>& a, const Matrix& result,
                     WorkspaceFor<Matrix>* workspace) {
  using Scalar = typename Matrix::value_type;
  using Ordinal = typename Matrix::ordinal_type;
  using Offset = typename Matrix::offset_type;
  constexpr const char* op = "restrict_to";
  const Region region("lacuna::restrict_to");
  const Shape& from = a.shape();
  const Shape& to = result.shape();
  if (from.rows() != to.rows() || from.cols() != to.cols()) {
    require_shape(op, "result", to, "a", from);
  }
  broadcast(op, "members", "a", from.batch(), "result", to.batch());
  require_axis(op, "result", "value sets", result.sets(), a.sets());
  require_canonical(exec, op, "a", a.pattern(), workspace);
  require_apart(op, "result", result.values(), "a", a.values());
  require_off_patterns(op, "result", result.values(), a.pattern(), result.pattern());

  const ValueAt<Scalar, Ordinal, Offset> value_at{entry_finder(a.pattern()), a.values().data(),
                                                  a.nnz()};
  const Ordinal* const columns = result.pattern().columns().data();
  Scalar* const values = result.values().data();
  const std::int64_t members = from.batch();
  if (to.batch() != 1 || members == 1) {
    return experimental::for_each_entry(
        exec, "lacuna::restrict_to::look_up", experimental::rows_of(result),
        LookUpEntry<Scalar, Ordinal, Offset>{value_at, Divider(from.stacked_rows()), columns,
                                             values});
  }

  const std::int64_t nnz = result.nnz();
  Arena arena(exec, workspace);
  auto* row_of = arena.template temporary<Ordinal>(nnz);
  auto* offsets = arena.template temporary<std::int64_t>(nnz + 1);
  write_row_indices(exec, result.pattern(), row_of);
  generate(exec, "lacuna::restrict_to::terms", offsets, nnz + 1, Multiple{members});
  const auto terms = partition_rows(arena, offsets, nnz, nnz * members, members);
  const MemberTerms<Scalar, Ordinal, Offset> sums{value_at, members, to.rows(), row_of,
                                                  columns,  values,  nnz};
  experimental::reduce_rows(exec, "lacuna::restrict_to::sum", terms.repeated(result.sets()), sums,
                            experimental::Sum<Scalar>{}, sums, workspace);
}

#define LACUNA_IMPL_RESTRICT_TO(...) \
  LACUNA_IMPL_ENTRY(run_restrict_to<DefaultExec, CsrMatrix<__VA_ARGS__>>)
LACUNA_IMPL_FOR_BLAS_MATRICES(LACUNA_IMPL_RESTRICT_TO)

}  // namespace lacuna::detail
