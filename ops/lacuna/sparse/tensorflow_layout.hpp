#pragma once

// The layout of TensorFlow's CSRSparseMatrix, whose row offsets start again at 0 in each member.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/sparse/detail/tensorflow_layout.hpp>

#include <type_traits>

namespace lacuna {

/// Row `r` of member `b` begins at entry `batch_offsets[b] + row_offsets[b * (rows + 1) + r]`.
template <class Offset, class MemorySpace>
struct TensorFlowOffsets {
  Kokkos::View<Offset*, MemorySpace> batch_offsets;
  Kokkos::View<Offset*, MemorySpace> row_offsets;
};

/// The pattern of `batch_offsets[batch + 1]`, `row_offsets[batch * (rows + 1)]` and `columns[nnz]`.
///
/// It shares `columns`, and the values need no change. Waits to check all three, unless the options
/// vouch for them. Throws ShapeError, IndexError, OverflowError.
template <class Exec, class BatchOffsets, class RowOffsets, class Columns>
[[nodiscard]] CsrPattern<typename Columns::non_const_value_type,
                         typename RowOffsets::non_const_value_type, typename Columns::memory_space>
from_tensorflow_layout(const Exec& exec, const Shape& shape, const BatchOffsets& batch_offsets,
                       const RowOffsets& row_offsets, const Columns& columns,
                       const PatternOptions& options = {}) {
  using Offset = typename RowOffsets::non_const_value_type;
  using MemorySpace = typename Columns::memory_space;
  LACUNA_IMPL_REQUIRE_ACCESS("from_tensorflow_layout", Exec, MemorySpace);
  LACUNA_IMPL_REQUIRE_ACCESS("from_tensorflow_layout", Exec, typename BatchOffsets::memory_space);
  LACUNA_IMPL_REQUIRE_ACCESS("from_tensorflow_layout", Exec, typename RowOffsets::memory_space);
  static_assert(std::is_same_v<typename BatchOffsets::non_const_value_type, Offset> &&
                    detail::rank_of<BatchOffsets> == 1 && detail::rank_of<RowOffsets> == 1,
                "lacuna::from_tensorflow_layout: the offsets must be rank-1 Views of one type");
  using Indices = Kokkos::View<typename Columns::const_value_type*, MemorySpace>;
  return detail::stack_offsets(
      exec, shape, detail::read_tensor(batch_offsets), detail::read_tensor(row_offsets),
      detail::contiguous<Indices>("from_tensorflow_layout", "columns", columns),
      options.get<Assume>());
}

/// The pattern's offsets in TensorFlow's layout. Its columns, and the values, are the same in both.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] TensorFlowOffsets<Offset, MemorySpace> to_tensorflow_layout(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_tensorflow_layout", Exec, MemorySpace);
  const auto [batch_offsets, row_offsets] = detail::restart_offsets(exec, pattern);
  return {batch_offsets, row_offsets};
}

}  // namespace lacuna
