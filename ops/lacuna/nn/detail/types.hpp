#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <type_traits>

// Checks the Views of one call: `Output` is written, and the others are read. A macro, because only
// a literal can put the operator's name in a static_assert.
#define LACUNA_IMPL_REQUIRE_NN_TYPES(op, Exec, Output, ...)                                \
  static_assert(::lacuna::detail::can_access_all<Exec, Output, __VA_ARGS__>,               \
                "lacuna::" op ": the execution space cannot access an argument's memory"); \
  static_assert(::lacuna::detail::nn::have_one_real_type<Output, __VA_ARGS__>,             \
                "lacuna::" op                                                              \
                ": the Views must all be float, all double or all half, and the output writable")

namespace lacuna::detail::nn {

template <class T>
inline constexpr bool is_supported =
    std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, Half>;

template <class Output, class... Inputs>
inline constexpr bool have_one_real_type =
    is_supported<typename Output::value_type> &&
    (std::is_same_v<typename Output::value_type, typename Inputs::non_const_value_type> && ...);

}  // namespace lacuna::detail::nn
