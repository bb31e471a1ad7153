#pragma once

// The kernels for a batch of banded systems. A first pass solves them, and leaves each a
// provisional status. A second settles those, which for nearly all means only to copy them.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/linalg/detail/banded/elimination.hpp>
#include <lacuna/linalg/detail/solvers/host_lanes.hpp>
#include <lacuna/linalg/detail/tridiagonal/common.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace lacuna::detail::solvers::banded {

using tridiagonal::at_input;
using tridiagonal::at_member;
using tridiagonal::at_output;
using tridiagonal::Place;
using tridiagonal::undecided;

template <class Scalar>
struct Lines {
  KOKKOS_FORCEINLINE_FUNCTION BandMatrix<Scalar> matrix_at(const Place& place) const {
    BandMatrix<Scalar> a{band, {}, diagonal_step};
    unrolled<3>([&](int d) { a.lowest[d] = {systems.inputs[d] + place[d], systems.row_step[d]}; });
    return a;
  }
  KOKKOS_FORCEINLINE_FUNCTION Strided<const Scalar> b_at(const Place& place) const {
    return {systems.inputs[at_input] + place[at_input], systems.row_step[at_input]};
  }
  KOKKOS_FORCEINLINE_FUNCTION Strided<Scalar> x_at(const Place& place) const {
    return {systems.output + place[at_output], systems.row_step[at_output]};
  }

  /// Never transposed; the band says if it is.
  tridiagonal::Systems<Scalar> systems;
  Band band;
  /// From the third diagonal to the next.
  std::int64_t diagonal_step;
  /// Whether each two systems are the parts of one with a complex right-hand side.
  bool has_parts;
};

