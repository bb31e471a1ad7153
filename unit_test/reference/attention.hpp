#pragma once

// Attention and its gradients on the host, in double, with every probability stored.

#include "reference/blas.hpp"

#include <optional>

namespace lacuna::reference {

/// `features` is `[entry][c]`, `weights` is `[head][feature][c]`, and `offset` may be empty.
struct EdgeInputs {
  std::int64_t columns = 0;
  Values features{};
  Values weights{};
  Values offset{};
};

/// Only real parts count.
struct AttentionInputs {
  /// Its values are the bias, if there is one.
  Csr pattern;
  bool has_bias;
  std::optional<double> scale;
  DenseOperand q;
  DenseOperand k;
  DenseOperand v;
  DenseOperand dout;
  bool wants_dbias = true;
  std::optional<double> negative_slope{};
  double dropout_rate = 0;
  std::uint64_t seed = 0;
  std::optional<EdgeInputs> edges{};
};

/// Only real parts count here too.
struct AttentionResults {
  DenseOperand out;
  /// With one feature.
  DenseOperand log_sum_exp;
  DenseOperand dq;
  DenseOperand dk;
  DenseOperand dv;
  /// With as many sets as the bias.
  Values dbias;
  EdgeInputs dedges{};
};

struct Attention {
  AttentionResults exact;
  /// The same sums over the magnitudes of their terms, which rounding errors are relative to.
  AttentionResults magnitudes;
  /// A bound on a score's terms plus its row's log-sum-exp; `exp` magnifies rounding by this.
  double exponent_bound = 0;
};

/// The first word of Philox-2x32-10.
std::uint32_t philox(std::uint32_t first, std::uint32_t second, std::uint32_t key);

Attention attention(const AttentionInputs& inputs);

}  // namespace lacuna::reference
