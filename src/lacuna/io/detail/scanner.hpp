#pragma once

#include <lacuna/detail/message.hpp>
#include <lacuna/io/detail/number.hpp>
#include <lacuna/io/detail/quote.hpp>

#include <charconv>
#include <cstring>
#include <string_view>

namespace lacuna::detail {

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
