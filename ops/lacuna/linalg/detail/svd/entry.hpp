#pragma once

// The arguments of an SVD, checked and reduced to tall matrices, and the choice of solver.

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/linalg/detail/svd/host.hpp>
#include <lacuna/linalg/detail/svd/one_column.hpp>
#include <lacuna/linalg/detail/svd/team.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace lacuna::detail::svd_impl {

/// The axes of an input: `[batch][m][n]` or `[m][n]`.
class InputShape {
 public:
  explicit InputShape(const Axes& axes)
      : batch_(axes.first(axes.rank() - 2)),
        m_(axes[axes.rank() - 2].extent),
        n_(axes[axes.rank() - 1].extent) {}

  bool is_wide() const { return m_ < n_; }
  Extents values_only() const { return {batch_.size(), max(m_, n_), min(m_, n_), 0}; }
  Extents with_vectors(bool full) const {
    Extents extents = values_only();
    extents.left_cols = full ? extents.rows : extents.cols;
    return extents;
  }

  Axes s() const { return appended(batch_, min(m_, n_)); }
  Axes u(bool full) const { return factor(m_, full); }
  Axes v(bool full) const { return factor(n_, full); }

  /// Any argument, whose matrices may have one axis.
  template <class T>
  Strided<T, 3> matrices(const Tensor<T>& tensor) const {
    const Axes matrix = appended(tensor.axes.from(batch_.rank()), 1);
    return {tensor.data,
            {batch_.rank() > 0 ? tensor.axes[0].stride : 0, matrix[0].stride, matrix[1].stride}};
  }

 private:
  static Axes appended(Axes axes, std::int64_t extent) {
    axes.push_back({extent, 0});
    return axes;
  }
  Axes factor(std::int64_t rows, bool full) const {
    return appended(appended(batch_, rows), full ? rows : min(m_, n_));
  }

  Axes batch_;
  std::int64_t m_;
  std::int64_t n_;
};

/// Throws ShapeError, ArgumentError.
template <class Scalar, class MemorySpace>
Problem<Scalar> values_problem(const char* op, const Tensor<const Scalar>& a,
                               const Tensor<RealOf<Scalar>>& s,
                               const RecordStatus<MemorySpace>& record) {
  const InputShape shape(a.axes);
  const Extents extents = shape.values_only();
  require_extents(op, "s", s.axes, shape.s(), "the smaller extent of each matrix of a");
  const StatusWriter status = status_writer(op, record, extents.batch);
  const Footprint statuses = footprint_of(status, extents.batch);
  require_apart(op, "s", s, "a", a);
  require_apart(op, status_name, statuses, "a", a);
  require_apart(op, status_name, statuses, "s", s);

  auto input = shape.matrices(a);
  if (shape.is_wide()) std::swap(input.strides[1], input.strides[2]);
  return {extents, input, shape.is_wide(), {}, shape.matrices(s), {}, status, usual_sweep_limit};
}

/// Throws ShapeError, ArgumentError.
template <class Scalar, class MemorySpace>
Problem<Scalar> factors_problem(const char* op, const Tensor<const Scalar>& a,
                                const Tensor<Scalar>& u, const Tensor<RealOf<Scalar>>& s,
                                const Tensor<Scalar>& v, const RecordStatus<MemorySpace>& record) {
  Problem<Scalar> problem = values_problem(op, a, s, record);
  const InputShape shape(a.axes);
  const Axes& longer = shape.is_wide() ? v.axes : u.axes;
  const bool full = longer[longer.rank() - 1].extent > problem.cols;
  require_extents(op, "u", u.axes, shape.u(full), full ? "a's full factor" : "a's thin factor");
  require_extents(op, "v", v.axes, shape.v(full), full ? "a's full factor" : "a's thin factor");
  const auto require_alone = [&](const char* name, const Footprint& factor) {
    require_apart(op, name, factor, "a", a);
    require_apart(op, name, factor, "s", s);
    require_apart(op, name, factor, status_name, footprint_of(problem.status, problem.batch));
  };
  require_alone("u", u);
  require_alone("v", v);
  require_apart(op, "v", v, "u", u);

  problem.left_cols = shape.with_vectors(full).left_cols;
  problem.u = shape.matrices(shape.is_wide() ? v : u);
  problem.v = shape.matrices(shape.is_wide() ? u : v);
  return problem;
}

