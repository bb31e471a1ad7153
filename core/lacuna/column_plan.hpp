#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/rows/transposition.hpp>

namespace lacuna {

/// Keeps a pattern's entries in the order of their columns, for the operators that reduce along
/// those. One plan serves them all, with any values.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class ColumnPlan : public detail::Plan<CsrPattern<Ordinal, Offset, MemorySpace>,
                                       detail::Transposition<Ordinal, Offset, MemorySpace>> {};

namespace detail {

template <class Pattern>
using ColumnPlanFor = ColumnPlan<typename Pattern::ordinal_type, typename Pattern::offset_type,
                                 typename Pattern::memory_space>;

/// Fills an empty plan, and then waits for `exec`.
template <class Exec, class Pattern>
const auto& transposition_of(const Exec& exec, const char* op, ColumnPlanFor<Pattern>& plan,
                             const Pattern& pattern,
                             Workspace<typename Pattern::memory_space>* workspace) {
  return PlanAccess::prepare(op, plan, pattern,
                             [&] { return make_transposition(exec, pattern, workspace); });
}

}  // namespace detail
}  // namespace lacuna
