#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/index/detail/band.hpp>
#include <lacuna/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace lacuna::detail {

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
  const std::int64_t entries = add_cells(op, 0, band.size(), shape.batch());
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

// Every pair of types in one object: the pairs share their kernels, and each has little else.
#define LACUNA_IMPL_BAND_PATTERNS_OF(Ordinal)                              \
  LACUNA_IMPL_ENTRY(make_band_pattern<Ordinal, int, DefaultExec>)          \
  LACUNA_IMPL_ENTRY(make_band_pattern<Ordinal, std::int64_t, DefaultExec>) \
  LACUNA_IMPL_ENTRY(make_band_pattern<Ordinal, std::size_t, DefaultExec>)
#define LACUNA_IMPL_BAND_PATTERNS() \
  LACUNA_IMPL_BAND_PATTERNS_OF(int) LACUNA_IMPL_BAND_PATTERNS_OF(std::int64_t)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_BAND_PATTERNS)

}  // namespace lacuna::detail
