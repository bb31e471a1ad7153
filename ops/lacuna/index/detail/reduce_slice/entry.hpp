#pragma once

#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/index/detail/reduce_slice/passes.hpp>
#include <lacuna/index/detail/rules.hpp>

#include <any>
#include <limits>

namespace lacuna::detail {

template <class Reducer, class Exec, class Scalar, class Index, class MemorySpace>
void run_reduce_slice(const Exec& exec, const Tensor<const Scalar>& x,
                      const SlicedAxis<Index>& sliced, const std::any& slices_view,
                      const Tensor<Scalar>& y, NonDeduced<SlicePlanBase<MemorySpace>>* plan,
                      const IndexOptions<MemorySpace>& options) {
  const Region region("lacuna::reduce_slice");
  sliced.require_reduced("y", y.axes);
  require_apart(sliced.op, "y", y, "x", x);
  require_apart(sliced.op, "y", y, "slices", sliced.slices);
  require_record_apart<MemorySpace>(sliced.op, options,
                                    {{"x", x}, {"slices", sliced.slices}, {"y", y}});

  SlicePasses(exec, sliced, slices_view, plan, options)
      .to_slices("lacuna::reduce_slice::reduce", x, y, Replace<Scalar, Reducer>{});
}

// The gradient of a slice's maximum, as two reductions. A minimum is the maximum of the negatives.
//
// The first finds each slice's peak and how many positions reach it. Every slice that holds a
// position has a peak at least as high as it, so the slices that it peaks in, if any, are those
// with the lowest peak. The second reduction finds that, and adds up their shares.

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
void extreme_gradient(Passes& passes, int sign, const Tensor<const Scalar>& x,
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

template <class Scalar>
using SumOfSlice = experimental::Sum<Wrapping<Scalar>>;

template <class Scalar>
using SpreadSums = Replace<Scalar, SumOfSlice<Scalar>>;

/// `sign` is as for extreme_gradient, and a sum ignores it.
template <bool IsSum, class Exec, class Scalar, class Index, class MemorySpace>
void run_reduce_slice_grad(const Exec& exec, [[maybe_unused]] int sign,
                           const Tensor<const Scalar>& x, const SlicedAxis<Index>& sliced,
                           const std::any& slices_view, const Tensor<const Scalar>& dy,
                           const Tensor<Scalar>& dx, NonDeduced<SlicePlanBase<MemorySpace>>* plan,
                           const IndexOptions<MemorySpace>& options) {
  const Region region("lacuna::reduce_slice_grad");
  sliced.require_reduced("dy", dy.axes);
  require_extents(sliced.op, "dx", dx.axes, x.axes, "the shape of x");
  if (dx.data != x.data || !(dx.axes == x.axes)) {
    require_apart(sliced.op, "dx", dx, "x, unless it is x", x);
  }
  require_apart(sliced.op, "dx", dx, "dy", dy);
  require_apart(sliced.op, "dx", dx, "slices", sliced.slices);
  require_record_apart<MemorySpace>(sliced.op, options,
                                    {{"x", x}, {"slices", sliced.slices}, {"dy", dy}, {"dx", dx}});

  SlicePasses passes(exec, sliced, slices_view, plan, options);
  if constexpr (IsSum) {
    passes.to_positions("lacuna::reduce_slice_grad::sum", dy, x, dx, SpreadSums<Scalar>{});
  } else {
    extreme_gradient(passes, sign, x, dy, dx);
  }
}

#define LACUNA_IMPL_SLICE_PASS(Reducer, Scalar) \
  LACUNA_IMPL_SEGMENTS(ShiftedLinks, Scalar, Scalar, Replace<Scalar, Reducer>)

#define LACUNA_IMPL_TOTAL_PASSES(Scalar)                        \
  LACUNA_IMPL_SLICE_PASS(experimental::Sum<Scalar>, Scalar)     \
  LACUNA_IMPL_SLICE_PASS(experimental::Product<Scalar>, Scalar) \
  LACUNA_IMPL_SEGMENTS(ListedLinks, Scalar, Scalar, SpreadSums<Scalar>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_TOTAL_PASSES)

#define LACUNA_IMPL_EXTREME_PASSES(Scalar)                                     \
  LACUNA_IMPL_SLICE_PASS(experimental::Max<Scalar>, Scalar)                    \
  LACUNA_IMPL_SLICE_PASS(experimental::Min<Scalar>, Scalar)                    \
  LACUNA_IMPL_SEGMENTS(ShiftedLinks, Scalar, Peak<Scalar>, CountPeaks<Scalar>) \
  LACUNA_IMPL_SEGMENTS(ListedLinks, Peak<Scalar>, Scalar, CollectShares<Scalar>)
LACUNA_IMPL_FOR_REALS(LACUNA_IMPL_EXTREME_PASSES)

#define LACUNA_IMPL_REDUCE_SLICE(Reducer, Scalar, Index) \
  LACUNA_IMPL_ENTRY(run_reduce_slice<Reducer, DefaultExec, Scalar, Index, DefaultMemorySpace>)

#define LACUNA_IMPL_SLICE_TOTALS(Scalar, Index, Offset)                  \
  LACUNA_IMPL_REDUCE_SLICE(experimental::Sum<Scalar>, Scalar, Index)     \
  LACUNA_IMPL_REDUCE_SLICE(experimental::Product<Scalar>, Scalar, Index) \
  LACUNA_IMPL_ENTRY(run_reduce_slice_grad<true, DefaultExec, Scalar, Index, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_SLICE_TOTALS)

#define LACUNA_IMPL_SLICE_EXTREMES(Scalar, Index, Offset)            \
  LACUNA_IMPL_REDUCE_SLICE(experimental::Max<Scalar>, Scalar, Index) \
  LACUNA_IMPL_REDUCE_SLICE(experimental::Min<Scalar>, Scalar, Index) \
  LACUNA_IMPL_ENTRY(run_reduce_slice_grad<false, DefaultExec, Scalar, Index, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_SLICE_EXTREMES)

}  // namespace lacuna::detail
