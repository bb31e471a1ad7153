#pragma once

#include <lacuna/sparse/detail/attention/common.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail::attention_impl {

/// Dropout and the Variation, for the batches of one row on a GPU.
template <class Pass, int Size>
class VariedBatch {
  using Real = typename Pass::Real;
  static constexpr bool goes_back = Pass::dots == sides;

 public:
  KOKKOS_FORCEINLINE_FUNCTION VariedBatch(const Pass& pass, int set, const Place& place)
      : pass_(pass),
        stream_(pass.dropout.stream(place)),
        row_(static_cast<std::uint32_t>(place.row)),
        first_(set * pass.variation.entries) {}

  /// While the vectors are on their way.
  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(std::int64_t index, const typename Pass::Column* columns,
                                         const Entries& batch) {
    const Variation<Real>& variation = pass_.variation;
    if (variation.terms) {
      // Spare loads repeat the last, so that none waits for another's branch.
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Size; ++k)
        positions_[k] = pass_.position_of(index + min(k, batch.count - 1));
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < Size * Pass::dots; ++i) {
        terms_[i / Size][i % Size] = load_constant(
            variation.terms + (first_ + positions_[i % Size]) * variation.terms_each + i / Size);
      }
    }
    if (!pass_.dropout.is_on() || Pass::outputs == 0) return;
    kept_ = 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k)
      kept_ |=
          unsigned{stream_.keeps(row_, static_cast<std::uint32_t>(columns[k]), Pass::owns_keys)}
          << k;
  }

  /// The pass finds the finished score in the place of the bias.
  template <class Row, class Entries>
  KOKKOS_FORCEINLINE_FUNCTION Real weigh(const Row& row, typename Pass::Carry& carry,
                                         Entries& batch) const {
    Real slopes[Size];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) {
      batch.dot(key_side, k) += terms_[key_side][k];
      if (!pass_.bias) batch.bias[k] = 0;
      const Real score = batch.score(pass_.scale, k);
      slopes[k] = pass_.variation.slope_at(score);
      batch.bias[k] = score == -infinity<Real> ? score : score * slopes[k];
      batch.dot(key_side, k) = 0;
      if constexpr (goes_back)
        batch.dot(value_side, k) = (batch.dot(value_side, k) + terms_[value_side][k]) * share(k);
    }
    const Real factor = pass_.weigh(row, carry, batch);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) {
      batch.weights[value_side][k] *= share(k);
      if constexpr (goes_back) batch.weights[key_side][k] *= slopes[k];
    }
    return factor;
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void record(std::int64_t index, const Entries& batch) const {
    if (!pass_.variation.recorded) return;
    batch.for_each([&](int k) {
      const bool counts = ((batch.live & kept_) >> k & 1) != 0;
      pass_.variation.recorded[first_ + (Pass::owns_keys ? positions_[k] : index + k)] =
          goes_back ? batch.weights[value_side][k]
          : counts  ? batch.bias[k]
                    : -infinity<Real>;
    });
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Real share(int k) const {
    return (kept_ >> k & 1) != 0 ? pass_.dropout.factor : 0;
  }

  const Pass& pass_;
  typename Dropout<Real>::Stream stream_;
  std::uint32_t row_;
  std::int64_t first_;
  unsigned kept_ = ~0U;
  decltype(std::declval<Pass>().position_of(0)) positions_[Size] = {};
  Real terms_[sides][Size] = {};
};

}  // namespace lacuna::detail::attention_impl
