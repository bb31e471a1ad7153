#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/index/detail/band_pattern.hpp>
#include <lacuna/shape.hpp>

#include <cstdint>

namespace lacuna {

/// The canonical pattern of the cells with `first <= column - row <= last`, in every member.
///
/// A causal window of `w` positions is the band from `1 - w` to 0. Throws OverflowError if the
/// shape does not fit `Ordinal` or the entries do not fit `Offset`.
template <class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrPattern<Ordinal, Offset, typename Exec::memory_space> band_pattern(
    const Exec& exec, const Shape& shape, std::int64_t first, std::int64_t last) {
  return detail::make_band_pattern<Ordinal, Offset>(exec, "band_pattern", shape, first, last);
}

/// The same for `column - row <= offset`: a causal mask.
template <class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrPattern<Ordinal, Offset, typename Exec::memory_space> tril_pattern(
    const Exec& exec, const Shape& shape, std::int64_t offset = 0) {
  return detail::make_band_pattern<Ordinal, Offset>(exec, "tril_pattern", shape,
                                                    detail::lowest<std::int64_t>, offset);
}

/// The same for `column - row >= offset`.
template <class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrPattern<Ordinal, Offset, typename Exec::memory_space> triu_pattern(
    const Exec& exec, const Shape& shape, std::int64_t offset = 0) {
  return detail::make_band_pattern<Ordinal, Offset>(exec, "triu_pattern", shape, offset,
                                                    detail::max_value<std::int64_t>);
}

}  // namespace lacuna
