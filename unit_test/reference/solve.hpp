#pragma once

// One dense system on the host: its solution by plain elimination, and the error of any other.

#include "reference/tridiagonal.hpp"

namespace lacuna::reference {

struct Square {
  explicit Square(int size = 0) : rows(size), entries(std::size_t{1} * size * size) {}

  Value& operator()(int row, int column) { return entries[row * rows + column]; }
  const Value& operator()(int row, int column) const { return entries[row * rows + column]; }

  int rows;
  Values entries;
};

inline Square applied(const Square& a, bool transposes, bool conjugates) {
  Square result(a.rows);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.rows; ++j) {
      (transposes ? result(j, i) : result(i, j)) = conjugates ? std::conj(a(i, j)) : a(i, j);
    }
  }
  return result;
}

/// Gaussian elimination with partial pivoting, in the precision of `T`.
template <class T>
Values solve(const Square& a, const Values& b) {
  const int n = a.rows;
  std::vector<T> lu = converted<T>(a.entries);
  std::vector<T> x = converted<T>(b);
  for (int k = 0; k < n; ++k) {
    int pivot = k;
    for (int i = k; i < n; ++i) {
      if (std::abs(lu[i * n + k]) > std::abs(lu[pivot * n + k])) pivot = i;
    }
    for (int j = 0; j < n; ++j) std::swap(lu[k * n + j], lu[pivot * n + j]);
    std::swap(x[k], x[pivot]);
    for (int i = k + 1; i < n; ++i) {
      if (lu[i * n + k] == T(0)) continue;
      const T multiplier = lu[i * n + k] / lu[k * n + k];
      for (int j = k; j < n; ++j) lu[i * n + j] -= multiplier * lu[k * n + j];
      x[i] -= multiplier * x[k];
    }
  }
  for (int i = n - 1; i >= 0; --i) {
    for (int j = i + 1; j < n; ++j) x[i] -= lu[i * n + j] * x[j];
    x[i] /= lu[i * n + i];
  }
  return {x.begin(), x.end()};
}

inline std::vector<WideValue> residual(const Square& a, const Values& b, const Values& x) {
  std::vector<WideValue> r(b.begin(), b.end());
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.rows; ++j) {
      if (a(i, j) != 0.0) r[i] -= WideValue(a(i, j)) * WideValue(x[j]);
    }
  }
  return r;
}

/// `|b - A x| / (|A| |x| + |b|)` in the maximum norm. Infinite unless `x` is finite.
inline double backward_error(const Square& a, const Values& b, const Values& x) {
  const auto r = residual(a, b, x);
  long double r_norm = 0;
  long double a_norm = 0;
  double x_norm = 0;
  double b_norm = 0;
  for (int i = 0; i < a.rows; ++i) {
    if (!std::isfinite(std::abs(x[i]))) return std::numeric_limits<double>::infinity();
    long double row = 0;
    for (int j = 0; j < a.rows; ++j) row += a(i, j) == 0.0 ? 0 : std::abs(a(i, j));
    r_norm = std::max(r_norm, std::abs(r[i]));
    a_norm = std::max(a_norm, row);
    x_norm = std::max(x_norm, std::abs(x[i]));
    b_norm = std::max(b_norm, std::abs(b[i]));
  }
  return r_norm == 0 ? 0 : static_cast<double>(r_norm / (a_norm * x_norm + b_norm));
}

/// `|b - A x| / |b|` in the 2-norm.
inline double relative_residual(const Square& a, const Values& b, const Values& x) {
  long double r_norm = 0;
  long double b_norm = 0;
  for (const WideValue& r : residual(a, b, x)) r_norm += std::norm(r);
  for (const Value& value : b) b_norm += std::norm(WideValue(value));
  return r_norm == 0 ? 0 : static_cast<double>(std::sqrt(r_norm / b_norm));
}

}  // namespace lacuna::reference
