#pragma once

#include <lacuna/detail/dense/dense.hpp>
#include <lacuna/detail/multiply_add.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace lacuna::detail {

/// What a copy leaves in the place of `old`.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar blend(Scalar beta, Scalar old, Scalar copied) {
  using Real = Accumulator<Scalar>;
  return static_cast<Scalar>(
      scale_add(static_cast<Real>(beta), static_cast<Real>(old), static_cast<Real>(copied)));
}

/// One axis of both sides of a copy.
struct CopyAxis {
  std::int64_t extent;
  std::int64_t from;
  std::int64_t to;
};

/// The axes of a copy, merged where they continue each other. The first is the target's fastest,
/// and the second is the source's fastest of the rest.
template <class Scalar>
std::array<CopyAxis, 4> copy_axes(const Dense<const Scalar>& from, const Dense<Scalar>& to) {
  constexpr CopyAxis unused{1, 0, 0};
  std::array<CopyAxis, 4> axes{};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i] = {to.axes()[i].extent, from.axes()[i].stride, to.axes()[i].stride};
  }
  for (CopyAxis& inner : axes) {
    for (int round = 1; round < 4; ++round) {
      for (CopyAxis& outer : axes) {
        if (&outer == &inner || inner.extent == 1 || outer.extent == 1 ||
            outer.from != inner.from * inner.extent || outer.to != inner.to * inner.extent) {
          continue;
        }
        inner.extent *= std::exchange(outer, unused).extent;
      }
    }
  }
  const auto by = [](std::int64_t CopyAxis::*stride) {
    return [=](const CopyAxis& a, const CopyAxis& b) {
      return std::pair(a.extent == 1, a.*stride) < std::pair(b.extent == 1, b.*stride);
    };
  };
  std::swap(axes[0], *std::min_element(axes.begin(), axes.end(), by(&CopyAxis::to)));
  std::swap(axes[1], *std::min_element(axes.begin() + 1, axes.end(), by(&CopyAxis::from)));
  return axes;
}

}  // namespace lacuna::detail
