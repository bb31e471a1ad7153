#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/blocks/row_order.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Reuse is counted in windows of so many rows.
inline constexpr int locality_rows = 64;

template <class Ordinal, class MemorySpace>
struct Locality {
  Kokkos::View<Ordinal*, MemorySpace> order;
  /// The entries for each distinct column of a window, or 0 if they were not counted.
  double given_reuse = 0;
  double reuse = 0;
};

struct RowWithinMember {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const std::int64_t row = order ? order[i] : i;
    return row - rows.quotient(row) * rows.divisor();
  }
  const std::uint32_t* order;
  Divider rows;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
Locality<Ordinal, MemorySpace> find_locality(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  constexpr const char* label = "lacuna::locality_order::order";
  const Region region("lacuna::locality_order");
  const Shape& shape = pattern.shape();
  Locality<Ordinal, MemorySpace> found{
      allocate<Ordinal, MemorySpace>(exec, label, shape.stacked_rows())};
  const auto keep = [&](const std::uint32_t* order) {
    generate(exec, label, found.order.data(), shape.stacked_rows(),
             RowWithinMember{order, Divider(shape.rows())});
    fence(exec, label);
  };
  with_memory_errors("locality_order", [&] {
    if (!fits_windows(pattern, locality_rows)) return keep(nullptr);
    WindowEntries<Offset, MemorySpace> entries(exec, pattern, locality_rows);
    found.given_reuse = entries.reuse();
    improve_order(exec, pattern, entries, [&] { return points_of_rows(exec, pattern); });
    found.reuse = entries.reuse();
    keep(entries.grid().order);
  });
  return found;
}

#define LACUNA_IMPL_LOCALITY_ORDER(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(find_locality<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_LOCALITY_ORDER)

}  // namespace lacuna::detail
