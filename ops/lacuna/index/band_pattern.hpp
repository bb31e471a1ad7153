#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/index/detail/band_cells.hpp>
#include <lacuna/shape.hpp>

#include <cstdint>
#include <string>

namespace lacuna {
namespace detail {

struct BandOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t stacked_row) const {
    const std::int64_t member = rows.quotient(stacked_row);
    return member * band.size() + band.entries_before(stacked_row - member * rows.divisor());
  }
  Band band;
  Divider rows;
};

template <class Ordinal>
struct WriteCellColumn {
  KOKKOS_FUNCTION void operator()(std::int64_t position, Cell cell) const {
    columns[position] = static_cast<Ordinal>(cell.column);
  }
  Ordinal* columns;
};

template <class T>
struct ReadCyclically {
  KOKKOS_FUNCTION T operator()(std::int64_t i) const {
    return data[i - period.quotient(i) * period.divisor()];
  }
  const T* data;
  Divider period;
};

template <class Ordinal, class Offset, class Exec>
CsrPattern<Ordinal, Offset, typename Exec::memory_space> make_band_pattern(
    const Exec& exec, const char* op, const Shape& shape, std::int64_t first, std::int64_t last) {
  using MemorySpace = typename Exec::memory_space;
  static_assert(is_index<Ordinal> && is_index<Offset>,
                "lacuna::band_pattern: Ordinal and Offset must be 32- or 64-bit integers");
  const std::string name = concat("lacuna::", op);
  const Region region(name.c_str());
  require_ordinal_fit<Ordinal>(op, shape);
  const Band band(op, shape.batch() > 0 ? shape.rows() : 0, shape.cols(), first, last);
  if (band.size() > 0 && shape.batch() > max_value<std::int64_t> / band.size()) {
    throw OverflowError(message(op, "the number of entries does not fit a 64-bit integer"));
  }
  const std::int64_t entries = shape.batch() * band.size();
  require_fit<Offset>(op, "entries", entries, "Offset");

  const std::string offsets_label = name + "::offsets";
  const std::string columns_label = name + "::columns";
  const auto offsets =
      allocate<Offset, MemorySpace>(exec, offsets_label.c_str(), shape.stacked_rows() + 1);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, columns_label.c_str(), entries);
  generate(exec, offsets_label.c_str(), offsets.data(), extent_of(offsets),
           BandOffset{band, Divider(max<std::int64_t>(shape.rows(), 1))});
  for_each_cell(exec, columns_label.c_str(), band, WriteCellColumn<Ordinal>{columns.data()});
  generate(exec, (name + "::repeat").c_str(), columns.data() + band.size(), entries - band.size(),
           ReadCyclically<Ordinal>{columns.data(), Divider(band.size())});
  return PatternAccess::make(exec, op, shape, offsets, columns, {true, true, band.longest_row()});
}

}  // namespace detail

/// The canonical pattern of the cells with `first <= column - row <= last`, in every member.
///
/// A causal window of `w` positions is the band from `1 - w` to 0. Throws OverflowError if the
/// shape does not fit `Ordinal` or the entries do not fit `Offset`.
template <class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrPattern<Ordinal, Offset, typename Exec::memory_space> band_pattern(
    const Exec& exec, const Shape& shape, std::int64_t first, std::int64_t last) {
  return detail::make_band_pattern<Ordinal, Offset>(exec, "band_pattern", shape, first, last);
}

/// The same for `column - row <= offset`: a causal mask.
template <class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrPattern<Ordinal, Offset, typename Exec::memory_space> tril_pattern(
    const Exec& exec, const Shape& shape, std::int64_t offset = 0) {
  return detail::make_band_pattern<Ordinal, Offset>(exec, "tril_pattern", shape,
                                                    detail::lowest<std::int64_t>, offset);
}

/// The same for `column - row >= offset`.
template <class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrPattern<Ordinal, Offset, typename Exec::memory_space> triu_pattern(
    const Exec& exec, const Shape& shape, std::int64_t offset = 0) {
  return detail::make_band_pattern<Ordinal, Offset>(exec, "triu_pattern", shape, offset,
                                                    detail::max_value<std::int64_t>);
}

}  // namespace lacuna
