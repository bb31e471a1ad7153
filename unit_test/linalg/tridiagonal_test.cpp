#include "linalg/tridiagonal_cases.hpp"

#include "support/dice.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lacuna::test::tridiagonal {
namespace {

class Tridiagonals : public WithOperators {
 protected:
  static const Operators& operators() { return GetParam(); }

  static void expect_solved(const Batch& batch, const Form& form = {}) {
    expect_accurate(operators(), batch, form, reference_solver(operators()));
  }

  static void expect_near(const Solution& solution, const Values& expected) {
    EXPECT_EQ(solution.status, Status::ok);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_LE(std::abs(solution.x.at(i) - expected[i]), 16 * operators().epsilon()) << i;
    }
  }

  static void expect_failure(const Solution& solution, Status status) {
    EXPECT_EQ(solution.status, status);
    EXPECT_TRUE(std::all_of(solution.x.begin(), solution.x.end(), [](Value x) {
      return std::isnan(x.real()) && (!operators().is_complex || std::isnan(x.imag()));
    }));
  }

  static std::int64_t count_solved(const std::vector<Solution>& solutions) {
    return std::count_if(solutions.begin(), solutions.end(),
                         [](const Solution& x) { return x.status == Status::ok; });
  }

  /// `spoil(system, row)` must fail that member, at any row, and change no bit of the others.
  static void expect_isolated(Status status,
                              const std::function<void(Tridiagonal&, std::int64_t)>& spoil) {
    for (const std::int64_t rows : affordable({2, 7, 20, 90, 4500})) {
      const Indices places{0, 1, rows / 2, rows / 16 * 8, rows - 2, rows - 1};
      const Batch good = batch_of(operators(), Kind::dominant, rows, 8);
      Batch bad = good;
      for (std::size_t k = 0; k < places.size(); ++k) spoil(bad[k + 1], places[k]);
      for (const int turn : {0, 1}) {
        SCOPED_TRACE(detail::concat(rows, " rows, turn ", turn));
        Form form{2 * turn, 4};
        form.output = rows % 4 == 0 ? Layout::right : Layout::left;
        form.pivoting = (turn + rows / 20) % 2 == 0 ? Pivoting::partial : Pivoting::none;
        const auto expected = operators().solve(good, form);
        const auto actual = operators().solve(bad, form);
        for (const int member : {0, 7}) {
          EXPECT_EQ(actual[member].status, Status::ok);
          EXPECT_TRUE(actual[member].x == expected[member].x);
        }
        for (int member = 1; member < 7; ++member) expect_failure(actual[member], status);
      }
    }
  }
};

TEST_P(Tridiagonals, SmallCasesThatOtherLibrariesGotWrong) {
  const double nan = not_a_number;
  const Tridiagonal corners{{nan, 1, 1}, {2, 2, 2}, {1, 1, nan}, {4, 8, 8}};
  const Tridiagonal zero_pivot{{0, 1, 1}, {0, 0, 1}, {1, 1, 0}, {2, 4, 5}};
  for (const Solution& x : operators().solve({corners, zero_pivot})) expect_near(x, {1, 2, 3});
  Form form;
  form.pivoting = Pivoting::none;
  const auto unpivoted = operators().solve({corners, zero_pivot}, form);
  expect_near(unpivoted[0], {1, 2, 3});
  expect_failure(unpivoted[1], Status::singular);
  form.op = Op::transpose;
  expect_near(operators().solve({{{nan, 1}, {1, 1}, {0, nan}, {2, 1}}}, form)[0], {1, 1});
  // 49 times its rounded inverse is not 1.
  EXPECT_EQ(operators().solve({{{nan}, {49}, {nan}, {49}}})[0].x, Values{1});
}

TEST_P(Tridiagonals, AreAsAccurateAsTheSequentialSolver) {
  expect_accurate_on_every_kind(operators(), affordable({1, 2, 3, 8, 9, 50, 129, 1000, 9001}),
                                reference_solver(operators()));
}

TEST_P(Tridiagonals, ConstantDiagonalsCauseNoGrowth) {
  // Each has one solution that decays in each direction, so its condition does not grow with size.
  Batch batch;
  for (const double small : {-0.95, -0.6, 0.3, 0.8, 0.99}) {
    for (const double large : {1.02, 1.3, -1.6}) {
      const Value root = operators().is_complex ? std::polar(large, 0.8) : large;
      const auto rows = affordable({130, 4200}).back();
      batch.push_back(toeplitz(operators(), small * root, -small - root, 1, rows));
    }
  }
  Form form;
  expect_solved(batch, form);
  form.op = Op::adjoint;
  expect_solved(batch, form);
}