/// Each worker has an equal share of scratch. A GPU's are interleaved, as are their systems.
template <class Scalar>
struct Workers {
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_item(std::int64_t worker, std::int64_t items,
                                             const Visit& visit) const {
    const std::int64_t share = divide_up(items, count);
    const std::int64_t end = interleave ? items : min((worker + 1) * share, items);
    LACUNA_IMPL_NO_UNROLL
    for (auto item = interleave ? worker : worker * share; item < end;
         item += interleave ? count : 1) {
      visit(item);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION Strided<Scalar> memory_of(std::int64_t worker) const {
    return {memory + worker * (interleave ? 1 : numbers), interleave ? count : 1};
  }

  std::int64_t count;
  /// Of each.
  std::int64_t numbers;
  bool interleave;
  Scalar* memory = nullptr;
};

/// The steps of a matrix that all systems share.
template <class Scalar>
struct SharedSteps {
  Records<Scalar> records;
  bool* is_in_doubt;
};

/// Solves the system in each lane, with the steps that it `Shares` or with its own. `b` and `x` may
/// be one array, and `memory` holds the window and any records of its own.
template <int Reach, bool Shares, class Number>
KOKKOS_FORCEINLINE_FUNCTION void solve_line(const BandMatrix<Number>& a, bool conjugate,
                                            const Strided<const Number>& b,
                                            const Strided<Number>& x,
                                            const SharedSteps<ScalarIn<Number>>& shared,
                                            const Strided<Number>& memory, Status* statuses) {
  const Band& band = a.band;
  Window<Number, Reach> w(band, memory);
  const auto side_at = [&](int position) {
    return conjugate_if(conjugate, b[band.index_of(position)]);
  };
  const auto store = [&](int position, const Number& value) {
    x[band.index_of(position)] = conjugate_if(conjugate, value);
  };
  Mask<Number> is_in_doubt{};
  Mask<Number> has_finite_x{};
  if constexpr (Shares) {
    replay(w, band.rows, shared.records, side_at,
           [&](int position, const Number& value) { x[band.index_of(position)] = value; });
    has_finite_x = substitute_back(
        w, band.rows, shared.records, [&](int position) { return x[band.index_of(position)]; },
        store);
  } else {
    Records<Number> records{{&memory[Window<Number, any_reach>::numbers(band)], memory.stride},
                            w.width()};
    is_in_doubt = eliminate(w, a, side_at, records);
    has_finite_x = substitute_back(
        w, band.rows, records, [&](int position) { return records(position, w.width() - 1); },
        store);
  }
  for (int lane = 0; lane < members_in<Number>; ++lane) {
    const bool doubt = Shares ? *shared.is_in_doubt : lane_of(is_in_doubt, lane) != 0;
    statuses[lane] = !lane_of(has_finite_x, lane) ? Status::not_finite
                     : doubt                      ? undecided
                                                  : Status::ok;
  }
}

template <class Scalar, int Reach>
struct FactorShared {
  LACUNA_IMPL_FLATTEN KOKKOS_FUNCTION void operator()(std::int64_t /*only*/) const {
    Window<Scalar, Reach> w(lines.band, {memory, 1});
    Records<Scalar> records = shared.records;
    *shared.is_in_doubt = eliminate(
        w, lines.matrix_at(lines.systems.origin), [](int /*row*/) { return Scalar{}; }, records);
  }

  Lines<Scalar> lines;
  SharedSteps<Scalar> shared;
  Scalar* memory;
};

/// A thread takes one system at a time, where it lies.
template <class Scalar, int Reach, bool Shares>
struct SolveInPlace {
  /// Left alone, a GPU's compiler takes so many registers that few loads are in flight.
  static constexpr int team_size = 64;
  static constexpr unsigned resident_teams = sizeof(Scalar) > 8 ? 4
                                             : Shares           ? 12
                                             : Reach > 2        ? 4
                                                                : 8;

  template <class Member, class = decltype(std::declval<Member>().team_rank())>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const std::int64_t worker = std::int64_t{team.league_rank()} * team_size + team.team_rank();
    if (worker < workers.count) (*this)(worker);
  }

  LACUNA_IMPL_FLATTEN KOKKOS_FUNCTION void operator()(std::int64_t worker) const {
    workers.each_item(worker, lines.systems.count, [&](std::int64_t system) {
      const Place place = lines.systems.place_of(system);
      solve_line<Reach, Shares>(lines.matrix_at(place), lines.systems.conjugate, lines.b_at(place),
                                lines.x_at(place), shared, workers.memory_of(worker),
                                provisional + place[at_member]);
    });
  }

  Lines<Scalar> lines;
  SharedSteps<Scalar> shared;
  Workers<Scalar> workers;
  Status* provisional;
};

inline namespace LACUNA_IMPL_HOST_ABI {

/// A CPU thread copies a system into each lane, one array at a time: all of them at once would be
/// more streams than its caches follow.
template <class Scalar, int Reach, bool Shares>
struct SolveInLanes {
  using Number = InLanes<Scalar>;
  static constexpr int lanes = members_in<Number>;

  /// Systems that lie side by side are copied a few cache lines of each row at a time.
  static constexpr int most_packs = max<int>(4 * cache_line / sizeof(Number), 1);

  /// More would evict each other, if the rows are a power of two apart.
  static constexpr int rows_ahead = 6;

  static int packs_for(const Lines<Scalar>& lines) {
    return lines.systems.rank > 0 && lines.systems.axes[0].step[at_output] == 1 ? most_packs : 1;
  }
  /// The Numbers of one pack's copies.
  static std::int64_t copies_for(const Band& band) {
    return std::int64_t{band.rows} * (Shares ? 1 : band.lower + band.upper + 2);
  }

  void operator()(std::int64_t worker) const {
    auto* const memory =
        static_cast<Number*>(static_cast<void*>(batch.workers.memory_of(worker).data));
    const int packs = packs_for(batch.lines);
    const std::int64_t count = batch.lines.systems.count;
    batch.workers.each_item(
        worker, divide_up<std::int64_t>(count, packs * lanes), [&](std::int64_t item) {
          const std::int64_t first = item * packs * lanes;
          solve(first,
                static_cast<int>(
                    min<std::int64_t>(packs, divide_up<std::int64_t>(count - first, lanes))),
                memory);
        });
  }

  void solve(std::int64_t first, int packs, Number* memory) const {
    const Lines<Scalar>& lines = batch.lines;
    const auto& systems = lines.systems;
    const int rows = lines.band.rows;
    const std::int64_t apart = copies_for(lines.band);
    Place places[most_packs * lanes];
    for (int lane = 0; lane < packs * lanes; ++lane) {
      places[lane] = systems.place_of(min(first + lane, systems.count - 1));
    }
    // Moves one array of each system to its copy, or back if that is the output.
    const auto move = [&](auto* data, int slot, Number* copies) {
      constexpr bool reads = std::is_const_v<std::remove_pointer_t<decltype(data)>>;
      const std::int64_t stride = systems.row_step[slot];
      bool are_side_by_side = !is_complex<Scalar>;
      for (int lane = 1; lane < packs * lanes; ++lane) {
        are_side_by_side = are_side_by_side && places[lane][slot] == places[0][slot] + lane;
      }
      for (int i = 0; are_side_by_side && i < rows; ++i) {
        auto* const row = data + places[0][slot] + i * stride;
        prefetch_gathered(row + rows_ahead * stride, packs * lanes);
        for (int pack = 0; pack < packs; ++pack) {
          void* const copy = copies + pack * apart + i;
          if constexpr (reads) std::memcpy(copy, row + pack * lanes, sizeof(Number));
          if constexpr (!reads)
            std::memcpy(static_cast<void*>(row + pack * lanes), copy, sizeof(Number));
        }
      }
      for (int pack = 0; !are_side_by_side && pack < packs; ++pack) {
        const auto arrays = lane_arrays<Number>(
            stride, [&](int lane) { return data + places[pack * lanes + lane][slot]; });
        Number* const own = copies + pack * apart;
        if constexpr (reads)
          arrays.read(rows, [own](int i, const Number& value) { own[i] = value; });
        if constexpr (!reads) arrays.write(rows, [own](int i) { return own[i]; });
      }
    };
    move(systems.inputs[at_input], at_input, memory);
    for (int d = 0; (d + 1) * std::int64_t{rows} < apart; ++d) {
      move(systems.inputs[min(d, 2)] + max(d - 2, 0) * lines.diagonal_step, min(d, 2),
           memory + (d + 1) * std::int64_t{rows});
    }
    for (int pack = 0; pack < packs; ++pack) {
      Number* const side = memory + pack * apart;
      const auto diagonal = [&](int d) {
        return Strided<const Number>{side + min((d + 1) * std::int64_t{rows}, apart), 1};
      };
      Status statuses[lanes];
      solve_copies({lines.band, {diagonal(0), diagonal(1), diagonal(2)}, rows}, side,
                   memory + packs * apart, statuses);
      for (int lane = 0; lane < lanes; ++lane)
        batch.provisional[places[pack * lanes + lane][at_member]] = statuses[lane];
    }
    move(systems.output, at_output, memory);
  }

  LACUNA_IMPL_WHOLE_KERNEL void solve_copies(const BandMatrix<Number> a, Number* side,
                                             Number* memory, Status* statuses) const {
    const SharedSteps<Scalar> shared = batch.shared;
    solve_line<Reach, Shares, Number>(a, batch.lines.systems.conjugate, {side, 1}, {side, 1},
                                      shared, {memory, 1}, statuses);
  }

  SolveInPlace<Scalar, Reach, Shares> batch;
};

}  // namespace LACUNA_IMPL_HOST_ABI

/// Decides the doubts, joins the parts of complex vectors, and makes failed solutions NaN.
template <class Scalar>
struct Settle {
  KOKKOS_FUNCTION void operator()(std::int64_t worker) const {
    workers.each_item(worker, judges_shared ? 1 : lines.systems.count, [&](std::int64_t system) {
      const Place place = lines.systems.place_of(system);
      const std::int64_t member = place[at_member];
      Status own = provisional[member];
      const Status other = provisional[member ^ int{lines.has_parts}];
      if (other != Status::ok && (own == Status::ok || own == undecided)) own = other;
      if (own != Status::ok && judges) {
        const Status matrix = shared_verdict && !judges_shared
                                  ? *shared_verdict
                                  : judge(lines.matrix_at(place), workers.memory_of(worker));
        own =
            matrix != Status::ok || judges_shared || own == undecided ? matrix : Status::not_finite;
      }
      if (judges_shared) return void(*shared_verdict = own);
      for (std::int64_t row = 0; own != Status::ok && row < lines.systems.rows; ++row) {
        lines.x_at(place)[row] = not_a_number<Scalar>();
      }
      if (!lines.has_parts || member % 2 == 0) status(lines.has_parts ? member / 2 : member, own);
    });
  }

  Lines<Scalar> lines;
  Workers<Scalar> workers;
  const Status* provisional;
  StatusWriter status;
  /// Whether the first pass leaves the matrix to be judged.
  bool judges;
  /// If all systems have one matrix, an earlier launch `judges_shared`, and leaves this.
  Status* shared_verdict;
  bool judges_shared;
};

}  // namespace lacuna::detail::solvers::banded
