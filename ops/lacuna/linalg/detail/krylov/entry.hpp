#pragma once

// The entry of cg and bicgstab, and where each machine keeps a member while it iterates.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/linalg/detail/krylov/iteration.hpp>
#include <lacuna/linalg/detail/solvers/arguments.hpp>
#include <lacuna/linalg/detail/solvers/host_lanes.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

namespace lacuna::detail::solvers {
inline namespace LACUNA_IMPL_HOST_ABI {

/// A thread takes a member where it lies, or copies the values of several into lanes.
template <class Number, class Ordinal, class Offset>
struct HostKrylov {
  using Scalar = ScalarIn<Number>;
  using Rows = CsrRows<Number, Ordinal, Offset>;
  static constexpr int lanes = members_in<Number>;

  template <class Exec, class MemorySpace>
  static void run(const Exec& exec, const char* label, const KrylovProblem<Scalar>& problem,
                  Scratch<Exec, MemorySpace>& scratch) {
    const auto packs = divide_up<std::int64_t>(problem.members, lanes);
    const std::int64_t workers = workers_for(exec, packs);
    const std::size_t bytes =
        scratch_bytes<Number>(problem.vector_numbers() + problem.factor_numbers() +
                              (lanes > 1 ? problem.most_entries : 0));
    auto* const memory = scratch.template take<char>(workers * bytes);
    // Members take unequal times, so each thread takes the next that is left.
    std::atomic<std::int64_t> next = 0;
    for_each_index(exec, label, workers, [&](std::int64_t worker) {
      for (std::int64_t pack = next++; pack < packs; pack = next++) {
        solve(problem, Members::from(pack * lanes, lanes, problem.members),
              static_cast<Number*>(static_cast<void*>(memory + worker * bytes)));
      }
    });
  }

  LACUNA_IMPL_WHOLE_KERNEL static void solve(const KrylovProblem<Scalar> problem,
                                             const Members members, Number* memory) {
    Number* const factors = memory + problem.vector_numbers();
    const auto own = [&](int lane) { return csr_rows<Ordinal, Offset>(problem, members[lane]); };
    const auto first = own(0);
    Rows a{first.rows,
           first.offsets,
           first.first,
           first.columns,
           nullptr,
           first.is_shifted,
           gather<Number>([&](int lane) { return problem.a.alpha[members[lane]]; }),
           gather<Number>([&](int lane) { return problem.a.beta[members[lane]]; })};
    if constexpr (lanes > 1) {
      Number* const values = factors + problem.factor_numbers();
      lane_arrays<Number>(1, [&](int lane) {
        return own(lane).values;
      }).read(static_cast<int>(a.begin(a.rows)), [values](int k, const Number& value) {
        values[k] = value;
      });
      a.values = values;
    } else {
      a.values = first.values;
    }
    const SingleThread group;
    Iteration<SingleThread, Number, Rows>(group, problem, members, a, memory, factors, nullptr)
        .run();
  }
};

}  // namespace LACUNA_IMPL_HOST_ABI

/// Arrays one after another in a group's memory.
struct Carver {
  template <class T>
  KOKKOS_FUNCTION static std::size_t bytes_of(std::int64_t count) {
    return divide_up(count * sizeof(T), +pack_bytes) * pack_bytes;
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* take(std::int64_t count) {
    T* const array = static_cast<T*>(static_cast<void*>(next));
    next += bytes_of<T>(count);
    return array;
  }
  template <class T, class Group, class From>
  KOKKOS_FORCEINLINE_FUNCTION const T* copy(const Group& group, const From* from, int count,
                                            From less = 0) {
    T* const to = take<T>(count);
    map(
        group, count, [&](int k) { return from[k]; },
        [&](int k, const From& value) { to[k] = static_cast<T>(value - less); });
    return to;
  }

  char* next;
};

/// A group keeps its matrix and its vectors `InShared` memory. Otherwise it reads the matrix where
/// that lies, and its vectors are in shared memory only if they fit.
template <class Scalar, class Ordinal, class Offset, bool InShared>
struct KrylovKernel {
  static constexpr unsigned most_threads = sizeof(Scalar) > 8 ? 256 : 512;
  static constexpr unsigned resident_teams = 1;

  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Group& group, const GroupPlace& place,
                                              char* shared) const {
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t turn = 0; turn + place.first_of_team < problem.members;
         turn += place.groups) {
      const Members members = Members::from(turn + place.number, 1, problem.members);
      Carver near{};
      near.next = shared;
      Carver far{global + place.number * global_bytes};
      Scalar* const vectors = InShared || has_near_vectors
                                  ? near.take<Scalar>(problem.vector_numbers())
                                  : far.take<Scalar>(problem.vector_numbers());
      auto* const factors = far.take<Scalar>(problem.factor_numbers());
      const auto a = rows_of(group, members.first, near);
      Iteration<Group, Scalar, decltype(a)>(group, problem, members, a, vectors, factors,
                                            far.take<int>(0))
          .run();
      group.barrier();
    }
  }

  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION auto rows_of([[maybe_unused]] const Group& group, std::int64_t member,
                                           [[maybe_unused]] Carver& near) const {
    const auto a = csr_rows<Ordinal, Offset>(problem, member);
    if constexpr (InShared) {
      const auto entries = static_cast<int>(a.begin(a.rows));
      const CsrRows<Scalar, std::uint16_t, int> copy{
          a.rows,
          near.copy<int>(group, a.offsets, a.rows + 1, a.first),
          0,
          near.copy<std::uint16_t>(group, a.columns, entries),
          near.copy<Scalar>(group, a.values, entries),
          a.is_shifted,
          a.alpha,
          a.beta};
      group.barrier();
      return copy;
    } else {
      return a;
    }
  }