TEST_P(Tridiagonals, EverySizeAtTheEdgeOfAPath) {
  Indices sizes{255, 256, 257, 511, 512, 513, 1024, 1025, 2047, 2048, 2049, 4096, 4097, 6144, 6145};
  for (int rows = 1; rows < 35; ++rows) sizes.push_back(rows);
  sizes.insert(sizes.end(), {72, 73});
  for (const std::int64_t rows : affordable(sizes)) {
    const std::int64_t count = rows < 35 && operators().threads == 1 ? 131 : 5;
    const Batch batch = batch_of(operators(), Kind::random, rows, count);
    expect_solved(batch, {0, count});
    expect_solved(batch, {2, count});
    expect_solved({batch[0]});
  }
}

TEST_P(Tridiagonals, ASystemOfThreeLevelsOfTiles) {
#ifndef LACUNA_FULL_TESTS
  if (detail::runs_on_host<Exec>) GTEST_SKIP() << "a CPU has two levels at any size";
#endif
  const std::int64_t rows = affordable({130, 600001}).back();
  for (const Kind kind : {Kind::random, Kind::zero_diagonal, Kind::helmholtz}) {
    expect_solved(batch_of(operators(), kind, rows, 1));
  }
}

TEST_P(Tridiagonals, EveryLayoutAxisAndOp) {
  for (const std::int64_t rows : affordable({5, 37, 4100})) {
    const std::int64_t inner = rows < 100 && operators().threads == 1 ? 35 : 2;
    const Batch batch = batch_of(operators(), Kind::dominant, rows, 2 * inner);
    for_forms(inner, [&](const Form& form) { expect_solved(batch, form); });
  }
}

TEST_P(Tridiagonals, RandomSizesAndForms) {
  for_each_seed([](Dice& dice) {
    const int rows = dice.size(static_cast<int>(affordable({130, 9000}).back()));
    const int inner = dice.size(operators().threads == 1 && rows < 300 ? 70 : 3);
    Form form{dice.between(0, 2),
              inner,
              dice.one_of(every_layout),
              dice.one_of(every_layout),
              dice.one_of(every_layout),
              dice.flip(),
              dice.flip()};
    form.op = dice.among({Op::none, Op::transpose, Op::conjugate, Op::adjoint});
    form.pivoting = dice.among({Pivoting::partial, Pivoting::none});
    const Kind kind = form.pivoting == Pivoting::none ? Kind::dominant : Kind::random;
    expect_solved(batch_of(operators(), kind, rows, inner * dice.size(3)), form);
  });
}

TEST_P(Tridiagonals, LongInterleavedSystems) {
  const std::int64_t rows = affordable({130, 4200}).back();
  const std::int64_t count = operators().threads == 1 ? 70 : 6;
  Batch batch = batch_of(operators(), Kind::random, rows, count);
  expect_solved(batch, {0, count});
  Form form{1, count / 2};
  form.in_place = true;
  form.op = Op::adjoint;
  expect_solved(batch, form);
  batch[3].b[rows - 1] = inf;
  batch.back().lower[64] = batch.back().main[64] = batch.back().upper[64] = 0;
  const auto solutions = operators().solve(batch, form);
  expect_failure(solutions[3], Status::not_finite);
  expect_failure(solutions.back(), Status::singular);
  EXPECT_EQ(count_solved(solutions), count - 2);
}

TEST_P(Tridiagonals, ASharedMatrixGivesTheBitsOfItsCopies) {
  for (const std::int64_t rows : {1, 6, 50}) {
    Form form{1, 72};
    form.shares_inner = true;
    Batch batch = batch_of(operators(), Kind::random, rows, 3 * form.inner);
    batch[72].lower = batch[72].main = batch[72].upper = Values(rows);
    batch[149].b[0] = inf;
    Batch copies;
    for (int member = 0; member < 216; ++member) copies.push_back(effective(batch, form, member));
    const auto shared = operators().solve(batch, form);
    const auto apart = operators().solve(copies, {1, 72});
    for (int member = 0; member < 216; ++member) {
      const Status otherwise = member == 149 ? Status::not_finite : Status::ok;
      ASSERT_EQ(shared[member].status, member / 72 == 1 ? Status::singular : otherwise);
      expect_unchanged(shared[member].x, apart[member].x);
    }
  }
}

