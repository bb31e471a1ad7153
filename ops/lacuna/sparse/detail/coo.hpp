#pragma once

// From the rows and columns of a CooMatrix to CSR.

#include <lacuna/coo_matrix.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/rows/assembly.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/sparse/detail/sort_entries.hpp>

#include <cstdint>
#include <type_traits>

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

template <class Scalar, class Ordinal, class MemorySpace>
CooIndices<Ordinal, MemorySpace> indices_of(const CooMatrix<Scalar, Ordinal, MemorySpace>& coo) {
  return {coo.shape(), coo.rows(), coo.columns()};
}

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

/// Waits for `exec`, unless the entries are assumed canonical. Throws IndexError.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
CooReport validate_coo(const Exec& exec, const CooIndices<Ordinal, MemorySpace>& coo,
                       Assume assumed, Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "to_csr";
  require_fit<Offset>(op, "entries", extent_of(coo.rows), "Offset");
  if (assumed == Assume::canonical) return JoinCooReports::identity();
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

/// If it has `carried` values to put in order, the result does not keep that order.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Assembly<Ordinal, Offset, MemorySpace> assemble_coo(const Exec& exec,
                                                    const CooIndices<Ordinal, MemorySpace>& coo,
                                                    Assume assumed, const CooReport& report,
                                                    const CarriedWords& carried,
                                                    Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "to_csr";
  const std::int64_t count = extent_of(coo.rows);
  const std::int64_t row_count = coo.shape.stacked_rows();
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
  if (report.out_of_order && !carried.data) {
    assembly.order = allocate<Offset, MemorySpace>(exec, "lacuna::to_csr::order", count);
  }
  Offset* const order = assembly.order.data();
  if (report.out_of_order && fits_one_key(coo.shape)) {
    if (order) generate(exec, "lacuna::sort_entries::number", order, count, Position{});
    sort_entries(exec, coo.shape, count, coo.rows.data(), coo.columns.data(),
                 !report.column_descends, order ? CarriedWords{order, sizeof(Offset)} : carried,
                 offsets.data(), columns.data(), workspace);
  } else {
    // The columns' array holds the sorted rows until the offsets are made of them.
    if (order) {
      radix_order(exec, coo.shape, count, coo.rows.data(), coo.columns.data(),
                  !report.column_descends, order, columns.data(), workspace);
    }
    write_row_offsets(exec, order ? columns.data() : coo.rows.data(), count, offsets.data(),
                      row_count);
    permute(exec, "lacuna::to_csr::columns", columns.data(), count, coo.columns.data(), order);
  }
  merge_duplicates(exec, op, coo.shape, offsets, columns, report.out_of_order || report.repeats,
                   assembly, workspace);
  return assembly;
}

template <class Ordinal, class Offset, class MemorySpace>
using CooPlan = Plan<CooIndices<Ordinal, MemorySpace>, Assembly<Ordinal, Offset, MemorySpace>>;

template <class Chosen, class Default>
using OrDefault = std::conditional_t<std::is_void_v<Chosen>, Default, Chosen>;

