#pragma once

// The GPU's solver. A system that fits a tile is read once and written once. A longer one is
// reduced to a segment for each tile, those are solved in the same way, and a second pass repeats
// each tile's elimination and substitutes back.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_tree.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::tridiagonal {

/// Systems of up to `Count` rows take a thread each, and LAPACK's order of elimination.
template <bool Pivots, class T, int Count>
struct SolveShort {
  KOKKOS_FUNCTION void operator()(std::int64_t system) const {
    const RowAccess<T, Count> access(systems, system, 0);
    Row<T, 4> rows[Count];
    access.load(rows);
    RunningError<T> error;
    if (!are_strictly_dominant(rows)) {
      LACUNA_IMPL_UNROLL
      for (const Row<T, 4>& row : rows) error.observe(row);
    }
    Row<T, 3> carried{{rows[0][1], rows[0][2], rows[0][3]}};
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) {
      rows[k] = {{carried[0], T(0), T(0), carried[2]}};
      if (k + 1 == Count || k + 1 >= systems.rows) continue;
      const auto step = eliminate_in_order<Pivots>(carried, rows[k + 1]);
      rows[k] = step.pivot;
      carried = step.rest;
    }
    PivotCheck<T> check;
    Row<T, 2> known{};
    Row<T, Count> x{};
    LACUNA_IMPL_UNROLL
    for (int k = Count - 1; k >= 0; --k) {
      if (k >= systems.rows) continue;
      check.observe(rows[k][0]);
      x[k] = divide(remainder_of(rows[k], known), rows[k][0]);
      known = {{x[k], known[0]}};
    }
    int status_bits = check.status_bits() | check_unknown(x[0]);
    access.store(x, status_bits);
    if (error.is_in_doubt()) {
      const Place place = systems.place_of(system);
      status_bits |= check_probe(probe_of(systems, place, 0, systems.rows));
      if (status_bits != no_failure) fill_with_nan(systems, place, 0, systems.rows);
    }
    status(access.member(), status_of(status_bits));
  }

  PackedSystems<T> systems;
  StatusWriter status;
};

/// A short periodic system is one part, which needs no tree.
template <class T, int Count>
struct SolveShortPeriodic {
  KOKKOS_FUNCTION void operator()(std::int64_t system) const {
    RowPart<true, T, true, Count> part(systems, system, 0);
    PivotCheck<T> check;
    bool is_in_doubt = false;
    const Segment<T> whole = part.reduce(
        check, true,
        [&](const PivotBound<T>& bound, bool /*is_strict*/) { is_in_doubt = bound.is_in_doubt(); });
    const Seam seam = seam_of(systems);
    const Ends<T> ends = ends_of(eliminate_whole<true>(closed(whole, seam), check), seam);
    const int found = part.substitute_back(ends) | check.status_bits();
    part.store(found);
    status(part.member(), status_of(is_in_doubt ? found | in_doubt : found));
  }

  PackedSystems<T> systems;
  StatusWriter status;
};

/// One pass over one level: it writes each tile's segment or, if it `Finishes`, its unknowns.
template <class Team, bool Pivots, class T, class Part, bool Finishes>
struct TilePass {
  using OwnTree = Tree<Team, T, node_fields>;
  /// The most that leave a thread the registers for its rows, or its pivot rows.
  static constexpr unsigned resident_threads = (sizeof(T) > 8 ? 256 : 512) + (Finishes ? 0 : 128);
  static constexpr unsigned resident_teams = resident_threads / Team::size;