  KrylovProblem<Scalar> problem;
  bool has_near_vectors;
  char* global;
  std::size_t global_bytes;
};

template <class Groups, class Ordinal, class Offset, class Exec, class Scalar, class MemorySpace>
void iterate_in_groups(const Exec& exec, const char* label, const KrylovProblem<Scalar>& problem,
                       Scratch<Exec, MemorySpace>& scratch) {
  using Near = KrylovKernel<Scalar, Ordinal, Offset, true>;
  using Far = KrylovKernel<Scalar, Ordinal, Offset, false>;
  constexpr std::size_t budget = std::size_t{1} << 30;
  const std::int64_t rows = problem.sides.rows;
  // The levels of ILU(0) are narrow, so only many groups at once can hide their latency.
  const bool has_levels = problem.preconditioner == Preconditioner::ilu0;
  const bool needs_many =
      has_levels && problem.members > affordable_groups(exec, most_team_threads, 0, budget);
  const int threads = has_levels ? threads_between(32, rows / 256, Far::most_threads)
                                 : threads_between(2, rows / 2, Near::most_threads);
  const int in_team = Groups::groups_in_team(threads);
  const std::size_t room = needs_many ? 0 : Groups::most_shared_bytes(exec) / in_team;
  const std::size_t vector_bytes = Carver::bytes_of<Scalar>(problem.vector_numbers());
  const std::size_t all_bytes = vector_bytes + Carver::bytes_of<int>(rows + 1) +
                                Carver::bytes_of<std::uint16_t>(problem.most_entries) +
                                Carver::bytes_of<Scalar>(problem.most_entries);
  const bool has_near_vectors = vector_bytes <= room;
  const std::size_t far_bytes =
      (has_near_vectors ? 0 : vector_bytes) + Carver::bytes_of<Scalar>(problem.factor_numbers()) +
      Carver::bytes_of<int>(has_levels ? level_integers_of_row * rows : 0);
  const auto groups = min<std::int64_t>(
      problem.members,
      far_bytes > 0 ? affordable_groups(exec, threads, far_bytes, budget) : max_value<int>);
  auto* const far = scratch.template take<char>((groups + in_team - 1) * far_bytes);
  if (all_bytes <= room) {
    Groups::launch(exec, label, {groups, threads, all_bytes}, Near{problem, true, far, far_bytes});
  } else {
    Groups::launch(exec, label, {groups, threads, has_near_vectors ? vector_bytes : 0},
                   Far{problem, has_near_vectors, far, far_bytes});
  }
}