/// `writable` is the View of `values` if the result may share it, and otherwise null.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> coo_to_csr(
    const Exec& exec, const CooIndices<Ordinal, MemorySpace>& coo, const Scalar* values,
    const Kokkos::View<Scalar*, MemorySpace>* writable, Assume assumed,
    CooPlan<Ordinal, Offset, MemorySpace>* plan, Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::to_csr");
  CooPlan<Ordinal, Offset, MemorySpace> one_shot;
  Kokkos::View<Scalar*, MemorySpace> sorted;
  const auto& assembly = PlanAccess::prepare("to_csr", plan ? *plan : one_shot, coo, [&] {
    const CooReport report = validate_coo<Exec, Ordinal, Offset>(exec, coo, assumed, workspace);
    // With no plan to keep their order, the values go through the sort, which spares a gather.
    const std::int64_t count = extent_of(coo.rows);
    if (!plan && report.out_of_order && fits_one_key(coo.shape) && can_carry<Scalar>(count)) {
      sorted = allocate<Scalar, MemorySpace>(exec, "lacuna::to_csr::values", count);
      copy(exec, "lacuna::to_csr::values", sorted.data(), count, values);
      values = sorted.data();
    }
    return assemble_coo<Exec, Ordinal, Offset>(exec, coo, assumed, report,
                                               {sorted.data(), sizeof(Scalar)}, workspace);
  });
  const auto pattern = PatternAccess::with_shape(assembly.pattern, coo.shape);
  const bool shares_columns = pattern.columns().data() == coo.columns.data();
  if (writable && assumed == Assume::canonical && shares_columns) return {pattern, *writable};

  using Matrix = CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>;
  const bool keeps_sorted = sorted.data() && extent_of(sorted) == pattern.nnz();
  Matrix csr = keeps_sorted ? Matrix(pattern, sorted) : Matrix(exec, pattern);
  assemble_values(exec, assembly, values, csr, workspace);
  if (!plan && assumed != Assume::canonical) fence(exec, "lacuna::to_csr::free");
  return csr;
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void refill_csr(const Exec& exec, const CooIndices<Ordinal, MemorySpace>& coo,
                const NonDeduced<Kokkos::View<const Scalar*, MemorySpace>>& values,
                const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr,
                const CooPlan<Ordinal, Offset, MemorySpace>& plan,
                Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "to_csr";
  const Region region("lacuna::to_csr");
  require_shape(op, "csr", csr.shape(), "coo", coo.shape);
  require_one_set(op, "csr", csr);
  const auto& assembly = PlanAccess::reuse(op, plan, coo);
  if (!csr.pattern().is_same_as(assembly.pattern)) {
    throw ArgumentError(message(op, "csr must share the pattern that plan was made with"));
  }
  if (assembly.order.size() > 0 || assembly.runs.rows() > 0) {
    require_apart(op, "csr", csr.values(), "coo", values);
  }
  require_same_or_apart(op, "csr", csr.values(), "coo", values);
  require_apart(op, "csr", csr.values(), "the rows of coo", coo.rows);
  require_apart(op, "csr", csr.values(), "the columns of coo", coo.columns);
  require_off_patterns(op, "csr", csr.values(), csr.pattern());
  assemble_values(exec, assembly, values.data(), csr, workspace);
}

template <class Ordinal>
struct PositionIfBadRow {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return in_range(rows[i], row_count) && (i == 0 || rows[i - 1] <= rows[i]) ? -1 : i;
  }
  const Ordinal* rows;
  std::int64_t row_count;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
void compress_sorted_rows(const Exec& exec, const Kokkos::View<const Ordinal*, MemorySpace>& rows,
                          const Kokkos::View<Offset*, MemorySpace>& offsets, Assume assumed,
                          Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "compress_rows";
  const Region region("lacuna::compress_rows");
  const std::int64_t entries = extent_of(rows);
  const std::int64_t row_count = extent_of(offsets) - 1;
  if (row_count < 0) {
    throw ShapeError(message(op, "offsets has extent 0 but must have at least 1"));
  }
  require_fit<Ordinal>(op, "rows", row_count, "Ordinal");
  require_fit<Offset>(op, "entries", entries, "Offset");
  require_apart(op, "offsets", offsets, "rows", rows);

  if (assumed != Assume::canonical) {
    const std::int64_t i =
        reduce_indices(exec, "lacuna::compress_rows::check", entries, EarliestPosition{},
                       PositionIfBadRow<Ordinal>{rows.data(), row_count}, workspace);
    if (i >= 0) {
      throw IndexError(
          message(op, "rows[", i, "] is ", read_back<MemorySpace>(exec, rows.data() + i),
                  ", but rows must ascend within [0, ", row_count,
                  "); lacuna::to_csr takes entries in any order"),
          i);
    }
  }
  write_row_offsets(exec, rows.data(), entries, offsets.data(), row_count);
}

#define LACUNA_IMPL_COO_INDICES(Ordinal, Offset)                                    \
  LACUNA_IMPL_ENTRY(validate_coo<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(assemble_coo<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(compress_sorted_rows<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_COO_INDICES)

#define LACUNA_IMPL_COO(Scalar, Ordinal, Offset)                                          \
  LACUNA_IMPL_ENTRY(coo_to_csr<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(refill_csr<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_COO)

}  // namespace lacuna::detail
