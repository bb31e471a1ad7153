#pragma once

// The product with a tridiagonal matrix, in the order of the output's memory.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/linalg/detail/tridiagonal/common.hpp>
#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::tridiagonal {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T row_product(const Row<T, 3>& row, const Row<T, 3>& x,
                                          bool conjugate) {
  const T sum = multiply_add(conjugate_if(conjugate, row[0]), x[0],
                             fused_product(conjugate_if(conjugate, row[1]), x[1]));
  return multiply_add(conjugate_if(conjugate, row[2]), x[2], sum);
}

/// The element of the product at `place`, whose row may have a neighbour above and below.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T product_at(const Systems<T>& systems, const Place& place, bool above,
                                         bool below) {
  Row<T, 3> row{};
  Row<T, 3> x{};
  LACUNA_IMPL_UNROLL
  for (int k = at_lower; k <= at_upper; ++k) {
    if ((k == at_lower && !above) || (k == at_upper && !below)) continue;
    row[k] = systems.inputs[k][place[k]];
    x[k] = systems.inputs[at_input][place.moved(systems.row_step, k - at_main)[at_input]];
  }
  return row_product(row, x, systems.conjugate);
}

/// The systems that lie between two rows of the output.
template <class T>
std::int64_t systems_within_row(const Systems<T>& systems) {
  std::int64_t count = 1;
  for (int k = 0; k < systems.rank; ++k) {
    const BatchAxis& axis = systems.axes[k];
    if (systems.rows == 1 || axis.step[at_output] < systems.row_step[at_output]) {
      count *= axis.extent.divisor();
    }
  }
  return count;
}

/// A GPU thread takes a few rows of one system. If rows are adjacent, threads take them in turn.
template <class T>
struct DeviceProduct {
  /// Enough loads in flight, and one search for the system's place serves them all.
  static constexpr int rows_per_thread = 4;
  static constexpr int most_in_turn = 32;

  explicit DeviceProduct(const Systems<T>& given)
      : systems(given),
        within(systems_within_row(given)),
        in_turn(within.divisor() > 1
                    ? 1
                    : min<std::int64_t>(most_in_turn,
                                        divide_up<std::int64_t>(systems.rows, rows_per_thread))),
        per_system(divide_up(systems.rows, in_turn.divisor() * rows_per_thread) *
                   in_turn.divisor()) {}

  std::int64_t threads() const { return systems.count * per_system.divisor(); }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t line = within.quotient(thread);
    const std::int64_t slab = per_system.quotient(line);
    const std::int64_t own = line - slab * per_system.divisor();
    const std::int64_t step = in_turn.divisor();
    const std::int64_t first = own + in_turn.quotient(own) * step * (rows_per_thread - 1);
    const Place place = systems.place_of(thread - (line - slab) * within.divisor());
    T y[rows_per_thread];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < rows_per_thread; ++k) {
      const std::int64_t row = min(first + k * step, systems.rows - 1);
      y[k] =
          product_at(systems, place.moved(systems.row_step, row), row > 0, row + 1 < systems.rows);
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < rows_per_thread; ++k) {
      const std::int64_t row = first + k * step;
      if (row < systems.rows) systems.output[place.moved(systems.row_step, row)[at_output]] = y[k];
    }
  }

  Systems<T> systems;
  Divider within;
  Divider in_turn;
  Divider per_system;
};

