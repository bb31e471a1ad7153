#pragma once

#include <lacuna/detail/base/message.hpp>
#include <lacuna/io/detail/input.hpp>

#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace lacuna::detail {

/// No position in a text.
inline constexpr std::size_t npos = std::string_view::npos;

/// Text from a file, made safe for a message: in quotes, cut short, and with every byte that is not
/// printable ASCII written as \xNN.
std::string quote(std::string_view text);

/// What is wrong with a line. Whoever knows the line's number turns it into a FileError.
class BadLine : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The float, double, int32_t or int64_t that `word` spells, in any locale. Beyond what
/// std::from_chars takes, it may have a leading '+' or a Fortran exponent, and an integer may be
/// spelt as a real ("2.50e1"). A real is rounded once, to zero if it is too small.
///
/// Throws BadLine, calling the word `what`, if it is no such number or too large for `Number`.
template <class Number>
Number parse_number(std::string_view word, const char* what);

/// The same, and quick for the usual spelling.
template <class Number>
Number to_number(std::string_view word, const char* what) {
  Number value{};
  const char* const end = word.data() + word.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the end
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  return error == std::errc{} && stop == end ? value : parse_number<Number>(word, what);
}

/// An extent or a number of entries, from 0 to `max_count`. Throws BadLine.
std::int64_t parse_count(std::string_view word, const char* what);

/// Hands out a text file in whole lines, in bounded memory. Every line ends in one '\n', whether
/// the file has LF, CRLF, CR or nothing there; a UTF-8 byte-order mark is dropped. A view lasts
/// until the next call. All calls throw FileError, also for a file past the limits in limits.hpp.
class LineReader {
 public:
  explicit LineReader(std::unique_ptr<ByteSource> source);

  const ByteSource& source() const { return *source_; }

  /// The number of the last line handed out or counted.
  std::int64_t line() const { return line_; }

  /// The next line, or nothing at the end.
  std::optional<std::string_view> next_line();

  /// The next few megabytes, in chunks to parse side by side; none at the end. The cuts depend on
  /// the text alone. Whoever parses a chunk reports back through count().
  std::vector<std::string_view> next_chunks();

  /// Records that the next `lines` lines held `entries` entries.
  void count(std::int64_t lines, std::int64_t entries);

  /// Throws the FileError for the current line.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }
  /// Drops what was handed out and reads on until a line is complete or the file ends.
  void refill(std::size_t bytes);
  void unify_line_ends(std::size_t from);

  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  std::size_t start_ = 0;
  bool at_end_ = false;
  bool after_carriage_return_ = false;
  std::int64_t line_ = 0;
  std::int64_t bytes_allowed_ = 0;
};

/// The cause to give for a line longer than `max_line_bytes`.
std::string line_too_long();

/// Walks through the words of whole lines. The text must end in '\n', which spares the loops a
/// bounds check. A '%' starts a comment.
class Scanner {
 public:
  explicit Scanner(std::string_view lines) : next_(lines.data()), end_(next_ + lines.size()) {}

  bool at_end() const { return next_ == end_; }

  /// Whether this line has another word.
  bool has_word() {
    while (is_blank(*next_)) ++next_;
    return !ends_word(*next_);
  }

  /// This line's next word; empty if it has no more.
  std::string_view word() {
    if (!has_word()) return {};
    const char* const begin = next_;
    while (!ends_word(*next_)) ++next_;
    return {begin, static_cast<std::size_t>(next_ - begin)};
  }

  /// The next word as a number. Throws BadLine, calling it `what`.
  template <class Number>
  Number number(const char* what) {
    if (has_word()) {
      Number value{};
      const auto [stop, error] = std::from_chars(next_ + (has_plus_sign() ? 1 : 0), end_, value);
      if (error == std::errc{} && ends_word(*stop)) {
        next_ = stop;
        return value;
      }
    }
    return parse_number<Number>(word(), what);
  }

  /// Throws BadLine if this line has a word after `last`.
  void expect_no_more(const char* last) {
    if (has_word()) throw BadLine(concat("unexpected ", quote(word()), " after ", last));
  }

  /// Moves to the start of the next line, and returns the length of the one it leaves.
  std::size_t next_line() {
    if (*next_ != '\n') next_ = static_cast<const char*>(std::memchr(next_, '\n', end_ - next_));
    const std::size_t length = next_ - line_start_;
    line_start_ = ++next_;
    return length;
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }
  static bool ends_word(char c) { return c == '\n' || is_blank(c) || c == '%'; }
  bool has_plus_sign() const { return next_[0] == '+' && next_[1] != '-'; }

  const char* next_;
  const char* end_;
  const char* line_start_ = next_;
};

}  // namespace lacuna::detail
