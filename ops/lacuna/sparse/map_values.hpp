#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna {

/// Where a value is, for the functors of map_values and keep_entries.
struct EntryPosition {
  std::int64_t member;
  std::int64_t row;
  std::int64_t column;
  /// Its place in the pattern's columns.
  std::int64_t entry;
  int set;
};

namespace detail {

template <class Ordinal>
struct Locator {
  KOKKOS_FUNCTION EntryPosition operator()(std::int64_t stacked_row, Entry entry) const {
    const std::int64_t member = rows.quotient(stacked_row);
    return {member, stacked_row - member * rows.divisor(),
            static_cast<std::int64_t>(load_constant(columns + entry.index)), entry.index,
            entry.set};
  }
  const Ordinal* columns;
  Divider rows;
};

template <class Ordinal, class Offset, class MemorySpace>
Locator<Ordinal> locator_of(const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  return {pattern.columns().data(), Divider(pattern.shape().rows())};
}

template <class Output, class Ordinal, class Map>
struct MapValue {
  template <class Input>
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry, const Input& value) const {
    to[entry.value] = static_cast<Output>(map(locate(row, entry), value));
  }
  Output* to;
  Locator<Ordinal> locate;
  Map map;
};

template <class Output, class Map>
struct WriteMapped {
  template <class Input>
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Input& value) const {
    to[i] = static_cast<Output>(map(value));
  }
  Output* to;
  Map map;
};

template <class Input>
struct ReadValue {
  KOKKOS_FUNCTION Input operator()(Entry entry) const { return from[entry.value]; }
  const Input* from;
};

}  // namespace detail

/// Each value of `b` becomes `map(value)`, or `map(EntryPosition, value)`, of that of `a`.
///
/// `b` must share the pattern of `a`. It may have another scalar type, or else be `a`. Throws
/// ShapeError, ArgumentError.
template <class Exec, class Input, class Map, class Output, class Ordinal, class Offset,
          class MemorySpace>
void map_values(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
                const Map& map, const CsrMatrix<Output, Ordinal, Offset, MemorySpace>& b) {
  using Scalar = std::remove_const_t<Input>;
  constexpr const char* label = "lacuna::map_values::values";
  LACUNA_IMPL_REQUIRE_ACCESS("map_values", Exec, MemorySpace);
  const detail::Region region("lacuna::map_values");
  detail::require_output_like("map_values", "b", b, "a", a);
  if (!std::is_same_v<Scalar, Output>)
    detail::require_apart("map_values", "b", b.values(), "a", a.values());
  if constexpr (std::is_invocable_v<const Map&, EntryPosition, const Scalar&>) {
    experimental::map_entries(exec, label, experimental::rows_of(a),
                              detail::ReadValue<Scalar>{a.values().data()},
                              detail::MapValue<Output, Ordinal, Map>{
                                  b.values().data(), detail::locator_of(a.pattern()), map});
  } else {
    detail::map_indices(exec, label, detail::extent_of(a.values()),
                        detail::ReadArray<Scalar>{a.values().data()},
                        detail::WriteMapped<Output, Map>{b.values().data(), map});
  }
}

/// The same, into new values of the same type over the pattern of `a`.
template <class Exec, class Scalar, class Map, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> map_values(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a, const Map& map) {
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> b(exec, a.pattern(), a.sets());
  map_values(exec, a, map, b);
  return b;
}

}  // namespace lacuna
