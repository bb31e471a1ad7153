#pragma once

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/plan.hpp>

#include <memory>

namespace lacuna {

/// Keeps, for spmv, spmm and sddmm on one pattern, the windows and the order of its rows, the order
/// of its columns, an outside engine's handles, and the scratch of calls that have no workspace.
/// Each is made by the first call that needs it. It serves any values, Op and width, on one
/// execution-space instance at a time.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class ProductPlan
    : public detail::Plan<CsrPattern<Ordinal, Offset, MemorySpace>,
                          std::unique_ptr<detail::ProductSetUp<Ordinal, Offset, MemorySpace>>> {};

namespace detail {

template <class Pattern>
PlanFor<ProductSetUp, Pattern>& set_up_of(const char* op, PlanFor<ProductPlan, Pattern>& plan,
                                          const Pattern& pattern) {
  const auto make = [] { return std::make_unique<PlanFor<ProductSetUp, Pattern>>(); };
  return *PlanAccess::prepare(op, plan, pattern, make);
}

}  // namespace detail
}  // namespace lacuna
