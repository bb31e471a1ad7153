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

std::uint64_t split_mix(std::uint64_t z) {
  z += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

/// One row of one member and head. With `absolute`, every term is replaced by its magnitude.
class Row {
  using Vector = std::vector<double>;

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
    for_entries([&](std::int64_t k, std::int64_t column, double p) {
      add(results.out, row_, p * share(column), with_edge(in_.v, k, absolute), absolute);
    });
    const Vector dout = vector_of(in_.dout, row_);
    const Vector query = vector_of(in_.q, row_);
    const double mean_slope = dot(dout, vector_of(results.out, row_), absolute);
    for_entries([&](std::int64_t k, std::int64_t column, double p) {
      const double slope = share(column) * dot(dout, with_edge(in_.v, k, absolute), absolute);
      const double dscore = p * (absolute ? slope + mean_slope : slope - mean_slope) * leak(k);
      const bool adds = in_.negative_slope.has_value();
      results.dbias[bias_index(k)] += dscore;
      add(results.dq, row_, dscore * scale_, adds ? Vector{1} : with_edge(in_.k, k, absolute),
          absolute);
      add(results.dk, column, dscore * scale_, adds ? Vector{1} : query, absolute);
      add(results.dv, column, p * share(column), dout, absolute);
      for (std::int64_t f = 0; in_.edges && f < in_.k.features; ++f) {
        add_to_edge(results.dedges, k, f,
                    term(dscore * scale_ * query[f], absolute) +
                        term(p * share(column) * dout[f], absolute),
                    absolute);
      }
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

  /// Before any leaky ReLU.
  double plain_score(std::int64_t k, bool absolute) const {
    const double bias = in_.has_bias ? in_.pattern.values[bias_index(k)].real() : 0;
    if (bias == masked) return masked;
    const Vector query = vector_of(in_.q, row_);
    const Vector key = with_edge(in_.k, k, absolute);
    const double likeness = in_.negative_slope ? term(query[0], absolute) + term(key[0], absolute)
                                               : dot(query, key, absolute);
    return term(scale_, absolute) * likeness + term(bias, absolute);
  }
  double leak(std::int64_t k) const {
    return !in_.negative_slope || plain_score(k, false) > 0 ? 1 : *in_.negative_slope;
  }
  double score(std::int64_t k, bool absolute) const {
    const double plain = plain_score(k, absolute);
    return plain == masked ? masked : plain * leak(k);
  }

  /// What dropout multiplies a probability by.
  double share(std::int64_t column) const {
    if (in_.dropout_rate == 0) return 1;
    const std::uint64_t key = split_mix(split_mix(in_.seed) + (member_ << 32) + head_);
    const std::uint32_t bits = philox(row_ ^ (key >> 32), column, key);
    return bits + 1.0 > in_.dropout_rate * 0x1p32 ? 1 / (1 - in_.dropout_rate) : 0;
  }

  Vector vector_of(const DenseOperand& x, std::int64_t row) const {
    Vector result(x.features);
    const Value* first = x.values.data() + x.index(member_, row, head_of(x), 0);
    for (std::int64_t f = 0; f < x.features; ++f) result[f] = first[f].real();
    return result;
  }

  /// An entry's key or value, with its edge's vector written out.
  Vector with_edge(const DenseOperand& x, std::int64_t k, bool absolute) const {
    Vector result = vector_of(x, in_.pattern.columns[k]);
    for (std::int64_t f = 0; in_.edges && f < x.features; ++f) {
      const EdgeInputs& edges = *in_.edges;
      const std::int64_t at = head_of(x) * x.features + f;
      result[f] = term(result[f], absolute) +
                  term(edges.offset.empty() ? 0 : edges.offset[at].real(), absolute);
      for (std::int64_t c = 0; c < edges.columns; ++c) {
        result[f] += term(edges.weights[at * edges.columns + c].real() *
                              edges.features[k * edges.columns + c].real(),
                          absolute);
      }
    }
    return result;
  }

  /// `slope` is the gradient of feature `f` of the edge's vector.
  void add_to_edge(EdgeInputs& to, std::int64_t k, std::int64_t f, double slope,
                   bool absolute) const {
    const EdgeInputs& edges = *in_.edges;
    const std::int64_t at = head_of(in_.k) * in_.k.features + f;
    if (!to.offset.empty()) add_compensated(to.offset[at], slope);
    for (std::int64_t c = 0; c < edges.columns; ++c) {
      const std::int64_t weight = at * edges.columns + c;
      const std::int64_t feature = k * edges.columns + c;
      add_compensated(to.weights[weight], term(slope * edges.features[feature].real(), absolute));
      add_compensated(to.features[feature], term(slope * edges.weights[weight].real(), absolute));
    }
  }

  static double dot(const Vector& x, const Vector& y, bool absolute) {
    long double sum = 0;
    for (std::size_t f = 0; f < x.size(); ++f) sum += term(x[f] * y[f], absolute);
    return static_cast<double>(sum);
  }

  void add(DenseOperand& to, std::int64_t to_row, double weight, const Vector& x,
           bool absolute) const {
    Value* sums = to.values.data() + to.index(member_, to_row, head_of(to), 0);
    for (std::int64_t f = 0; f < to.features; ++f)
      add_compensated(sums[f], term(weight * x[f], absolute));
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

std::uint32_t philox(std::uint32_t first, std::uint32_t second, std::uint32_t key) {
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t product = first * std::uint64_t{0xd256d193};
    first = (product >> 32) ^ (key + round * 0x9e3779b9) ^ std::exchange(second, product);
  }
  return first;
}

Attention attention(const AttentionInputs& inputs) {
  const EdgeInputs edges = inputs.edges.value_or(EdgeInputs{});
  const DenseOperand& q = inputs.q;
  const AttentionResults zeros{zeros_like(q, inputs.v.features),
                               zeros_like(q, 1),
                               zeros_like(q, q.features),
                               zeros_like(inputs.k, q.features),
                               zeros_like(inputs.v, inputs.v.features),
                               Values(inputs.pattern.values.size()),
                               {edges.columns, Values(edges.features.size()),
                                Values(edges.weights.size()), Values(edges.offset.size())}};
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
