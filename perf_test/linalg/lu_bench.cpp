#include <harness/cases.hpp>
#include <linalg/lu_problem.hpp>

#include <lacuna/io/read.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/sparse/batch.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <vector>

namespace lacuna::bench {
namespace lu_rows {
namespace {

/// As in a reaction mechanism, a few species react with all, and the others with a few neighbours.
/// Of a small one that leaves nearly nothing out.
CsrMatrix<double> generated_jacobians(int size) {
  constexpr int sets = 12;
  const int full_rows = std::min(size * 7 / 8, 32);
  constexpr int full_columns = 3;
  std::vector<int> offsets{0};
  std::vector<int> columns;
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      const double chance = column < full_rows ? 0.3 : std::abs(row - column) < 12 ? 0.15 : 0;
      if (row < full_rows || column < full_columns || row == column ||
          random_fraction(row * size + column) < chance) {
        columns.push_back(column);
      }
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  std::vector<double> values;
  for (int set = 0; set < sets; ++set) {
    for (int row = 0; row < size; ++row) {
      for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
        const double rate = RandomValue{1}(static_cast<std::int64_t>(values.size())) / step;
        values.push_back(columns[k] == row ? -std::fabs(rate) : rate / 16);
      }
    }
  }
  return {CsrPattern(Exec(), Shape(size, size), test::to_device<int>(offsets),
                     test::to_device<int>(columns)),
          test::to_device<double>(values), sets};
}

CsrMatrix<double> loaded_jacobians(const std::string& path) {
  const auto stacked = read_csr<double>(Exec(), path);
  const std::int64_t size = stacked.shape().cols();
  const auto sets = static_cast<int>(stacked.shape().rows() / std::max<std::int64_t>(size, 1));
  const auto offsets = to_host(stacked.pattern().offsets());
  const auto columns = to_host(stacked.pattern().columns());
  const int entries = offsets[sets > 0 ? size : 0];
  if (sets == 0 || stacked.nnz() != std::int64_t{sets} * entries ||
      !std::equal(columns.begin() + entries, columns.end(), columns.begin())) {
    throw ArgumentError(path + " must hold square matrices of one pattern, one below another");
  }
  return {CsrPattern(Exec(), Shape(size, size),
                     test::to_device<int>(std::vector(offsets.begin(), offsets.begin() + size + 1)),
                     test::to_device<int>(std::vector(columns.begin(), columns.begin() + entries))),
          stacked.values(), sets};
}

struct InTurn {
  KOKKOS_FUNCTION double operator()(std::int64_t i) const { return values[i % count]; }
  const double* values;
  std::int64_t count;
};

struct SystemRows {
  /// Calls `visit(column, entry)`; twice for the diagonal.
  template <class Visit>
  KOKKOS_FUNCTION void each_entry(std::int64_t member, int row, const Visit& visit) const {
    visit(row, 1.0);
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
      visit(columns[k], -step * values[member * offsets[rows] + k]);
    }
  }
  int rows;
  const int* offsets;
  const int* columns;
  const double* values;
};

SystemRows rows_of(const Problem& p) {
  const auto& pattern = p.jacobians.pattern();
  return {p.rows, pattern.offsets().data(), pattern.columns().data(), p.jacobians.values().data()};
}

struct WriteDense {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto row = static_cast<int>(i % a.rows);
    a.each_entry(i / a.rows, row,
                 [&](int column, double entry) { to[(i - row + column) * a.rows + row] += entry; });
  }
  SystemRows a;
  double* to;
};

struct CheckMember {
  KOKKOS_FUNCTION void operator()(std::int64_t member) const {
    const double* const own = x + member * a.rows;
    double a_norm = 0;
    double x_norm = 0;
    double worst = 0;
    for (int row = 0; row < a.rows; ++row) {
      double residual = b[member * a.rows + row];
      double norm = 0;
      a.each_entry(member, row, [&](int column, double entry) {
        residual -= entry * own[column];
        norm += detail::math::fabs(entry);
      });
      if (residual != residual) *wrong = 1;
      a_norm = detail::max(a_norm, norm);
      x_norm = detail::max(x_norm, detail::math::fabs(own[row]));
      worst = detail::max(worst, detail::math::fabs(residual));
    }
    if (!(worst < 2e-15 * a_norm * x_norm)) *wrong = 1;
  }
  SystemRows a;
  const double* b;
  const double* x;
  int* wrong;
};

struct Kept {
  LuPlan<> plan;
  LuFactors<double> factors;
  Workspace<> workspace;
};

