#pragma once

// A batch of tridiagonal systems in any layout, as kernels see it.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/linalg/along.hpp>
#include <lacuna/linalg/boundary.hpp>
#include <lacuna/op.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#define LACUNA_IMPL_CHECK_TRIDIAGONAL(op, Exec, ...)                                               \
  using Checks = ::lacuna::detail::tridiagonal::TypeChecks<Exec, __VA_ARGS__>;                     \
  static_assert(Checks::accessible,                                                                \
                "lacuna::" op ": the execution space cannot access an argument's memory");         \
  static_assert(                                                                                   \
      Checks::one_scalar,                                                                          \
      "lacuna::" op                                                                                \
      ": the Views must hold one type, float, double or a Kokkos::complex of those, and "          \
      "the output must be writable. Real diagonals also take complex vectors of a rank "           \
      "up to 7");                                                                                  \
  static_assert(Checks::ranks_fit, "lacuna::" op                                                   \
                                   ": the output must have the input's rank, and each diagonal a " \
                                   "rank from 1 to that")

namespace lacuna::detail::tridiagonal {

/// The provisional status of a finite solution whose matrix may be singular.
inline constexpr Status undecided = Status::not_converged;

/// Positions in a Place. The first four also index the inputs.
enum Slot { at_lower, at_main, at_upper, at_input, at_output, at_member };

inline constexpr int input_count = 4;
inline constexpr int slot_count = 6;

/// An offset into each array, and a member's number; or a step in all of those.
struct Place {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t& operator[](int slot) { return at[slot]; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](int slot) const { return at[slot]; }

  KOKKOS_FORCEINLINE_FUNCTION Place moved(const Place& step, std::int64_t times) const {
    Place result{};
    LACUNA_IMPL_UNROLL
    for (int slot = 0; slot < slot_count; ++slot) result[slot] = at[slot] + step[slot] * times;
    return result;
  }

  /// Of a step.
  bool keeps_matrix() const { return at[at_lower] == 0 && at[at_main] == 0 && at[at_upper] == 0; }

  std::int64_t at[slot_count];
};

struct BatchAxis {
  Divider extent{1};
  Place step{};
};

/// Systems are numbered in the order of the output's memory, so that neighbours share cache lines.
template <class T>
struct Systems {
  /// Row 0 of a system.
  KOKKOS_FORCEINLINE_FUNCTION Place place_of(std::int64_t system) const {
    Place place = origin;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < most_view_axes - 1; ++k) {
      if (k + 1 >= rank) return place.moved(axes[k].step, system);
      const std::int64_t slower = axes[k].extent.quotient(system);
      place = place.moved(axes[k].step, system - slower * axes[k].extent.divisor());
      system = slower;
    }
    return place;
  }

  bool has_one_matrix() const {
    for (int k = 0; k < rank; ++k) {
      if (!axes[k].step.keeps_matrix()) return false;
    }
    return true;
  }

  /// The rows that an input has: all but the corners.
  KOKKOS_FORCEINLINE_FUNCTION static int first_row(int input) { return input == at_lower ? 1 : 0; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t end_row(int input) const {
    return input == at_upper ? rows - 1 : rows;
  }

  /// Outside those rows a system continues as the identity, with a solution of zeros.
  KOKKOS_FORCEINLINE_FUNCTION static T padding(int input) { return T(input == at_main ? 1 : 0); }

  /// At any row, given the place of row 0.
  KOKKOS_FORCEINLINE_FUNCTION T entry(const Place& place, int input, std::int64_t row) const {
    const bool has = row >= first_row(input) && row < end_row(input);
    return has ? inputs[input][place[input] + row * row_step[input]] : padding(input);
  }

  /// The first row's lower entry or the last row's upper one, given the place of row 0.
  KOKKOS_FORCEINLINE_FUNCTION T corner(const Place& place, int input) const {
    const std::int64_t row =
        input == at_lower ? (transposed ? rows : 0) : (transposed ? 0 : rows) - 1;
    return inputs[input][place[input] + row * row_step[input]];
  }

  const T* inputs[input_count];
  T* output;
  std::int64_t rows;
  std::int64_t count;
  /// Whether the matrix is conjugated. Kernels conjugate the input and the output instead.
  bool conjugate;
  bool transposed;
  bool periodic;
  Place origin;
  Place row_step;
  /// Fastest first.
  int rank;
  BatchAxis axes[most_view_axes - 1];
};

// From the Views of a call to its Systems.

template <class Exec, class Lower, class Main, class Upper, class Input, class OutputReference>
struct TypeChecks {
  using Output = std::decay_t<OutputReference>;
  using T = typename Main::non_const_value_type;
  using Element = typename Output::value_type;
  template <class... Views>
  struct All {
    static constexpr bool accessible = (can_access<Exec, typename Views::memory_space> && ...);
    template <class Held>
    static constexpr bool hold = (std::is_same_v<typename Views::non_const_value_type, Held> &&
                                  ...);
    static constexpr bool fit = ((rank_of<Views> >= 1 && rank_of<Views> <= rank_of<Output>)&&...);
  };
  using Arguments = All<Lower, Main, Upper, Input, Output>;

