#include "solvers/systems.hpp"

#include <algorithm>
#include <cmath>

namespace lacuna::test::solvers {
namespace {

constexpr Method iterative_methods[] = {Method::cg, Method::bicgstab};
constexpr Preconditioner every_preconditioner[] = {Preconditioner::jacobi, Preconditioner::ilu0,
                                                   Preconditioner::none};

class Krylov : public WithSolvers {
 protected:
  static double tolerance() { return GetParam().is_single ? 1e-4 : 1e-8; }

  static Call suited(Dice& dice, Method method, int members, int rows, Structure structure,
                     int sides = 1) {
    Call call = call_of(GetParam(), dice, members, rows, structure,
                        method == Method::cg ? Kind::definite : Kind::dominant, sides);
    call.method = method;
    return call;
  }

  /// The worst of a member's right-hand sides.
  static double residual_of(const Call& call, const Outcome& outcome, std::int64_t member) {
    double worst = 0;
    for (std::int64_t side = 0; side < call.b.shape[2]; ++side) {
      const double own = reference::relative_residual(
          call.members[member], line_of(call.b.elements, call.b.shape, member, side),
          line_of(outcome.x, call.b.shape, member, side));
      worst = own <= worst ? worst : own;
    }
    return worst;
  }

  static Outcome expect_converged(const Call& call) {
    Outcome outcome = GetParam().run(call);
    const double noise = 20 * GetParam().epsilon();
    for (std::int64_t member = 0; member < size_of(call.members); ++member) {
      EXPECT_EQ(outcome.statuses[member], Status::ok) << member;
      const double residual = residual_of(call, outcome, member);
      EXPECT_LE(residual, tolerance() + noise) << member;
      EXPECT_NEAR(outcome.residuals[member].real(), residual, noise) << member;
    }
    return outcome;
  }
};

TEST_P(Krylov, ConvergesOnRandomCasesAndReportsTheTrueResidual) {
  for_each_seed([&](Dice& dice) {
    for (const Method method : iterative_methods) {
      for (const Preconditioner preconditioner : every_preconditioner) {
        Call call =
            suited(dice, method, dice.size(20), dice.size(GetParam().threads > 1 ? 40 : 300),
                   dice.one_of(every_structure), dice.between(1, 2));
        call.preconditioner = preconditioner;
        call.form = dice.among(
            {Form::shared, Form::own,
             preconditioner == Preconditioner::ilu0 ? Form::shared : Form::shared_untidy});
        call.in_place = dice.flip();
        call.layout = dice.one_of(every_layout);
        expect_converged(call);
      }
    }
  });
}

TEST_P(Krylov, TakesMembersOfVeryDifferentSizes) {
  Dice dice(1);
  Call call = suited(dice, Method::bicgstab, 9, 60, Structure::chain);
  call.members[4] = matrix_of(GetParam(), dice, 60, Structure::full, Kind::dominant);
  call.form = Form::own;
  for (const Preconditioner preconditioner : every_preconditioner) {
    call.preconditioner = preconditioner;
    expect_converged(call);
  }
}

/// Jacobi is exact for a diagonal matrix, and ILU(0) for one whose factors have no fill.
TEST_P(Krylov, AnExactPreconditionerTakesOneIteration) {
  Dice dice(2);
  for (const Method method : iterative_methods) {
    for (const Structure structure : {Structure::chain, Structure::full}) {
      Call call = suited(dice, method, 5, 37, structure);
      call.preconditioner = Preconditioner::ilu0;
      EXPECT_EQ(expect_converged(call).iterations, Indices(5, 1));
      call.preconditioner = Preconditioner::jacobi;
      EXPECT_GT(expect_converged(call).iterations[0], 2);
      for (int k = 0; k < 37 * 37; ++k) call.members[3].entries[k] *= k % 38 == 0 ? 1 : 0;
      EXPECT_EQ(expect_converged(call).iterations[3], 1);
    }
  }
}

TEST_P(Krylov, EachMemberStopsOnItsOwn) {
  Dice dice(3);
  for (const Method method : iterative_methods) {
    Call call = suited(dice, method, 6, 50, Structure::grid);
    const Outcome before = expect_converged(call);
    // A quick one, a singular one and a spoilt one.
    for (int i = 0; i < 50; ++i) {
      for (int j = 0; j < 50; ++j) {
        call.members[1](i, j) *= i == j ? 1000 : 1;
        call.members[2](i, j) *= i == 9 || j == 9 ? 0 : 1;
      }
    }
    call.members[4](7, 7) = not_a_number;
    const Outcome after = GetParam().run(call);
    EXPECT_EQ(after.statuses, (std::vector{Status::ok, Status::ok, Status::not_converged,
                                           Status::ok, Status::not_finite, Status::ok}));
    EXPECT_LT(after.iterations[1], before.iterations[1] / 2);
    for (const int member : {2, 4}) expect_all_nan(line_of(after.x, call.b.shape, member, 0));
    for (const int member : {0, 3, 5}) {
      EXPECT_EQ(after.iterations[member], before.iterations[member]);
      EXPECT_TRUE(line_of(after.x, call.b.shape, member, 0) ==
                  line_of(before.x, call.b.shape, member, 0));
    }
  }
}

TEST_P(Krylov, NotConvergingIsNeverOk) {
  Dice dice(4);
  for (const Method method : iterative_methods) {
    Call call = suited(dice, method, 3, 50, Structure::grid);
    call.most_iterations = MaxIterations(2);
    const Outcome cut_short = GetParam().run(call);
    EXPECT_EQ(cut_short.statuses, std::vector(3, Status::not_converged));
    EXPECT_EQ(cut_short.iterations, Indices(3, 2));
    expect_all_nan(cut_short.x);

    call.unconverged = Unconverged::keep;
    const Outcome kept = GetParam().run(call);
    EXPECT_EQ(kept.statuses, cut_short.statuses);
    EXPECT_NEAR(kept.residuals[1].real(), residual_of(call, kept, 1), 1e-5);
    EXPECT_LT(kept.residuals[1].real(), 0.9);

    // The recurrence gets there, but the true residual cannot.
    call.most_iterations = MaxIterations(10000);
    call.tolerance = Tolerance(GetParam().epsilon() / 1000);
    const Outcome stalled = GetParam().run(call);
    EXPECT_EQ(stalled.statuses, cut_short.statuses);
    EXPECT_LT(residual_of(call, stalled, 0), 10 * GetParam().epsilon());
    EXPECT_LT(stalled.iterations[0], 1000);
  }
}

TEST_P(Krylov, StartsFromAGuessAndHeedsAnAbsoluteTolerance) {
  Dice dice(5);
  for (const Method method : iterative_methods) {
    Call call = suited(dice, method, 4, 30, Structure::grid);
    const Outcome first = expect_converged(call);
    call.guess = Tensor{call.b.shape, first.x};
    call.guess->elements[30] += 1;
    // A right-hand side of zeros has that solution, whatever the guess.
    std::fill_n(call.b.elements.begin() + 90, 30, 0);
    const Outcome second = expect_converged(call);
    EXPECT_EQ(second.iterations[0], 0);
    EXPECT_GT(second.iterations[1], 0);
    EXPECT_TRUE(line_of(second.x, call.b.shape, 0, 0) == line_of(first.x, call.b.shape, 0, 0));
    expect_values(line_of(second.x, call.b.shape, 3, 0), Values(30));

    call.guess.reset();
    call.tolerance = Tolerance(0, 0.1);
    const Outcome loose = GetParam().run(call);
    EXPECT_EQ(loose.statuses[0], Status::ok);
    EXPECT_LT(loose.iterations[0], first.iterations[0]);
    EXPECT_LT(residual_of(call, loose, 0), 0.1);
  }
}

TEST_P(Krylov, TakesRightHandSidesWhoseSquaresAreOutOfRange) {
  Dice dice(6);
  for (const Method method : iterative_methods) {
    Call call = suited(dice, method, 4, 30, Structure::grid);
    const int power = GetParam().is_single ? 90 : 800;
    for (int i = 0; i < 60; ++i) call.b.elements[i] *= std::ldexp(1, i < 30 ? power : -power);
    expect_converged(call);
    call.guess = random_sides(GetParam(), dice, call.b.shape);
    expect_converged(call);
    // No number is as small as this solution.
    for (Value& value : call.members[1].entries) value *= std::ldexp(1, power);
    EXPECT_EQ(GetParam().run(call).statuses[1], Status::not_converged);
  }
}

INSTANTIATE_TEST_SUITE_P(, Krylov, testing::ValuesIn(every_solvers()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lacuna::test::solvers
