#include <harness/cases.hpp>
#include <linalg/tridiagonal_problem.hpp>

#include <lacuna/linalg/tridiagonal_matmul.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <memory>
#include <vector>

namespace lacuna::bench {
namespace tridiagonal {
namespace {

std::vector<Case> cases() {
  constexpr std::int64_t unknowns = std::int64_t{1} << (on_gpu ? 25 : 23);
  constexpr std::int64_t side = on_gpu ? 320 : 200;
  std::vector<Case> all{{"one_system", 1, on_gpu ? unknowns / 2 : unknowns, 1, false}};
  for (const std::int64_t rows : {4, 32, 129, 512, 2048, 65536}) {
    all.push_back({detail::concat("contiguous_", rows), unknowns / rows, rows, 1, false});
    all.push_back({detail::concat("interleaved_", rows), 1, rows, unknowns / rows, false});
  }
  all.push_back({"sweep_axis_0", 1, side, side * side, true});
  all.push_back({"sweep_axis_1", side, side, side, true});
  all.push_back({"sweep_axis_2", side * side, side, 1, true});
  all.push_back({"sweep_odd_rows", side * side, side - 1, 1, true});
  all.push_back({"one_system_8_sides", 8, unknowns / 8, 1, true});
  return all;
}

template <class T>
Job solve(const Case& shape, Pivoting pivoting, Kind kind = Kind::dominant) {
  const Problem<T> p(shape, kind);
  const Boundary boundary = kind == Kind::periodic ? Boundary::periodic : Boundary::open;
  return p.job([=, workspace = std::make_shared<Workspace<>>()] {
    tridiagonal_solve(Exec(), p.lower, p.main, p.upper, p.b, p.x,
                      {Along(1), boundary, pivoting, *workspace});
  });
}

Job multiply(const Case& shape) {
  const Problem<double> p(shape);
  detail::copy(Exec(), "bench::copy", p.x.data(), p.size(), p.b.data());
  detail::fill(Exec(), "bench::fill", p.b.data(), p.size(), value_bound);
  return p.job([=] { tridiagonal_matmul(Exec(), p.lower, p.main, p.upper, p.x, p.b, Along(1)); });
}

/// The part of a `_restoring` row that is not the peer's work.
Job restore_only(const Case& shape) {
  const Overwritten o(shape);
  Job job = o.problem.job([=] { o.restore(); });
  job.is_right = [=] { return to_host(o.problem.x) == to_host(o.problem.b); };
  return job;
}

}  // namespace
}  // namespace tridiagonal

void add_tridiagonal_rows(Rows& rows) {
  using namespace tridiagonal;
  for (const auto& shape : cases()) {
    for (const Pivoting pivoting : {Pivoting::partial, Pivoting::none}) {
      const std::string name = shape.row(pivoting == Pivoting::none ? "lacuna_no_pivot" : "lacuna");
      rows.push_back({name, [=] { return solve<double>(shape, pivoting); }});
      rows.push_back({name + "_float", [=] { return solve<float>(shape, pivoting); }});
    }
    rows.push_back({shape.row("lacuna_poisson"),
                    [=] { return solve<double>(shape, Pivoting::partial, Kind::poisson); }});
    rows.push_back({shape.row("lacuna_indefinite"),
                    [=] { return solve<double>(shape, Pivoting::partial, Kind::indefinite); }});
    rows.push_back({shape.row("lacuna_periodic"),
                    [=] { return solve<double>(shape, Pivoting::partial, Kind::periodic); }});
#ifdef LACUNA_ENABLE_CUSPARSE
    add_cusparse_rows(rows, shape);
#endif
#ifdef LACUNA_BENCH_LAPACK
    add_lapack_rows(rows, shape);
#endif
    if (on_gpu ? shape.inner > 1 && !shape.one_matrix : shape.inner == 1) {
      rows.push_back({shape.row("restoring_alone"), [=] { return restore_only(shape); }});
    }
    rows.push_back(
        {"tridiagonal_matmul/" + shape.name + "/lacuna", [=] { return multiply(shape); }});
  }
}

}  // namespace lacuna::bench
