#pragma once

// Arrays of positions that are 32 bits wide when they can be. The kernels that read them learn the
// width as they run, so that they are not compiled twice for a case that few programs meet.

#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/index/detail/set_up.hpp>

#include <cstdint>

namespace lacuna::detail {

class Numbers {
 public:
  Numbers() = default;
  explicit Numbers(const std::uint32_t* narrow) : narrow_(narrow) {}
  explicit Numbers(const std::uint64_t* wide) : wide_(wide) {}

  KOKKOS_FUNCTION std::int64_t operator[](std::int64_t i) const {
    return static_cast<std::int64_t>(wide_ ? wide_[i] : narrow_[i]);
  }

 private:
  const std::uint32_t* narrow_ = nullptr;
  const std::uint64_t* wide_ = nullptr;
};

/// The offsets of listed positions along an axis.
struct ListedOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return positions[i] * stride; }
  Numbers positions;
  std::int64_t stride;
};

/// Calls `use(Number{})` with the narrowest type that holds `largest`.
template <class Use>
auto with_number_for(std::int64_t largest, const Use& use) {
  return largest <= max_value<std::int32_t> ? use(std::uint32_t{}) : use(std::uint64_t{});
}

/// Pairs that are in order already need no spares.
template <class Number, class Exec, class MemorySpace>
SortBuffers<Number, Number> take_sort_buffers(Arena<Exec, MemorySpace>& arena, std::int64_t count,
                                              bool with_spares = true) {
  const auto take = [&](bool needed) {
    return arena.template temporary<Number>(needed ? count : 0);
  };
  return {take(true), take(with_spares), take(true), take(with_spares), count};
}

}  // namespace lacuna::detail
