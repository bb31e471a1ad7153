#pragma once

#include <lacuna/blas/operand.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/plan.hpp>

namespace lacuna::detail {

/// What the plan of an operator on two sparse matrices belongs to.
template <class Ordinal, class Offset, class MemorySpace>
struct PatternPair {
  bool is_same_as(const PatternPair& other) const {
    return a.is_same_as(other.a) && b.is_same_as(other.b) &&
           transposes(a_op) == transposes(other.a_op) && transposes(b_op) == transposes(other.b_op);
  }

  /// Each known to be canonical if it is. A plan that was filled for them has seen that they are,
  /// so there is no wait.
  template <class Exec, class State>
  PatternPair with_known_order(const Exec& exec, const Plan<PatternPair, State>* plan,
                               Workspace<MemorySpace>* workspace) const {
    if (plan && PlanAccess::is_filled_for(*plan, *this)) {
      return {PatternAccess::as_canonical(a), PatternAccess::as_canonical(b), a_op, b_op};
    }
    return {PatternAccess::with_known_order(exec, a, workspace),
            PatternAccess::with_known_order(exec, b, workspace), a_op, b_op};
  }

  CsrPattern<Ordinal, Offset, MemorySpace> a;
  CsrPattern<Ordinal, Offset, MemorySpace> b;
  Op a_op = Op::none;
  Op b_op = Op::none;
};

}  // namespace lacuna::detail
