#pragma once

// The sparse BLAS on the host, one term after another.

#include "reference/matrix.hpp"

#include <lacuna/blas/operand.hpp>

#include <cstdint>

namespace lacuna::reference {

/// `[member][row][head][feature]`.
struct DenseOperand {
  /// An axis of one element takes any index.
  std::int64_t index(std::int64_t member, std::int64_t row, std::int64_t head,
                     std::int64_t feature) const {
    return ((member % members * rows + row) * heads + head % heads) * features + feature;
  }
  std::int64_t size() const { return members * rows * heads * features; }

  /// Calls `visit(member, row, head, feature)` in the order of `values`.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::int64_t i = 0; i < size(); ++i) {
      visit(i / features / heads / rows, i / features / heads % rows, i / features % heads,
            i % features);
    }
  }

  std::int64_t members;
  std::int64_t rows;
  std::int64_t heads;
  std::int64_t features;
  Values values;
};

DenseOperand apply(Op op, const DenseOperand& x);

/// A transpose has sorted rows, and keeps duplicates.
Csr apply(Op op, const Csr& a);

/// `alpha * a * x + beta * y`.
DenseOperand multiply(Value alpha, const Csr& a, const DenseOperand& x, Value beta, DenseOperand y);

/// `alpha * a * b + beta * c` on the pattern of `c`, summed over any axis that `c` lacks.
Csr sample(Value alpha, const DenseOperand& a, const DenseOperand& b, Value beta, Csr c);

Csr add(Value alpha, const Csr& a, Value beta, const Csr& b);
Csr multiply(const Csr& a, const Csr& b);

/// The values of `a` on the pattern of `onto`, summed over the members if `onto` has one.
Csr restrict_to(const Csr& a, Csr onto);

}  // namespace lacuna::reference
