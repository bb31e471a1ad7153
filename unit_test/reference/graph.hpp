#pragma once

// The graph operators on the host, one message after another. Only real parts count in the inputs.
// In a result, the imaginary part is the sum of the magnitudes of the terms.

#include "reference/blas.hpp"

#include <lacuna/reduction.hpp>

#include <optional>

namespace lacuna::reference {

struct Aggregation {
  Reduction reduction;
  /// Its values are the weights, if it has those.
  Csr a;
  bool has_weights;
  bool is_per_entry;
  DenseOperand x;
  std::optional<DenseOperand> vector_weights;
  DenseOperand dy;
};

struct AggregationResults {
  Values y;
  Values dx;
  /// Of the vector weights if there are any, and otherwise of the numbers.
  Values dweights;
};

AggregationResults aggregate(const Aggregation& given);

/// `z` is `x * y`, or else `x + y_factor * y`.
struct Pairing {
  double y_factor;
  bool is_product;
  Csr a;
  DenseOperand x;
  DenseOperand y;
  DenseOperand dz;
};

struct PairingResults {
  Values z;
  Values dx;
  Values dy;
};

PairingResults pairwise(const Pairing& given);

}  // namespace lacuna::reference
