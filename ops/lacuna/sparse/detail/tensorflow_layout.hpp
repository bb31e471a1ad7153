#pragma once

// Between stacked offsets and TensorFlow's, which start again in each member.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/tensor.hpp>

#include <array>
#include <cstdint>

namespace lacuna::detail {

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

template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> stack_offsets(
    const Exec& exec, const Shape& shape, const Tensor<const Offset>& batch_offsets,
    const Tensor<const Offset>& row_offsets,
    const Kokkos::View<const Ordinal*, MemorySpace>& columns, Assume assumed) {
  constexpr const char* op = "from_tensorflow_layout";
  const Region region("lacuna::from_tensorflow_layout");
  const std::int64_t batch = shape.batch();
  const std::int64_t rows = shape.stacked_rows();
  require_extent(op, "batch_offsets", batch_offsets.axes[0].extent, batch + 1, "batch + 1");
  require_extent(op, "row_offsets", row_offsets.axes[0].extent, rows + batch, "batch * (rows + 1)");

  const Strided<const Offset> by_batch{batch_offsets.data, batch_offsets.axes[0].stride};
  const Strided<const Offset> by_row{row_offsets.data, row_offsets.axes[0].stride};
  if (assumed == Assume::nothing) {
    require_ascending<MemorySpace>(
        exec, "batch_offsets", by_batch, batch + 1,
        PositionIfBadBatchOffset<Offset>{by_batch, batch, extent_of(columns)},
        "they must ascend from 0 to the number of entries");
    require_ascending<MemorySpace>(
        exec, "row_offsets", by_row, rows + batch,
        PositionIfBadRowOffset<Offset>{by_batch, by_row, Divider(shape.rows() + 1)},
        "each member's must ascend from 0 to its number of entries");
  }
  const auto offsets =
      allocate<Offset, MemorySpace>(exec, "lacuna::from_tensorflow_layout::offsets", rows + 1);
  generate(exec, "lacuna::from_tensorflow_layout::stack", offsets.data(), rows + 1,
           StackedOffset<Offset>{by_batch, by_row, Divider(shape.rows()), batch, rows});
  return PatternAccess::make_checked(exec, op, shape, offsets, columns, assumed);
}

/// The batch's offsets, and then the rows'.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
std::array<Kokkos::View<Offset*, MemorySpace>, 2> restart_offsets(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  const Region region("lacuna::to_tensorflow_layout");
  const Shape& shape = pattern.shape();
  const Offset* stacked = pattern.nnz() > 0 ? pattern.offsets().data() : nullptr;
  constexpr const char* batch_label = "lacuna::to_tensorflow_layout::batch_offsets";
  constexpr const char* row_label = "lacuna::to_tensorflow_layout::row_offsets";
  const auto by_batch = allocate<Offset, MemorySpace>(exec, batch_label, shape.batch() + 1);
  const auto by_row =
      allocate<Offset, MemorySpace>(exec, row_label, shape.stacked_rows() + shape.batch());
  generate(exec, batch_label, by_batch.data(), extent_of(by_batch),
           OffsetOrZero<Offset>{stacked, shape.rows()});
  generate(exec, row_label, by_row.data(), extent_of(by_row),
           RestartedOffset<Offset>{{stacked, 1}, Divider(shape.rows() + 1)});
  return {by_batch, by_row};
}

#define LACUNA_IMPL_TENSORFLOW_LAYOUT(Ordinal, Offset)                               \
  LACUNA_IMPL_ENTRY(stack_offsets<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(restart_offsets<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_TENSORFLOW_LAYOUT)

}  // namespace lacuna::detail
