#pragma once

#include <lacuna/detail/launch.hpp>

#include <cstdint>

namespace lacuna::detail {

struct Position {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i; }
};

template <class T, class Index>
struct ReadPermuted {
  KOKKOS_FUNCTION T operator()(std::int64_t i) const { return from[order[i]]; }
  const T* from;
  const Index* order;
};

/// `to[i] = from[order[i]]`, or a plain copy if `order` is null.
template <class Exec, class T, class Index>
void permute(const Exec& exec, const char* label, T* to, std::int64_t count, const T* from,
             const Index* order) {
  if (order) {
    generate(exec, label, to, count, ReadPermuted<T, Index>{from, order});
  } else {
    copy(exec, label, to, count, from);
  }
}

}  // namespace lacuna::detail