  struct Shared {
    typename OwnTree::Nodes nodes;
    /// Of each system.
    int status_bits[Team::size];
    /// Of each thread, which has no register to spare for them.
    int part_status_bits[Team::size];
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Task task = layout.task(team.number(), team.rank());
    if constexpr (Finishes) shared.status_bits[team.rank()] = no_failure;
    Part part(source, task.in_tile ? task.system : layout.count,
              task.tile * layout.parts + task.part);
    // The levels above have gathered the doubts of all of a long system's tiles.
    const bool inherits = Finishes && Part::rows > 0 && is_long() && task.system < layout.count;
    const int inherited = inherits ? findings.status_bits[task.system] & in_doubt : no_failure;
    if (Finishes && layout.tiles > 1 && task.part == 0 && task.system < layout.count)
      load_soon(records.answers + records.number(task.system, task.tile));
    PivotCheck<T> part_check;
    OwnTree tree(team, layout, shared.nodes);
    const bool screens = !Finishes || layout.tiles == 1;
    bool is_lax = false;
    const Segment<T> leaf =
        part.reduce(part_check, screens, [&](const PivotBound<T>& bound, bool is_strict) {
          tree.put_leaf(task, bound);
          is_lax = !is_strict;
        });
    if constexpr (Finishes)
      shared.part_status_bits[team.rank()] = part_check.status_bits() | inherited;
    // Strictly dominant rows are beyond doubt, and the first and last of them give their bound.
    const bool joins_bounds = screens && team.any(is_lax);
    PivotCheck<T> tree_check;
    tree.ascend(task, leaf, [&](int left, int right, int /*part*/) {
      if (joins_bounds) shared.nodes.join_bounds(left, right);
      Segment<T> segment = shared.nodes.segment(left);
      [[maybe_unused]] const auto joint =
          join<Pivots>(segment, shared.nodes.segment(right), tree_check);
      if constexpr (Finishes) shared.nodes.put(right, joint);
      shared.nodes.put(left, segment);
    });
    const std::int64_t root_system = task.system - task.local + tree.local();
    const bool has_root = tree.has_root() && root_system < layout.count;
    if constexpr (Finishes) {
      if (joins_bounds && has_root && shared.nodes.bound(tree.local()).is_in_doubt()) {
        shared.part_status_bits[team.rank()] |= in_doubt;
      }
      if (tree.has_root()) {
        if (layout.tiles > 1 && has_root) {
          const auto answer = records.answers[records.number(root_system, task.tile)];
          tree.set_root(answer);
        } else {
          const Segment<T> whole = closed(shared.nodes.segment(tree.local()), seam());
          tree.set_root(ends_of(eliminate_whole<Pivots>(whole, tree_check), seam()));
        }
      }
      add_status_bits(shared.status_bits[tree.local()], tree_check.status_bits());
      const int status_bits = part.substitute_back(tree.descend(task, [&](int node, int /*part*/) {
        return shared.nodes.joint(node);
      })) | shared.part_status_bits[team.rank()];
      if (task.in_tile) add_status_bits(shared.status_bits[task.local], status_bits & ~in_doubt);
      // A system's neighbours in the team may bring it into doubt too, which costs only time.
      const bool is_in_doubt = team.any((status_bits & in_doubt) != 0);
      int found = shared.status_bits[task.local];
      part.store(found);
      if (is_in_doubt)
        found = seam() == Seam::none ? examine(team, shared, found) : found | in_doubt;
      if (task.in_tile && task.system < layout.count && task.part == 0) {
        is_long() ? add_status_bits(findings.status_bits[task.system], found)
                  : status(part.member(), status_of(found));
      }
    } else {
      if (!has_root) return;
      if (!joins_bounds) shared.nodes.join_bounds(tree.local(), tree.last_leaf());
      records.summaries[records.number(root_system, task.tile)] = {
          shared.nodes.segment(tree.local()), shared.nodes.bound(tree.local())};
      if (task.tile == 0) findings.status_bits[root_system] = no_failure;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Seam seam() const {
    return Part::may_wrap ? records.seam : Seam::none;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_long() const { return findings.status_bits != nullptr; }

  /// Probes the rows of a tile that is in doubt, or passes the doubt on to those. Returns the
  /// status bits of the thread's system, given those that were `found` before its unknowns were
  /// stored.
  KOKKOS_FORCEINLINE_FUNCTION int examine([[maybe_unused]] const Team& team,
                                          [[maybe_unused]] Shared& shared, int found) const {
    if constexpr (Part::rows > 0) {
      const Task task = layout.task(afresh(team.number()), afresh(team.rank()));
      const std::int64_t first_row = (task.tile * layout.parts + task.part) * Part::rows;
      const OwnTree tree =
          probe_tile(team, layout, task, source, first_row, Part::rows, shared.nodes);
      const std::int64_t root_system = task.system - task.local + tree.local();
      if (tree.has_root() && root_system < layout.count) {
        const auto probe = shared.nodes.template get<probe_fields>(tree.local());
        if (is_long()) findings.probe(root_system, task.tile) = probe;
        if (!is_long()) add_status_bits(shared.status_bits[tree.local()], check_probe(probe));
      }
      team.barrier();
      if (task.in_tile && task.system < layout.count && shared.status_bits[task.local] != found) {
        fill_with_nan(source, source.place_of(task.system), first_row,
                      min(first_row + Part::rows, source.rows));
      }
      return shared.status_bits[task.local];
    } else {
      return found | in_doubt;
    }
  }

  typename Part::Source source;
  TileLayout layout;
  TileRecords<T> records;
  /// Empty unless the systems have several tiles; otherwise `status` is written at once.
  Findings<T> findings;
  StatusWriter status;
};

template <class Team, class T>
struct TeamSolver {
  using Summary = typename TileRecords<T>::Summary;
  using Answer = typename TileRecords<T>::Answer;

  /// The fewest interleaved systems that a team reads well.
  static constexpr int sector_systems = min(sector_elements<T>, Team::size / 2);
  /// Systems that need two passes anyway are read a whole cache line at a time.
  static constexpr int line_systems = min<int>(128 / sizeof(T), Team::size / 2);

  static TileLayout row_layout(const Systems<T>& systems) {
    const auto parts = divide_up<std::int64_t>(systems.rows, part_rows<T>);
    const std::int64_t row_stride = systems.row_step[at_output];
    const bool interleaved = systems.count > 1 && row_stride >= sector_systems &&
                             systems.axes[0].step[at_output] < row_stride;
    if (!interleaved) return {Team::size, systems.count, parts, Team::size, true};
    const int width = parts * sector_systems <= Team::size ? sector_systems : line_systems;
    const auto used = static_cast<int>(min<std::int64_t>(width, systems.count));
    return {Team::size, systems.count, parts, Team::size / used, false};
  }

  static std::size_t workspace_bytes(std::int64_t rows, std::int64_t count) {
    const std::int64_t parts = divide_up<std::int64_t>(rows, part_rows<T>);
    if (parts * min<std::int64_t>(sector_systems, count) <= Team::size) return 0;
    std::size_t bytes = scratch_bytes<int>(count);
    std::int64_t tiles = divide_up(parts, Team::size / min<std::int64_t>(line_systems, count));
    bytes += scratch_bytes<Probe<T>>(tiles * count);
    for (; tiles > 1; tiles = divide_up<std::int64_t>(tiles, Team::size)) {
      bytes += scratch_bytes<Summary>(tiles * count) + scratch_bytes<Answer>(tiles * count);
    }
    return bytes;
  }

  template <bool Pivots, class Exec, class MemorySpace>
  static void solve(const Exec& exec, const Systems<T>& systems, const StatusWriter& status,
                    Scratch<Exec, MemorySpace>& scratch) {
    const PackedSystems<T> packed(systems);
    if (systems.rows <= 8) {
      return systems.rows <= 4 ? solve_short<Pivots, 4>(exec, packed, status)
                               : solve_short<Pivots, 8>(exec, packed, status);
    }
    const TileLayout layout = row_layout(systems);

    const bool is_long = layout.tiles > 1;
    Findings<T> findings{nullptr, nullptr, layout.tiles};
    if (is_long) {
      findings.status_bits = scratch.template take<int>(systems.count);
      findings.probes = scratch.template take<Probe<T>>(layout.tiles * systems.count);
    }
    with_wrapping<Pivots>(systems, [&](auto may_wrap) {
      solve_level<Pivots, RowPart<Pivots, T, decltype(may_wrap)::value>>(
          exec, packed, layout, seam_of(systems), findings, status, scratch);
    });
    if (is_long) ReportFailures<T>{systems, status, findings}.template launch<Team>(exec);
  }

 private:
  template <bool Pivots, int Count, class Exec>
  static void solve_short(const Exec& exec, const PackedSystems<T>& systems,
                          const StatusWriter& status) {
    constexpr const char* label = "lacuna::tridiagonal_solve::short";
    with_wrapping<Pivots>(systems, [&](auto wraps) {
      using Kernel = std::conditional_t<decltype(wraps)::value, SolveShortPeriodic<T, Count>,
                                        SolveShort<Pivots, T, Count>>;
      for_each_index(exec, label, systems.count, Kernel{systems, status});
    });
  }

  template <bool Pivots, class Part, class Exec, class Source, class MemorySpace>
  static void solve_level(const Exec& exec, const Source& source, const TileLayout& layout,
                          Seam seam, const Findings<T>& findings, const StatusWriter& status,
                          Scratch<Exec, MemorySpace>& scratch) {
    const int teams = layout.teams();
    TileRecords<T> records{nullptr, nullptr, layout.count, layout.tiles, seam};
    if (layout.tiles > 1) {
      records.summaries = scratch.template take<Summary>(layout.tiles * layout.count);
      records.answers = scratch.template take<Answer>(layout.tiles * layout.count);
      Team::launch(
          exec, "lacuna::tridiagonal_solve::reduce", teams,
          TilePass<Team, Pivots, T, Part, false>{source, layout, records, findings, status});
      solve_level<Pivots, SegmentPart<T>>(
          exec, records, {Team::size, layout.count, layout.tiles, Team::size, true}, seam, findings,
          status, scratch);
    }
    Team::launch(exec, "lacuna::tridiagonal_solve::finish", teams,
                 TilePass<Team, Pivots, T, Part, true>{source, layout, records, findings, status});
  }
};

}  // namespace lacuna::detail::tridiagonal
