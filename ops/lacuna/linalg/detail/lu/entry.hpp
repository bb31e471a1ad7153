#pragma once

// The one entry of lu_factor, lu_solve and solve.

#include <lacuna/linalg/detail/lu/analysis.hpp>
#include <lacuna/linalg/detail/lu/host.hpp>
#include <lacuna/linalg/detail/lu/team.hpp>
#include <lacuna/linalg/detail/solvers/arguments.hpp>
#include <lacuna/op.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace lacuna::detail::solvers {

/// The contents of LuFactors.
template <class MemorySpace>
struct StoredFactors {
  Extents extents;
  SharedAnalysis<MemorySpace> analysis;
  bool is_checked = false;
  /// The members that are interleaved.
  int lanes = 1;
  Kokkos::View<char*, MemorySpace> memory;
};

template <class Scalar, class MemorySpace>
struct LuCall {
  const char* op;
  /// Null for lu_factor.
  const SideArguments<Scalar>* sides;
  Op operation;
  /// lu_factor's output, and lu_solve's input.
  std::optional<StoredFactors<MemorySpace>>* result = nullptr;
  const StoredFactors<MemorySpace>* stored = nullptr;
  bool checks = true;
  RecordStatus<MemorySpace> record{};
  Workspace<MemorySpace>* workspace = nullptr;
  /// Null for lu_solve.
  const MatrixArgument<Scalar>* a = nullptr;
  SharedAnalysis<MemorySpace> analysis{};
};

/// Throws ShapeError, ArgumentError, OverflowError.
template <class Scalar, class MemorySpace>
LuProblem<Scalar> checked_problem(const LuCall<Scalar, MemorySpace>& call) {
  const Extents& extents = call.a ? call.a->extents : call.stored->extents;
  const auto& analysis = call.a ? call.analysis : call.stored->analysis;
  require_lu_size(call.op, extents.rows);
  LuProblem<Scalar> problem;
  problem.schedule =
      analysis ? analysis->schedule : Schedule::dense(static_cast<int>(extents.rows));
  problem.members = extents.members();
  problem.factors = call.a != nullptr;
  problem.transposed = transposes(call.operation);
  problem.checks = call.checks && (call.a || call.stored->is_checked);
  problem.status = status_writer(call.op, call.record, problem.members);
  const Footprint statuses = footprint_of(problem.status, problem.members);
  statuses.require_writable(call.op, status_name);
  if (call.a) {
    problem.a = call.a->matrices;
    call.a->require_apart_from(call.op, status_name, statuses);
  }
  if (call.sides) {
    problem.sides = checked_sides(call.op, extents, *call.sides);
    problem.sides.conjugate = conjugates(call.operation);
    if (call.a) call.a->require_apart_from(call.op, "x", call.sides->x);
    require_apart(call.op, "x", call.sides->x, status_name, statuses);
    require_apart(call.op, status_name, statuses, "b", call.sides->b);
  }
  return problem;
}

/// Points the problem at stored factors, and returns their bytes. They start at a cache line.
template <class Scalar, class MemorySpace>
std::size_t lay_out(const StoredFactors<MemorySpace>& stored, LuProblem<Scalar>& problem) {
  const Schedule& schedule = problem.schedule;
  problem.stores_values = stored.is_checked && schedule.leading > 0;
  problem.stored_numbers =
      std::int64_t{schedule.slots} + (problem.stores_values ? even_up(schedule.entries + 2) : 0);
  const std::int64_t padded = divide_up<std::int64_t>(problem.members, stored.lanes) * stored.lanes;
  const std::size_t status_bytes = scratch_bytes<Status>(problem.members);
  const std::size_t bytes = status_bytes + scratch_bytes<Scalar>(padded * problem.stored_numbers);
  if (bytes <= stored.memory.size()) {
    problem.stored_statuses = static_cast<Status*>(static_cast<void*>(stored.memory.data()));
    problem.stored = stored.memory.data() + status_bytes;
  }
  return bytes;
}

/// Out of line, so that all callers agree on the lanes of stored factors, whatever their flags.
template <class Backend = void, class Exec, class Scalar, class MemorySpace>
[[gnu::noinline]] void run_lu(const Exec& exec, const LuCall<Scalar, MemorySpace>& call) {
  using Chosen = BackendFor<Exec, Backend>;
  const std::string name = std::string("lacuna::") + call.op;
  const Region region(name.c_str());
  LuProblem<Scalar> problem = checked_problem(call);
  int lanes = 1;
  if constexpr (is_host<Chosen>) {
    if (suits_lanes<Scalar>(problem.members, problem.schedule.slots))
      lanes = members_in<InLanes<Scalar>>;
  }
  std::optional<StoredFactors<MemorySpace>> made;
  if (call.result) {
    made = {call.a->extents, call.analysis, call.checks, lanes, {}};
    if (*call.result) made->memory = (*call.result)->memory;
    if (const std::size_t bytes = lay_out(*made, problem); bytes > made->memory.size()) {
      made->memory =
          allocate_view<decltype(made->memory)>(exec, "lacuna::lu_factor::factors", bytes);
      lay_out(*made, problem);
    }
  } else if (call.stored) {
    if (call.stored->lanes != lanes) {
      throw ArgumentError(message(call.op, "the factors were made for another kind of processor"));
    }
    lay_out(*call.stored, problem);
  }

  Scratch scratch(exec, call.workspace);
  const std::string label = name + "::members";
  if (problem.members == 0 || problem.schedule.rows == 0) {
    report_all(exec, label.c_str(), problem.status, problem.members, Status::ok);
  } else if constexpr (is_host<Chosen>) {
    lanes > 1 ? HostLu<InLanes<Scalar>>::run(exec, label.c_str(), problem, scratch)
              : HostLu<Scalar>::run(exec, label.c_str(), problem, scratch);
  } else {
    TeamLuSolver<typename GroupsOf<Exec, Chosen>::type, Scalar>::run(exec, label.c_str(), problem,
                                                                     scratch);
  }
  if (call.result) *call.result = std::move(made);
}

}  // namespace lacuna::detail::solvers

namespace lacuna::detail {

#define LACUNA_IMPL_LU(Scalar) \
  LACUNA_IMPL_ENTRY(solvers::run_lu<void, DefaultExec, Scalar, DefaultMemorySpace>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_LU)

}  // namespace lacuna::detail