TEST_P(Tridiagonals, ManySidesOfOneMatrix) {
  // A GPU factors the matrix once only for half a million unknowns.
  const std::int64_t unknowns = detail::runs_on_host<Exec> ? 0 : 1 << 19;
  const std::pair<std::int64_t, Kind> cases[] = {
      {9, Kind::random},         {16, Kind::dominant},        {17, Kind::tiny_diagonal},
      {32, Kind::zero_diagonal}, {47, Kind::singular_blocks}, {48, Kind::scaled_columns},
      {200, Kind::dominant},     {333, Kind::growing_spikes}, {512, Kind::zero_diagonal},
      {1024, Kind::random}};
  int turn = 0;
  for (const auto& [rows, kind] : cases) {
    if (affordable({rows}).empty()) continue;
    SCOPED_TRACE(detail::concat(rows, " rows"));
    Form form{++turn % 3, unknowns / rows / 2 + 19};
    form.shares_outer = form.shares_inner = true;
    form.in_place = turn % 2 == 0;
    form.op = static_cast<Op>(turn % 4);
    form.pivoting = kind == Kind::dominant ? Pivoting::none : Pivoting::partial;
    Batch batch = batch_of(operators(), kind, rows, 2 * form.inner);
    expect_solved(batch, form);
    if (turn % 3 != 2) continue;

    batch[5].b[rows / 2] = not_a_number;
    const auto solutions = operators().solve(batch, form);
    expect_failure(solutions[5], Status::not_finite);
    EXPECT_EQ(count_solved(solutions), size_of(batch) - 1);
    batch[0].lower[rows - 3] = batch[0].main[rows - 3] = batch[0].upper[rows - 3] = 0;
    expect_failure(operators().solve(batch, form).back(), Status::singular);
  }
}

TEST_P(Tridiagonals, ASingularMemberFailsAlone) {
  expect_isolated(Status::singular, [](Tridiagonal& a, std::int64_t row) {
    a.lower[row] = a.main[row] = a.upper[row] = 0;
  });
  expect_isolated(Status::singular, [](Tridiagonal& a, std::int64_t column) {
    a.main[column] = 0;
    if (column > 0) a.upper[column - 1] = 0;
    if (column + 1 < a.rows()) a.lower[column + 1] = 0;
  });
}

TEST_P(Tridiagonals, EqualRowsAndOddZeroDiagonalsAreSingular) {
  for (const std::int64_t rows : affordable({3, 21, 129, 4501})) {
    Batch batch{toeplitz(operators(), 0.3, 0, 0.3, rows)};
    for (const std::int64_t row : {std::int64_t{0}, rows / 2, rows - 2}) {
      Tridiagonal a = system_of(operators(), Kind::dominant, rows, 1);
      a.main[row] = a.upper[row] = a.lower[row + 1] = a.main[row + 1] = a.b[0] * 49.0;
      a.lower[row] = a.upper[row + 1] = 0;
      if (row > 0) a.upper[row - 1] = 0;
      if (row + 2 < rows) a.lower[row + 2] = 0;
      batch.push_back(operators().rounded(a));
    }
    for (const Solution& x : operators().solve(batch)) expect_failure(x, Status::singular);
  }
}

TEST_P(Tridiagonals, ThoseSingularToWorkingPrecisionFailAlone) {
  int turn = 0;
  for (const std::int64_t rows : affordable({4, 8, 9, 40, 129, 1000, 4096, 4097, 20000})) {
    Batch batch;
    for (unsigned seed = 0; seed < 8; ++seed) {
      const Tridiagonal a =
          singular_system(operators(), static_cast<Singular>(seed), rows, seed + ++turn);
      batch.insert(batch.end(), {a, badly_scaled(operators(), a, turn % 2 == 0, turn % 2 != 0),
                                 system_of(operators(), Kind::dominant, rows, seed)});
      // Whatever the right-hand side is.
      batch[batch.size() - 2].b = Values(rows);
    }
    const Form forms[] = {{2, 8},
                          {0, 24, Layout::right, Layout::right, Layout::right, false, false, true,
                           Op::adjoint, Pivoting::none}};
    for (const Form& form : forms) {
      const auto solutions = operators().solve(batch, form);
      for (std::size_t member = 0; member < batch.size(); ++member) {
        SCOPED_TRACE(detail::concat(rows, " rows along ", form.along, ", member ", member));
        if (member % 3 == 2) {
          EXPECT_EQ(solutions[member].status, Status::ok);
        } else {
          expect_failure(solutions[member], Status::singular);
        }
      }
    }
  }
}

/// The row is first or last in a GPU's tile. From there the null vector halves twice, and then
/// falls to a hundredth at each row.
TEST_P(Tridiagonals, OneWeakRowBesideADominantTileIsSingular) {
  constexpr double mains[] = {0.5 + 0.5, 2 + 0.5, 2 + 0.01};
  for (const std::int64_t rows : affordable({96, 8192})) {
    for (const std::int64_t weak : {rows / 2 - 1, rows / 2}) {
      SCOPED_TRACE(detail::concat("row ", weak, " of ", rows));
      Tridiagonal a = toeplitz(operators(), -0.3, 0.3 * (100 + 0.01), -0.3, rows);
      for (int k = -2; k <= 2; ++k) a.main[weak + k] = 0.3 * mains[std::abs(k)];
      expect_failure(operators().solve({operators().rounded(a)})[0], Status::singular);
    }
  }
}

