#pragma once

// The layout of TensorFlow's CSRSparseMatrix, whose row offsets start again at 0 in each member.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>

#include <cstdint>

namespace lacuna {
namespace detail {

template <class Offset>
struct StackedOffset {
  KOKKOS_FUNCTION Offset operator()(std::int64_t row) const {
    if (row == stacked_rows) return batch_offsets[batch];
    const std::int64_t member = rows.quotient(row);
    return batch_offsets[member] + row_offsets[row + member];
  }
  Strided<const Offset> batch_offsets;
  Strided<const Offset> row_offsets;
  Divider rows;
  std::int64_t batch;
  std::int64_t stacked_rows;
};

template <class Offset>
struct PositionIfBadBatchOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const auto offset = static_cast<std::int64_t>(batch_offsets[i]);
    const bool good = (i == 0 ? offset == 0 : batch_offsets[i - 1] <= batch_offsets[i]) &&
                      (i == batch ? offset == nnz : in_range(offset, nnz + 1));
    return good ? -1 : i;
  }
  Strided<const Offset> batch_offsets;
  std::int64_t batch;
  std::int64_t nnz;
};

template <class Offset>
struct PositionIfBadRowOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const std::int64_t member = per_member.quotient(i);
    const std::int64_t row = i - member * per_member.divisor();
    const Offset size = batch_offsets[member + 1] - batch_offsets[member];
    const Offset offset = row_offsets[i];
    const bool good = (row == 0 ? offset == 0 : row_offsets[i - 1] <= offset) &&
                      (row + 1 == per_member.divisor() ? offset == size : offset <= size);
    return good ? -1 : i;
  }
  Strided<const Offset> batch_offsets;
  Strided<const Offset> row_offsets;
  Divider per_member;
};

template <class MemorySpace, class Exec, class Offset, class Check>
void require_ascending(const Exec& exec, const char* name, Strided<const Offset> offsets,
                       std::int64_t count, const Check& check, const char* rule) {
  const std::int64_t i = reduce_indices<MemorySpace>(exec, "lacuna::from_tensorflow_layout::check",
                                                     count, EarliestPosition{}, check);
  if (i < 0) return;
  throw IndexError(message("from_tensorflow_layout", name, "[", i, "] is ",
                           read_back<MemorySpace>(exec, &offsets[i]), ", but ", rule),
                   i);
}

/// A stacked offset, or 0 where a pattern without entries may have none.
template <class Offset>
struct OffsetOrZero {
  KOKKOS_FUNCTION Offset operator()(std::int64_t i) const {
    return offsets ? offsets[i * step] : 0;
  }
  const Offset* offsets;
  std::int64_t step;
};

template <class Offset>
struct RestartedOffset {
  KOKKOS_FUNCTION Offset operator()(std::int64_t i) const {
    const std::int64_t member = per_member.quotient(i);
    return stacked(i - member) - stacked(member * (per_member.divisor() - 1));
  }
  OffsetOrZero<Offset> stacked;
  Divider per_member;
};

}  // namespace detail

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
  constexpr const char* op = "from_tensorflow_layout";
  const detail::Region region("lacuna::from_tensorflow_layout");
  const std::int64_t batch = shape.batch();
  const std::int64_t rows = shape.stacked_rows();
  detail::require_extent(op, "batch_offsets", detail::extent_of(batch_offsets), batch + 1,
                         "batch + 1");
  detail::require_extent(op, "row_offsets", detail::extent_of(row_offsets), rows + batch,
                         "batch * (rows + 1)");

  const auto by_batch = detail::read_strided(batch_offsets);
  const auto by_row = detail::read_strided(row_offsets);
  if (options.get<Assume>() == Assume::nothing) {
    detail::require_ascending<MemorySpace>(
        exec, "batch_offsets", by_batch, batch + 1,
        detail::PositionIfBadBatchOffset<Offset>{by_batch, batch, detail::extent_of(columns)},
        "they must ascend from 0 to the number of entries");
    detail::require_ascending<MemorySpace>(
        exec, "row_offsets", by_row, rows + batch,
        detail::PositionIfBadRowOffset<Offset>{by_batch, by_row, detail::Divider(shape.rows() + 1)},
        "each member's must ascend from 0 to its number of entries");
  }
  const auto offsets = detail::allocate<Offset, MemorySpace>(
      exec, "lacuna::from_tensorflow_layout::offsets", rows + 1);
  detail::generate(
      exec, "lacuna::from_tensorflow_layout::stack", offsets.data(), rows + 1,
      detail::StackedOffset<Offset>{by_batch, by_row, detail::Divider(shape.rows()), batch, rows});
  return detail::PatternAccess::make_checked(exec, op, shape, offsets, columns,
                                             options.get<Assume>());
}

/// The pattern's offsets in TensorFlow's layout. Its columns, and the values, are the same in both.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] TensorFlowOffsets<Offset, MemorySpace> to_tensorflow_layout(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_tensorflow_layout", Exec, MemorySpace);
  const detail::Region region("lacuna::to_tensorflow_layout");
  const Shape& shape = pattern.shape();
  const Offset* stacked = pattern.nnz() > 0 ? pattern.offsets().data() : nullptr;
  constexpr const char* batch_label = "lacuna::to_tensorflow_layout::batch_offsets";
  constexpr const char* row_label = "lacuna::to_tensorflow_layout::row_offsets";
  TensorFlowOffsets<Offset, MemorySpace> result{
      detail::allocate<Offset, MemorySpace>(exec, batch_label, shape.batch() + 1),
      detail::allocate<Offset, MemorySpace>(exec, row_label, shape.stacked_rows() + shape.batch())};
  detail::generate(exec, batch_label, result.batch_offsets.data(), shape.batch() + 1,
                   detail::OffsetOrZero<Offset>{stacked, shape.rows()});
  detail::generate(
      exec, row_label, result.row_offsets.data(), detail::extent_of(result.row_offsets),
      detail::RestartedOffset<Offset>{{stacked, 1}, detail::Divider(shape.rows() + 1)});
  return result;
}

}  // namespace lacuna
