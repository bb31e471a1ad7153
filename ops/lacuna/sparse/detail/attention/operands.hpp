#pragma once

// The vectors of one pass of attention, and the numbers of each query, for kernels of every kind.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/sparse/detail/attention/dropout.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {

inline constexpr int key_side = 0;
inline constexpr int value_side = 1;
inline constexpr int sides = 2;

/// The features that are loaded, summed and stored together.
template <class Scalar>
inline constexpr int pack_features = pack_size<Scalar>;

/// Removes the fastest digit from `number`, and returns it.
KOKKOS_FORCEINLINE_FUNCTION std::int64_t take_digit(std::int64_t& number, const Divider& base) {
  const std::int64_t rest = base.quotient(number);
  const std::int64_t digit = number - rest * base.divisor();
  number = rest;
  return digit;
}

/// Every vector is contiguous, and a whole number of aligned packs. A pass ignores the sides that
/// it has no use for.
template <class ScalarType>
struct Operands {
  using Scalar = ScalarType;
  using Real = Accumulator<Scalar>;
  static constexpr int features = pack_features<Scalar>;

  /// Where the vectors of one row are.
  struct Sources {
    const Scalar* own[sides];
    const Scalar* first_gathered[sides];
    /// Null if there is none.
    const Scalar* bias;
  };

  /// The head of `place` is that of the queries. A pass `owns_keys` if its rows are the keys.
  KOKKOS_FORCEINLINE_FUNCTION Sources sources(const Place& place, bool owns_keys,
                                              bool may_share_heads = true) const {
    const std::int64_t key_head =
        may_share_heads ? static_cast<std::uint32_t>(group.quotient(place.head & max_value<int>))
                        : place.head;
    const Place row{place.member, place.row, owns_keys ? key_head : place.head};
    const Place first{place.member, 0, owns_keys ? place.head : key_head};
    return {{own[key_side].at(row), own[value_side].at(row)},
            {gathered[key_side].at(first), gathered[value_side].at(first)},
            bias + place.head * bias_pitch};
  }

  KOKKOS_FORCEINLINE_FUNCTION int width(int side) const { return packs[side] * features; }

  KOKKOS_FORCEINLINE_FUNCTION static Scalar finished(Real sum, Real factor) {
    return static_cast<Scalar>((factor == 0 ? Real{0} : sum) * factor);
  }

  /// Stores one pack of a finished row, if that side has it.
  KOKKOS_FORCEINLINE_FUNCTION void store(const Place& place, int side, int pack, Real factor,
                                         const Real* sums) const {
    if (pack >= packs[side]) return;
    Pack<Scalar, features> results;
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < features; ++j) {
      results[j] = finished(sums[j], factor);
    }
    WholePack<features>{std::int64_t{pack} * features}.write(target[side].at(place), 1, results);
  }

  Dense<const Scalar> own[sides];
  Dense<const Scalar> gathered[sides];
  /// With the heads of the queries.
  Dense<Scalar> target[sides];
  int packs[sides];
  /// The row strides of `gathered`.
  std::uint32_t row_bytes[sides];
  /// The heads of the queries that share one of the keys.
  Divider group;
  Real scale;
  const Scalar* bias;
  /// From one head's bias to the next.
  std::int64_t bias_pitch;
  Dropout<Real> dropout;
};

inline constexpr float log2_of_e = 1.44269504F;

/// From here on a log-sum-exp is too coarse for the gradient. Below, its rounding costs a
/// probability at most 8 epsilon, or far less than rounding to 16 bits does.
template <class Scalar>
inline constexpr int least_coarse = sizeof(Scalar) == 2 ? 1024 : 32;

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION bool is_coarse(Accumulator<Scalar> log_sum_exp) {
  const auto size = math::fabs(log_sum_exp);
  return size >= least_coarse<Scalar> && size < infinity<Accumulator<Scalar>>;
}

/// What the backward passes need of each query besides its vectors.
template <class Real>
struct alignas(pack_bytes) RowStatistics {
  /// In a row that is all masked, any finite pivot gives probabilities of 0.
  KOKKOS_FORCEINLINE_FUNCTION static Real pivot_of(Real log_sum_exp) {
    return select<Real>(log_sum_exp == -infinity<Real>, 0, log_sum_exp);
  }

  template <class Scalar>
  KOKKOS_FORCEINLINE_FUNCTION static RowStatistics of(Real log_sum_exp, Real delta) {
    const Real pivot = pivot_of(log_sum_exp);
    return {pivot, 1, delta, is_coarse<Scalar>(pivot) ? nan_value<Real> : pivot * log2_of_e};
  }

  /// A score may pass the pivot if another kind of kernel found that, and rounded in another way.
  KOKKOS_FORCEINLINE_FUNCTION Real probability(Real score) const {
    const Real difference = score - pivot;
    return exp_of_difference(select<Real>(difference > 0, Real{0}, difference)) * factor;
  }

  /// All but the exponent. A GPU compiler would reuse the register of a number that is loaded and
  /// never read, and the wait for that load would hold up the gathers behind it.
  KOKKOS_FORCEINLINE_FUNCTION RowStatistics load() const {
    const auto first = load_constant(reinterpret_cast<const Pack<Real, 2>*>(this));
    return {first[0], first[1], load_constant(&delta), 0};
  }

  Real pivot;
  Real factor;
  /// `dout . out`, which is the mean of the row's `dout . v` under its probabilities.
  Real delta;
  /// The log-sum-exp to base 2, or NaN if it is coarse.
  Real exponent;
};

/// The online softmax: weights are taken relative to a pivot, which follows the largest score, and
/// the sums shrink whenever that grows.
template <class Real>
struct SoftmaxCarry {
  /// For the finished sums. A sum is at least 1, or NaN, unless no score was above minus infinity.
  KOKKOS_FORCEINLINE_FUNCTION Real factor() const { return sum == 0 ? 0 : quotient(Real{1}, sum); }
  KOKKOS_FORCEINLINE_FUNCTION Real log_sum_exp() const { return pivot + math::log(sum); }

  /// Finite, so that a score of minus infinity has weight 0 rather than NaN.
  Real pivot = lowest<Real>;
  Real sum = 0;
};

}  // namespace lacuna::detail::attention_impl
