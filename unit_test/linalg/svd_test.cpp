// What every scalar type and schedule must compute.

#include <linalg/svd_samples.hpp>
#include <support/dice.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace lacuna::test::svd_tests {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Wanted every_wanted[] = {Wanted::values, Wanted::thin, Wanted::full};

/// One size for each schedule, tall and wide.
const std::vector<Size> typical_sizes = {{3, 3},  {2, 4}, {7, 6}, {5, 13},
                                         {40, 9}, {6, 1}, {1, 1}, {1, 70}};

/// More than a CPU's lanes or a GPU team's members, and no multiple of either.
constexpr int several = 35;

bool is_same(const Decomposition& a, const Decomposition& b) {
  return a.u.entries == b.u.entries && a.s == b.s && a.v.entries == b.v.entries;
}

class Svd : public testing::TestWithParam<Solver> {
 protected:
  static const Precision& precision() { return GetParam().precision; }
  static Decompositions solve(const Batch& batch, const Request& request = {}) {
    return GetParam().solve(batch, request);
  }

  static void for_sizes(const std::vector<Size>& sizes, const std::function<void(Size)>& test) {
    for (const Size size : sizes) {
      const bool is_line = std::min(size.rows, size.cols) == 1;
      if (!is_line && std::max(size.rows, size.cols) > GetParam().most_rows) continue;
      SCOPED_TRACE(testing::Message() << size.rows << " x " << size.cols);
      test(size);
    }
  }

  /// The bound that docs/reference/svd.md states.
  static double tolerance(const DenseMatrix& a) {
    const bool is_line = std::min(a.rows, a.cols) == 1;
    const auto length = static_cast<double>(is_line ? 4 : std::max(a.rows, a.cols));
    return 4 * std::sqrt(length + 4) * precision().epsilon;
  }

  static void expect_right(const DenseMatrix& a, const Decomposition& result, Wanted wanted) {
    ASSERT_EQ(result.status, Status::ok);
    ASSERT_TRUE(std::is_sorted(result.s.rbegin(), result.s.rend()));
    // A subnormal value is rounded to a multiple of the least one.
    const long double error = tolerance(a) * reference::frobenius_norm(a) +
                              static_cast<long double>(result.s.size()) * precision().least;
    if (wanted == Wanted::values) {
      const auto expected = reference::singular_values(a);
      for (std::size_t k = 0; k < expected.size(); ++k) {
        ASSERT_LE(std::abs(result.s[k] - expected[k]), error) << "value " << k;
      }
      return;
    }
    EXPECT_GE(result.s.back(), 0);
    EXPECT_LE(reference::residual(a, result.u, result.s, result.v), error);
    EXPECT_LE(reference::orthonormality_error(result.u), tolerance(a));
    EXPECT_LE(reference::orthonormality_error(result.v), tolerance(a));
  }

  static void expect_solved(const Batch& batch, const Request& request,
                            const std::vector<std::string>& names = {}) {
    const Decompositions results = solve(batch, request);
    for (std::size_t member = 0; member < batch.size(); ++member) {
      SCOPED_TRACE(testing::Message()
                   << "wanted " << static_cast<int>(request.wanted) << ", member " << member << ' '
                   << (names.empty() ? "" : names[member]));
      expect_right(batch[member], results[member], request.wanted);
    }
  }

  static void expect_failed(const Decomposition& result, Status status) {
    EXPECT_EQ(result.status, status);
    const auto is_nan = [](Value x) { return std::isnan(x.real()); };
    EXPECT_TRUE(std::all_of(result.s.begin(), result.s.end(), is_nan));
    EXPECT_TRUE(std::all_of(result.u.entries.begin(), result.u.entries.end(), is_nan));
    EXPECT_TRUE(std::all_of(result.v.entries.begin(), result.v.entries.end(), is_nan));
  }
};

TEST_P(Svd, DecomposesEverySmallShape) {
  std::vector<Size> sizes(81);
  for (int cell = 0; cell < 81; ++cell) sizes[cell] = {cell / 9 + 1, cell % 9 + 1};
  for_sizes(sizes, [](Size size) {
    for (const Wanted wanted : every_wanted) {
      expect_solved(random_batch(precision(), size, 1), {wanted});
      expect_solved(random_batch(precision(), size, 9), {wanted});
    }
  });
}

TEST_P(Svd, DecomposesShapesAtTheEdgesOfItsSchedules) {
  std::vector<Size> sizes = {{15, 10}, {16, 10}, {17, 16}, {31, 32}, {33, 33},  {64, 64},
                             {65, 64}, {3, 130}, {300, 2}, {97, 64}, {100, 101}};
#ifdef LACUNA_FULL_TESTS
  sizes.insert(sizes.end(), {{257, 257}, {530, 520}, {600, 33}});
#endif
  for_sizes(sizes, [](Size size) {
    const int count = size.rows * size.cols > 2000 ? 1 : 9;
    expect_solved(random_batch(precision(), size, count), {Wanted::thin});
    if (size.rows != size.cols) expect_solved(random_batch(precision(), size, 1), {Wanted::full});
  });
}