/// Returns `use(solver)` for the solver that suits the extents. Throws OverflowError.
template <class Backend, class Scalar, class Exec, class Use>
auto with_solver(const char* op, const Exec& exec, const Extents& extents,
                 [[maybe_unused]] const TeamTuning& tuning, const Use& use) {
  constexpr bool on_host = is_host<BackendFor<Exec, Backend>>;
  if (extents.batch == 0 || extents.cols == 0) return use(EmptySolver<Exec, Scalar>());
  if (extents.cols == 1) return use(ColumnSolver<Exec, Scalar, on_host>(extents));
  if constexpr (on_host) {
    if (suits_members_in_lanes<Scalar>(extents)) {
      return use(HostSolver<Exec, Scalar, MembersInLanes<Scalar>>(op, exec, extents));
    }
    return use(HostSolver<Exec, Scalar, RowsInLanes<Scalar>>(op, exec, extents));
  } else {
    if (extents.rows <= register_side) return use(RegisterSolver<Exec, Scalar>());
    return use(TeamSolver<Exec, Scalar>(op, exec, extents, tuning));
  }
}

/// The size of a team comes from `tuning`, whatever that of the Backend.
template <class Backend = void, class Exec, class Scalar, class MemorySpace>
void solve(const char* op, const Exec& exec, const Problem<Scalar>& problem,
           Workspace<MemorySpace>* workspace, const TeamTuning& tuning = {}) {
  with_solver<Backend, Scalar>(op, exec, problem, tuning, [&](const auto& solver) {
    Scratch scratch(exec, workspace);
    solver.run(exec, problem, scratch.template take<char>(solver.scratch_size()));
  });
}

template <class Exec, class Scalar, class MemorySpace>
void run_svd(const Exec& exec, const Tensor<const Scalar>& a, const Tensor<Scalar>& u,
             const Tensor<RealOf<Scalar>>& s, const Tensor<Scalar>& v,
             const RecordStatus<MemorySpace>& record, Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::svd");
  solve("svd", exec, factors_problem("svd", a, u, s, v, record), workspace);
}

template <class Exec, class Scalar, class MemorySpace>
void run_singular_values(const Exec& exec, const Tensor<const Scalar>& a,
                         const Tensor<RealOf<Scalar>>& s, const RecordStatus<MemorySpace>& record,
                         Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "singular_values";
  const Region region("lacuna::singular_values");
  solve(op, exec, values_problem(op, a, s, record), workspace);
}

/// It follows the vector width of the code that solves, so it is compiled beside that.
template <class Scalar, class Exec>
std::size_t workspace_bytes(const char* op, const Exec& exec, const Extents& extents) {
  return with_solver<void, Scalar>(op, exec, extents, {}, [](const auto& solver) {
    return scratch_bytes<char>(solver.scratch_size());
  });
}

}  // namespace lacuna::detail::svd_impl

namespace lacuna::detail {

#define LACUNA_IMPL_SVD(Scalar)                                                             \
  LACUNA_IMPL_ENTRY(svd_impl::solve<void, DefaultExec, Scalar, DefaultMemorySpace>)         \
  LACUNA_IMPL_ENTRY(svd_impl::run_svd<DefaultExec, Scalar, DefaultMemorySpace>)             \
  LACUNA_IMPL_ENTRY(svd_impl::run_singular_values<DefaultExec, Scalar, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(svd_impl::workspace_bytes<Scalar, DefaultExec>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_SVD)

}  // namespace lacuna::detail
