#pragma once

// Exchanges among the lanes of a warp. Each names its lanes, as independent thread scheduling
// demands; all of those, and no others, must make the call.

#include <lacuna/detail/base/backend.hpp>

#include <cstring>

namespace lacuna::detail {

inline constexpr int warp_size = 32;

/// Consecutive lanes of one warp that work together.
class LaneGroup {
 public:
  /// The calling thread's group, when its block is dealt into groups of `width`, a power of two up
  /// to a warp. Only the first `threads` threads take part, so the last group may be partial.
  __device__ LaneGroup(int thread, int threads, int width)
      : width_(width),
        lane_(thread & (width - 1)),
        size_(min(width, threads - (thread - lane_))),
        shift_((thread - lane_) & (warp_size - 1)),
        mask_((~0U >> (warp_size - size_)) << shift_) {}

  /// The calling thread's warp, which must be whole.
  __device__ explicit LaneGroup(int thread)
      : width_(warp_size),
        lane_(thread & (warp_size - 1)),
        size_(warp_size),
        shift_(0),
        mask_(~0U) {}

  __device__ int lane() const { return lane_; }
  __device__ int size() const { return size_; }

  /// Bit `i` is lane `i`'s predicate.
  __device__ unsigned ballot(bool predicate) const {
    return (__ballot_sync(mask_, predicate) & mask_) >> shift_;
  }

  /// The value of lane `source`, or the caller's own if the group has no such lane.
  template <class T>
  __device__ T shuffle(const T& value, int source) const {
    // Reading a lane outside the mask is undefined, and the hardware knows only the width.
    const int from = source >= 0 && source < size_ ? source : lane_;
    return by_words(value, [&](unsigned word) { return __shfl_sync(mask_, word, from, width_); });
  }

  template <class T>
  __device__ T shuffle_up(const T& value, int distance) const {
    return by_words(value,
                    [&](unsigned word) { return __shfl_up_sync(mask_, word, distance, width_); });
  }
  template <class T>
  __device__ T shuffle_down(const T& value, int distance) const {
    return shuffle(value, lane_ + distance);
  }
  template <class T>
  __device__ T shuffle_xor(const T& value, int bits) const {
    return shuffle(value, lane_ ^ bits);
  }

  /// The join of all the lanes' values, with the same bits in every lane.
  template <class T, class Reducer>
  __device__ T reduce(T value, const Reducer& reducer) const {
    for (int distance = width_ / 2; distance > 0; distance /= 2) {
      const T other = shuffle_down(value, distance);
      if (lane_ + distance < size_) value = reducer.join(value, other);
    }
    return shuffle(value, 0);
  }

  /// The sum of `terms[lane()]` over a whole group of `Width` lanes. Each step halves the terms
  /// that a lane still holds, so all the sums together take `Width - 1` shuffles.
  template <class T, int Width>
  __device__ T sum_each(T (&terms)[Width]) const {
    LACUNA_IMPL_UNROLL
    for (int half = Width / 2; half > 0; half /= 2) {
      const bool upper = (lane_ & half) != 0;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < half; ++k) {
        const T theirs = upper ? terms[k] : terms[k + half];
        terms[k] = (upper ? terms[k + half] : terms[k]) + by_words(theirs, [&](unsigned word) {
                     return __shfl_xor_sync(mask_, word, half);
                   });
      }
    }
    return terms[0];
  }

 private:
  template <class T, class Exchange>
  __device__ static T by_words(T value, const Exchange& exchange) {
    constexpr int count = (sizeof(T) + 3) / 4;
    unsigned words[count] = {};
    std::memcpy(words, &value, sizeof(T));
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < count; ++i) words[i] = exchange(words[i]);
    std::memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }

  int width_;
  int lane_;
  int size_;
  int shift_;
  unsigned mask_;
};

/// PortableLanes' interface on shuffles, for `count` lanes along the x axis of a block.
class ShuffleLanes {
 public:
  template <class Member>
  __device__ ShuffleLanes(const Member& /*member*/, int count)
      : count_(count),
        mask_((~0U >> (warp_size - count)) << (threadIdx.y * count & (warp_size - 1))) {}

  __device__ int lane() const { return static_cast<int>(threadIdx.x); }

  /// Shuffles with a branch between them each check anew that their lanes have converged.
  template <int FewestLanes, int MostLanes, class T, int Size>
  __device__ __forceinline__ void sum(T (&terms)[Size]) const {
    if (count_ == FewestLanes || FewestLanes == MostLanes) {
      LACUNA_IMPL_UNROLL
      for (int distance = 1; distance < FewestLanes; distance *= 2) {
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < Size; ++k) terms[k] += __shfl_xor_sync(mask_, terms[k], distance);
      }
    } else if constexpr (FewestLanes < MostLanes) {
      sum<2 * FewestLanes, MostLanes>(terms);
    }
  }

 private:
  int count_;
  unsigned mask_;
};

}  // namespace lacuna::detail
