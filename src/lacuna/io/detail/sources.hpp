#pragma once

#include <lacuna/detail/arguments.hpp>
#include <lacuna/io/detail/entry_source.hpp>
#include <lacuna/io/detail/host.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>

// Views, on any device, as EntrySources on the host.

namespace lacuna::detail {

inline constexpr const char* host_copy_label = "lacuna::write_matrix::host_copy";

/// `find` needs sorted rows.
template <class Exec, class Matrix>
auto csr_source(const Exec& exec, const Matrix& matrix) {
  const auto offsets = bring_to_host(exec, host_copy_label, matrix.pattern().offsets());
  const auto columns = bring_to_host(exec, host_copy_label, matrix.pattern().columns());
  const auto values = bring_to_host(exec, host_copy_label, matrix.values());
  using Offset = typename decltype(offsets)::non_const_value_type;
  using Ordinal = typename decltype(columns)::non_const_value_type;
  using Convert = FileValue<typename decltype(values)::non_const_value_type>;
  using Value = typename Convert::type;

  EntrySource<Value> source;
  source.size = matrix.nnz();
  source.range = [=](std::int64_t begin, std::int64_t end) {
    const Offset* const starts = offsets.data();
    std::int64_t row =
        std::upper_bound(starts, starts + offsets.size(), static_cast<Offset>(begin)) - starts - 1;
    FileEntries<Value> entries(end - begin);
    for (std::int64_t k = begin; k < end; ++k) {
      while (starts[row + 1] <= static_cast<Offset>(k)) ++row;
      entries[k - begin] = {row, static_cast<std::int64_t>(columns(k)),
                            Convert::from_scalar(values(k))};
    }
    return entries;
  };
  source.find = [=](std::int64_t row, std::int64_t col) -> std::optional<Value> {
    const auto wanted = static_cast<Ordinal>(col);
    const Ordinal* const first = columns.data() + offsets(row);
    const Ordinal* const last = columns.data() + offsets(row + 1);
    const Ordinal* const found = std::lower_bound(first, last, wanted);
    if (found == last || *found != wanted) return std::nullopt;
    return Convert::from_scalar(values(found - columns.data()));
  };
  return source;
}

/// A View of rank 1 is one column.
template <class View>
std::int64_t columns_of(const View& view) {
  return rank_of<View> == 1 ? 1 : extent_of(view, rank_of<View> - 1);
}

template <class Exec, class View>
auto dense_source(const Exec& exec, const View& view) {
  using Scalar = typename View::non_const_value_type;
  using Value = typename FileValue<Scalar>::type;
  const std::int64_t rows = extent_of(view);
  const std::int64_t cols = columns_of(view);
  const std::int64_t row_stride = stride_of(view);
  const std::int64_t col_stride = stride_of(view, rank_of<View> - 1);

  // Kokkos cannot copy a strided View between spaces, but it can copy the memory that one spans.
  const std::int64_t span =
      rows * cols == 0 ? 0 : (rows - 1) * row_stride + (cols - 1) * col_stride + 1;
  const auto memory =
      bring_to_host(exec, host_copy_label,
                    Kokkos::View<const Scalar*, typename View::memory_space>(view.data(), span));
  const auto at = [=](std::int64_t row, std::int64_t col) {
    return FileValue<Scalar>::from_scalar(memory(row * row_stride + col * col_stride));
  };

  EntrySource<Value> source;
  source.size = rows * cols;
  source.range = [=](std::int64_t begin, std::int64_t end) {
    FileEntries<Value> entries(end - begin);
    for (std::int64_t k = begin; k < end; ++k) {
      entries[k - begin] = {k % rows, k / rows, at(k % rows, k / rows)};
    }
    return entries;
  };
  source.find = at;
  return source;
}

}  // namespace lacuna::detail
