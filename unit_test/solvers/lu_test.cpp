#include "solvers/systems.hpp"

#include <lacuna/linalg/detail/solvers/numbers.hpp>

#include <cmath>

namespace lacuna::test::solvers {
namespace {

constexpr Form every_form[] = {Form::shared,        Form::shared_untidy,    Form::own,
                               Form::dense_by_rows, Form::dense_by_columns, Form::dense_scattered};
constexpr Method direct_methods[] = {Method::solve, Method::factor_and_solve};

class Lu : public WithSolvers {};

TEST_P(Lu, SolvesEveryKindAccurately) {
  expect_solved_on_every_kind(GetParam(), {1, 2, 3, 4, 5, 8, 13, 22, 33, 54, 100},
                              GetParam().reference());
}

TEST_P(Lu, TakesEveryFormOpAndLayout) {
  Dice dice(2);
  for (const Form form : every_form) {
    for (const Op op : {Op::none, Op::transpose, Op::conjugate, Op::adjoint}) {
      for (const Method method : direct_methods) {
        Call call = call_of(GetParam(), dice, dice.among({2, 19}), 41, Structure::scattered,
                            dice.among({Kind::dominant, Kind::tiny_diagonal}), 3);
        call.form = form;
        call.op = op;
        call.method = method;
        call.in_place = dice.flip();
        call.layout = dice.one_of(every_layout);
        expect_solved(GetParam(), call, GetParam().reference());
      }
    }
  }
}

TEST_P(Lu, SolvesRandomHardCases) {
  for_each_seed([&](Dice& dice) {
    for (int turn = 0; turn < 12; ++turn) {
      const int rows = dice.size(GetParam().threads > 1 ? 50 : 150);
      const Structure structure = dice.one_of(every_structure);
      Call call = call_of(GetParam(), dice, dice.size(20), rows, structure, Kind::dominant,
                          dice.between(1, 3));
      // Members that need different treatment, side by side.
      for (Square& a : call.members) {
        const Kind kind = dice.one_of(every_kind);
        if (kind != Kind::random) a = matrix_of(GetParam(), dice, rows, structure, kind);
      }
      call.form = dice.one_of(every_form);
      call.method = dice.one_of(direct_methods);
      call.op = dice.among({Op::none, Op::transpose});
      call.in_place = dice.flip();
      expect_solved(GetParam(), call, GetParam().reference());
    }
  });
}

TEST_P(Lu, SolvesLargeMembers) {
  Dice dice(3);
  for (const int rows : GetParam().affordable({200, 512})) {
    for (const Method method : direct_methods) {
      Call call = call_of(GetParam(), dice, 3, rows, Structure::grid, Kind::dominant);
      call.members[1] = matrix_of(GetParam(), dice, rows, Structure::grid, Kind::tiny_diagonal);
      call.method = method;
      expect_solved(GetParam(), call, GetParam().reference());
      call.form = Form::dense_by_columns;
      expect_solved(GetParam(), call, GetParam().reference());
    }
  }
}

/// The first right-hand side is solved by any factors, and then the second by none with fixed
/// pivots.
TEST_P(Lu, FinishesInPlaceWhatTheFirstPassLeaves) {
  Dice dice(4);
  for (const Method method : direct_methods) {
    Call call = call_of(GetParam(), dice, 4, 60, Structure::chain, Kind::tiny_diagonal, 3);
    for (std::size_t k = 0; k < call.b.elements.size(); k += 3) call.b.elements[k] = 0;
    call.method = method;
    call.in_place = true;
    expect_solved(GetParam(), call, GetParam().reference());
  }
}

/// Partial pivoting doubles the last column in every step.
TEST_P(Lu, NeverCallsASolutionOkThatGrowthHasSpoilt) {
  Dice dice(5);
  Call call = call_of(GetParam(), dice, 1, 64, Structure::full, Kind::random);
  Square& a = call.members[0];
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.rows; ++j) a(i, j) = i == j || j == a.rows - 1 ? 1 : i > j ? -1 : 0;
  }
  call.form = Form::dense_by_rows;
  const Outcome outcome = GetParam().run(call);
  if (outcome.statuses[0] != Status::ok) return expect_all_nan(outcome.x);
  EXPECT_LT(reference::backward_error(a, call.b.elements, outcome.x), 70 * GetParam().epsilon());
}

