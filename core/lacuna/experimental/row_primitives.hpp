#pragma once

// Loops over rows whose time follows the number of rows plus entries, whatever the rows' lengths.
// Their results have the same bits every run. `Backend` is for tests and benchmarks.

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/host_rows.hpp>
#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/rows/team_rows.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/experimental/entry.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/experimental/row_partition.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Backend>
using RowKernels = std::conditional_t<is_host<Backend>, HostRows, TeamRows<Backend>>;

struct LoadNothing {
  KOKKOS_FUNCTION Nothing operator()(Entry /*entry*/) const { return {}; }
};

template <class Visit>
struct VisitEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry, Nothing /*item*/) const {
    visit(row, entry);
  }
  Visit visit;
};

template <class Store>
struct FinishRow {
  template <class Total>
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, std::int64_t /*feature*/,
                                  const Total& total) const {
    store(set, row, total);
  }
  Store store;
};

}  // namespace lacuna::detail

namespace lacuna::experimental {
inline namespace LACUNA_IMPL_HOST_ABI {

/// Calls `store(row, entry, load(entry))` once for each entry.
///
/// A GPU thread issues all its loads before its first store, so this streams faster than the same
/// work in for_each_entry.
template <class Backend = void, class Exec, class Offset, class MemorySpace, class Load,
          class Store>
void map_entries(const Exec& exec, const char* label, const RowPartition<Offset, MemorySpace>& rows,
                 const Load& load, const Store& store) {
  if (rows.entries() == 0 || rows.tiles().count() == 0) return;
  detail::RowKernels<detail::BackendFor<Exec, Backend>>::map(exec, label, rows.tiles(), load,
                                                             store);
}

/// Calls `visit(row, entry)` once for each entry.
template <class Backend = void, class Exec, class Offset, class MemorySpace, class Visit>
void for_each_entry(const Exec& exec, const char* label,
                    const RowPartition<Offset, MemorySpace>& rows, const Visit& visit) {
  map_entries<Backend>(exec, label, rows, detail::LoadNothing{}, detail::VisitEntry<Visit>{visit});
}

/// Calls `store(set, row, total)` once for each row, empty ones too, with the join of `load(entry)`
/// or `load(row, entry)` over its entries.
template <class Backend = void, class Exec, class Offset, class MemorySpace, class Load,
          class Reducer, class Store>
void reduce_rows(const Exec& exec, const char* label, const RowPartition<Offset, MemorySpace>& rows,
                 const Load& load, const Reducer& reducer, const Store& store,
                 Workspace<detail::NonDeduced<MemorySpace>>* workspace = nullptr) {
  using Kernels = detail::RowKernels<detail::BackendFor<Exec, Backend>>;
  if (rows.tiles().count() == 0) return;
  const detail::PlainReduction<Reducer> op{reducer};
  detail::Scratch scratch(exec, workspace);
  using Pieces = detail::CutTotals<typename Reducer::value_type>;
  const Pieces pieces{scratch.template take<typename Reducer::value_type>(Pieces::count(rows, 1)),
                      1};
  Kernels::reduce(exec, label, rows.tiles(), load, op, pieces, store);
  detail::join_cut_totals(exec, label, rows, 1, pieces, reducer, detail::FinishRow<Store>{store});
}

/// Reduces each row, then maps its entries with the total:
///
///     item = load(entry)                       or load(row, entry)
///     total = the join of op.term(item) over the row
///     store(entry, op.result(item, total))
///
/// `op` is a reducer with those two further members. `load` may be called twice for an entry, but
/// never after its `store`, so the two may use the same memory.
///
/// An `op` with a `PivotReducer` type gets a first reduction as well, as softmax needs its maximum:
///
///     pivot = the join of op.pivot_of(item) over the row
///     item = op.rebase(item, pivot)
///
/// Pieces of a long row find pivots of their own, so `op.move(total, from, to)` must turn a total
/// under one pivot into the total under another.
template <class Backend = void, class Exec, class Offset, class MemorySpace, class Load, class Op,
          class Store>
void transform_rows(const Exec& exec, const char* label,
                    const RowPartition<Offset, MemorySpace>& rows, const Load& load, const Op& op,
                    const Store& store,
                    Workspace<detail::NonDeduced<MemorySpace>>* workspace = nullptr) {
  using Kernels = detail::RowKernels<detail::BackendFor<Exec, Backend>>;
  if (rows.entries() == 0 || rows.tiles().count() == 0) return;
  detail::Scratch scratch(exec, workspace);
  const auto* split = detail::summarise_split_rows<Kernels>(exec, label, rows, load, op, scratch);
  Kernels::transform(exec, label, rows.tiles(), load, op, split, store);
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::experimental
