#pragma once

// Errors against the sequential reference, in units of the scalar type's epsilon.

#include <harness/random.hpp>
#include <harness/types.hpp>

#include <reference/softmax.hpp>

#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

namespace lacuna::bench {

/// Rounding `x - max` and its product with log2(e) costs up to `|x - max|` units, which is under 88
/// for any result that does not underflow. The rest covers the sum.
inline constexpr double softmax_tolerance = 128;

/// The largest `|actual - expected| / (scale * epsilon)`; infinite if only one of a pair is NaN.
template <class Real, class Scale>
double worst_error(const std::vector<Real>& actual, const std::vector<double>& expected,
                   const Scale& scale_at) {
  using Limits = std::numeric_limits<Real>;
  double worst = 0;
  for (std::size_t k = 0; k < expected.size(); ++k) {
    if (std::isnan(actual[k]) != std::isnan(expected[k])) return Limits::infinity();
    // Subnormal results may be flushed to zero.
    const double unit = scale_at(k) * Limits::epsilon() + Limits::min();
    worst = std::fmax(worst, std::abs(actual[k] - expected[k]) / unit);
  }
  return worst;
}

template <class Real>
double softmax_error(const CsrMatrix<Real>& x, const CsrMatrix<Real>& y) {
  const auto expected = reference::softmax(to_host(x.pattern().offsets()), to_host(x.values()));
  return worst_error(to_host(y.values()), expected, [&](std::size_t k) { return expected[k]; });
}

/// `dy` must hold random values. The difference in the formula may cancel, so its terms set the
/// scale.
template <class Real>
double softmax_grad_error(const CsrMatrix<Real>& y, const CsrMatrix<Real>& dy,
                          const CsrMatrix<Real>& dx) {
  const auto output = to_host(y.values());
  const auto expected =
      reference::softmax_grad(to_host(y.pattern().offsets()), output, to_host(dy.values()));
  return worst_error(to_host(dx.values()), expected,
                     [&](std::size_t k) { return value_bound * output[k]; });
}

}  // namespace lacuna::bench
