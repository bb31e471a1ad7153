#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/io/detail/entries.hpp>
#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/matrix_writer.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

// Views, on any device, as the writers take them.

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

/// Writes the elements that `extents` and `strides` pick from `data`, which is in `MemorySpace`.
template <class MemorySpace, class Exec, class Scalar>
void write_elements(const Exec& exec, const std::string& path, const Scalar* data,
                    const Extents& extents, const Extents& strides, const WriteOptions& options) {
  // Kokkos cannot copy a strided View between spaces, but it can copy the memory that one spans.
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    span += (extents[axis] - 1) * strides[axis];
  if (element_count(extents) == 0) span = 0;
  const auto memory =
      bring_to_host(exec, host_copy_label, Kokkos::View<const Scalar*, MemorySpace>(data, span));
  using Value = typename FileValue<Scalar>::type;
  const auto* const values = reinterpret_cast<const Value*>(memory.data());
  write_dense(path, ConstDenseArray<Value>{{values, extents, strides}}, options,
              host_parallel_for<>);
}

}  // namespace lacuna::detail
