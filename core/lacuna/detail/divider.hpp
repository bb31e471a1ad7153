#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Divides non-negative numbers by one fixed divisor. A GPU has no integer division, and a CPU's is
/// slow, so numbers under 2^31 are multiplied by a rounded-up reciprocal, which is exact for them.
class Divider {
 public:
  /// A divisor of 0 may be stored, but nothing divided by it.
  explicit Divider(std::int64_t divisor) : divisor_(divisor) {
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

  std::int64_t divisor_;
  std::uint32_t reciprocal_ = 0;
  int shift_ = 31;
};

}  // namespace lacuna::detail