TEST_P(Tridiagonals, ANeumannLineIsSingularAloneOrSharedUntilItIsPinned) {
  for (const std::int64_t rows : affordable({6, 40, 1024, 4097, 300000})) {
    SCOPED_TRACE(detail::concat(rows, " rows"));
    Tridiagonal a = singular_system(operators(), Singular::neumann_in_tenths, rows, 0);
    a.b = Values(rows, 1);
    expect_failure(operators().solve({a})[0], Status::singular);
    if (rows > 1024) continue;
    // A GPU factors the matrix once only for half a million unknowns.
    Form form{2, rows == 1024 && !detail::runs_on_host<Exec> ? 512 : 40};
    form.shares_inner = true;
    expect_failure(operators().solve(Batch(form.inner, a), form).back(), Status::singular);
    a.main[0] = 1;
    a.upper[0] = a.b[0] = 0;
    expect_solved(Batch(form.inner, a), form);
  }
}

TEST_P(Tridiagonals, ScalingAndAZeroSideMakeNoRegularOneSingular) {
  for (const std::int64_t rows : affordable({7, 100, 4096, 9000})) {
    const Tridiagonal dominant = system_of(operators(), Kind::dominant, rows, 1);
    Batch batch{dominant, badly_scaled(operators(), dominant, true, false),
                badly_scaled(operators(), dominant, false, true)};
    if (!operators().is_single) batch.push_back(badly_scaled(operators(), dominant, true, true));
    if (!operators().is_single || rows <= 4096) {
      const Tridiagonal laplacian = system_of(operators(), Kind::laplacian, rows, 1);
      batch.insert(batch.end(), {laplacian, badly_scaled(operators(), laplacian, false, true)});
    }
    EXPECT_EQ(count_solved(operators().solve(batch)), size_of(batch)) << rows << " rows";
    for (Tridiagonal& a : batch) a.b = Values(rows);
    for (const Solution& x : operators().solve(batch)) expect_near(x, Values(rows));
  }
}

TEST_P(Tridiagonals, AMemberThatIsNotFiniteFailsAlone) {
  const auto flaw = Status::not_finite;
  expect_isolated(flaw, [](Tridiagonal& a, auto row) { a.b[row] = not_a_number; });
  expect_isolated(flaw, [](Tridiagonal& a, auto row) { a.main[row] = inf; });
  expect_isolated(flaw, [](Tridiagonal& a, auto row) { a.lower[row + (row == 0)] = -inf; });
  expect_isolated(flaw, [](Tridiagonal& a, auto row) { a.upper[row - (row > 0)] = not_a_number; });
  // One unknown overflows, and no other depends on it.
  const double large = operators().is_single ? 0x1p100 : 0x1p900;
  expect_isolated(flaw, [=](Tridiagonal& a, auto row) {
    a.lower = a.upper = Values(a.rows());
    a.main[row] = 1 / large;
    a.b[row] = large;
  });
}

TEST_P(Tridiagonals, TheBitsRepeatAtAnyAlignment) {
  for (const std::int64_t rows : affordable({7, 100, 9000})) {
    const Batch batch = batch_of(operators(), Kind::random, rows, 5);
    const auto first = operators().solve(batch, {2, 5});
    const auto again =
        operators().solve(batch, {2, 5, Layout::padded, Layout::padded, Layout::padded});
    for (int member = 0; member < 5; ++member) EXPECT_TRUE(first[member].x == again[member].x);
  }
}

TEST_P(Tridiagonals, TheProductIsExactOnIntegers) {
  const Indices shapes[] = {{1, 3}, {2, 1}, {7, 35}, {131, 2}, {4099, 1}, {3, 4099}};
  for (const Indices& shape : shapes) {
    const std::int64_t rows = shape[0];
    Batch batch;
    for (unsigned seed = 0; seed < 8 * shape[1]; seed += 4) {
      // Seeding is slow, and a prime period hides no wrong index.
      if (size_of(batch) >= 13) {
        batch.push_back(batch[batch.size() - 13]);
        continue;
      }
      Tridiagonal a{random_integers(rows, seed), random_integers(rows, seed + 1),
                    random_integers(rows, seed + 2), random_integers(rows, seed + 3)};
      a.lower.front() = a.upper.back() = not_a_number;
      batch.push_back(operators().rounded(a));
    }
    for_forms(shape[1], [&](const Form& form) {
      const auto products = operators().multiply(batch, form);
      for (std::int64_t member = 0; member < size_of(batch); ++member) {
        const Tridiagonal a = effective(batch, form, member);
        ASSERT_TRUE(products[member] == reference::multiply(a, a.b)) << rows << " rows";
      }
    });
  }
}

INSTANTIATE_TEST_SUITE_P(, Tridiagonals, testing::ValuesIn(every_operators()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lacuna::test::tridiagonal
