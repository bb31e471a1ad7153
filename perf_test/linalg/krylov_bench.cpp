// cg and bicgstab, beside the same iterations made of batched spmv calls and one kernel between
// each two of those.

#include <harness/cases.hpp>
#include <harness/random.hpp>

#include <lacuna/blas/spmv.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/sparse/batch.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace lacuna::bench {
namespace krylov_rows {
namespace {

constexpr int side = 32;
constexpr int size = side * side;
constexpr int members = on_gpu ? 10000 : 2000;
constexpr double tolerance = 1e-8;

/// `[row][member]`.
using Vectors = Kokkos::View<double**, Kokkos::LayoutLeft, Memory>;
using Team = Kokkos::TeamPolicy<Exec>::member_type;

/// An implicit step of diffusion on a nine-point stencil, with a drift unless it is symmetric.
struct FillRow {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto row = static_cast<int>(i % size);
    double* const own = values + i / size * offsets[size];
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
      const double drift = is_symmetric ? 0 : columns[k] > row ? 0.3 : -0.3;
      own[k] = columns[k] == row ? 9 + random_fraction(i) : drift - 1;
      if (columns[k] == row) inverse_diagonal[i] = 1 / own[k];
    }
  }
  bool is_symmetric;
  const int* offsets;
  const int* columns;
  double* values;
  double* inverse_diagonal;
};

Vectors vectors() { return Vectors("bench::vectors", size, members); }

struct Problem {
  explicit Problem(bool is_symmetric) {
    std::vector<int> offsets{0};
    std::vector<int> columns;
    for (int row = 0; row < size; ++row) {
      for (int k = 0; k < 9; ++k) {
        const int i = row / side + k / 3 - 1;
        const int j = row % side + k % 3 - 1;
        if (detail::in_range(i, side) && detail::in_range(j, side)) columns.push_back(i * side + j);
      }
      offsets.push_back(static_cast<int>(columns.size()));
    }
    const CsrPattern pattern(Exec(), Shape(size, size), test::to_device<int>(offsets),
                             test::to_device<int>(columns));
    a = CsrMatrix<double>(Exec(), pattern, members);
    detail::for_each_index(Exec(), "bench::fill", size * members,
                           FillRow{is_symmetric, pattern.offsets().data(), pattern.columns().data(),
                                   a.values().data(), inverse_diagonal.data()});
    detail::generate(Exec(), "bench::fill", b.data(), size * members, RandomValue{1});
  }

  Job job(const std::function<void()>& run, double goal = tolerance) const {
    return {bytes_of(a.values(), b, x), static_cast<double>(a.values().size()), run,
            [p = *this, goal] {
              const Vectors product = vectors();
              spmv(Exec(), 1, p.a, p.x, 0, product);
              const auto actual = to_host(product);
              const auto expected = to_host(p.b);
              // No element exceeds the norm.
              return std::equal(
                  actual.begin(), actual.end(), expected.begin(),
                  [=](double s, double t) { return std::fabs(s - t) < goal * side * value_bound; });
            }};
  }

  CsrMatrix<double> a;
  Vectors inverse_diagonal = vectors();
  Vectors b = vectors();
  Vectors x = vectors();
};

template <class A, class View>
void iterate(bool is_cg, const A& a, const View& b, const View& x, const KrylovOptions<>& options) {
  is_cg ? cg(Exec(), a, b, x, options) : bicgstab(Exec(), a, b, x, options);
}

Job fused(bool is_cg, Preconditioner preconditioner) {
  const Problem p(is_cg);
  return p.job([=, workspace = std::make_shared<Workspace<>>()] {
    iterate(is_cg, p.a, p.b, p.x, {preconditioner, Tolerance(tolerance), *workspace});
  });
}

Job own_patterns(bool is_cg) {
  using ByMember = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
  const Problem p(is_cg);
  const CsrMatrix a(stack(Exec(), std::vector(members, p.a.value_set(0))).pattern(), p.a.values());
  return p.job([=, workspace = std::make_shared<Workspace<>>()] {
    iterate(is_cg, a, ByMember(p.b.data(), members, size), ByMember(p.x.data(), members, size),
            {Tolerance(tolerance), *workspace});
  });
}

