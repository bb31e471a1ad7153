#pragma once

// The entry of banded_solve. tridiagonal_solve comes here too, for periodic systems and for a real
// matrix with complex vectors.

#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/linalg/detail/banded/lines.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>

namespace lacuna::detail::solvers::banded {

/// Throws OverflowError.
template <class Scalar>
Lines<Scalar> lines_of(const tridiagonal::Names& names, tridiagonal::Operands<Scalar> operands,
                       int lower, int upper, std::int64_t diagonal_step) {
  const bool transposed = transposes(operands.op);
  operands.op = conjugates(operands.op) ? Op::conjugate : Op::none;
  const auto systems = tridiagonal::checked_systems(names, operands);
  // An ordinary tridiagonal matrix needs no Band.
  const bool needs_band = systems.periodic || &names != &tridiagonal::solve_names;
  if (needs_band) require_fit<int>(names.op, "rows", 2 * systems.rows, "row number");
  return {
      systems,
      {needs_band ? static_cast<int>(systems.rows) : 1, lower, upper, systems.periodic, transposed},
      diagonal_step,
      operands.has_parts};
}

/// As many as `exec` runs at once, within a budget for their scratch.
template <class Backend, class Scalar, class Exec>
Workers<Scalar> workers_within(const Exec& exec, std::int64_t items, std::int64_t numbers,
                               std::size_t budget) {
  constexpr bool on_host = is_host<Backend>;
  const auto bytes = scratch_bytes<Scalar>(numbers);
  const auto affordable =
      max<std::int64_t>(budget / (on_host ? bytes : numbers * sizeof(Scalar)), 1);
  const std::int64_t count = min(min<std::int64_t>(items, exec.concurrency()), affordable);
  return {count, on_host ? static_cast<std::int64_t>(bytes / sizeof(Scalar)) : numbers, !on_host};
}

template <class Backend, int Reach, bool Shares, class Exec, class Scalar, class MemorySpace>
void solve_lines(const Exec& exec, const std::string& name, const Lines<Scalar>& lines,
                 Status* provisional, Scratch<Exec, MemorySpace>& scratch) {
  using InPlace = SolveInPlace<Scalar, Reach, Shares>;
  constexpr std::size_t budget = std::size_t{2} << 30;
  const Band& band = lines.band;
  const std::int64_t count = lines.systems.count;
  const int left = Reach == any_reach ? band.left() : Reach;
  const int width = Reach == any_reach ? left + band.right() + 1 : 2 * Reach + 1;
  const int fields = Records<Scalar>::fields_with_steps(left, width);
  const SharedSteps<Scalar> shared{
      {{scratch.template take<Scalar>(Shares ? std::int64_t{band.rows} * fields : 0), 1},
       fields,
       true},
      scratch.template take<bool>(Shares ? 1 : 0)};
  const std::int64_t numbers =
      Window<Scalar, any_reach>::numbers(band) + (Shares ? 0 : std::int64_t{band.rows} * width);
  const auto prepare = [&](std::int64_t most_workers, std::int64_t own_numbers) {
    auto workers = workers_within<Backend, Scalar>(exec, most_workers, own_numbers, budget);
    workers.memory = scratch.template take<Scalar>(workers.count * workers.numbers);
    if constexpr (Shares) {
      for_each_index(exec, (name + "::factor").c_str(), 1,
                     FactorShared<Scalar, Reach>{lines, shared, workers.memory});
    }
    return InPlace{lines, shared, workers, provisional};
  };
  const std::string label = name + "::lines";
  if constexpr (is_host<Backend>) {
    using InLanes = SolveInLanes<Scalar, Reach, Shares>;
    const int packs = InLanes::packs_for(lines);
    const std::int64_t with_copies = numbers + packs * InLanes::copies_for(band);
    if (suits_lanes<Scalar>(count, with_copies / packs)) {
      const InPlace batch = prepare(divide_up<std::int64_t>(count, packs * InLanes::lanes),
                                    InLanes::lanes * with_copies);
      return for_each_index(exec, label.c_str(), batch.workers.count, InLanes{batch});
    }
  }
  if constexpr (runs_on_host<Exec>) {
    const InPlace batch = prepare(count, numbers);
    for_each_index(exec, label.c_str(), batch.workers.count, batch);
  } else {
    // Each thread then reads cache lines of its own, and a multiprocessor keeps only so many.
    const bool has_own_lines = !Shares && lines.systems.row_step[at_output] <= 2;
    const InPlace batch =
        prepare(has_own_lines ? min<std::int64_t>(count, exec.concurrency() / 8) : count, numbers);
    const auto teams = divide_up<std::int64_t>(batch.workers.count, InPlace::team_size);
    for_each_team<TeamNeeds<InPlace::team_size>>(
        exec, label, {static_cast<int>(teams), InPlace::team_size}, batch);
  }
}

/// Solves the systems, or has `first_pass` do that if there is one.
template <class Backend = void, class Exec, class Scalar, class MemorySpace>
void solve_and_settle(const Exec& exec, const char* op, const Lines<Scalar>& lines,
                      const std::function<void(const StatusWriter&)>& first_pass,
                      const StatusWriter& status, Workspace<MemorySpace>* workspace) {
  using Chosen = BackendFor<Exec, Backend>;
  // Every call takes this, and few use it.
  constexpr std::size_t budget = std::size_t{256} << 20;
  const std::string name = std::string("lacuna::") + op;
  const std::int64_t count = lines.systems.count;
  Scratch scratch(exec, workspace);
  auto* const provisional = scratch.template take<Status>(count + 1);
  const bool judges = !first_pass || lines.band.periodic;
  const bool shares = judges && count > 1 && lines.systems.has_one_matrix();
  const std::int64_t numbers = judges ? numbers_to_judge(lines.band) : 1;
  Settle<Scalar> settle{
      lines,       workers_within<Chosen, Scalar>(exec, count, shares ? 1 : numbers, budget),
      provisional, status,
      judges,      shares ? provisional + count : nullptr,
      shares};
  settle.workers.memory =
      scratch.template take<Scalar>(max(numbers, settle.workers.count * settle.workers.numbers));

  const int reach = max(lines.band.left(), lines.band.right());
  const auto solve_within = [&](auto most) {
    // Fewer would not pay for a pass of the matrix alone.
    constexpr std::int64_t enough_to_share = 32;
    constexpr int known = decltype(most)::value;
    shares&& count >= enough_to_share
        ? solve_lines<Chosen, known, true>(exec, name, lines, provisional, scratch)
        : solve_lines<Chosen, known, false>(exec, name, lines, provisional, scratch);
  };
  if (first_pass) {
    first_pass({{provisional, 1}});
  } else if (reach <= 2) {
    solve_within(std::integral_constant<int, 2>());
  } else if constexpr (is_complex<Scalar>) {
    // A wider band of complex numbers would not fit the registers.
    solve_within(std::integral_constant<int, any_reach>());
  } else {
    reach <= 4 ? solve_within(std::integral_constant<int, 4>())
               : solve_within(std::integral_constant<int, any_reach>());
  }
  if (shares) {
    Settle<Scalar> alone = settle;
    alone.workers.count = 1;
    for_each_index(exec, (name + "::judge").c_str(), 1, alone);
    settle.judges_shared = false;
  }
  for_each_index(exec, (name + "::settle").c_str(), settle.workers.count, settle);
}

/// Each row takes the square of this in time.
inline constexpr std::int64_t most_diagonals = 4097;

inline constexpr tridiagonal::Names names{
    "banded_solve", {"each diagonal", "each diagonal", "each diagonal", "b", "x"}, true};

/// The operands' three diagonals are yet to be taken from `diagonals`.
template <class Backend = void, class Exec, class Scalar, class MemorySpace>
void solve(const Exec& exec, const Tensor<const Scalar>& diagonals, std::optional<int> given_lower,
           tridiagonal::Operands<Scalar> operands, const RecordStatus<MemorySpace>& record,
           Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::banded_solve");
  const auto [count, step] = diagonals.axes[0];
  if (count > most_diagonals) {
    throw OverflowError(
        message(names.op, count, " diagonals are over the limit of ", +most_diagonals));
  }
  if (!given_lower && count % 2 == 0) {
    throw ShapeError(message(names.op, "there are ", count,
                             " diagonals, so LowerDiagonals must say which is the main one"));
  }
  const auto lower = static_cast<int>(given_lower.value_or(count / 2));
  if (!in_range(lower, count)) {
    throw ArgumentError(
        message(names.op, "LowerDiagonals is ", lower, ", but there are ", count, " diagonals"));
  }
  for (int d = 0; d < 3; ++d) {
    operands.inputs[d] = {diagonals.data + min<std::int64_t>(d, count - 1) * step,
                          diagonals.axes.from(1)};
  }
  const Lines<Scalar> lines =
      lines_of(names, operands, lower, static_cast<int>(count) - 1 - lower, step);
  const std::int64_t vectors = lines.systems.count / (lines.has_parts ? 2 : 1);
  const StatusWriter status = tridiagonal::checked_status(names, operands, vectors, record);
  require_apart(names.op, "x", operands.output, "diagonals", diagonals);
  require_apart(names.op, status_name, footprint_of(status, vectors), "diagonals", diagonals);
  if (lines.systems.rows == 0 || vectors == 0) {
    return report_all(exec, "lacuna::banded_solve::empty", status, vectors, Status::ok);
  }
  solve_and_settle<Backend>(exec, names.op, lines, nullptr, status, workspace);
}

}  // namespace lacuna::detail::solvers::banded

namespace lacuna::detail {

#define LACUNA_IMPL_BANDED(Scalar)                                                      \
  LACUNA_IMPL_ENTRY(                                                                    \
      solvers::banded::solve_and_settle<void, DefaultExec, Scalar, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(solvers::banded::solve<void, DefaultExec, Scalar, DefaultMemorySpace>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_BANDED)

}  // namespace lacuna::detail
