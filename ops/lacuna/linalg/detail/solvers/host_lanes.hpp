#pragma once

// Moving the arrays of several members into the lanes of a CPU's vectors, and back.

#include <lacuna/linalg/detail/solvers/numbers.hpp>

#include <cstdint>

// For a function that holds a whole kernel. GCC would flatten only a part of a copy that it made.
#if defined(__GNUC__) && !defined(__clang__)
#define LACUNA_IMPL_WHOLE_KERNEL __attribute__((noinline, noclone)) LACUNA_IMPL_FLATTEN
#else
#define LACUNA_IMPL_WHOLE_KERNEL __attribute__((noinline)) LACUNA_IMPL_FLATTEN
#endif

namespace lacuna::detail::solvers {
inline namespace LACUNA_IMPL_HOST_ABI {

/// An array for each lane, all with one stride.
template <class Number, class T = const ScalarIn<Number>>
struct LaneArrays {
  static constexpr int lanes = members_in<Number>;
  static constexpr int parts = is_complex<Number> ? 2 : 1;
  using Real = Part<Number>;

  /// Calls `use(i, the elements i)` for `0 <= i < count`.
  template <class Use>
  LACUNA_IMPL_FLATTEN void read(int count, const Use& use) const {
    int i = 0;
    if (stride == 1) {
      for (; i + lanes / parts <= count; i += lanes / parts) {
        Vector<Real> square[lanes];
        unroll<lanes>([&](int lane) {
          prefetch(of[lane] + i + run_ahead);
          square[lane] = load_vector(reinterpret_cast<const Real*>(of[lane] + i));
        });
        transpose_square<lanes>(square);
        unroll<lanes / parts>([&](int k) {
          if constexpr (is_complex<Number>) {
            use(i + k, Number{square[2 * k], square[2 * k + 1]});
          } else {
            use(i + k, square[k]);
          }
        });
      }
    }
    for (; i < count; ++i) use(i, gather<Number>([&](int lane) { return of[lane][i * stride]; }));
  }

  /// Sets the elements `i` to `value_at(i)`. Lanes that share an array must agree.
  template <class ValueAt>
  LACUNA_IMPL_FLATTEN void write(int count, const ValueAt& value_at) const {
    int i = 0;
    if constexpr (!is_complex<Number>) {
      for (; stride == 1 && i + lanes <= count; i += lanes) {
        Vector<Real> square[lanes];
        unroll<lanes>([&](int k) { square[k] = value_at(i + k); });
        transpose_square<lanes>(square);
        unroll<lanes>([&](int lane) { store_vector(of[lane] + i, square[lane]); });
      }
    }
    for (; i < count; ++i) {
      const Number value = value_at(i);
      for (int lane = 0; lane < lanes; ++lane) of[lane][i * stride] = get(value, lane);
    }
  }

  /// The hardware does not follow so many short runs at once.
  static constexpr int run_ahead = 8 * cache_line / sizeof(T);

  T* of[lanes];
  std::int64_t stride;
};

template <class Number, class First>
auto lane_arrays(std::int64_t stride, const First& first_of) {
  LaneArrays<Number, std::remove_pointer_t<decltype(first_of(0))>> arrays{{}, stride};
  for (int lane = 0; lane < members_in<Number>; ++lane) arrays.of[lane] = first_of(lane);
  return arrays;
}

/// Lanes cost about as much as two members in scalar code, however few of them are used, and their
/// memory must not be out of all proportion to a cache.
template <class Scalar>
bool suits_lanes(std::int64_t members, std::int64_t numbers_of_member) {
  constexpr std::int64_t most_bytes = std::int64_t{64} << 20;
  return members > 2 && numbers_of_member <= most_bytes / std::int64_t{sizeof(InLanes<Scalar>)};
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::solvers
