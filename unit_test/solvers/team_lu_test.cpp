#include "solvers/systems.hpp"

#include <lacuna/linalg/team_lu.hpp>

namespace lacuna::test::solvers {

/// Each team factors two members in turn, and solves twice with each, the second time in place.
struct SolveInOwnKernel {
  using Team = Kokkos::TeamPolicy<Exec>::member_type;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto factors = lu.factors_of(team);
    for (int member = 2 * team.league_rank(); member < 2 * team.league_rank() + 2; ++member) {
      factors.factor(values + member * entries, 1, -0.5);
      factors.solve(b + member * rows, x + member * rows);
      const Status status = factors.solve(b + member * rows, b + member * rows);
      Kokkos::single(Kokkos::PerTeam(team), [&] { statuses[member] = status; });
    }
  }

  experimental::TeamLu<double> lu;
  int rows;
  std::int64_t entries;
  const double* values;
  double* b;
  double* x;
  Status* statuses;
};

namespace {

TEST(TeamLu, SolvesInsideAKernelAsSolveDoes) {
  const Solvers solvers{"", false, false, 1, nullptr, nullptr};
  Dice dice(1);
  for (const auto& [rows, structure] :
       {std::pair{20, Structure::full}, {45, Structure::grid}, {150, Structure::arrow}}) {
    // Of `I - A / 2`: two easy ones, one whose fixed pivots are zeros, and a singular one.
    Call call = call_of(solvers, dice, 4, rows, structure, Kind::dominant);
    call.members[1] = matrix_of(solvers, dice, rows, structure, Kind::tiny_diagonal);
    for (int j = 0; j < rows; ++j) call.members[2](5, j) = 0;
    std::vector<Square> unshifted = call.members;
    for (int member = 0; member < 4; ++member) {
      for (int k = 0; k < rows * rows; ++k) {
        const double identity = k % (rows + 1) == 0 ? 1 : 0;
        const Value value = unshifted[member].entries[k] =
            2.0 * (identity - call.members[member].entries[k]);
        call.members[member].entries[k] = identity - value / 2.0;
      }
    }
    const auto a = device_csr<DoubleMatrix>(csr_of(unshifted, Form::shared));
    const auto b = device_values<double>(call.b.elements);
    const auto x = poisoned<double>(4 * rows);
    const auto statuses = to_device<Status>(Indices(4, poison));
    LuPlan plan;
    const experimental::TeamLu<double> lu(Exec(), a.pattern(), plan);
    const bool on_host = detail::runs_on_host<Exec>;
    Kokkos::TeamPolicy<Exec> teams(2, on_host ? std::min(Exec().concurrency(), 2) : 16,
                                   on_host ? 1 : 4);
    for (const int level : {0, 1})
      teams.set_scratch_size(level, Kokkos::PerTeam(lu.scratch_bytes(level)));
    Kokkos::parallel_for("test::own_kernel", teams,
                         SolveInOwnKernel{lu, rows, a.nnz(), a.values().data(), b.data(), x.data(),
                                          statuses.data()});
    EXPECT_EQ(to_host(statuses),
              (std::vector{Status::ok, Status::ok, Status::singular, Status::ok}));
    for (const Values& solutions : {host_values(x), host_values(b)}) {
      expect_all_nan(line_of(solutions, call.b.shape, 2, 0));
      for (const int member : {0, 1, 3}) {
        expect_accurate(solvers, call.members[member],
                        line_of(call.b.elements, call.b.shape, member, 0),
                        line_of(solutions, call.b.shape, member, 0), solvers.reference());
      }
    }
  }
}

TEST(TeamLu, RefusesABatchOfPatterns) {
  const auto a = device_csr(random_matrix({2, 3, 3}, Indices(6, 1), Order::canonical));
  LuPlan plan;
  expect_refusal("ShapeError: lacuna::TeamLu: the pattern is 2 x 3 x 3",
                 [&] { (void)experimental::TeamLu<float>(Exec(), a.pattern(), plan); });
}

}  // namespace
}  // namespace lacuna::test::solvers
