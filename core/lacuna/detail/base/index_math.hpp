#pragma once

// Division and binary search, for finding where an index belongs.

#include <Kokkos_Macros.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Divides non-negative numbers by one fixed divisor. A GPU has no integer division, and a CPU's is
/// slow, so numbers under 2^31 are multiplied by a rounded-up reciprocal, which is exact for them.
class Divider {
 public:
  /// Divides by one.
  Divider() = default;
  /// A divisor of 0 may be stored, but nothing divided by it.
  explicit Divider(std::int64_t divisor) : divisor_(divisor), reciprocal_(0) {
    if (divisor < 1 || divisor > small) return;
    while ((std::int64_t{1} << (shift_ - 31)) < divisor) ++shift_;
    reciprocal_ = static_cast<std::uint32_t>((std::uint64_t{1} << shift_) / divisor + 1);
  }

  KOKKOS_FUNCTION std::int64_t divisor() const { return divisor_; }

  KOKKOS_FUNCTION std::int64_t quotient(std::int64_t number) const {
    if (number > small) return number / divisor_;
    return static_cast<std::int64_t>(
        std::uint64_t{static_cast<std::uint32_t>(number)} * reciprocal_ >> shift_);
  }

 private:
  static constexpr std::int64_t small = 0x7fffffff;

  std::int64_t divisor_ = 1;
  std::uint32_t reciprocal_ = 1U << 31;
  int shift_ = 31;
};

/// The first `i` in `[begin, end)` for which `is_before(i)` is false, or `end`.
template <class IsBefore>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t partition_point(std::int64_t begin, std::int64_t end,
                                                         const IsBefore& is_before) {
  while (begin < end) {
    const std::int64_t middle = begin + ((end - begin) >> 1);
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// The first `i` in `[begin, end)` with `ascending[i] >= value`, or `end`. Its steps depend on the
/// length alone, so a CPU predicts them and neighbouring GPU lanes take them together.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t lower_bound(const T* ascending, std::int64_t begin,
                                                     std::int64_t end, T value) {
  if (begin == end) return end;
  const T* first = ascending + begin;
  for (std::int64_t length = end - begin; length > 1; length -= length >> 1) {
    const T* middle = first + (length >> 1);
    first = *middle < value ? middle : first;
  }
  return first - ascending + int{*first < value};
}

}  // namespace lacuna::detail
