#pragma once

#include <lacuna/detail/message.hpp>
#include <lacuna/io/detail/limits.hpp>
#include <lacuna/io/detail/line_reader.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/io/detail/scanner.hpp>

#include <cmath>
#include <limits>
#include <string>
#include <string_view>

namespace lacuna::detail::matrix_market {

inline std::int64_t parse_index(Scanner& words, const char* what, std::int64_t extent) {
  const auto index = words.number<std::int64_t>(what);
  if (index < 1 || index > extent) {
    throw BadLine(concat(what, " ", index, " is outside 1..", extent,
                         index == 0 ? "; Matrix Market counts from 1" : ""));
  }
  return index - 1;
}

/// The value of a file that is not complex.
template <class Number>
Number parse_real_value(Scanner& words, const FileInfo& info) {
  if (info.field == Field::pattern) return 1;
  Scanner before = words;
  const auto value = words.number<Number>("value");
  if constexpr (std::is_integral_v<Number>) {
    if (info.symmetry == Symmetry::skew_symmetric && value == std::numeric_limits<Number>::min()) {
      throw BadLine(concat("the negative of value ", value, " does not fit its integer type"));
    }
  } else if (info.field == Field::integer && (value != std::trunc(value) || std::isinf(value))) {
    throw BadLine(concat("value ", quote(before.word()), " is not an integer"));
  }
  return value;
}

template <class Value>
Value parse_value(Scanner& words, const FileInfo& info) {
  if constexpr (is_complex_value<Value>) {
    using Real = typename Value::value_type;
    if (info.field != Field::complex) return parse_real_value<Real>(words, info);
    const auto real = words.number<Real>("real part");
    return {real, words.number<Real>("imaginary part")};
  } else {
    return parse_real_value<Value>(words, info);
  }
}

/// A dense file's lines hold no position; its entries are placed afterwards.
template <class Value>
FileEntry<Value> parse_entry(Scanner& words, const FileInfo& info) {
  FileEntry<Value> entry{};
  if (info.storage == Storage::sparse) {
    entry.row = parse_index(words, "row index", info.rows);
    entry.col = parse_index(words, "column index", info.cols);
  }
  entry.value = parse_value<Value>(words, info);
  words.expect_no_more(info.field == Field::pattern ? "the indices of a pattern" : "the value");
  return entry;
}

/// What some lines held, up to the first bad one.
template <class Value>
struct alignas(cache_line_bytes) ParsedLines {
  FileEntries<Value> entries;
  /// Includes the bad line, if there is one.
  std::int64_t lines = 0;
  std::string fault;

  std::int64_t size() const { return static_cast<std::int64_t>(entries.size()); }

  /// Replaces the content by that of `text`, in which an entry after the first `limit` is a fault.
  void parse(std::string_view text, const FileHeader& header, std::int64_t limit) {
    entries.clear();
    lines = 0;
    fault.clear();
    try {
      for (Scanner words(text); !words.at_end();) {
        ++lines;
        if (words.has_word()) {
          if (size() == limit) {
            throw BadLine(concat("more entries than the ", header.listed_entries, " that line ",
                                 header.size_line, " promises"));
          }
          entries.push_back(parse_entry<Value>(words, header));
        }
        if (words.next_line() > max_line_bytes) throw BadLine(line_too_long());
      }
    } catch (const BadLine& bad) {
      fault = bad.what();
    }
  }
};

}  // namespace lacuna::detail::matrix_market