  static constexpr bool accessible = Arguments::accessible;
  static constexpr bool one_scalar =
      (std::is_same_v<RealOf<T>, float> ||
       std::is_same_v<RealOf<T>, double>)&&All<Lower, Upper>::template hold<T> &&
      All<Input>::template hold<Element> &&
      (std::is_same_v<Element, T> ||
       (std::is_same_v<Element, Kokkos::complex<T>> && rank_of<Output> < most_view_axes));
  static constexpr bool ranks_fit = Arguments::fit && rank_of<Input> == rank_of<Output>;
};

struct Names {
  const char* op;
  const char* arrays[input_count + 1];
  bool works_in_place;
};

inline constexpr Names solve_names{"tridiagonal_solve", {"lower", "main", "upper", "b", "x"}, true};
inline constexpr Names matmul_names{
    "tridiagonal_matmul", {"lower", "main", "upper", "x", "y"}, false};

/// A diagonal with all the axes of the input, and stride 0 on those that share it.
inline Axes spread_diagonal(const Names& names, int slot, const Axes& diagonal, const Axes& input,
                            int along) {
  const int first = diagonal.rank() == 1 ? along : 0;
  Axes spread = input.scaled(0);
  bool fits = along < first + diagonal.rank();
  for (int own = 0; own < diagonal.rank(); ++own) {
    if (diagonal[own].extent == input[first + own].extent) {
      spread[first + own].stride = diagonal[own].stride;
    } else if (diagonal[own].extent != 1 || first + own == along) {
      fits = false;
    }
  }
  if (!fits) {
    const char* const name = names.arrays[at_input];
    throw ShapeError(message(names.op, names.arrays[slot], " is ", diagonal.to_string(), " but ",
                             name, " is ", input.to_string(), "; along axis ", along,
                             " a diagonal is [", input[along].extent,
                             "], or has the leading axes of ", name,
                             " up to that one at least, with 1 for another that shares it"));
  }
  return spread;
}

inline Place step_along(const Axes (&slots)[slot_count], int axis) {
  Place step{};
  for (int slot = 0; slot < slot_count; ++slot) step[slot] = slots[slot][axis].stride;
  return step;
}

/// Orders the batch axes by the output's strides, merges those that continue each other, and
/// returns how many are left.
inline int order_batch(const Axes (&slots)[slot_count], int along, BatchAxis* axes) {
  const Axes& output = slots[at_output];
  Axes waiting = output;
  waiting[along].extent = 1;
  int rank = 0;
  while (waiting.size() > 1) {
    int axis = 0;
    while (waiting[axis].extent == 1 || waiting[axis].stride != waiting.least_stride()) ++axis;
    std::int64_t extent = std::exchange(waiting[axis].extent, 1);
    Place step = step_along(slots, axis);
    if (rank > 0) {
      const BatchAxis& faster = axes[rank - 1];
      const Place whole = Place{}.moved(faster.step, faster.extent.divisor());
      if (std::equal(whole.at, whole.at + slot_count, step.at)) {
        extent *= faster.extent.divisor();
        step = faster.step;
        --rank;
      }
    }
    axes[rank++] = {Divider(extent), step};
  }
  return rank;
}

template <class T>
struct Operands {
  Tensor<const T> inputs[input_count];
  Tensor<T> output;
  Along along;
  Op op;
  Boundary boundary;
  /// Whether the vectors have gained a last axis, for the parts of complex numbers.
  bool has_parts;
};

template <class Lower, class Main, class Upper, class Input, class Output, class Options>
auto operands_of(const Lower& lower, const Main& main, const Upper& upper, const Input& input,
                 const Output& output, const Options& options) {
  using T = typename Main::non_const_value_type;
  return Operands<T>{{read_tensor(lower), read_tensor(main), read_tensor(upper),
                      tensor_of_parts<T>(read_tensor(input))},
                     tensor_of_parts<T>(write_tensor(output)),
                     options.template get<Along>(),
                     options.template get<Op>(),
                     options.template get<Boundary>(),
                     !std::is_same_v<typename Output::value_type, T>};
}

/// Throws ShapeError, ArgumentError.
template <class T>
Systems<T> checked_systems(const Names& names, const Operands<T>& operands) {
  const auto& [inputs, output, setting, op, boundary, has_parts] = operands;
  const Axes& shape = inputs[at_input].axes;
  const Axes given = shape.first(shape.rank() - int{has_parts});
  const int diagonal_rank = std::max(
      {inputs[at_lower].axes.rank(), inputs[at_main].axes.rank(), inputs[at_upper].axes.rank()});
  const int along = checked_axis(names.op, names.arrays[at_input], given,
                                 setting.axis().value_or(diagonal_rank - 1));
  const Axes members = shape.without(along).numbered();
  Axes slots[slot_count] = {
      {},    {},          {},
      shape, output.axes, members.first(along) + shape.only(along) + members.from(along)};
  for (int slot = 0; slot < at_input; ++slot) {
    slots[slot] = spread_diagonal(names, slot, inputs[slot].axes, given, along) +
                  shape.from(given.rank()).scaled(0);
  }
  const char* const output_name = names.arrays[at_output];
  require_extents(names.op, output_name, output.axes.first(given.rank()), given,
                  "the shape of the input");
  const bool in_place = names.works_in_place && output.data == inputs[at_input].data &&
                        output.axes.has_offsets_of(shape);
  for (int slot = 0; slot < (in_place ? at_input : input_count); ++slot) {
    require_apart(names.op, output_name, output, names.arrays[slot], inputs[slot]);
  }

  Systems<T> systems{};
  for (int slot = 0; slot < input_count; ++slot) systems.inputs[slot] = inputs[slot].data;
  systems.output = output.data;
  systems.rows = shape[along].extent;
  systems.count = members.size();
  systems.conjugate = conjugates(op);
  systems.transposed = transposes(op);
  systems.periodic = boundary == Boundary::periodic;
  if (transposes(op)) {
    // Row i of the transpose holds upper[i - 1] and lower[i + 1].
    std::swap(systems.inputs[at_lower], systems.inputs[at_upper]);
    std::swap(slots[at_lower], slots[at_upper]);
    systems.origin[at_lower] = -slots[at_lower][along].stride;
    systems.origin[at_upper] = slots[at_upper][along].stride;
  }
  systems.row_step = step_along(slots, along);
  systems.row_step[at_member] = 0;
  systems.rank = order_batch(slots, along, systems.axes);
  return systems;
}

/// Throws ShapeError, ArgumentError.
template <class T, class MemorySpace>
StatusWriter checked_status(const Names& names, const Operands<T>& operands, std::int64_t vectors,
                            const RecordStatus<MemorySpace>& record) {
  const StatusWriter status = status_writer(names.op, record, vectors);
  for (int slot = 0; slot <= at_output; ++slot) {
    require_apart(names.op, status_name, footprint_of(status, vectors), names.arrays[slot],
                  slot < at_output ? Footprint(operands.inputs[slot]) : Footprint(operands.output));
  }
  return status;
}

}  // namespace lacuna::detail::tridiagonal
