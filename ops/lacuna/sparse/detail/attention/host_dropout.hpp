#pragma once

// Dropout's generator in a CPU's vectors. Each word has a lane of 64 bits, whose upper half is
// ignored, so a round needs no shuffles.

#include <lacuna/detail/host/simd.hpp>
#include <lacuna/sparse/detail/attention/dropout.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {
inline namespace LACUNA_IMPL_HOST_ABI {

using PhiloxWords = Vector<std::uint64_t>;

/// Multiplies the lower half of each lane by Philox's constant.
inline PhiloxWords philox_product(const PhiloxWords& words) {
  PhiloxWords product = PhiloxWords{} + philox_multiplier;
#ifdef __AVX2__
  // GCC would multiply all 64 bits, in several steps.
  asm("vpmuludq %1, %0, %0" : "+v"(product) : "v"(words));
#else
  product *= words & 0xffffffff;
#endif
  return product;
}

/// `shares[i]` becomes `factor` or zero, for the entry of the swept row `own(i)` and the column
/// `other(i)`.
template <class Real, class Own, class Other>
[[gnu::noinline]] LACUNA_IMPL_FLATTEN void find_shares(const Dropout<Real>& dropout,
                                                       const Place& place, bool owns_keys,
                                                       int count, const Own own, const Other other,
                                                       Real* shares) {
  // Independent chains, to cover the latency of a round.
  constexpr int chains = 4;
  constexpr int lanes = vector_lanes<std::uint64_t>;
  constexpr int step = chains * lanes;
  const auto stream = dropout.stream(place);
  const Real factor = dropout.factor;
  int at = 0;
  for (; at + step <= count; at += step) {
    std::uint64_t words[2][step];
    for (int i = 0; i < step; ++i) {
      words[int{owns_keys}][i] = own(at + i);
      words[int{!owns_keys}][i] = other(at + i);
    }
    PhiloxWords firsts[chains];
    PhiloxWords seconds[chains];
    unroll<chains>([&](int k) {
      firsts[k] = load_vector(words[0] + k * lanes) ^ stream.salt;
      seconds[k] = load_vector(words[1] + k * lanes);
    });
    std::uint32_t key = stream.key;
    for (int round = 0; round < philox_rounds; ++round, key += philox_key_step) {
      unroll<chains>([&](int k) {
        const PhiloxWords product = philox_product(firsts[k]);
        firsts[k] = product >> 32 ^ (seconds[k] ^ key);
        seconds[k] = product;
      });
    }
    unroll<chains>([&](int k) { store_vector(words[0] + k * lanes, firsts[k]); });
    for (int i = 0; i < step; ++i) {
      const bool keeps = static_cast<std::uint32_t>(words[0][i]) >= stream.threshold;
      shares[at + i] = select(keeps, factor, Real{0});
    }
  }
  for (; at < count; ++at)
    shares[at] = select(stream.keeps(own(at), other(at), owns_keys), factor, Real{0});
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::attention_impl
