#include <harness/cases.hpp>
#include <harness/random.hpp>
#include <harness/softmax_baselines.hpp>
#include <harness/softmax_checks.hpp>
#include <harness/timing.hpp>

#include <lacuna/sparse/softmax.hpp>

#include <limits>
#include <memory>

namespace lacuna::bench {
namespace {

using SoftmaxTeam = detail::PortableTeam<Exec, detail::device_team_size>;

/// A job that lacks only its `run`.
template <class Real>
Job softmax_job(const CsrMatrix<Real>& x, const CsrMatrix<Real>& y,
                double tolerance = softmax_tolerance) {
  return {bytes_of(x.pattern().offsets(), x.values(), y.values()),
          static_cast<double>(x.nnz()),
          {},
          [=] { return softmax_error(x, y) <= tolerance; }};
}

template <class Real, class Backend = void>
Job lacuna_softmax(const Matrix& matrix) {
  const auto x = with_random_values<Real>(matrix.pattern(), 1);
  const CsrMatrix<Real> y(Exec(), x.pattern());
  const auto workspace = std::make_shared<Workspace<>>();
  Job job = softmax_job(x, y);
  job.run = [=] {
    if constexpr (std::is_void_v<Backend>) {
      softmax(Exec(), x, y, *workspace);
    } else {
      detail::run_softmax<Backend>(Exec(), x, y, false, workspace.get());
    }
  };
  return job;
}

/// As frameworks are timed: with the result's allocation, and without a workspace.
Job allocating_softmax(const Matrix& matrix) {
  const auto x = with_random_values<float>(matrix.pattern(), 1);
  const auto y = std::make_shared<Matrix>(x);
  Job job = softmax_job(x, *y);
  job.run = [=] { *y = softmax(Exec(), x); };
  job.is_right = [=] { return softmax_error(x, *y) <= softmax_tolerance; };
  return job;
}

/// A baseline adds a row up in sequence, so its error may grow with the row.
template <class Choose>
Job baseline_softmax(const Matrix& matrix, const Choose& choose_run) {
  const auto x = with_random_values<float>(matrix.pattern(), 1);
  const Matrix y(Exec(), x.pattern());
  const auto longest = static_cast<double>(experimental::rows_of(x).longest_row());
  Job job = softmax_job(x, y, softmax_tolerance + longest / 2);
  job.run = choose_run(SoftmaxByRow(x, y));
  return job;
}

Job thread_per_row(const Matrix& matrix) {
  return baseline_softmax(matrix,
                          [](SoftmaxByRow by_row) { return [=] { by_row.thread_per_row(); }; });
}

/// With the vector length that is fastest on this matrix.
Job vector_per_row(const Matrix& matrix) {
  return baseline_softmax(matrix, [](SoftmaxByRow by_row) {
    int best = 1;
    double best_ms = std::numeric_limits<double>::infinity();
    for (int length = on_gpu ? 32 : 1; length >= 1; length /= 2) {
      const double ms = median_ms([&] { by_row.vector_per_row(length); });
      // Shorter vectors only get slower from here, and on a long row they take seconds.
      if (ms > 1.5 * best_ms) break;
      if (ms < best_ms) best = length;
      best_ms = detail::min(best_ms, ms);
    }
    return [=] { by_row.vector_per_row(best); };
  });
}

Job lacuna_softmax_grad(const Matrix& matrix) {
  const Matrix y = softmax(Exec(), with_random_values<float>(matrix.pattern(), 1));
  const auto dy = with_random_values<float>(y.pattern(), 2);
  const Matrix dx(Exec(), y.pattern());
  const auto workspace = std::make_shared<Workspace<>>();
  return {bytes_of(y.pattern().offsets(), y.values(), dy.values(), dx.values()),
          static_cast<double>(y.nnz()), [=] { softmax_grad(Exec(), y, dy, dx, *workspace); },
          [=] { return softmax_grad_error(y, dy, dx) <= softmax_tolerance; }};
}

template <bool Enabled>
void add_portable_softmax(Rows& rows, const Case& matrix) {
  if constexpr (Enabled) {
    add_row(rows, "softmax", matrix, "lacuna_portable", lacuna_softmax<float, SoftmaxTeam>);
  }
}

}  // namespace

void add_softmax_rows(Rows& rows, const Cases& cases) {
  for (const Case& matrix : cases) {
    add_row(rows, "softmax", matrix, "lacuna", lacuna_softmax<float>);
    add_portable_softmax<has_portable_rows>(rows, matrix);
    add_row(rows, "softmax", matrix, "lacuna_allocating", allocating_softmax);
    add_row(rows, "softmax", matrix, "thread_per_row", thread_per_row);
    add_row(rows, "softmax", matrix, "vector_per_row", vector_per_row);
  }
  for (const Case& matrix : cases) {
    add_row(rows, "softmax_double", matrix, "lacuna", lacuna_softmax<double>);
  }
  for (const Case& matrix : cases) {
    add_row(rows, "softmax_grad", matrix, "lacuna", lacuna_softmax_grad);
  }
}

}  // namespace lacuna::bench