/// All that comes between two products, for one member. `z` is multiplied next, into `q`.
struct Between {
  enum Step { start, cg_step, first_half, second_half };

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int m = team.league_rank();
    const auto sum = [&](const auto& term) {
      double total = 0;
      Kokkos::parallel_reduce(
          Kokkos::TeamThreadRange(team, size), [&](int i, double& own) { own += term(i); }, total);
      return total;
    };
    const auto each = [&](const auto& visit) {
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, size), visit);
    };
    const auto advance = [&](int i, double length) {
      x(i, m) += length * z(i, m);
      return r(i, m) -= length * q(i, m);
    };
    double rho = scalars(0, m);
    double alpha = scalars(1, m);
    if (step == start) {
      rho = sum([&](int i) {
        x(i, m) = 0;
        z(i, m) = d(i, m) * (r(i, m) = b(i, m));
        return b(i, m) * (is_cg ? z(i, m) : p(i, m) = b(i, m));
      });
    } else if (step == cg_step) {
      alpha = rho / sum([&](int i) { return z(i, m) * q(i, m); });
      const double next = sum([&](int i) {
        const double residual = advance(i, alpha);
        return residual * d(i, m) * residual;
      });
      each([&](int i) { z(i, m) = d(i, m) * r(i, m) + next / rho * z(i, m); });
      rho = next;
    } else if (step == first_half) {
      alpha = rho / sum([&](int i) { return b(i, m) * q(i, m); });
      each([&](int i) { z(i, m) = d(i, m) * advance(i, alpha); });
    } else {
      const double omega = sum([&](int i) { return q(i, m) * r(i, m); }) /
                           sum([&](int i) { return q(i, m) * q(i, m); });
      const double next = sum([&](int i) { return b(i, m) * advance(i, omega); });
      const double beta = next / rho * alpha / omega;
      each([&](int i) {
        z(i, m) = d(i, m) * (p(i, m) = r(i, m) + beta * (p(i, m) - omega * v(i, m)));
      });
      rho = next;
    }
    Kokkos::single(Kokkos::PerTeam(team), [&] {
      scalars(0, m) = rho;
      scalars(1, m) = alpha;
    });
  }

  bool is_cg;
  Vectors d, b, x;
  Step step = start;
  Vectors r = vectors(), z = vectors(), q = vectors(), p = vectors(), v = vectors();
  Vectors scalars{"bench::scalars", 2, members};
};

/// It is told how many iterations the slowest member takes, and tests nothing. So a member that
/// has converged runs on, and BiCGSTAB may then raise its residual again.
Job composed(bool is_cg) {
  const Problem p(is_cg);
  const auto counts = uninitialised<int>(members);
  iterate(is_cg, p.a, p.b, vectors(), {Tolerance(tolerance), RecordIterations(counts)});
  const auto host_counts = to_host(counts);
  const int iterations = *std::max_element(host_counts.begin(), host_counts.end());
  return p.job(
      [=, kernel = Between{is_cg, p.inverse_diagonal, p.b, p.x},
       workspace = std::make_shared<Workspace<>>()] {
        const auto run = [&](Between::Step step, const Vectors& product) {
          if (step != Between::start) spmv(Exec(), 1, p.a, kernel.z, 0, product, *workspace);
          Between own = kernel;
          own.step = step;
          own.q = product;
          const Kokkos::TeamPolicy<Exec> teams(members, on_gpu ? 256 : 1);
          Kokkos::parallel_for("bench::between", detail::lightweight(teams), own);
        };
        run(Between::start, kernel.q);
        for (int iteration = 0; iteration < iterations; ++iteration) {
          if (!is_cg) run(Between::first_half, kernel.v);
          run(is_cg ? Between::cg_step : Between::second_half, kernel.q);
        }
      },
      1000 * tolerance);
}

}  // namespace
}  // namespace krylov_rows

void add_krylov_rows(Rows& rows) {
  using namespace krylov_rows;
  for (const bool is_cg : {true, false}) {
    const std::string name = is_cg ? "cg/nine_point/" : "bicgstab/nine_point/";
    rows.push_back({name + "lacuna", [=] { return fused(is_cg, Preconditioner::jacobi); }});
    rows.push_back({name + "lacuna_ilu0", [=] { return fused(is_cg, Preconditioner::ilu0); }});
    rows.push_back({name + "lacuna_own_patterns", [=] { return own_patterns(is_cg); }});
    rows.push_back({name + "spmv_calls", [=] { return composed(is_cg); }});
  }
}

}  // namespace lacuna::bench
