#pragma once

// A rule is a reducer that also says how an element becomes a term, and a total a result:
//
//     target = result(the join of term(element), reads_target() ? target : {})

#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <type_traits>

namespace lacuna::detail {

template <class T>
inline constexpr bool is_ordered_number = is_real_floating<T> || is_index<T>;

template <class T>
inline constexpr bool is_number = is_ordered_number<T> || is_complex<T>;

/// The type of sums and products. Unsigned for integers, which then wrap in any order.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::remove_cv<Accumulator<T>>>::type;

/// The total replaces the target.
template <class Scalar, class Reducer>
struct Replace : Reducer {
  using value_type = typename Reducer::value_type;

  KOKKOS_FUNCTION static value_type term(const Scalar& element) {
    return static_cast<value_type>(element);
  }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return false; }
  KOKKOS_FUNCTION static Scalar result(const value_type& total, const Scalar& /*target*/) {
    return static_cast<Scalar>(total);
  }
};

/// The total is added to the target, or taken from it.
template <class Scalar>
struct AddToTarget : experimental::Sum<Wrapping<Scalar>> {
  using value_type = Wrapping<Scalar>;

  KOKKOS_FUNCTION value_type term(const Scalar& element) const {
    const auto value = static_cast<value_type>(element);
    return subtracts ? value_type(0) - value : value;
  }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return true; }
  KOKKOS_FUNCTION static Scalar result(const value_type& total, const Scalar& target) {
    return static_cast<Scalar>(static_cast<value_type>(target) + total);
  }

  bool subtracts;
};

/// The target becomes the largest, or the smallest, of itself and the elements.
template <class Scalar>
struct BoundTarget {
  using value_type = Accumulator<Scalar>;
  using Max = experimental::Max<value_type>;
  using Min = experimental::Min<value_type>;

  KOKKOS_FUNCTION value_type identity() const { return raises ? Max::identity() : Min::identity(); }
  KOKKOS_FUNCTION value_type join(value_type a, value_type b) const {
    return raises ? Max::join(a, b) : Min::join(a, b);
  }
  KOKKOS_FUNCTION static value_type term(const Scalar& element) {
    return static_cast<value_type>(element);
  }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return true; }
  KOKKOS_FUNCTION Scalar result(value_type total, const Scalar& target) const {
    return static_cast<Scalar>(join(term(target), total));
  }

  bool raises;
};

}  // namespace lacuna::detail
