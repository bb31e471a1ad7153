#pragma once

// A batch of tridiagonal systems in any layout, as kernels see it.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/tensor.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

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

  const T* inputs[input_count];
  T* output;
  std::int64_t rows;
  std::int64_t count;
  /// Whether the matrix is conjugated. Kernels conjugate the input and the output instead.
  bool conjugate;
  Place origin;
  Place row_step;
  /// Fastest first.
  int rank;
  BatchAxis axes[most_view_axes - 1];
};

}  // namespace lacuna::detail::tridiagonal
