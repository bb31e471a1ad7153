#pragma once

// Which rows of a product with a plan go to windows, and in which order the others come.

#include <lacuna/blas/detail/blocks/common.hpp>
#include <lacuna/detail/blocks/block_plan.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>

namespace lacuna::detail {

template <class Ordinal, class Offset, class MemorySpace>
struct ProductWindows {
  BlockPlan<Ordinal, Offset, MemorySpace> plan;
  /// Where the entries of the sorted rows are in the pattern, if it has windows and is not sorted.
  Kokkos::View<Offset*, MemorySpace> sorted_order;
};

/// Waits for `exec`.
template <class Exec, class Pattern>
PlanFor<ProductWindows, Pattern> make_product_windows(const Exec& exec, const char* op,
                                                      const Pattern& pattern,
                                                      const WindowRule& rule) {
  return with_memory_errors(op, [&] {
    PlanFor<ProductWindows, Pattern> kept{
        plan_blocks(exec, pattern, rule, [&] { return points_of_rows(exec, pattern); }), {}};
    if (kept.plan.windows.piece_count > 0 &&
        !PatternAccess::with_known_order(exec, pattern).is_sorted()) {
      WorkspaceFor<Pattern>* const no_workspace = nullptr;
      kept.sorted_order =
          sorted_order_of(exec, make_transposition(exec, pattern, no_workspace), no_workspace);
    }
    return kept;
  });
}

/// Longer vectors fill the caches, and their dot products need wider sums.
inline constexpr std::int64_t widest_planned = 16384;

/// How one call takes the rows of its pattern.
template <class Exec, class Pattern, class Arguments>
struct ProductRows {
  /// `gathered` has a vector for each column. Fills `kept` if it is not null and may help.
  template <class Scalar>
  ProductRows(const Exec& exec, const char* op, const Pattern& pattern, int sets,
              const Dense<const Scalar>& gathered,
              std::optional<PlanFor<ProductWindows, Pattern>>* kept,
              ChooseProductKernels<Exec, Arguments> choose)
      : rest(all_rows(pattern)) {
    const std::int64_t width = gathered.feature.extent;
    if (kept && width <= widest_planned) kernels = choose(exec, static_cast<int>(width));
    if (static_cast<double>(pattern.nnz()) * sets >= kernels.least_entries) {
      const std::int64_t tasks_each = std::int64_t{sets} * kernels.parts;
      if (!*kept) {
        WindowRule rule = kernels.launch ? kernels.rule : order_alone;
        // A later call may be narrower, and should still have pieces enough.
        constexpr std::int64_t most_tasks = 16;
        rule.wanted_pieces /= static_cast<int>(min(tasks_each, most_tasks));
        rule.orders_rest =
            gathered.row.extent * width * sizeof(Scalar) > kernels.least_ordered_bytes;
        *kept = make_product_windows(exec, op, pattern, rule);
      }
      // Vectors of other widths are padded first, even those that no entry names. Alignment plays
      // no part, since the bits must not depend on it.
      constexpr double copy_cost = 3;
      const Shape& shape = pattern.shape();
      const bool pads = width % pack_size<Scalar> != 0 && (*kept)->plan.windows.piece_count > 0;
      const double padding = copy_cost *
                             static_cast<double>(shape.batch() * (shape.rows() + shape.cols())) /
                             static_cast<double>(pattern.nnz());
      if (kernels.cost_of((*kept)->plan.windows, tasks_each) + (pads ? padding : 0) <= 1) {
        windows = (*kept)->plan.windows;
        rest = (*kept)->plan.rest;
        entry_map = EntryMap((*kept)->sorted_order.data());
      }
    }
    rest.rows = rest.rows.repeated(sets);
  }

  bool has_windows() const { return windows.piece_count > 0; }

  ProductKernels<Exec, Arguments> kernels{};
  Windows windows;
  EntryMap entry_map;
  PlanFor<RowSubset, Pattern> rest;
};

#define LACUNA_IMPL_PRODUCT_WINDOWS(...) \
  LACUNA_IMPL_ENTRY(make_product_windows<DefaultExec, CsrPattern<__VA_ARGS__>>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_PRODUCT_WINDOWS)

}  // namespace lacuna::detail
