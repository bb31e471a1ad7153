// A Call on Views, for each scalar type and back end.

#include "linalg/tridiagonal_cases.hpp"

#include <lacuna/linalg/tridiagonal_matmul.hpp>

#include <string>
#include <vector>

namespace lacuna::test::tridiagonal {
namespace {

namespace impl = detail::tridiagonal;

/// Calls `run(lower, main, upper, input, output, statuses)`, which must leave its inputs alone.
template <class T, class Run>
Outcome run_on_views(const Call& call, bool in_place, const Run& run) {
  const Form& form = call.form;
  const Tensor* const given[] = {&call.lower, &call.main, &call.upper, &call.input};
  std::vector<DeviceTensor<T>> tensors;
  for (const Tensor* tensor : given) {
    tensors.emplace_back(*tensor, tensor == &call.input ? form.input : form.diagonals);
  }
  tensors.push_back(in_place ? tensors.back()
                             : DeviceTensor<T>(poisoned_tensor(call.input.shape), form.output));
  Indices batch = call.input.shape;
  batch.erase(batch.begin() + form.along);
  const auto statuses = to_device<Status>(Indices(reference::product(batch), poison));
  const auto view = [&](int k) { return tensors[k].template view<3>(); };
  run(view(0), view(1), view(2), view(3), view(4), statuses);
  for (int k = 0; k < (in_place ? 3 : 4); ++k) {
    expect_unchanged(tensors[k].elements(), given[k]->elements);
  }
  return {tensors[4].elements(), to_host(statuses)};
}

template <class T>
Outcome run_solve(const Call& call) {
  const Form& form = call.form;
  return run_on_views<T>(call, form.in_place, [&](auto l, auto d, auto u, auto b, auto x, auto s) {
    Workspace<> workspace(Exec(), tridiagonal_solve_workspace_bytes(Exec(), b, Along(form.along)));
    const std::size_t capacity = workspace.capacity();
    tridiagonal_solve(Exec(), l, d, u, b, x,
                      {Along(form.along), form.op, form.pivoting, RecordStatus(s), workspace});
    Exec().fence();
    EXPECT_EQ(workspace.capacity(), capacity) << "the stated workspace was too small";
  });
}

template <class T>
Outcome run_multiply(const Call& call) {
  return run_on_views<T>(call, false, [&](auto l, auto d, auto u, auto x, auto y, auto /*s*/) {
    tridiagonal_matmul(Exec(), l, d, u, x, y, {Along(call.form.along), call.form.op});
  });
}

template <class T>
Operators operators_for(const std::string& name) {
  return {name,           sizeof(detail::RealOf<T>) == 4, detail::is_complex<T>, 1, run_solve<T>,
          run_multiply<T>};
}

/// The fewest threads that make an uneven tree.
constexpr int host_team_size = 3;
using HostTeam = detail::PortableTeam<Exec, host_team_size>;

/// A GPU's kernels on CPU threads, where a few rows already make several levels of tiles.
template <class T>
Outcome solve_in_teams(const Call& call) {
  const Form& form = call.form;
  return run_on_views<T>(call, form.in_place, [&](auto l, auto d, auto u, auto b, auto x, auto s) {
    using OneMatrix = impl::OneMatrixSolver<HostTeam, T>;
    const Exec exec{};
    const bool pivoting = form.pivoting == Pivoting::partial;
    const auto operands =
        impl::operands_of(l, d, u, b, x, TridiagonalMatmulOptions{Along(form.along), form.op});
    const auto systems = impl::checked_systems(impl::solve_names, operands);
    if (systems.count < 2 || !systems.has_one_matrix() ||
        OneMatrix::parts_in(systems.rows) > host_team_size) {
      return impl::solve<HostTeam, Exec, T, Memory>(exec, operands, pivoting, RecordStatus(s),
                                                    nullptr);
    }
    // The entry would choose this only for far more unknowns.
    const auto status = detail::status_writer("test", RecordStatus(s), systems.count);
    detail::Scratch<Exec, Memory> scratch(exec, nullptr);
    pivoting ? OneMatrix::template solve<true>(exec, systems, status, scratch)
             : OneMatrix::template solve<false>(exec, systems, status, scratch);
  });
}

template <class T>
Outcome multiply_in_teams(const Call& call) {
  return run_on_views<T>(call, false, [&](auto l, auto d, auto u, auto x, auto y, auto /*s*/) {
    impl::multiply<HostTeam>(
        Exec(), impl::operands_of(l, d, u, x, y,
                                  TridiagonalMatmulOptions{Along(call.form.along), call.form.op}));
  });
}

/// A template, so that a GPU's build does not compile them.
template <class T>
void add_team_operators([[maybe_unused]] std::vector<Operators>& all) {
  if constexpr (detail::runs_on_host<Exec>) {
    all.push_back({"teams", false, false, host_team_size, solve_in_teams<T>, multiply_in_teams<T>});
  }
}

}  // namespace

std::vector<Operators> every_operators() {
  // The library lacks complex_float, so that comes from the headers.
  std::vector<Operators> all{operators_for<float>("float"), operators_for<double>("double"),
                             operators_for<Kokkos::complex<float>>("complex_float"),
                             operators_for<Kokkos::complex<double>>("complex_double")};
  add_team_operators<double>(all);
  return all;
}

}  // namespace lacuna::test::tridiagonal
