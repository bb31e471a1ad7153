#pragma once

// What an AttentionPlan keeps: the transposed pattern, the way to it and back, and the windows of
// both patterns.

#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/blocks/block_plan.hpp>
#include <lacuna/detail/rows/transposition.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {

template <class Ordinal, class Offset, class MemorySpace>
struct SetUp {
  Transposition<Ordinal, Offset, MemorySpace> transposed;
  /// The inverse of `transposed.order`, unless all rows are in windows, whose kernels need none.
  Kokkos::View<Offset*, MemorySpace> places;
  /// Where the entries of the sorted rows are in the pattern, if it has windows and is not sorted.
  Kokkos::View<Offset*, MemorySpace> sorted_order;
  BlockPlan<Ordinal, Offset, MemorySpace> by_query;
  BlockPlan<Ordinal, Offset, MemorySpace> by_key;
};

template <class Ordinal, class Offset, class MemorySpace>
using SetUpPlan =
    Plan<CsrPattern<Ordinal, Offset, MemorySpace>, SetUp<Ordinal, Offset, MemorySpace>>;

template <class Offset>
struct WritePlace {
  KOKKOS_FUNCTION void operator()(std::int64_t place, Offset entry) const {
    places[entry] = static_cast<Offset>(place);
  }
  Offset* places;
};

template <class T>
struct CountsAsUnequal {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return a[i] != b[i] ? 1 : 0; }
  const T* a;
  const T* b;
};

/// Waits for `exec`.
template <class Exec, class Pattern>
bool has_equal_arrays(const Exec& exec, const Pattern& a, const Pattern& b) {
  const auto are_equal = [&](const auto& x, const auto& y) {
    using Compare = CountsAsUnequal<typename std::decay_t<decltype(x)>::value_type>;
    return reduce_indices<typename Pattern::memory_space>(
               exec, "lacuna::attention::symmetry", extent_of(x), experimental::Sum<std::int64_t>{},
               Compare{x.data(), y.data()}) == 0;
  };
  return a.shape() == b.shape() && are_equal(a.offsets(), b.offsets()) &&
         are_equal(a.columns(), b.columns());
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
SetUp<Ordinal, Offset, MemorySpace> analyse_pattern(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const WindowRule* rule, Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::attention::places";
  const std::int64_t nnz = pattern.nnz();
  SetUp<Ordinal, Offset, MemorySpace> kept;
  kept.transposed = make_transposition(exec, pattern, workspace);
  auto& transposed = kept.transposed.pattern;
  const auto& order = kept.transposed.order;
  LocalityPoints<MemorySpace> points;
  const auto plan = [&](bool transposes) {
    return plan_blocks(exec, transposes ? transposed : pattern, *rule, [&] {
      if (!points.of_rows.data()) points = find_locality_points(exec, pattern, transposed);
      return transposes ? points.of_columns : points.of_rows;
    });
  };
  if (!rule || nnz == 0) {
    kept.by_query.rest = all_rows(pattern);
    kept.by_key.rest = all_rows(transposed);
  } else if (has_equal_arrays(exec, pattern, transposed)) {
    transposed = pattern;
    kept.places = order;
    kept.by_query = kept.by_key = plan(false);
    return kept;
  } else {
    kept.by_query = plan(false);
    kept.by_key = plan(true);
  }

  if (kept.by_query.windows.piece_count > 0 && !pattern.is_sorted()) {
    kept.sorted_order = sorted_order_of(exec, kept.transposed, workspace);
  }
  if (kept.by_query.windows.share < 1 || kept.by_key.windows.share < 1) {
    kept.places = allocate<Offset, MemorySpace>(exec, label, nnz);
    map_indices(exec, label, nnz, ReadArray<Offset>{order.data()},
                WritePlace<Offset>{kept.places.data()});
  }
  return kept;
}

/// Without a `rule`, it makes no windows. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
SetUp<Ordinal, Offset, MemorySpace> make_set_up(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const WindowRule* rule, Workspace<MemorySpace>* workspace) {
  return with_memory_errors("attention",
                            [&] { return analyse_pattern(exec, pattern, rule, workspace); });
}

}  // namespace lacuna::detail::attention_impl

namespace lacuna::detail {

#define LACUNA_IMPL_ATTENTION_SET_UP(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(attention_impl::make_set_up<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_ATTENTION_SET_UP)

}  // namespace lacuna::detail
