#pragma once

#include <lacuna/io/detail/entries.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace lacuna::detail {

/// A matrix to write, whatever its layout and index types. Several threads call its functions at
/// once.
template <class Value>
struct EntrySource {
  /// One task's share: a few hundred kilobytes of text, so deflate loses little by starting afresh.
  static constexpr std::int64_t entries_per_piece = 8192;

  std::int64_t size = 0;
  /// Entries `begin` to `end - 1`. A dense matrix counts them down its columns.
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