/// Throws ShapeError, ArgumentError.
template <class Scalar, class MemorySpace>
KrylovProblem<Scalar> checked_problem(Method method, const MatrixArgument<Scalar>& a,
                                      const SideArguments<Scalar>& sides,
                                      const KrylovOptions<RealOf<Scalar>, MemorySpace>& options) {
  using Real = RealOf<Scalar>;
  const char* const op = name_of(method);
  const std::int64_t members = a.extents.members();
  const Tolerance tolerance = options.template get<Tolerance>();
  const KrylovProblem<Scalar> problem{
      method,
      members,
      a.matrices,
      a.is_shifted,
      0,
      checked_sides(op, a.extents, sides),
      options.template get<Preconditioner>(),
      options.template get<InitialGuess>() == InitialGuess::given,
      options.template get<Unconverged>() == Unconverged::keep,
      static_cast<Real>(tolerance.relative().value_or(sizeof(Real) == 4 ? 1e-4 : 1e-8)),
      static_cast<Real>(tolerance.absolute()),
      options.template get<MaxIterations>().count().value_or(
          static_cast<int>(min<std::int64_t>(10 * a.extents.rows, 10000))),
      status_writer(op, options.template get<RecordStatus<MemorySpace>>(), members),
      member_writer(op, "the View of RecordIterations",
                    options.template get<RecordIterations<MemorySpace>>(), members),
      member_writer(op, "the View of RecordResidual",
                    options.template get<RecordResidual<Real, MemorySpace>>(), members)};
  const std::pair<const char*, Footprint> outputs[] = {
      {"x", sides.x},
      {status_name, footprint_of(problem.status, members)},
      {"the View of RecordIterations", footprint_of(problem.iterations, members)},
      {"the View of RecordResidual", footprint_of(problem.residual, members)}};
  for (const auto& output : outputs) {
    a.require_apart_from(op, output.first, output.second);
    if (&output != outputs) require_apart(op, output.first, output.second, "b", sides.b);
    for (const auto* other = outputs; other < &output; ++other) {
      require_apart(op, output.first, output.second, other->first, other->second);
    }
  }
  return problem;
}

template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void run_krylov(const Exec& exec, Method method,
                const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                const MatrixArgument<Scalar>& a, const SideArguments<Scalar>& sides,
                const KrylovOptions<RealOf<Scalar>, MemorySpace>& options) {
  using Chosen = BackendFor<Exec, Backend>;
  const std::string name = std::string("lacuna::") + name_of(method);
  const Region region(name.c_str());
  KrylovProblem<Scalar> problem = checked_problem(method, a, sides, options);
  auto* const workspace = options.template get<Workspace<MemorySpace>>();
  if (problem.preconditioner == Preconditioner::ilu0) {
    require_canonical(exec, name_of(method), "a", pattern, workspace);
  }
  if (problem.members == 0) return;
  const std::string label = name + "::members";
  const std::int64_t rows = a.extents.rows;
  if (rows == 0) {
    report_all(exec, label.c_str(), problem.status, problem.members, Status::ok);
    report_all(exec, label.c_str(), problem.iterations, problem.members, 0);
    return report_all(exec, label.c_str(), problem.residual, problem.members, RealOf<Scalar>{});
  }
  const std::int64_t longest_row = experimental::rows_of(pattern).longest_row();
  problem.most_entries =
      longest_row < pattern.nnz() / rows + 1 ? rows * longest_row : pattern.nnz();

  Scratch scratch(exec, workspace);
  if constexpr (is_host<Chosen>) {
    const bool in_lanes =
        pattern.shape().batch() == 1 &&
        suits_lanes<Scalar>(problem.members, pattern.nnz() + problem.vector_numbers());
    in_lanes
        ? HostKrylov<InLanes<Scalar>, Ordinal, Offset>::run(exec, label.c_str(), problem, scratch)
        : HostKrylov<Scalar, Ordinal, Offset>::run(exec, label.c_str(), problem, scratch);
  } else {
    iterate_in_groups<typename GroupsOf<Exec, Chosen>::type, Ordinal, Offset>(exec, label.c_str(),
                                                                              problem, scratch);
  }
}

}  // namespace lacuna::detail::solvers

namespace lacuna::detail {

#define LACUNA_IMPL_KRYLOV(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(                                \
      solvers::run_krylov<void, DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_KRYLOV)

}  // namespace lacuna::detail