/// Unless its rows are scaled, the first pivot wipes out the others.
TEST_P(Lu, KeepsFactorsThatWorkForAMemberInDoubt) {
  Dice dice(9);
  for (const Method method : direct_methods) {
    Call call = call_of(GetParam(), dice, 5, 3, Structure::full, Kind::dominant);
    call.members[2].entries = {1, 0x1p70, 0x1p70, 1, 1, 0, 1, 0, 1};
    call.b.elements.assign(15, 2);
    call.b.elements[6] = 0x1p71;
    call.method = method;
    const Outcome outcome = GetParam().run(call);
    EXPECT_EQ(outcome.statuses, std::vector(5, Status::ok));
    for (const Value x : line_of(outcome.x, call.b.shape, 2, 0)) EXPECT_LT(std::abs(x - 1.0), 1e-6);
  }
}

enum class Defect { zero_row, zero_column, combined_rows, combined_columns, laplacian, drift };

Square singular_matrix(const Solvers& solvers, Dice& dice, Square a, Defect defect) {
  const int n = a.rows;
  const int k = dice.between(0, n - 1);
  for (int i = 0; i < n; ++i) {
    if (defect == Defect::zero_row) a(k, i) = 0;
    if (defect == Defect::zero_column) a(i, k) = 0;
    if (defect == Defect::combined_rows)
      a(k, i) = 0.3 * a((k + 1) % n, i) + 0.7 * a((k + n - 1) % n, i);
    if (defect == Defect::combined_columns) a(i, k) = 0.1 * a(i, (k + 1) % n);
    if (defect != Defect::laplacian && defect != Defect::drift) continue;
    // With a drift, the null vector on the left spans many orders of magnitude.
    Value sum = 0;
    for (int j = 0; j < n; ++j) {
      const double weight = defect == Defect::drift && j > i ? 3.1 : 1;
      if (j != i)
        sum -= a(i, j) = solvers.rounded(a(i, j) == 0.0 ? 0 : -weight - std::abs(a(i, j)) / 8);
    }
    a(i, i) = sum;
  }
  for (Value& value : a.entries) value = solvers.rounded(value);
  return a;
}

/// Puts `bad` in the middle of a batch, and compares the other members with a run without it.
void expect_failure(const Solvers& solvers, Call call, const Square& bad, Status status) {
  const auto at = size_of(call.members) / 2;
  // A shared pattern must be the same in both runs.
  for (std::size_t k = 0; k < bad.entries.size(); ++k) {
    Value& entry = call.members[at].entries[k];
    if (entry == 0.0 && bad.entries[k] != 0.0) entry = 0x1p-20;
  }
  const Outcome before = solvers.run(call);
  call.members[at] = bad;
  const Outcome after = solvers.run(call);
  for (std::int64_t member = 0; member < size_of(call.members); ++member) {
    EXPECT_EQ(after.statuses[member], member == at ? status : Status::ok) << member;
    for (std::int64_t side = 0; side < call.b.shape[2]; ++side) {
      const Values x = line_of(after.x, call.b.shape, member, side);
      if (member == at) expect_all_nan(x);
      EXPECT_TRUE(member == at || x == line_of(before.x, call.b.shape, member, side)) << member;
    }
  }
}

TEST_P(Lu, ReportsSingularMembersAndLeavesTheOthersAlone) {
  for_each_seed([&](Dice& dice) {
    for (const Structure structure : every_structure) {
      for (int defect = 0; defect <= static_cast<int>(Defect::drift); ++defect) {
        const int rows = dice.among({3, 7, 30, GetParam().threads > 1 ? 40 : 90});
        Call call = call_of(GetParam(), dice, 5, rows, structure, Kind::dominant, 2);
        call.form = dice.among({Form::shared, Form::own});
        call.method = dice.one_of(direct_methods);
        // The verdict must not depend on the right-hand side.
        if (dice.flip()) call.b.elements.assign(call.b.elements.size(), 0);
        SCOPED_TRACE(detail::concat(rows, " rows, structure ", static_cast<int>(structure),
                                    ", defect ", defect, ", form ", static_cast<int>(call.form)));
        expect_failure(
            GetParam(), call,
            singular_matrix(GetParam(), dice, call.members[2], static_cast<Defect>(defect)),
            Status::singular);
      }
    }
  });
}