TEST_P(Svd, DecomposesRandomShapes) {
  for_each_seed([](Dice& dice) {
    for_sizes({{dice.size(40), dice.size(40)}}, [&](Size size) {
      const Wanted wanted = dice.one_of(every_wanted);
      expect_solved(random_batch(precision(), size, dice.size(18)), {wanted});
    });
  });
}

TEST_P(Svd, DecomposesVeryTallMatrices) {
  for_sizes({{50000, 3}, {8, 5000}},
            [](Size size) { expect_solved(random_batch(precision(), size, 2), {Wanted::thin}); });
}

/// Equal terms round the same way, so a plain sum's error would grow with their number.
TEST_P(Svd, KeepsItsAccuracyOnLongConstantColumns) {
  for_sizes({{500000, 2}}, [](Size size) {
    DenseMatrix a(size.rows, size.cols);
    std::fill(a.entries.begin(), a.entries.end(), precision().round(std::sqrt(0.1)));
    const double norm = 1000 * a.entries[0].real();
    const Decomposition result = solve({a}, {Wanted::values})[0];
    ASSERT_EQ(result.status, Status::ok);
    EXPECT_NEAR(result.s[0], norm, 128 * precision().epsilon * norm);
    EXPECT_NEAR(result.s[1], 0, 128 * precision().epsilon * norm);
  });
}

TEST_P(Svd, DecomposesHardMatrices) {
  std::vector<Size> sizes = typical_sizes;
  sizes.insert(sizes.end(), {{2, 2}, {4, 4}, {16, 16}, {32, 32}});
#ifdef LACUNA_FULL_TESTS
  sizes.insert(sizes.end(), {{64, 64}, {130, 70}});
#endif
  for_sizes(sizes, [](Size size) {
    const NamedBatch hard = hard_matrices(precision(), size);
    if (size.cols <= 16) expect_solved(hard.members, {Wanted::values}, hard.names);
    expect_solved(hard.members, {Wanted::full}, hard.names);
    for (std::size_t member = 0; member < hard.names.size(); ++member) {
      expect_solved({hard.members[member]}, {Wanted::thin}, {hard.names[member]});
    }
  });
}

/// Where all values are equal, rounding errors alone choose the rotations, and could do so for
/// ever.
TEST_P(Svd, ConvergesOnManyUnitaryMatrices) {
  for_sizes({{2, 2}, {3, 3}, {6, 6}}, [](Size size) {
    Batch batch;
    const int count = GetParam().most_rows < 100 ? several : 2000;
    for (const auto& result : solve(random_batch(precision(), size, count)))
      batch.push_back(result.u);
    expect_solved(batch, {Wanted::thin});
  });
}

TEST_P(Svd, KeepsTheSmallValuesOfGradedColumnsAccurate) {
  const double range = precision().epsilon > 1e-10 ? 1e20 : 1e250;
  for_sizes({{4, 3}, {16, 8}, {60, 30}}, [&](Size size) {
    const DenseMatrix a = graded_columns(precision(), size, range);
    const auto expected = reference::singular_values(a);
    for (const int count : {1, 9}) {
      const auto actual = solve(Batch(count, a), {Wanted::values})[0].s;
      for (std::size_t k = 0; k < expected.size(); ++k) {
        EXPECT_NEAR(actual[k] / expected[k], 1, tolerance(a))
            << "value " << k << ", batch of " << count;
      }
    }
  });
}

TEST_P(Svd, GivesTheMagnitudesOfADiagonalExactly) {
  const DenseMatrix a(3, 3, {3, 0, 0, 0, 0, 0, 0, 0, -49});
  const Decomposition result = solve({a})[0];
  EXPECT_EQ(result.s, (std::vector<double>{49, 3, 0}));
  EXPECT_EQ(reference::residual(a, result.u, result.s, result.v), 0);
}

TEST_P(Svd, GivesTheSameBitsWhateverTheLayoutAndTheNeighbours) {
  for_sizes(typical_sizes, [](Size size) {
    Batch batch = hard_matrices(precision(), size).members;
    const Decompositions first = solve(batch, {Wanted::full});
    std::reverse(batch.begin(), batch.end());
    for (const Storage storage :
         {Storage::column_major, Storage::padded_columns, Storage::strided}) {
      const Decompositions again = solve(batch, {Wanted::full, storage});
      EXPECT_TRUE(std::equal(first.begin(), first.end(), again.rbegin(), is_same))
          << "storage " << static_cast<int>(storage);
    }
  });
}

