#pragma once

#include <lacuna/io/file_info.hpp>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <variant>
#include <vector>

namespace lacuna::detail {

/// One stored value and its zero-based position. The row counts through all axes but the last.
template <class Value>
struct FileEntry {
  std::int64_t row;
  std::int64_t col;
  Value value;
};

template <class Value>
using FileEntries = std::vector<FileEntry<Value>>;

/// `Of<Value>` for one of the value types that readers and writers are compiled for.
template <template <class> class Of>
using ForAnyValue = std::variant<Of<float>, Of<double>, Of<std::complex<float>>,
                                 Of<std::complex<double>>, Of<std::int32_t>, Of<std::int64_t>>;

template <class Value>
inline constexpr bool is_complex_value = false;
template <class Real>
inline constexpr bool is_complex_value<std::complex<Real>> = true;

/// A(j, i), given A(i, j). The lowest integer has no negative: callers rule it out.
template <class Value>
Value mirrored(Value value, Symmetry symmetry) {
  if constexpr (is_complex_value<Value>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return symmetry == Symmetry::skew_symmetric ? -value : value;
}

/// A matrix to write, whatever its layout and index types. Several threads call its functions at
/// once.
template <class Value>
struct EntrySource {
  /// One task's share: a few hundred kilobytes of text, so deflate loses little by starting afresh.
  static constexpr std::int64_t entries_per_piece = 8192;

  std::int64_t size = 0;
  /// Entries `begin` to `end - 1`.
  std::function<FileEntries<Value>(std::int64_t begin, std::int64_t end)> range;
  /// The value stored at a position, if any. Called only to check a symmetry.
  std::function<std::optional<Value>(std::int64_t row, std::int64_t col)> find;

  std::size_t pieces() const { return (size + entries_per_piece - 1) / entries_per_piece; }

  FileEntries<Value> piece(std::size_t index) const {
    const std::int64_t begin = static_cast<std::int64_t>(index) * entries_per_piece;
    return range(begin, std::min(begin + entries_per_piece, size));
  }
};

}  // namespace lacuna::detail
