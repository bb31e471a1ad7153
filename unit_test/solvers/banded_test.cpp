// banded_solve, and what tridiagonal_solve shares with it: periodic systems and complex vectors.

#include "solvers/systems.hpp"

#include <lacuna/linalg/tridiagonal_matmul.hpp>

#include <cmath>

namespace lacuna::test::solvers {
namespace {

struct BandCase {
  int lower;
  int upper;
  int rows;
  int outer;
  int inner;
  bool one_matrix;
  Boundary boundary;
  bool is_dominant;
};

Value& band_entry(LineCall& call, std::int64_t d, std::int64_t outer, std::int64_t row,
                  std::int64_t inner) {
  const Indices& shape = call.diagonals.shape;
  return call.diagonals
      .elements[((d * shape[1] + outer % shape[1]) * shape[2] + row) * shape[3] + inner % shape[3]];
}

/// Unless it is dominant, pairs of its rows are those of a dominant one, exchanged.
LineCall line_call(const Solvers& solvers, Dice& dice, const BandCase& band) {
  const int count = band.lower + band.upper + 1;
  const Indices shape{count, band.one_matrix ? 1 : band.outer, band.rows,
                      band.one_matrix ? 1 : band.inner};
  LineCall call{random_sides(solvers, dice, shape), band.lower,
                random_sides(solvers, dice, {band.outer, band.rows, band.inner}), band.boundary};
  const bool exchanges = !band.is_dominant && band.lower > 0 && band.upper > 0;
  for (std::int64_t line = 0; line < shape[1] * shape[3]; ++line) {
    for (int row = 0; row < band.rows; ++row) {
      const auto entry = [&](int d) -> Value& {
        return band_entry(call, d, line / shape[3], row, line % shape[3]);
      };
      const int partner = exchanges && (row ^ 1) < band.rows ? row ^ 1 : row;
      if (partner != row && row % 3 == 0) entry(band.lower) = 0;
      entry(band.lower + partner - row) = 2.0 * count;
      for (int d = 0; d < count && band.boundary == Boundary::open; ++d) {
        if (!detail::in_range(row + d - band.lower, band.rows)) entry(d) = not_a_number;
      }
    }
  }
  return call;
}

Square matrix_at(LineCall& call, std::int64_t outer, std::int64_t inner) {
  const auto rows = static_cast<int>(call.b.shape[1]);
  Square a(rows);
  for (int row = 0; row < rows; ++row) {
    for (int d = 0; d < call.diagonals.shape[0]; ++d) {
      const int column = row + d - call.lower;
      if (call.boundary == Boundary::open && !detail::in_range(column, rows)) continue;
      a(row, (column % rows + rows) % rows) += band_entry(call, d, outer, row, inner);
    }
  }
  return reference::applied(a, detail::transposes(call.op), detail::conjugates(call.op));
}

/// Of a large batch, it checks a few lines that are spread over it.
void expect_lines_solved(const Solvers& solvers, LineCall call) {
  const Outcome outcome = solvers.run_lines(call);
  const Indices& shape = call.b.shape;
  ASSERT_EQ(outcome.statuses, std::vector(shape[0] * shape[2], Status::ok));
  Solvers wide = solvers;
  wide.is_complex = solvers.is_complex || call.has_complex_b;
  const Peer peer =
      call.has_complex_b && solvers.is_single
          ? [](const Square& a,
               const Values& b) { return reference::solve<std::complex<float>>(a, b); }
          : wide.reference();
  const std::int64_t step = shape[0] * shape[2] * shape[1] * shape[1] / 200000 + 1;
  for (std::int64_t line = shape[0] * shape[2] - 1; line >= 0; line -= step) {
    const std::int64_t outer = line / shape[2];
    const std::int64_t inner = line % shape[2];
    expect_accurate(solvers, matrix_at(call, outer, inner),
                    line_of(call.b.elements, shape, outer, inner),
                    line_of(outcome.x, shape, outer, inner), peer);
  }
}

void add_imaginary_parts(const Solvers& solvers, Dice& dice, LineCall& call) {
  call.has_complex_b = true;
  for (Value& value : call.b.elements) value.imag(random_value(solvers, dice).real());
}

class Banded : public WithSolvers {};

TEST_P(Banded, SolvesRandomCases) {
  const Solvers& solvers = GetParam();
  for_each_seed([&](Dice& dice) {
    for (int turn = 0; turn < 40; ++turn) {
      const int reach = dice.among({1, 1, 2, 2, 4, 7});
      const BandCase band{dice.flip() ? reach : dice.between(0, reach),
                          dice.flip() ? reach : dice.between(0, reach),
                          dice.size(solvers.threads > 1 ? 70 : 300),
                          dice.size(9),
                          dice.among({1, 1, 3, 17}),
                          dice.flip(),
                          dice.among({Boundary::open, Boundary::periodic}),
                          dice.flip()};
      LineCall call = line_call(solvers, dice, band);
      call.op = dice.among({Op::none, Op::transpose, Op::conjugate, Op::adjoint});
      call.as_tridiagonal = band.lower == 1 && band.upper == 1 && dice.between(0, 3) > 0;
      call.in_place = dice.flip();
      call.layout = dice.one_of(every_layout);
      if (!solvers.is_complex && dice.between(0, 2) == 0) add_imaginary_parts(solvers, dice, call);
      SCOPED_TRACE(detail::concat("turn ", turn, ": ", band.lower, " + ", band.upper, ", ",
                                  band.rows, " rows"));
      expect_lines_solved(solvers, call);
    }
  });
}

/// Lengths around those of a GPU thread's rows and of a team's, with either parity of padding.
TEST_P(Banded, SolvesPeriodicTridiagonalsOfEveryLength) {
  Dice dice(1);
  for (const int rows : GetParam().affordable(
           {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 18, 31, 33, 48, 50, 63, 129, 256, 1030, 2051})) {
    for (const bool one_matrix : {false, true}) {
      for (const int inner : {1, 5}) {
        LineCall call = line_call(
            GetParam(), dice, {1, 1, rows, 2, inner, one_matrix, Boundary::periodic, dice.flip()});
        call.as_tridiagonal = true;
        call.op = dice.among({Op::none, Op::adjoint});
        SCOPED_TRACE(detail::concat(rows, " rows"));
        // The reference would take too long, so the backward error must be small outright.
        if (rows > 1000) {
          const Outcome outcome = GetParam().run_lines(call);
          EXPECT_LT(reference::backward_error(matrix_at(call, 1, 0),
                                              line_of(call.b.elements, call.b.shape, 1, 0),
                                              line_of(outcome.x, call.b.shape, 1, 0)),
                    2 * GetParam().epsilon());
        } else {
          expect_lines_solved(GetParam(), call);
        }
      }
    }
  }
}

/// Enough lines that a GPU factors the matrix once.
TEST_P(Banded, SweepsWithOneMatrix) {
  Dice dice(2);
  for (const int reach : {1, 2}) {
    for (const bool is_dominant : {false, true}) {
      const int outer = detail::runs_on_host<Exec> ? 2 : 180;
      LineCall call = line_call(
          GetParam(), dice,
          {reach, reach, 29 + int{is_dominant}, outer, 101, true, Boundary::periodic, is_dominant});
      call.as_tridiagonal = reach == 1;
      call.in_place = true;
      expect_lines_solved(GetParam(), call);
    }
  }
}

TEST_P(Banded, ReportsSingularLinesAndLeavesTheOthersAlone) {
  const Solvers& solvers = GetParam();
  for_each_seed([&](Dice& dice) {
    for (int turn = 0; turn < 16; ++turn) {
      const int reach = dice.among({1, 1, 2, 3});
      const int rows = dice.among({9, 32, 45, solvers.threads > 1 ? 64 : 2500});
      const bool one_matrix = dice.flip();
      const Boundary boundary = dice.among({Boundary::open, Boundary::periodic});
      LineCall call = line_call(
          solvers, dice, {reach, reach, rows, rows > 64 ? 3 : 35, 1, one_matrix, boundary, true});
      call.as_tridiagonal = reach == 1 && dice.flip();
      if (!solvers.is_complex && dice.flip()) add_imaginary_parts(solvers, dice, call);
      const Outcome before = solvers.run_lines(call);
      // Its rows sum to zero.
      const double drift = dice.among({1.0, 3.0});
      for (int row = 0; row < rows; ++row) {
        Value sum = 0;
        for (int d = 0; d <= 2 * reach; ++d) {
          Value& entry = band_entry(call, d, 1, row, 0);
          if (d == reach || std::isnan(entry.real())) continue;
          sum -= entry = solvers.rounded(-(d > reach ? drift : 1) - std::abs(entry) / 8);
        }
        band_entry(call, reach, 1, row, 0) = solvers.rounded(sum);
      }
      const Outcome after = solvers.run_lines(call);
      SCOPED_TRACE(detail::concat("turn ", turn, ": reach ", reach, ", ", rows, " rows"));
      for (std::int64_t line = 0; line < call.b.shape[0]; ++line) {
        const bool fails = one_matrix || line == 1;
        const Values x = line_of(after.x, call.b.shape, line, 0);
        ASSERT_EQ(after.statuses[line], fails ? Status::singular : Status::ok) << line;
        if (fails) expect_all_nan(x);
        EXPECT_TRUE(fails || x == line_of(before.x, call.b.shape, line, 0));
      }
    }
  });
}

TEST_P(Banded, ReportsNumbersThatAreNotFinite) {
  Dice dice(3);
  for (const double value : {not_a_number, inf}) {
    for (const int reach : {1, 2}) {
      for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
        LineCall call =
            line_call(GetParam(), dice, {reach, reach, 40, 4, 1, false, boundary, true});
        call.as_tridiagonal = reach == 1;
        band_entry(call, dice.between(0, 2 * reach), 0, 20, 0) = value;
        // Only one part of it, if it has two.
        if (!GetParam().is_complex) add_imaginary_parts(GetParam(), dice, call);
        call.b.elements[2 * 40 + 5].imag(value);
        const Outcome outcome = GetParam().run_lines(call);
        EXPECT_EQ(outcome.statuses,
                  (std::vector{Status::not_finite, Status::ok, Status::not_finite, Status::ok}));
        for (const int line : {0, 2}) expect_all_nan(line_of(outcome.x, call.b.shape, line, 0));
      }
    }
  }
}

/// The square of (-1, 2, -1) is far from dominant, and badly conditioned, but regular.
TEST_P(Banded, SolvesABeamWhoseRowsAreScaledAtRandom) {
  Dice dice(4);
  const int rows = GetParam().is_single ? 24 : 300;
  LineCall call = line_call(GetParam(), dice, {2, 2, rows, 3, 1, false, Boundary::open, true});
  for (int line = 0; line < 3; ++line) {
    for (int row = 0; row < rows; ++row) {
      const double scale = std::ldexp(1, line * dice.between(-20, 20));
      for (int d = 0; d < 5; ++d)
        band_entry(call, d, line, row, 0) = scale * std::array{1, -4, 6, -4, 1}[d];
    }
  }
  expect_lines_solved(GetParam(), call);
}

INSTANTIATE_TEST_SUITE_P(, Banded, testing::ValuesIn(every_solvers()),
                         testing::PrintToStringParamName());

TEST(PeriodicProduct, HasTheCornersAndTakesComplexVectors) {
  const Solvers real{"", false, false, 1, nullptr, nullptr};
  Dice dice(5);
  for (const int rows : {1, 2, 3, 50}) {
    for (const Op op : {Op::none, Op::transpose}) {
      LineCall call = line_call(real, dice, {1, 1, rows, 2, 3, false, Boundary::periodic, true});
      add_imaginary_parts(real, dice, call);
      call.op = op;
      const DeviceTensor<double> diagonals(call.diagonals);
      const DeviceTensor<Kokkos::complex<double>> x(call.b);
      const auto diagonal = [&](int d) {
        return Kokkos::subview(diagonals.view<4>(), d, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL);
      };
      const Values y =
          host_values(tridiagonal_matmul(Exec(), diagonal(0), diagonal(1), diagonal(2), x.view<3>(),
                                         {Along(1), Boundary::periodic, op}));
      EXPECT_LT(reference::backward_error(matrix_at(call, 1, 2), line_of(y, call.b.shape, 1, 2),
                                          line_of(call.b.elements, call.b.shape, 1, 2)),
                1e-15);
    }
  }
}

}  // namespace
}  // namespace lacuna::test::solvers
