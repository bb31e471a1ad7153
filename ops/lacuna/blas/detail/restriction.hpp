#pragma once

// One matrix's values at another's positions.

#include <lacuna/blas/detail/types.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Looks a position up in a canonical matrix.
template <class Scalar, class Ordinal, class Offset>
struct ValueAt {
  KOKKOS_FUNCTION Scalar operator()(int set, std::int64_t row, Ordinal column) const {
    const auto end = static_cast<std::int64_t>(offsets[row + 1]);
    const std::int64_t k =
        lower_bound(columns, static_cast<std::int64_t>(offsets[row]), end, column);
    return k < end && columns[k] == column ? values[set * nnz + k] : Scalar{};
  }
  const Offset* offsets;
  const Ordinal* columns;
  const Scalar* values;
  std::int64_t nnz;
};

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

/// The source's stacked rows repeat if `result` has more.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void look_up_on_pattern(const Exec& exec, const ValueAt<Scalar, Ordinal, Offset>& value_at,
                        std::int64_t source_rows,
                        const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& result) {
  experimental::for_each_entry(exec, "lacuna::restrict_to::look_up", experimental::rows_of(result),
                               LookUpEntry<Scalar, Ordinal, Offset>{
                                   value_at, Divider(source_rows),
                                   result.pattern().columns().data(), result.values().data()});
}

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

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void sum_members_on_pattern(const Exec& exec, const ValueAt<Scalar, Ordinal, Offset>& value_at,
                            std::int64_t members,
                            const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& result,
                            Workspace<MemorySpace>* workspace) {
  using Partition = experimental::RowPartition<std::int64_t, MemorySpace>;
  constexpr TileGeometry tiles = tiles_for<MemorySpace>;
  const std::int64_t nnz = result.nnz();
  Scratch scratch(exec, workspace);
  auto* row_of = scratch.template take<Ordinal>(nnz);
  auto* offsets = scratch.template take<std::int64_t>(nnz + 1);
  write_row_indices(exec, result.pattern(), row_of);
  generate(exec, "lacuna::restrict_to::terms", offsets, nnz + 1, Multiple{members});
  const Partition terms(
      exec, typename Partition::Offsets(offsets, nnz + 1), nnz * members, members, tiles,
      scratch.template take<TileBoundary>(Partition::boundary_count(nnz, nnz * members, tiles)));
  const MemberTerms<Scalar, Ordinal, Offset> sums{value_at,
                                                  members,
                                                  result.shape().rows(),
                                                  row_of,
                                                  result.pattern().columns().data(),
                                                  result.values().data(),
                                                  nnz};
  experimental::reduce_rows(exec, "lacuna::restrict_to::sum", terms.repeated(result.sets()), sums,
                            experimental::Sum<Scalar>{}, sums, workspace);
}

}  // namespace lacuna::detail
