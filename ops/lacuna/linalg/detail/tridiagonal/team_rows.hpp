#pragma once

// A GPU thread's loads and stores of consecutive rows of one system.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>
#include <lacuna/linalg/detail/tridiagonal/systems.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// Systems, and which of their arrays can be accessed in whole packs.
template <class T>
struct PackedSystems : Systems<T> {
  explicit PackedSystems(const Systems<T>& given) : Systems<T>(given) {
    for (int slot = 0; slot <= at_output; ++slot) {
      bool packs = given.row_step[slot] == 1 && given.origin[slot] == 0 &&
                   is_pack_aligned(slot == at_output ? given.output : given.inputs[slot]);
      for (int k = 0; k < given.rank; ++k) {
        packs = packs && given.axes[k].step[slot] % pack_size<T> == 0;
      }
      packed_slots |= int{packs} << slot;
    }
  }

  int packed_slots = 0;
};

/// `Count` rows from `first_row` on, which is a multiple of that.
template <class T, int Count>
class RowAccess {
  static constexpr int pack = pack_size<T>;
  using Whole = Pack<T, pack>;

 public:
  KOKKOS_FORCEINLINE_FUNCTION RowAccess(const PackedSystems<T>& systems, std::int64_t system,
                                        std::int64_t first_row)
      : systems_(systems),
        place_(systems.place_of(system).moved(systems.row_step, first_row)),
        is_top_(first_row == 0),
        left_(system < systems.count
                  ? static_cast<int>(min<std::int64_t>(systems.rows - first_row, Count + 1))
                  : 0),
        packed_(pack > 1 && (left_ >= Count || left_ % pack == 0) ? systems.packed_slots : 0) {}

  /// Each row as lower, main, upper and right-hand side.
  KOKKOS_FORCEINLINE_FUNCTION void load(Row<T, 4> (&rows)[Count]) const {
    // Nothing may touch a value until all loads are under way, or each would wait for the last.
    Row<T, Count> values[input_count];
    LACUNA_IMPL_UNROLL
    for (int input = 0; input < input_count; ++input) load(input, values[input]);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) {
      rows[k] = {{choose(has(at_lower, k), values[at_lower][k], T(0)), values[at_main][k],
                  choose(has(at_upper, k), values[at_upper][k], T(0)),
                  conjugate_if(systems_.conjugate, values[at_input][k])}};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Row<T, Count> load_side() const {
    Row<T, Count> side;
    load(at_input, side);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) side[k] = conjugate_if(systems_.conjugate, side[k]);
    return side;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Row<T, Count> x, int flaws) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) {
      x[k] = choose(flaws == no_flaw, conjugate_if(systems_.conjugate, x[k]), not_a_number<T>());
    }
    T* to = systems_.output + place_[at_output];
    if (is_packed(at_output)) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Count; k += pack) {
        Whole whole;
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < pack; ++j) whole[j] = x[k + j];
        if (k < left_) *reinterpret_cast<Whole*>(to + k) = whole;
      }
      return;
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k, to += systems_.row_step[at_output]) {
      if (k < left_) *to = x[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t member() const { return place_[at_member]; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool is_packed(int slot) const { return (packed_ >> slot & 1) != 0; }

  KOKKOS_FORCEINLINE_FUNCTION bool has(int input, int k) const {
    return k + (input == at_upper) < left_ && !(input == at_lower && k == 0 && is_top_);
  }

  /// A pack may bring a corner with it.
  KOKKOS_FORCEINLINE_FUNCTION void load(int input, Row<T, Count>& values) const {
    const T* from = systems_.inputs[input] + place_[input];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k) values[k] = systems_.padding(input);
    if (is_packed(input)) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Count; k += pack) {
        if (k >= left_) continue;
        const Whole whole = *reinterpret_cast<const Whole*>(from + k);
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < pack; ++j) values[k + j] = whole[j];
      }
      return;
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Count; ++k, from += systems_.row_step[input]) {
      if (has(input, k)) values[k] = *from;
    }
  }

  const Systems<T>& systems_;
  Place place_;
  bool is_top_;
  /// Rows that the system has from the first on, counted to one beyond these.
  int left_;
  int packed_;
};

}  // namespace lacuna::detail::tridiagonal
