#pragma once

// Row softmax and its gradient, one entry after another in double.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

namespace lacuna::reference {

/// A row that is all -inf, or holds NaN or +inf, becomes NaN.
template <class Offset, class Real>
std::vector<double> softmax(const std::vector<Offset>& offsets, const std::vector<Real>& x) {
  std::vector<double> y(x.begin(), x.end());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const auto begin = y.begin() + offsets[row];
    const auto end = y.begin() + offsets[row + 1];
    double max = -std::numeric_limits<double>::infinity();
    for (auto it = begin; it != end; ++it) max = std::max(max, *it);
    long double sum = 0;
    for (auto it = begin; it != end; ++it) sum += * it = std::exp(*it - max);
    for (auto it = begin; it != end; ++it) *it /= static_cast<double>(sum);
  }
  return y;
}

/// `dy` is on the pattern of `y`.
template <class Offset, class Real>
std::vector<double> softmax_grad(const std::vector<Offset>& offsets, const std::vector<Real>& y,
                                 const std::vector<Real>& dy) {
  std::vector<double> dx(y.size());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    long double dot = 0;
    for (auto k = offsets[row]; k < offsets[row + 1]; ++k) dot += double{y[k]} * dy[k];
    for (auto k = offsets[row]; k < offsets[row + 1]; ++k) {
      dx[k] = (dy[k] - static_cast<double>(dot)) * y[k];
    }
  }
  return dx;
}

}  // namespace lacuna::reference
