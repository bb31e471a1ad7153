// One call of each form of the batched linear algebra.

#include <lacuna/linalg/banded_solve.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/linalg/svd.hpp>
#include <lacuna/linalg/tridiagonal_matmul.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <initializer_list>

namespace {

/// The values are in the order of memory.
template <class View, class... Extents>
View filled(std::initializer_list<float> values, Extents... extents) {
  View view("filled", extents...);
  const auto host = Kokkos::create_mirror_view(view);
  std::copy(values.begin(), values.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

template <class View>
bool holds(const View& view, std::initializer_list<typename View::value_type> values) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  return std::equal(values.begin(), values.end(), host.data(), host.data() + host.size());
}

using Vector = Kokkos::View<float*>;
using Columns = Kokkos::View<float**, Kokkos::LayoutLeft>;
using Batch = Kokkos::View<float***, Kokkos::LayoutRight>;

bool check_tridiagonal(const Kokkos::DefaultExecutionSpace& exec) {
  const auto lower = filled<Vector>({0, 1}, 2);
  const auto diagonal = filled<Vector>({2, 2}, 2);
  const auto upper = filled<Vector>({2, 0}, 2);
  const auto x = lacuna::tridiagonal_solve(exec, lower, diagonal, upper, filled<Vector>({6, 5}, 2));
  const auto b = lacuna::tridiagonal_matmul(exec, lower, diagonal, upper, x);

  const auto sides = filled<Columns>({4, 6, 10, 14}, 2, 2);
  const Kokkos::View<lacuna::Status*> statuses("statuses", 2);
  lacuna::Workspace<> workspace(exec, lacuna::tridiagonal_solve_workspace_bytes(exec, sides));
  lacuna::tridiagonal_solve(
      exec, lower, diagonal, upper, sides, sides,
      {lacuna::Op::transpose, lacuna::Pivoting::none, lacuna::RecordStatus(statuses), workspace});
  exec.fence();
  return holds(x, {1, 2}) && holds(b, {6, 5}) && holds(sides, {1, 2, 3, 4}) &&
         holds(statuses, {lacuna::Status::ok, lacuna::Status::ok});
}

bool check_solvers(const Kokkos::DefaultExecutionSpace& exec) {
  using Indices = Kokkos::View<int*>;
  const lacuna::CsrPattern pattern(exec, {2, 2}, filled<Indices>({0, 1, 2}, 3),
                                   filled<Indices>({0, 1}, 2));
  const lacuna::CsrMatrix a(pattern, filled<Vector>({2, 4}, 2));
  const auto b = filled<Vector>({2, 8}, 2);
  const auto factors = lacuna::lu_factor(exec, filled<Columns>({0, 4, 2, 0}, 2, 2));
  const auto exchanged = lacuna::lu_solve(exec, factors, b);
  const auto direct = lacuna::solve(exec, lacuna::shifted(0, 2, a), b);
  const auto banded = lacuna::banded_solve(exec, filled<Columns>({2, 4}, 1, 2), b);
  lacuna::cg(exec, a, b, b);
  exec.fence();
  return holds(exchanged, {2, 1}) && holds(direct, {0.5, 1}) && holds(banded, {1, 2}) &&
         holds(b, {1, 2});
}

bool check_svd(const Kokkos::DefaultExecutionSpace& exec) {
  const auto matrix = filled<Columns>({2, 0, 0, 4}, 2, 2);
  const auto columns = filled<Batch>({0, 2, 8, 0}, 2, 2, 1);
  // The library's vectors may be wider than this file's, and its workspace must still be enough.
  const auto bytes = std::max(lacuna::svd_workspace_bytes(exec, matrix),
                              lacuna::singular_values_workspace_bytes(exec, columns));
  lacuna::Workspace<> workspace(exec, bytes);
  const auto values = lacuna::svd(exec, matrix, workspace).s;
  const auto norms = lacuna::singular_values(exec, columns, workspace);
  const auto directions = lacuna::svd(exec, columns).u;
  exec.fence();
  return holds(values, {4, 2}) && holds(norms, {2, 8}) && holds(directions, {0, 1, 1, 0}) &&
         workspace.capacity() == bytes;
}

}  // namespace

bool check_linalg() {
  const Kokkos::DefaultExecutionSpace exec;
  return check_tridiagonal(exec) && check_solvers(exec) && check_svd(exec);
}
