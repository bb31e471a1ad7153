#pragma once

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/inspect_csr.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/sparse/detail/assembly.hpp>
#include <lacuna/sparse/detail/entry_order.hpp>

#include <cstdint>

namespace lacuna::detail {

/// The indices of a CooMatrix: all that its assembly depends on.
template <class Ordinal, class MemorySpace>
struct CooIndices {
  bool is_same_as(const CooIndices& other) const {
    return shape == other.shape && rows.extent(0) == other.rows.extent(0) &&
           rows.data() == other.rows.data() && columns.data() == other.columns.data();
  }

  Shape shape;
  Kokkos::View<const Ordinal*, MemorySpace> rows;
  Kokkos::View<const Ordinal*, MemorySpace> columns;
};

/// Without padding, whose copy to the host compute-sanitizer would report as a read of nothing.
struct CooReport {
  std::int64_t first_bad;
  int out_of_order;
  int repeats;
  std::int64_t column_descends;
};

struct JoinCooReports {
  using value_type = CooReport;
  KOKKOS_FUNCTION static CooReport identity() { return {-1, 0, 0, 0}; }
  KOKKOS_FUNCTION static CooReport join(const CooReport& a, const CooReport& b) {
    return {earlier(a.first_bad, b.first_bad), a.out_of_order | b.out_of_order,
            a.repeats | b.repeats, a.column_descends | b.column_descends};
  }
};

template <class Ordinal>
struct InspectCoo {
  KOKKOS_FUNCTION CooReport operator()(std::int64_t i) const {
    const bool good = in_range(rows[i], row_count) && in_range(columns[i], column_count);
    if (i == 0) return {good ? -1 : i, 0, 0, 0};
    const bool same_row = rows[i] == rows[i - 1];
    const bool descends = columns[i] < columns[i - 1];
    return {good ? -1 : i, same_row ? descends : rows[i] < rows[i - 1],
            same_row && columns[i] == columns[i - 1], descends};
  }
  const Ordinal* rows;
  const Ordinal* columns;
  std::int64_t row_count;
  std::int64_t column_count;
};

/// Waits for `exec`. Throws IndexError.
template <class Exec, class Ordinal, class MemorySpace>
CooReport validate_coo(const Exec& exec, const char* op,
                       const CooIndices<Ordinal, MemorySpace>& coo,
                       Workspace<MemorySpace>* workspace) {
  const InspectCoo<Ordinal> inspect{coo.rows.data(), coo.columns.data(), coo.shape.stacked_rows(),
                                    coo.shape.cols()};
  const CooReport report = reduce_indices(exec, "lacuna::to_csr::check", extent_of(coo.rows),
                                          JoinCooReports{}, inspect, workspace);
  if (const std::int64_t i = report.first_bad; i >= 0) {
    throw IndexError(
        message(op, "entry ", i, " is at row ", read_back<MemorySpace>(exec, inspect.rows + i),
                ", column ", read_back<MemorySpace>(exec, inspect.columns + i), ", outside ",
                inspect.row_count, " x ", inspect.column_count),
        i);
  }
  return report;
}

template <class Offset, class Exec, class Ordinal, class MemorySpace>
Assembly<Ordinal, Offset, MemorySpace> assemble_coo(const Exec& exec, const char* op,
                                                    const CooIndices<Ordinal, MemorySpace>& coo,
                                                    Assume assumed,
                                                    Workspace<MemorySpace>* workspace) {
  const std::int64_t count = extent_of(coo.rows);
  const std::int64_t row_count = coo.shape.stacked_rows();
  require_fit<Offset>(op, "entries", count, "Offset");
  const CooReport report = assumed == Assume::canonical ? JoinCooReports::identity()
                                                        : validate_coo(exec, op, coo, workspace);

  Assembly<Ordinal, Offset, MemorySpace> assembly;
  const auto offsets =
      allocate<Offset, MemorySpace>(exec, "lacuna::to_csr::offsets", row_count + 1);
  if (assumed == Assume::canonical) {
    write_row_offsets(exec, coo.rows.data(), count, offsets.data(), row_count);
    assembly.pattern = PatternAccess::make(exec, op, coo.shape, offsets, coo.columns,
                                           assumed_facts(assumed, coo.shape, count));
    return assembly;
  }

  const auto columns = allocate<Ordinal, MemorySpace>(exec, "lacuna::to_csr::columns", count);
  const Ordinal* sorted_rows = coo.rows.data();
  if (report.out_of_order) {
    assembly.order = allocate<Offset, MemorySpace>(exec, "lacuna::to_csr::order", count);
    // The columns' array holds the sorted rows until the offsets are made of them.
    radix_order(exec, coo.shape, count, coo.rows.data(), coo.columns.data(),
                !report.column_descends, assembly.order.data(), columns.data(), workspace);
    sorted_rows = columns.data();
  }
  write_row_offsets(exec, sorted_rows, count, offsets.data(), row_count);
  permute(exec, "lacuna::to_csr::columns", columns.data(), count, coo.columns.data(),
          assembly.order.data());
  merge_duplicates(exec, op, coo.shape, offsets, columns, report.out_of_order || report.repeats,
                   assembly, workspace);
  return assembly;
}

}  // namespace lacuna::detail
