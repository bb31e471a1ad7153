// The kinds of matrix that the solvers are tried on.

#include "linalg/tridiagonal_cases.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace lacuna::test::tridiagonal {
namespace {

class Generator {
 public:
  Generator(const Operators& operators, std::int64_t rows, unsigned seed)
      : is_complex_(operators.is_complex), rows_(rows), random_(seed) {}

  double fraction() { return static_cast<double>(random_() >> 11) * 0x1p-52 - 1; }
  Value value() { return {fraction(), is_complex_ ? fraction() : 0}; }
  Value phase() {
    const Value any = value();
    return any / std::abs(any);
  }

  Values values() {
    Values result(rows_);
    for (Value& element : result) element = value();
    return result;
  }

 private:
  bool is_complex_;
  std::int64_t rows_;
  std::mt19937_64 random_;
};

Tridiagonal finished(const Operators& operators, Tridiagonal a) {
  if (a.rows() > 0) a.lower.front() = a.upper.back() = Value(not_a_number, not_a_number);
  return operators.rounded(a);
}

void scale_row(Tridiagonal& a, std::int64_t i, double factor) {
  for (Values* array : {&a.lower, &a.main, &a.upper, &a.b}) (*array)[i] *= factor;
}

void scale_column(Tridiagonal& a, std::int64_t i, double factor) {
  a.main[i] *= factor;
  if (i > 0) a.upper[i - 1] *= factor;
  if (i + 1 < a.rows()) a.lower[i + 1] *= factor;
}

}  // namespace

Tridiagonal system_of(const Operators& operators, Kind kind, std::int64_t rows, unsigned seed) {
  Generator random(operators, rows, seed);
  Tridiagonal a{random.values(), random.values(), random.values(), random.values()};
  const double range = operators.is_single ? 40 : 400;
  const double extreme = operators.is_single ? 0x1p100 : 0x1p960;
  const auto set = [&](std::int64_t i, Value lower, Value main, Value upper) {
    a.lower[i] = lower;
    a.main[i] = main;
    a.upper[i] = upper;
  };
  // Off-diagonals of one modulus keep the inverse from growing exponentially with the size.
  const auto set_main = [&](std::int64_t i, Value main) {
    set(i, random.phase(), main, random.phase());
  };
  const bool is_odd = rows % 2 != 0;
  for (std::int64_t i = 0; i < rows; ++i) {
    const double factor = std::exp2(range * random.fraction());
    const bool is_last = i + 1 == rows;
    switch (kind) {
      case Kind::dominant:
        a.main[i] += 4.5 * random.phase();
        break;
      case Kind::laplacian:
        set(i, -1, 2, -1);
        break;
      case Kind::random:
        break;
      case Kind::zero_diagonal:
        set_main(i, is_odd && is_last ? 1 : 0);
        break;
      case Kind::tiny_diagonal:
        set_main(i, a.main[i] * operators.epsilon());
        break;
      case Kind::singular_blocks:
        // Rows 2k - 1 and 2k form pairs, which every cut at an even row parts.
        set_main(i, i == 0 || (is_last && !is_odd) ? 1 : 0);
        (i % 2 == 0 ? a.upper : a.lower)[i] *= i % 3 == 0 ? 0 : 0.25;
        break;
      case Kind::scaled_rows:
        scale_row(a, i, factor);
        break;
      case Kind::scaled_columns:
        scale_column(a, i, factor);
        break;
      case Kind::huge:
        scale_row(a, i, extreme);
        break;
      case Kind::tiny:
        scale_row(a, i, 1 / extreme);
        break;
      case Kind::nearly_singular:
        // Neumann's boundaries, and a shift that survives rounding.
        set(i, -1, (i > 0 ? 1 : 0) + (is_last ? 0 : 1) + 8 * operators.epsilon(), -1);
        break;
      case Kind::helmholtz:
        set(i, 1, -1.9 + 0.07 * (seed % 16), 1);
        break;
      // Well conditioned, but the largest of three candidates is always the worst pivot.
      case Kind::growing_spikes:
        set(i, seed % 2 == 0 ? -0.9 : 1, -0.9, seed % 2 == 0 ? 1 : -0.9);
        break;
    }
  }
  return finished(operators, a);
}

Batch batch_of(const Operators& operators, Kind kind, std::int64_t rows, std::int64_t count) {
  Batch batch;
  for (unsigned seed = 0; seed < count; ++seed) {
    batch.push_back(system_of(operators, kind, rows, seed));
  }
  return batch;
}

Tridiagonal singular_system(const Operators& operators, Singular kind, std::int64_t rows,
                            unsigned seed) {
  Generator random(operators, rows, seed);
  if (kind == Singular::resonant) {
    // From a right angle, so that the small eigenvalue is right relative to itself.
    const std::int64_t mode = rows / 2 - seed % 2;
    const long double angle = std::asin(1.0L) * (rows + 1 - 2 * mode) / (rows + 1);
    return toeplitz(operators, 0.3, static_cast<double>(-0.6L * std::sin(angle)), 0.3, rows);
  }
  Tridiagonal a{Values(rows), Values(rows), Values(rows), random.values()};
  Values null(rows, 1);
  for (std::int64_t i = 0; i + 1 < rows; ++i) {
    const double varying = std::exp2(5 * random.fraction());
    a.upper[i] = a.lower[i + 1] = kind == Singular::neumann             ? -1
                                  : kind == Singular::neumann_in_tenths ? -0.1
                                                                        : -varying;
    if (kind == Singular::alternating_conductivity)
      a.upper[i] = a.lower[i + 1] = i % 2 == 0 ? -0.7 : -0.71;
    if (kind == Singular::drift) a.lower[i + 1] *= 1.7;
    if (kind == Singular::embedded && (i == rows / 4 || i == rows - 2))
      a.upper[i] = a.lower[i + 1] = 0;
    if (kind == Singular::localised) {
      a.upper[i] = a.lower[i + 1] = random.phase();
      null[i] = random.phase() * std::pow(0.6, std::min<std::int64_t>(std::abs(i - rows / 3), 90));
      null[i + 1] = null[i];
    }
  }
  for (std::int64_t i = 0; i < rows; ++i) {
    a.main[i] = -(a.lower[i] * null[i - (i > 0)] + a.upper[i] * null[i + (i + 1 < rows)]) / null[i];
    if (kind == Singular::embedded && (i <= rows / 4 || i == rows - 1)) a.main[i] += 1;
  }
  return finished(operators, a);
}

Tridiagonal badly_scaled(const Operators& operators, Tridiagonal a, bool rows, bool columns) {
  Generator random(operators, a.rows(), 9);
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    if (rows) scale_row(a, i, std::pow(10, 10 * random.fraction()));
    if (columns) scale_column(a, i, std::pow(10, 10 * random.fraction()));
  }
  return finished(operators, a);
}

Tridiagonal toeplitz(const Operators& operators, Value lower, Value main, Value upper,
                     std::int64_t rows) {
  return finished(operators, {Values(rows, lower), Values(rows, main), Values(rows, upper),
                              Generator(operators, rows, 1).values()});
}

}  // namespace lacuna::test::tridiagonal
