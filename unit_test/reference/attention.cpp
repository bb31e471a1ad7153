#include "reference/attention.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace lacuna::reference {
namespace {

constexpr double masked = -std::numeric_limits<double>::infinity();

DenseOperand zeros_like(const DenseOperand& x, std::int64_t features) {
  return {x.members, x.rows, x.heads, features, Values(x.members * x.rows * x.heads * features)};
}

/// The imaginary part carries what rounding has dropped, so that long sums stay right.
void add_compensated(Value& sum, double term) {
  const long double exact = static_cast<long double>(sum.real()) + sum.imag() + term;
  const auto rounded = static_cast<double>(exact);
  sum = {rounded, std::isfinite(rounded) ? static_cast<double>(exact - rounded) : 0};
}

/// One row of one member and head. With `absolute`, every term is replaced by its magnitude.
class Row {
 public:
  Row(const AttentionInputs& inputs, std::int64_t member, std::int64_t row, std::int64_t head)
      : in_(inputs),
        member_(member),
        row_(row),
        head_(head),
        scale_(inputs.scale.value_or(1 / std::sqrt(std::max<double>(inputs.q.features, 1)))) {
    const std::int64_t stacked = member % in_.pattern.shape.batch() * in_.q.rows + row;
    const std::int64_t begin = in_.pattern.offsets[stacked];
    std::vector<double> scores;
    double max = masked;
    for (std::int64_t k = begin; k < in_.pattern.offsets[stacked + 1]; ++k) {
      scores.push_back(score(k, false));
      max = std::isnan(max) || scores.back() < max ? max : scores.back();
    }
    long double sum = 0;
    for (const double x : scores) sum += max == masked ? 0 : std::exp(x - max);
    log_sum_exp_ = max + std::log(static_cast<double>(sum));
    for (std::int64_t i = 0; i < size_of(scores); ++i) {
      if (scores[i] == masked) continue;
      probabilities_.emplace_back(begin + i, std::exp(scores[i] - max) / static_cast<double>(sum));
    }
  }

  void add_to(AttentionResults& results, bool absolute) const {
    results.log_sum_exp.values[results.log_sum_exp.index(member_, row_, head_, 0)] =
        absolute ? 1 : log_sum_exp_;
    for_entries([&](std::int64_t /*k*/, std::int64_t column, double p) {
      add(results.out, row_, p, in_.v, column, absolute);
    });
    const double mean_slope = dot(in_.dout, row_, results.out, row_, absolute);
    for_entries([&](std::int64_t k, std::int64_t column, double p) {
      const double slope = dot(in_.dout, row_, in_.v, column, absolute);
      const double dscore = p * (absolute ? slope + mean_slope : slope - mean_slope);
      results.dbias[bias_index(k)] += dscore;
      add(results.dq, row_, dscore * scale_, in_.k, column, absolute);
      add(results.dk, column, dscore * scale_, in_.q, row_, absolute);
      add(results.dv, column, p, in_.dout, row_, absolute);
    });
  }

  double exponent_bound() const {
    double bound = 0;
    for_entries([&](std::int64_t k, std::int64_t /*column*/, double p) {
      if (p > 0) bound = std::max(bound, score(k, true) + std::abs(log_sum_exp_));
    });
    return bound;
  }

 private:
  static double term(double x, bool absolute) { return absolute ? std::abs(x) : x; }

  template <class Visit>
  void for_entries(const Visit& visit) const {
    for (const auto& [k, p] : probabilities_) visit(k, in_.pattern.columns[k], p);
  }

  std::int64_t head_of(const DenseOperand& x) const { return head_ * x.heads / in_.q.heads; }

  std::int64_t bias_index(std::int64_t k) const {
    return head_ % in_.pattern.sets * in_.pattern.nnz() + k;
  }

  double score(std::int64_t k, bool absolute) const {
    const double bias = in_.has_bias ? in_.pattern.values[bias_index(k)].real() : 0;
    if (bias == masked) return masked;
    return term(scale_, absolute) * dot(in_.q, row_, in_.k, in_.pattern.columns[k], absolute) +
           term(bias, absolute);
  }

  double dot(const DenseOperand& a, std::int64_t a_row, const DenseOperand& b, std::int64_t b_row,
             bool absolute) const {
    const Value* x = a.values.data() + a.index(member_, a_row, head_of(a), 0);
    const Value* y = b.values.data() + b.index(member_, b_row, head_of(b), 0);
    long double sum = 0;
    for (std::int64_t f = 0; f < a.features; ++f) sum += term(x[f].real() * y[f].real(), absolute);
    return static_cast<double>(sum);
  }

  void add(DenseOperand& to, std::int64_t to_row, double weight, const DenseOperand& from,
           std::int64_t from_row, bool absolute) const {
    Value* sums = to.values.data() + to.index(member_, to_row, head_of(to), 0);
    const Value* x = from.values.data() + from.index(member_, from_row, head_of(from), 0);
    for (std::int64_t f = 0; f < to.features; ++f) {
      add_compensated(sums[f], term(weight * x[f].real(), absolute));
    }
  }

  const AttentionInputs& in_;
  std::int64_t member_;
  std::int64_t row_;
  std::int64_t head_;
  double scale_;
  double log_sum_exp_;
  /// Of the entries that are not masked.
  std::vector<std::pair<std::int64_t, double>> probabilities_;
};

}  // namespace

Attention attention(const AttentionInputs& inputs) {
  const DenseOperand& q = inputs.q;
  const AttentionResults zeros{zeros_like(q, inputs.v.features),
                               zeros_like(q, 1),
                               zeros_like(q, q.features),
                               zeros_like(inputs.k, q.features),
                               zeros_like(inputs.v, inputs.v.features),
                               Values(inputs.pattern.values.size())};
  Attention result{zeros, zeros};
  zeros.log_sum_exp.for_each([&](auto member, auto number, auto head, auto /*feature*/) {
    const Row row(inputs, member, number, head);
    row.add_to(result.exact, false);
    row.add_to(result.magnitudes, true);
    result.exponent_bound = std::max(result.exponent_bound, row.exponent_bound());
  });
  return result;
}

}  // namespace lacuna::reference