Job one_shot(const Case& systems, Check check) {
  const Problem p(systems);
  return p.job([=, kept = std::make_shared<Kept>()] {
    solve(Exec(), shifted(1, -step, p.jacobians), p.b, p.x, {check, kept->plan, kept->workspace});
  });
}

/// It factors in every run, or only before them.
Job in_two_calls(const Case& systems, bool times_factoring) {
  const Problem p(systems);
  const auto kept = std::make_shared<Kept>();
  const auto factor = [=] {
    lu_factor(Exec(), shifted(1, -step, p.jacobians), kept->factors, {kept->plan, kept->workspace});
  };
  factor();
  return p.job([=] {
    if (times_factoring) factor();
    lu_solve(Exec(), kept->factors, p.b, p.x, kept->workspace);
  });
}

template <class Matrix>
Job as_a_batch(const Problem& p, const Matrix& a) {
  using Vectors = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
  return p.job([=, workspace = std::make_shared<Workspace<>>()] {
    solve(Exec(), a, Vectors(p.b.data(), members, p.rows), Vectors(p.x.data(), members, p.rows),
          *workspace);
  });
}

Job own_patterns(const Case& systems) {
  const Problem p(systems);
  const auto batch = stack(Exec(), std::vector(members, p.jacobians.value_set(0)));
  return as_a_batch(p, shifted(1, -step, CsrMatrix(batch.pattern(), p.jacobians.values())));
}

Job dense(const Case& systems) {
  const Problem p(systems);
  const auto memory = p.dense();
  const Kokkos::LayoutStride layout(members, p.rows * p.rows, p.rows, 1, p.rows, p.rows);
  Job job =
      as_a_batch(p, Kokkos::View<double***, Kokkos::LayoutStride, Memory>(memory.data(), layout));
  job.run = [memory, run = job.run] { run(); };
  return job;
}

}  // namespace

Problem::Problem(const Case& systems) {
  const auto few = systems.jacobians();
  jacobians = CsrMatrix<double>(Exec(), few.pattern(), members);
  detail::generate(Exec(), "bench::fill", jacobians.values().data(), few.nnz() * members,
                   InTurn{few.values().data(), few.nnz() * few.sets()});
  rows = static_cast<int>(few.shape().rows());
  b = decltype(b)("bench::b", rows, members);
  x = decltype(x)("bench::x", rows, members);
  detail::generate(Exec(), "bench::fill", b.data(), rows * members, RandomValue{2});
}

Array<double> Problem::dense() const {
  Array<double> matrices("bench::dense", std::size_t{members} * rows * rows);
  detail::for_each_index(Exec(), "bench::dense", rows * members,
                         WriteDense{rows_of(*this), matrices.data()});
  return matrices;
}

Job Problem::job(const std::function<void()>& run) const {
  return {bytes_of(jacobians.values(), b, x), static_cast<double>(jacobians.values().size()), run,
          [p = *this] {
            const auto wrong = test::to_device<int>(std::vector{0});
            detail::for_each_index(Exec(), "bench::check", members,
                                   CheckMember{rows_of(p), p.b.data(), p.x.data(), wrong.data()});
            return to_host(wrong)[0] == 0;
          }};
}

}  // namespace lu_rows

void add_lu_rows(Rows& rows, const std::vector<std::string>& files) {
  using namespace lu_rows;
  std::vector<lu_rows::Case> cases;
  cases.reserve(files.size());
  for (const std::string& path : files) {
    cases.push_back({std::filesystem::path(path).stem(), [=] { return loaded_jacobians(path); }});
  }
  for (const int size : files.empty() ? std::vector{6, 22, 54, 144} : std::vector<int>()) {
    cases.push_back({detail::concat("kinetics_", size), [=] { return generated_jacobians(size); }});
  }
  for (const auto& systems : cases) {
    const std::string name = "lu_solve/" + systems.name + "/lacuna";
    rows.push_back({name, [=] { return one_shot(systems, Check::accuracy); }});
    rows.push_back({name + "_unchecked", [=] { return one_shot(systems, Check::none); }});
    rows.push_back({name + "_two_calls", [=] { return in_two_calls(systems, true); }});
    rows.push_back({name + "_own_patterns", [=] { return own_patterns(systems); }});
    rows.push_back({name + "_dense", [=] { return dense(systems); }});
    rows.push_back({"lu_solve_kept/" + systems.name + "/lacuna",
                    [=] { return in_two_calls(systems, false); }});
#ifdef LACUNA_BENCH_CUBLAS
    add_cublas_rows(rows, systems);
#endif
#ifdef LACUNA_BENCH_LAPACK
    add_lapack_rows(rows, systems);
#endif
  }
}

}  // namespace lacuna::bench
