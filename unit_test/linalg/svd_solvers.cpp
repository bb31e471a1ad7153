// The Solvers: each scalar type through the public functions, and some as on a GPU.

#include <linalg/svd_solver.hpp>
#include <support/views.hpp>

#include <lacuna/linalg/svd.hpp>

#include <algorithm>
#include <limits>
#include <type_traits>

namespace lacuna::test::svd_tests {
namespace {

namespace impl = detail::svd_impl;

template <class Scalar>
Scalar narrow(Value x) {
  if constexpr (detail::is_complex<Scalar>) {
    return impl::to_scalar<Scalar>(detail::Complex<double>{x.real(), x.imag()});
  } else {
    return static_cast<Scalar>(x.real());
  }
}

template <class Scalar>
Value widen(Scalar x) {
  if constexpr (detail::is_complex<Scalar>) {
    return {x.real(), x.imag()};
  } else {
    return x;
  }
}

template <class T>
class DeviceBatch {
 public:
  explicit DeviceBatch(const Placement& place, const Batch& batch = {}) : place_(place) {
    std::vector<T> host;
    for (const Value& x : place.lay_out(batch)) host.push_back(narrow<T>(x));
    array_ = to_device<T>(host);
  }

  template <class Data>
  Kokkos::View<Data, Kokkos::LayoutStride, Memory> view() const {
    Kokkos::LayoutStride layout;
    for (int axis = 0; axis < (std::is_same_v<Data, T**> ? 2 : 3); ++axis) {
      layout.dimension[axis] = place_.extents[axis];
      layout.stride[axis] = place_.strides[axis];
    }
    return Kokkos::View<Data, Kokkos::LayoutStride, Memory>(array_.data() + place_.offset, layout);
  }

  Batch read() const {
    reference::Values values;
    for (const T& x : to_host(array_)) values.push_back(widen(x));
    return place_.pick_up(values);
  }

 private:
  Placement place_;
  Array<T> array_;
};

template <class Scalar>
using Run = void (*)(const impl::Problem<Scalar>&);

/// Through the public functions, unless there is a `run`.
template <class Scalar>
Decompositions solve_on_views(const Batch& batch, const Request& request, Run<Scalar> run) {
  using Real = detail::RealOf<Scalar>;
  const std::int64_t count = reference::size_of(batch);
  const std::int64_t m = batch[0].rows;
  const std::int64_t n = batch[0].cols;
  const bool vectors = request.wanted != Wanted::values;
  const auto factor = [&](std::int64_t rows) {
    return Placement(request.storage, count, vectors ? rows : 0,
                     request.wanted == Wanted::full ? rows : std::min(m, n));
  };
  const DeviceBatch<Scalar> a_data(Placement(request.storage, count, m, n), batch);
  const DeviceBatch<Scalar> u_data(factor(m));
  const DeviceBatch<Real> s_data(Placement(request.storage, count, std::min(m, n), 1));
  const DeviceBatch<Scalar> v_data(factor(n));
  const auto a = a_data.template view<const Scalar***>();
  const auto u = u_data.template view<Scalar***>();
  const auto s = s_data.template view<Real**>();
  const auto v = v_data.template view<Scalar***>();
  const auto statuses = to_device<Status>(std::vector<Status>(count, Status::singular));
  const RecordStatus<Memory> record(statuses);

  if (run) {
    using detail::read_tensor, detail::write_tensor;
    auto problem = vectors ? impl::factors_problem("svd", read_tensor(a), write_tensor(u),
                                                   write_tensor(s), write_tensor(v), record)
                           : impl::values_problem("svd", read_tensor(a), write_tensor(s), record);
    if (request.sweep_limit > 0) problem.sweep_limit = request.sweep_limit;
    run(problem);
  } else if (vectors) {
    svd(Exec(), a, u, s, v, record);
  } else {
    singular_values(Exec(), a, s, record);
  }

  const Batch us = u_data.read();
  const Batch ss = s_data.read();
  const Batch vs = v_data.read();
  Decompositions results;
  for (const Status status : to_host(statuses)) {
    const std::size_t member = results.size();
    results.push_back({us[member], {}, vs[member], status});
    for (const Value& x : ss[member].entries) results.back().s.push_back(x.real());
  }
  return results;
}

template <class Scalar>
void run_as_usual(const impl::Problem<Scalar>& problem) {
  impl::solve<void, Exec, Scalar, Memory>("svd", Exec(), problem, nullptr);
}

/// The GPU's solvers, in teams of at most `Members * Threads`, with `Bytes` of team scratch.
template <class Scalar, int Members, int Threads, int Bytes>
void run_as_on_gpu(const impl::Problem<Scalar>& problem) {
  using Backend =
      std::conditional_t<detail::runs_on_host<Exec>, detail::PortableTeam<Exec, 1>, void>;
  const Exec exec;
  const int room = detail::runs_on_host<Exec> ? std::min(exec.concurrency(), 8) : 64;
  int team = 1;
  while (2 * team <= std::min(room, Members * Threads)) team *= 2;
  impl::solve<Backend, Exec, Scalar, Memory>(
      "svd", exec, problem, nullptr, {team, std::min(team, Threads), 1, 1, Bytes, 2 * team});
}

template <class Scalar>
Precision precision_of() {
  using Limits = std::numeric_limits<detail::RealOf<Scalar>>;
  return {detail::is_complex<Scalar>,
          Limits::epsilon(),
          Limits::max(),
          Limits::min(),
          Limits::denorm_min(),
          [](Value x) { return widen(narrow<Scalar>(x)); }};
}

template <class Scalar>
void add_public_solver(std::vector<Solver>& solvers, const std::string& name) {
  solvers.push_back({name, precision_of<Scalar>(), std::numeric_limits<std::int64_t>::max(),
                     [](const Batch& batch, const Request& request) {
                       return solve_on_views<Scalar>(
                           batch, request, request.sweep_limit ? run_as_usual<Scalar> : nullptr);
                     }});
}

template <class Scalar>
void add_gpu_style_solvers(std::vector<Solver>& solvers, const std::string& name) {
  const auto add = [&](const char* style, Run<Scalar> run) {
    solvers.push_back(
        {name + style, precision_of<Scalar>(), 17, [=](const Batch& batch, const Request& request) {
           return solve_on_views<Scalar>(batch, request, run);
         }});
  };
  add("_in_shared_teams", run_as_on_gpu<Scalar, 8, 1, 16384>);
  add("_in_teams_with_little_scratch", run_as_on_gpu<Scalar, 1, 64, 1024>);
}

}  // namespace

std::vector<Solver> real_solvers() {
  std::vector<Solver> solvers;
  add_public_solver<float>(solvers, "float");
  add_gpu_style_solvers<float>(solvers, "float");
  add_public_solver<double>(solvers, "double");
#ifdef LACUNA_FULL_TESTS
  add_gpu_style_solvers<double>(solvers, "double");
#endif
  return solvers;
}

std::vector<Solver> complex_solvers() {
  std::vector<Solver> solvers;
  add_public_solver<Kokkos::complex<double>>(solvers, "complex_double");
  // The library lacks this type, so it comes from the headers.
  add_public_solver<Kokkos::complex<float>>(solvers, "complex_float");
#ifdef LACUNA_FULL_TESTS
  add_gpu_style_solvers<Kokkos::complex<double>>(solvers, "complex_double");
  add_gpu_style_solvers<Kokkos::complex<float>>(solvers, "complex_float");
#endif
  return solvers;
}

}  // namespace lacuna::test::svd_tests
