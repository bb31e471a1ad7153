#include "reference/graph.hpp"

#include <cmath>

namespace lacuna::reference {
namespace {

Value term(double x) { return {x, std::abs(x)}; }

std::pair<std::int64_t, std::int64_t> entries_of(const Csr& a, std::int64_t member,
                                                 std::int64_t row) {
  const std::int64_t stacked = member % a.shape.batch() * a.shape.rows() + row;
  return {a.offsets[stacked], a.offsets[stacked + 1]};
}

}  // namespace

AggregationResults aggregate(const Aggregation& given) {
  const Csr& a = given.a;
  const auto& vectors = given.vector_weights;
  AggregationResults results{Values(given.dy.size()), Values(given.x.size()),
                             Values(vectors ? vectors->size() : a.sets * a.nnz())};
  const bool is_extreme = given.reduction == Reduction::max || given.reduction == Reduction::min;
  given.dy.for_each([&](auto member, auto row, auto head, auto feature) {
    const auto [begin, end] = entries_of(a, member, row);
    const auto in_x = [&](std::int64_t k) {
      return given.x.index(member, given.is_per_entry ? k : a.columns[k], head, feature);
    };
    const auto in_weights = [&](std::int64_t k) {
      return vectors ? vectors->index(member, k, head, feature) : head % a.sets * a.nnz() + k;
    };
    const auto weight = [&](std::int64_t k) {
      if (vectors) return vectors->values[in_weights(k)].real();
      return given.has_weights ? a.values[in_weights(k)].real() : 1;
    };
    const auto message = [&](std::int64_t k) { return weight(k) * given.x.values[in_x(k)].real(); };

    const std::int64_t at = given.dy.index(member, row, head, feature);
    Value& y = results.y[at];
    for (std::int64_t k = begin; k < end; ++k) {
      const double own = message(k);
      const bool wins = given.reduction == Reduction::max ? own > y.real() : own < y.real();
      if (!is_extreme) y += term(own);
      if (is_extreme && (k == begin || wins || std::isnan(own))) y = term(own);
    }
    const auto counts = [&](std::int64_t k) {
      return !is_extreme || message(k) == y.real() || std::isnan(message(k));
    };
    double count = 0;
    for (std::int64_t k = begin; k < end; ++k) count += counts(k) ? 1 : 0;
    if (given.reduction == Reduction::mean && count > 0) y /= count;
    const double share =
        given.dy.values[at].real() / (given.reduction == Reduction::sum ? 1 : count);
    for (std::int64_t k = begin; k < end; ++k) {
      if (!counts(k)) continue;
      results.dx[in_x(k)] += term(share * weight(k));
      results.dweights[in_weights(k)] += term(share * given.x.values[in_x(k)].real());
    }
  });
  return results;
}

PairingResults pairwise(const Pairing& given) {
  PairingResults results{Values(given.dz.size()), Values(given.x.size()), Values(given.y.size())};
  given.x.for_each([&](auto member, auto row, auto head, auto feature) {
    const std::int64_t i = given.x.index(member, row, head, feature);
    const auto [begin, end] = entries_of(given.a, member, row);
    for (std::int64_t k = begin; k < end; ++k) {
      const std::int64_t j = given.y.index(member, given.a.columns[k], head, feature);
      const std::int64_t at = given.dz.index(member, k, head, feature);
      const double x = given.x.values[i].real();
      const double y = given.y.values[j].real();
      const double dz = given.dz.values[at].real();
      results.z[at] = term(given.is_product ? x * y : x + given.y_factor * y);
      results.dx[i] += term(dz * (given.is_product ? y : 1));
      results.dy[j] += term(dz * (given.is_product ? x : given.y_factor));
    }
  });
  return results;
}

}  // namespace lacuna::reference