inline namespace LACUNA_IMPL_HOST_ABI {

/// A CPU thread takes runs along the output's fastest axis.
template <class T>
struct HostProduct {
  /// Pays for finding a run's place.
  static constexpr std::int64_t longest_run = 4096;

  explicit HostProduct(const Systems<T>& given)
      : systems(given),
        within(systems_within_row(given)),
        fastest(within > 1 ? given.axes[0].extent.divisor() : given.rows),
        runs(divide_up(fastest, longest_run)),
        lines_within(divide_up(within, fastest)),
        row_count(systems.rows) {}

  std::int64_t threads() const { return systems.count * systems.rows / fastest * runs.divisor(); }

  void operator()(std::int64_t run) const {
    const std::int64_t line = runs.quotient(run);
    const std::int64_t begin = (run - line * runs.divisor()) * longest_run;
    const std::int64_t end = min(begin + longest_run, fastest);
    if (within > 1) {
      const std::int64_t slab_row = lines_within.quotient(line);
      const std::int64_t slab = row_count.quotient(slab_row);
      const std::int64_t row = slab_row - slab * systems.rows;
      const std::int64_t system = line * fastest - (slab_row - slab) * within;
      const Place place = systems.place_of(system).moved(systems.row_step, row);
      return write(place, systems.axes[0].step, begin, end, row > 0, row + 1 < systems.rows);
    }
    const Place place = systems.place_of(line);
    const std::int64_t last = systems.rows - 1;
    if (begin == 0) write_one(place, false, last > 0);
    write(place, systems.row_step, max<std::int64_t>(begin, 1), min(end, last), true, true);
    if (end > last && last > 0) write_one(place.moved(systems.row_step, last), true, false);
  }

  void write_one(const Place& place, bool above, bool below) const {
    systems.output[place[at_output]] = product_at(systems, place, above, below);
  }

  void write(const Place& start, const Place& step, std::int64_t begin, std::int64_t end,
             bool above, bool below) const {
    if (begin >= end) return;
    if (above && below && step[at_input] == 1 && step[at_output] == 1) {
      const auto diagonals_step = [&](int by) {
        return step[at_lower] == by && step[at_main] == by && step[at_upper] == by;
      };
      if (diagonals_step(1)) return write_adjacent<1>(start.moved(step, begin), end - begin);
      if (diagonals_step(0)) return write_adjacent<0>(start.moved(step, begin), end - begin);
    }
    for (auto k = begin; k < end; ++k) write_one(start.moved(step, k), above, below);
  }

  /// The common layouts, in a loop that vectorises.
  template <int DiagonalStep>
  void write_adjacent(const Place& place, std::int64_t count) const {
    const T* const lower = systems.inputs[at_lower] + place[at_lower];
    const T* const main = systems.inputs[at_main] + place[at_main];
    const T* const upper = systems.inputs[at_upper] + place[at_upper];
    const T* const x = systems.inputs[at_input] + place[at_input];
    T* const y = systems.output + place[at_output];
    const std::int64_t row = systems.row_step[at_input];
    const bool conjugate = systems.conjugate;
    for (std::int64_t k = 0; k < count; ++k) {
      const std::int64_t d = k * DiagonalStep;
      y[k] = row_product<T>({{lower[d], main[d], upper[d]}}, {{x[k - row], x[k], x[k + row]}},
                            conjugate);
    }
  }

  Systems<T> systems;
  std::int64_t within;
  std::int64_t fastest;
  Divider runs;
  Divider lines_within;
  Divider row_count;
};

}  // namespace LACUNA_IMPL_HOST_ABI

template <class T>
struct AddCorners {
  KOKKOS_FUNCTION void operator()(std::int64_t system) const {
    const Place top = systems.place_of(system);
    const Place bottom = top.moved(systems.row_step, systems.rows - 1);
    const auto add = [&](int input, const Place& row, const Place& column) {
      T& y = systems.output[row[at_output]];
      y = multiply_add(conjugate_if(systems.conjugate, systems.corner(top, input)),
                       systems.inputs[at_input][column[at_input]], y);
    };
    add(at_lower, top, bottom);
    add(at_upper, bottom, top);
  }

  Systems<T> systems;
};

template <class Backend = void, class Exec, class T>
void multiply(const Exec& exec, const Operands<T>& operands) {
  const Region region("lacuna::tridiagonal_matmul");
  const Systems<T> systems = checked_systems(matmul_names, operands);
  if (systems.rows == 0 || systems.count == 0) return;
  const std::conditional_t<is_host<BackendFor<Exec, Backend>>, HostProduct<T>, DeviceProduct<T>>
      kernel(systems);
  for_each_index(exec, "lacuna::tridiagonal_matmul::multiply", kernel.threads(), kernel);
  for_each_index(exec, "lacuna::tridiagonal_matmul::corners", systems.periodic ? systems.count : 0,
                 AddCorners<T>{systems}, short_loop);
}

}  // namespace lacuna::detail::tridiagonal

namespace lacuna::detail {

#define LACUNA_IMPL_TRIDIAGONAL_MATMUL(Scalar) \
  LACUNA_IMPL_ENTRY(tridiagonal::multiply<void, DefaultExec, Scalar>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_TRIDIAGONAL_MATMUL)

}  // namespace lacuna::detail
