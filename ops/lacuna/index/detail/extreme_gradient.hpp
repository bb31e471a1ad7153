#pragma once

// The gradient of a slice's maximum, as two reductions. A minimum is the maximum of the negatives.
//
// The first finds each slice's peak and how many positions reach it. Every slice that holds a
// position has a peak at least as high as it, so the slices that it peaks in, if any, are those
// with the lowest peak. The second reduction finds that, and adds up their shares.

#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/index/detail/map_tensor.hpp>
#include <lacuna/index/detail/slice_passes.hpp>

#include <limits>

namespace lacuna::detail {

template <class Real>
inline constexpr Real quiet_nan = std::numeric_limits<Real>::quiet_NaN();

template <class Real>
struct Peak {
  /// NaN is above every number, and equal to itself.
  KOKKOS_FUNCTION bool is_below(const Peak& other) const {
    return !(height >= other.height) & (height == height);
  }

  Real height;
  Real weight;
};

/// Keeps the highest or the lowest peak, and adds the weights of equal ones.
template <class Real, bool KeepsHighest>
struct JoinPeaks {
  using value_type = Peak<Real>;

  KOKKOS_FUNCTION static value_type identity() {
    return {KeepsHighest ? -infinity<Real> : +quiet_nan<Real>, 0};
  }
  KOKKOS_FUNCTION static value_type join(const value_type& a, const value_type& b) {
    // Without branches, which random data would mispredict and which would not vectorise.
    const bool drops_a = KeepsHighest ? a.is_below(b) : b.is_below(a);
    const bool drops_b = KeepsHighest ? b.is_below(a) : a.is_below(b);
    return {select(drops_a, b.height, a.height),
            select<Real>(drops_a, 0, a.weight) + select<Real>(drops_b, 0, b.weight)};
  }
};

template <class Scalar, class Real = Accumulator<Scalar>>
struct CountPeaks : JoinPeaks<Real, true> {
  KOKKOS_FUNCTION Peak<Real> term(const Scalar& x) const {
    return {sign * static_cast<Real>(x), 1};
  }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return false; }
  KOKKOS_FUNCTION static Peak<Real> result(const Peak<Real>& peak, const Peak<Real>& /*target*/) {
    return peak;
  }

  Real sign;
};

struct ShareEvenly {
  template <class Scalar, class Real>
  KOKKOS_FUNCTION void operator()(const Scalar& dy, Peak<Real>& peak) const {
    peak.weight = static_cast<Real>(dy) / max<Real>(peak.weight, 1);
  }
};

template <class Scalar, class Real = Accumulator<Scalar>>
struct CollectShares : JoinPeaks<Real, false> {
  KOKKOS_FUNCTION static Peak<Real> term(const Peak<Real>& peak) { return peak; }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return true; }
  KOKKOS_FUNCTION Scalar result(const Peak<Real>& lowest_peak, const Scalar& x) const {
    const Peak<Real> own{sign * static_cast<Real>(x), 0};
    return static_cast<Scalar>(select<Real>(own.is_below(lowest_peak), 0, lowest_peak.weight));
  }

  Real sign;
};

/// `sign` is 1 for maxima and -1 for minima.
template <class Passes, class Scalar>
void extreme_gradient(const Passes& passes, int sign, const Tensor<const Scalar>& x,
                      const Tensor<const Scalar>& dy, const Tensor<Scalar>& dx) {
  using Real = Accumulator<Scalar>;
  auto& arena = passes.arena();
  const Tensor<Peak<Real>> peaks{arena.template temporary<Peak<Real>>(dy.axes.size()),
                                 dy.axes.packed()};
  passes.to_slices("lacuna::reduce_slice_grad::peaks", x, peaks,
                   CountPeaks<Scalar>{{}, static_cast<Real>(sign)});
  map_tensor(arena.exec(), "lacuna::reduce_slice_grad::share", dy, peaks, ShareEvenly{});
  passes.to_positions("lacuna::reduce_slice_grad::collect",
                      Tensor<const Peak<Real>>{peaks.data, peaks.axes}, x, dx,
                      CollectShares<Scalar>{{}, static_cast<Real>(sign)});
}

}  // namespace lacuna::detail