TEST_P(Svd, FailsOnlyTheMembersThatAreNotFinite) {
  for_sizes(typical_sizes, [](Size size) {
    Batch batch = random_batch(precision(), size, several);
    batch[0].entries.front() = nan;
    batch[17].entries.back() = precision().is_complex ? Value(1, nan) : nan;
    batch[34].entries.back() = -infinity;
    // Finite, but its largest value is not.
    const bool overflows = size.rows * size.cols > 1;
    if (overflows) batch[5].entries.assign(batch[5].entries.size(), precision().highest);
    for (const Wanted wanted : every_wanted) {
      const Decompositions results = solve(batch, {wanted});
      for (int member = 0; member < several; ++member) {
        if (member % 17 == 0 || (member == 5 && overflows)) {
          expect_failed(results[member], Status::not_finite);
        } else {
          expect_right(batch[member], results[member], wanted);
        }
      }
    }
  });
}

/// A CPU has such a member's rows in its lanes.
TEST_P(Svd, FailsALoneMemberWhicheverRowIsNotFinite) {
  for_sizes({{19, 3}}, [](Size size) {
    for (int row = 0; row < size.rows; ++row) {
      Batch batch = random_batch(precision(), size, 1);
      batch[0](row, 1) = row % 2 == 0 ? nan : -infinity;
      expect_failed(solve(batch)[0], Status::not_finite);
    }
  });
}

TEST_P(Svd, ReportsMembersThatDoNotConverge) {
  for_sizes({{4, 4}, {9, 8}, {40, 40}}, [](Size size) {
    Batch batch = random_batch(precision(), size, 9);
    batch[1] = DenseMatrix(size.rows, size.cols);
    batch[1](1, 0) = 2;
    const Decompositions results = solve(batch, {Wanted::thin, Storage::row_major, 1});
    expect_failed(results[0], Status::not_converged);
    expect_right(batch[1], results[1], Wanted::thin);
    expect_failed(results[2], Status::not_converged);
    expect_failed(solve({batch[0]}, {Wanted::thin, Storage::row_major, 1})[0],
                  Status::not_converged);
  });
}

TEST_P(Svd, GivesMatricesWithoutEntriesTheIdentityAsTheirFullFactor) {
  for_sizes({{3, 0}, {0, 2}, {0, 0}}, [](Size size) {
    for (const Wanted wanted : every_wanted) {
      for (const auto& result : solve(Batch(2, DenseMatrix(size.rows, size.cols)), {wanted})) {
        EXPECT_EQ(result.status, Status::ok);
        EXPECT_EQ(reference::orthonormality_error(result.u), 0);
        EXPECT_EQ(reference::orthonormality_error(result.v), 0);
      }
    }
  });
}

TEST_P(Svd, KeepsTheSignOfAColumnWhoseSquareUnderflows) {
  for (const double scale : {1.0, 0x1p-90, precision().least, precision().highest / 8}) {
    const reference::Values entries = {-3 * scale, precision().round(-4 * scale)};
    const Decomposition column = solve({DenseMatrix(2, 1, entries)})[0];
    const Decomposition row = solve({DenseMatrix(1, 2, entries)})[0];
    EXPECT_NEAR(column.s[0] / scale, 5, 5 * precision().epsilon);
    EXPECT_NEAR(column.u.entries[0].real(), -0.6, precision().epsilon);
    EXPECT_NEAR(column.u.entries[1].real(), -0.8, precision().epsilon);
    EXPECT_EQ(column.v.entries, reference::Values{1});
    EXPECT_TRUE(is_same(column, {row.v, row.s, row.u, row.status}));
  }
  const Decomposition zero = solve({DenseMatrix(2, 1)})[0];
  EXPECT_TRUE(is_same(zero, {{2, 1, {1, 0}}, {0}, {1, 1, {1}}, Status::ok}));
}

TEST_P(Svd, DecomposesLinesOfAnyLength) {
  for_sizes(
      {{16, 1}, {17, 1}, {1, 257}, {512, 1}, {513, 1}, {2047, 1}, {2048, 1}, {1, 2049}, {4200, 1}},
      [](Size size) {
        const NamedBatch hard = hard_matrices(precision(), size);
        expect_solved(hard.members, {Wanted::thin, Storage::column_major}, hard.names);
        expect_solved(hard.members, {Wanted::values}, hard.names);
      });
  expect_solved(random_batch(precision(), {300000, 1}, 2), {Wanted::thin});
#ifdef LACUNA_FULL_TESTS
  expect_solved(random_batch(precision(), {1, 5000000}, 1), {Wanted::thin});
#endif
}

std::string name_of(const testing::TestParamInfo<Solver>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Real, Svd, testing::ValuesIn(real_solvers()), name_of);
INSTANTIATE_TEST_SUITE_P(Complex, Svd, testing::ValuesIn(complex_solvers()), name_of);

}  // namespace
}  // namespace lacuna::test::svd_tests
