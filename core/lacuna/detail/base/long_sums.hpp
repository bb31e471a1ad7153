#pragma once

// A running sum's error grows with its length, and in `float` it stops counting at 2^24. Where the
// input sets the length, a kernel cuts the sum into pieces or keeps it in a wider type.

#include <Kokkos_Complex.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// So many additions in a row keep a `float` sum of like terms within 2^-14.
inline constexpr std::int64_t longest_plain_sum = 2048;

/// The type for a longer sum of `T`. A `double` needs none.
template <class T>
using WideSum = std::conditional_t<
    std::is_same_v<T, float>, double,
    std::conditional_t<std::is_same_v<T, Kokkos::complex<float>>, Kokkos::complex<double>, T>>;

template <class T>
inline constexpr bool has_wide_sum = !std::is_same_v<WideSum<T>, T>;

}  // namespace lacuna::detail
