#pragma once

#include <lacuna/blas/operand.hpp>
#include <lacuna/csr_pattern.hpp>

namespace lacuna::detail {

/// What the plan of an operator on two sparse matrices belongs to.
template <class Ordinal, class Offset, class MemorySpace>
struct PatternPair {
  bool is_same_as(const PatternPair& other) const {
    return a.is_same_as(other.a) && b.is_same_as(other.b) &&
           transposes(a_op) == transposes(other.a_op) && transposes(b_op) == transposes(other.b_op);
  }

  CsrPattern<Ordinal, Offset, MemorySpace> a;
  CsrPattern<Ordinal, Offset, MemorySpace> b;
  Op a_op = Op::none;
  Op b_op = Op::none;
};

}  // namespace lacuna::detail
