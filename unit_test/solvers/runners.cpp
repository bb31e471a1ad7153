// Calls on Views, for each scalar type and back end.

#include "solvers/systems.hpp"

#include <lacuna/linalg/banded_solve.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <type_traits>

namespace lacuna::test::solvers {
namespace {

namespace impl = detail::solvers;

/// A GPU's kernels on CPU threads.
constexpr int host_team_size = 2;
using HostTeam = detail::PortableTeam<Exec, host_team_size>;

template <class Backend, class A, class View>
void eliminate(const Call& call, const A& a, const View& b, const View& x,
               const Array<Status>& statuses) {
  using T = impl::ScalarOf<A>;
  const Check check = call.checks ? Check::accuracy : Check::none;
  const RecordStatus record(statuses);
  if constexpr (std::is_void_v<Backend>) {
    if (call.method == Method::solve) return solve(Exec(), a, b, x, {call.op, check, record});
    const auto factors = lu_factor(Exec(), a, check);
    lu_solve(Exec(), factors, b, x, {call.op, record});
    Exec().fence();
  } else {
    const auto sides = impl::side_arguments<T>(b, x);
    const impl::OptionsOf<SolveOptions, A> options{check, record};
    if (call.method == Method::solve) {
      return impl::run_on_matrix<Backend>(Exec(), a, {"solve", &sides, call.op}, options);
    }
    std::optional<impl::StoredFactors<Memory>> stored;
    impl::run_on_matrix<Backend>(Exec(), a, {"lu_factor", nullptr, Op::none, &stored}, options);
    impl::run_lu<Backend>(Exec(), impl::LuCall<T, Memory>{"lu_solve", &sides, call.op, nullptr,
                                                          &*stored, true, record});
  }
}

template <class Matrix, class Backend>
Outcome run(const Call& call) {
  using T = typename Matrix::value_type;
  const std::int64_t members = size_of(call.members);
  const DeviceTensor<T> b(call.b, call.layout);
  const DeviceTensor<T> x =
      call.in_place ? b : DeviceTensor<T>(call.guess.value_or(poisoned_tensor(call.b.shape)));
  const bool has_sets = call.form == Form::shared || call.form == Form::shared_untidy;
  // Value sets go with the axis after the rows.
  const auto view = [&](const DeviceTensor<T>& tensor) {
    const auto given = tensor.template view<3>();
    Indices layout;
    for (const int axis : {int{has_sets}, int{!has_sets}, 2}) {
      layout.insert(layout.end(), {detail::extent_of(given, axis), detail::stride_of(given, axis)});
    }
    return with_strides<T***>(given.data(), layout);
  };
  const auto statuses = to_device<Status>(Indices(members, poison));
  const auto iterations = to_device<int>(Indices(members, poison));
  const auto residuals = poisoned<detail::RealOf<T>>(members);
  if (has_sets || call.form == Form::own) {
    const auto a = device_csr<Matrix>(csr_of(call.members, call.form));
    const KrylovOptions<detail::RealOf<T>> options{
        call.preconditioner,       call.tolerance,
        call.most_iterations,      call.unconverged,
        RecordStatus(statuses),    RecordIterations(iterations),
        RecordResidual(residuals), call.guess ? InitialGuess::given : InitialGuess::zero};
    if (call.method == Method::solve || call.method == Method::factor_and_solve) {
      eliminate<Backend>(call, a, view(b), view(x), statuses);
    } else if constexpr (std::is_void_v<Backend>) {
      call.method == Method::cg ? cg(Exec(), a, view(b), view(x), options)
                                : bicgstab(Exec(), a, view(b), view(x), options);
    } else {
      impl::run_krylov<Backend>(
          Exec(), call.method == Method::cg ? impl::Method::cg : impl::Method::bicgstab,
          a.pattern(), impl::matrix_argument("test", a), impl::side_arguments<T>(view(b), view(x)),
          options);
    }
    Exec().fence();
  } else {
    Tensor dense{{members, call.rows(), call.rows()}, {}};
    for (const Square& a : call.members) {
      dense.elements.insert(dense.elements.end(), a.entries.begin(), a.entries.end());
    }
    const DeviceTensor<T> a(dense, call.form == Form::dense_by_rows      ? Layout::right
                                   : call.form == Form::dense_by_columns ? Layout::left
                                                                         : Layout::scattered);
    eliminate<Backend>(call, a.template view<3>(), view(b), view(x), statuses);
    expect_values(a.elements(), dense.elements);
  }
  if (!call.in_place) expect_values(b.elements(), call.b.elements);
  return {x.elements(), to_host(statuses), host_indices(iterations), host_values(residuals)};
}

template <class T, class Element, class Backend>
Outcome run_lines_of(const LineCall& call) {
  const DeviceTensor<T> diagonals(call.diagonals, call.layout);
  const DeviceTensor<Element> given(call.b, call.layout);
  const auto result =
      call.in_place ? given : DeviceTensor<Element>(poisoned_tensor(call.b.shape), call.layout);
  const auto statuses = to_device<Status>(Indices(call.b.shape[0] * call.b.shape[2], poison));
  const auto all = diagonals.template view<4>();
  const auto b = given.template view<3>();
  const auto x = result.template view<3>();
  const auto diagonal = [&](int d) {
    return Kokkos::subview(all, d, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL);
  };
  const RecordStatus record(statuses);
  if constexpr (!std::is_void_v<Backend>) {
    namespace lines = detail::tridiagonal;
    using OneMatrix = lines::OneMatrixSolver<Backend, T>;
    const Exec exec;
    const BandedSolveOptions<> options{Along(1), call.boundary, call.op};
    const auto operands = lines::operands_of(diagonal(0), diagonal(0), diagonal(0), b, x, options);
    if (call.as_tridiagonal) {
      const auto three = lines::operands_of(diagonal(0), diagonal(1), diagonal(2), b, x, options);
      const auto systems = lines::checked_systems(lines::solve_names, three);
      // The entry would choose this only for far more unknowns.
      const auto replay = [&](const detail::StatusWriter& status) {
        detail::Scratch<Exec, Memory> scratch(exec, nullptr);
        OneMatrix::template solve<true>(exec, systems, status, scratch);
      };
      if (systems.has_one_matrix() && OneMatrix::parts_in(systems.rows) <= Backend::size) {
        detail::solvers::banded::solve_and_settle<Backend, Exec, T, Memory>(
            exec, "test", detail::solvers::banded::lines_of(lines::solve_names, three, 1, 1, 0),
            replay, detail::status_writer("test", record, detail::extent_of(statuses)), nullptr);
      } else {
        lines::solve<Backend, Exec, T, Memory>(exec, three, true, record, nullptr);
      }
    } else {
      detail::solvers::banded::solve<Backend, Exec, T, Memory>(
          exec, detail::read_tensor(all), call.lower, operands, record, nullptr);
    }
  } else if (call.as_tridiagonal) {
    tridiagonal_solve(Exec(), diagonal(0), diagonal(1), diagonal(2), b, x,
                      {Along(1), call.boundary, call.op, record});
  } else {
    banded_solve(Exec(), all, b, x,
                 {LowerDiagonals(call.lower), Along(-2), call.boundary, call.op, record});
  }
  expect_values(diagonals.elements(), call.diagonals.elements);
  return {result.elements(), to_host(statuses)};
}

template <class T, class Backend>
Outcome run_lines(const LineCall& call) {
  if constexpr (!detail::is_complex<T>) {
    if (call.has_complex_b) return run_lines_of<T, Kokkos::complex<T>, Backend>(call);
  }
  return run_lines_of<T, T, Backend>(call);
}

template <class Matrix, class Backend = void>
Solvers solvers_for(const std::string& name) {
  using T = typename Matrix::value_type;
  return {name,
          sizeof(detail::RealOf<T>) == 4,
          detail::is_complex<T>,
          std::is_void_v<Backend> ? 1 : host_team_size,
          run<Matrix, Backend>,
          run_lines<T, Backend>};
}

/// A template, so that a GPU's build does not compile them.
template <class Matrix>
void add_team_solvers([[maybe_unused]] std::vector<Solvers>& all) {
  if constexpr (detail::runs_on_host<Exec>) all.push_back(solvers_for<Matrix, HostTeam>("teams"));
}

}  // namespace

std::vector<Solvers> every_solvers() {
  std::vector<Solvers> all{solvers_for<FloatMatrix>("float"), solvers_for<DoubleMatrix>("double"),
                           solvers_for<ComplexMatrix>("complex_double")};
  add_team_solvers<DoubleMatrix>(all);
  return all;
}

}  // namespace lacuna::test::solvers