TEST_P(Lu, ReportsASingularMemberThatHasTheProbeInItsRange) {
  for_each_seed([&](Dice& dice) {
    const int rows = dice.among({3, 8, 20});
    Call call = call_of(GetParam(), dice, 5, rows, Structure::full, Kind::dominant, 2);
    call.form = Form::dense_by_rows;
    Square a = call.members[2];
    for (int i = 0; i < rows; ++i) {
      a(i, 0) = GetParam().rounded(detail::solvers::probe_value<double>(i));
      a(i, rows - 1) = GetParam().rounded(0.3 * a(i, 0) + 0.7 * a(i, 1));
    }
    expect_failure(GetParam(), call, a, Status::singular);
  });
}

TEST_P(Lu, ReportsASingularMemberWhoseFactorsLookBetter) {
  Dice dice(5);
  Call call = call_of(GetParam(), dice, 5, 3, Structure::full, Kind::dominant, 2);
  Square a = call.members[2];
  for (const Values& entries : {Values{963, -839, -532, 742, 25, -2, 2226, 75, -6},
                                Values{285, -447, 426, 17947, -288, 887, -4314, -192, 30}}) {
    a.entries = entries;
    expect_failure(GetParam(), call, a, Status::singular);
  }
}

TEST_P(Lu, ReportsNumbersThatAreNotFinite) {
  Dice dice(6);
  for (const double value : {not_a_number, inf}) {
    for (const Form form : {Form::shared, Form::dense_by_rows}) {
      for (const Method method : direct_methods) {
        Call call = call_of(GetParam(), dice, 5, 45, Structure::grid, Kind::dominant, 2);
        call.form = form;
        call.method = method;
        Square bad = call.members[2];
        bad(20, dice.between(19, 21)) = value;
        expect_failure(GetParam(), call, bad, Status::not_finite);

        call.b.elements[2 * 45 + 7] = value;
        const Outcome outcome = GetParam().run(call);
        EXPECT_EQ(outcome.statuses, (std::vector{Status::ok, Status::not_finite, Status::ok,
                                                 Status::ok, Status::ok}));
        expect_all_nan(line_of(outcome.x, call.b.shape, 1, 0));
      }
    }
  }
}

TEST_P(Lu, WithoutChecksStillNoticesAPivotOfZero) {
  Dice dice(7);
  for (const Method method : direct_methods) {
    Call call = call_of(GetParam(), dice, 5, 45, Structure::grid, Kind::dominant);
    call.method = method;
    call.checks = false;
    const Outcome outcome = GetParam().run(call);
    EXPECT_LT(
        reference::backward_error(call.members[4], line_of(call.b.elements, call.b.shape, 4, 0),
                                  line_of(outcome.x, call.b.shape, 4, 0)),
        10 * GetParam().epsilon());
    expect_failure(GetParam(), call,
                   singular_matrix(GetParam(), dice, call.members[2], Defect::zero_row),
                   Status::singular);
  }
}

TEST_P(Lu, SolvesAtTheEndsOfTheRange) {
  Dice dice(8);
  for (const int sign : {-1, 1}) {
    for (const Structure structure : {Structure::full, Structure::grid}) {
      Call call = call_of(GetParam(), dice, 3, 40, structure, Kind::dominant);
      const double scale = std::ldexp(1, sign * (GetParam().is_single ? 100 : 960));
      for (Square& a : call.members) {
        for (Value& value : a.entries) value *= scale;
      }
      for (Value& value : call.b.elements) value *= scale;
      expect_solved(GetParam(), call, GetParam().reference());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Lu, testing::ValuesIn(every_solvers()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lacuna::test::solvers
