#include <lacuna/io/detail/text.hpp>

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/limits.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

namespace lacuna::detail {
namespace {

/// A finite number without rounding: 0.digits * 10^exponent, the digits having no zero at either
/// end. Zero has no digits.
struct Decimal {
  bool negative = false;
  std::string digits;
  std::int64_t exponent = 0;
};

std::int64_t saturated_exponent(std::string_view text) {
  // Beyond every number's range, even after the longest line of digits has shifted it.
  constexpr std::int64_t bound = 1'000'000'000;
  std::int64_t magnitude = 0;
  for (const char c : text) {
    if (c >= '0' && c <= '9') magnitude = std::min(magnitude * 10 + (c - '0'), bound);
  }
  return text.find('-') == std::string_view::npos ? magnitude : -magnitude;
}

/// `text` is a finite number that std::from_chars accepts.
Decimal to_decimal(std::string_view text) {
  Decimal number;
  number.negative = text.front() == '-';
  if (number.negative) text.remove_prefix(1);
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  const std::size_t point = std::min(mantissa.find('.'), mantissa.size());

  number.digits = std::string(mantissa).erase(point, 1);
  number.digits.erase(number.digits.find_last_not_of('0') + 1);
  if (number.digits.empty()) return number;
  const std::size_t leading_zeros = number.digits.find_first_not_of('0');
  number.digits.erase(0, leading_zeros);
  number.exponent = saturated_exponent(text.substr(mantissa.size())) +
                    static_cast<std::int64_t>(point) - static_cast<std::int64_t>(leading_zeros);
  return number;
}

std::string standard_spelling(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  std::string text(word);
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  return text;
}

template <class Number>
std::errc convert(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

[[noreturn]] void refuse(std::string_view word, const char* what, const std::string& fault) {
  throw BadLine(concat(what, " ", quote(word), " ", fault));
}

[[noreturn]] void refuse_as_no_number(std::string_view word, const char* what) {
  const bool has_separator = word.find_first_of(",;") != std::string_view::npos;
  refuse(word, what,
         concat("is not a number",
                has_separator ? "; separate numbers by spaces, and decimals by a point" : ""));
}

template <class Real>
Real parse_real(std::string_view word, const char* what) {
  const std::string text = standard_spelling(word);
  Real value{};
  const std::errc error = convert(text, value);
  if (error == std::errc{}) return value;
  if (error != std::errc::result_out_of_range) refuse_as_no_number(word, what);

  const Decimal exact = to_decimal(text);
  if (exact.exponent > 0) {
    refuse(word, what, concat("does not fit a ", std::is_same_v<Real, float> ? "float" : "double"));
  }
  return exact.negative ? -Real{0} : Real{0};
}

template <class Integer>
Integer parse_integer(std::string_view word, const char* what) {
  const std::string text = standard_spelling(word);
  double rounded = 0;
  if (convert(text, rounded) == std::errc::invalid_argument) refuse_as_no_number(word, what);
  if (!std::isfinite(rounded)) refuse(word, what, "is not an integer");

  Decimal exact = to_decimal(text);
  if (exact.digits.empty()) return 0;
  if (exact.exponent < static_cast<std::int64_t>(exact.digits.size())) {
    refuse(word, what, "is not an integer");
  }
  if (exact.exponent <= std::numeric_limits<Integer>::digits10 + 1) {
    exact.digits.resize(exact.exponent, '0');
    Integer value = 0;
    if (convert((exact.negative ? "-" : "") + exact.digits, value) == std::errc{}) return value;
  }
  refuse(word, what, concat("does not fit a ", 8 * sizeof(Integer), "-bit integer"));
}

/// One task's text: it and its entries stay in the second-level cache.
constexpr std::size_t chunk_bytes = std::size_t{64} << 10;
/// Enough chunks to occupy more threads than one reading thread can feed.
constexpr std::size_t block_bytes = 64 * chunk_bytes;

}  // namespace

std::string quote(std::string_view text) {
  // Enough for any number that a program prints.
  constexpr std::size_t max_quoted_bytes = 40;
  constexpr std::string_view hex_digits = "0123456789abcdef";

  std::string quoted = "'";
  for (const char c : text.substr(0, max_quoted_bytes)) {
    if (c >= ' ' && c <= '~' && c != '\\') {
      quoted += c;
    } else {
      const auto byte = static_cast<unsigned char>(c);
      quoted += {'\\', 'x', hex_digits[byte / 16], hex_digits[byte % 16]};
    }
  }
  return quoted + (text.size() > max_quoted_bytes ? "...'" : "'");
}

template <class Number>
Number parse_number(std::string_view word, const char* what) {
  if (word.empty()) throw BadLine(concat("the ", what, " is missing"));
  if constexpr (std::is_integral_v<Number>) {
    return parse_integer<Number>(word, what);
  } else {
    return parse_real<Number>(word, what);
  }
}

template float parse_number(std::string_view, const char*);
template double parse_number(std::string_view, const char*);
template std::int32_t parse_number(std::string_view, const char*);
template std::int64_t parse_number(std::string_view, const char*);

std::int64_t parse_count(std::string_view word, const char* what) {
  const auto count = to_number<std::int64_t>(word, what);
  if (count < 0) throw BadLine(concat(what, " ", count, " is negative"));
  if (count > max_count) throw BadLine(concat(what, " ", count, " is too large"));
  return count;
}

std::string line_too_long() { return concat("the line is longer than ", max_line_bytes, " bytes"); }

LineReader::LineReader(std::unique_ptr<ByteSource> source)
    : source_(std::move(source)), bytes_allowed_(max_filler_bytes) {
  skip_byte_order_mark(*source_);
}

std::optional<std::string_view> LineReader::next_line() {
  if (unread().find('\n') == npos) refill(chunk_bytes);
  if (unread().empty()) return std::nullopt;
  const std::string_view text = unread().substr(0, unread().find('\n') + 1);
  start_ += text.size();
  ++line_;
  if (text.size() - 1 > max_line_bytes) fail(line_too_long());
  return text;
}

std::vector<std::string_view> LineReader::next_chunks() {
  // A small file should not pay for a large buffer.
  const bool is_short = source_->peek(chunk_bytes).size() < chunk_bytes;
  refill(is_short ? chunk_bytes
                  : std::clamp<std::int64_t>(source_->max_size(), chunk_bytes, block_bytes));
  std::string_view block = unread().substr(0, unread().rfind('\n') + 1);
  start_ += block.size();

  std::vector<std::string_view> chunks;
  while (!block.empty()) {
    const std::size_t size = block.find('\n', std::min(chunk_bytes, block.size()) - 1) + 1;
    chunks.push_back(block.substr(0, size));
    block.remove_prefix(size);
  }
  return chunks;
}

void LineReader::count(std::int64_t lines, std::int64_t entries) {
  line_ += lines;
  bytes_allowed_ += entries * max_bytes_per_entry;
}

void LineReader::fail(const std::string& cause) const {
  throw FileError(source_->path(), line_, cause);
}

void LineReader::refill(std::size_t bytes) {
  bytes_allowed_ -= static_cast<std::int64_t>(start_);
  if (bytes_allowed_ < 0) {
    fail(concat("more than ", max_filler_bytes >> 20, " MiB of comments and blank space"));
  }
  buffer_.erase(0, std::exchange(start_, 0));

  while (!at_end_) {
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + bytes);
    const std::size_t added = source_->read(&buffer_[kept], bytes);
    buffer_.resize(kept + added);
    unify_line_ends(kept);
    at_end_ = added < bytes;
    if (at_end_ && !buffer_.empty() && buffer_.back() != '\n') buffer_ += '\n';
    if (buffer_.find('\n') != npos) return;
    if (buffer_.size() > max_line_bytes) {
      ++line_;
      fail(line_too_long());
    }
  }
}

void LineReader::unify_line_ends(std::size_t from) {
  if (!after_carriage_return_ && buffer_.find('\r', from) == npos) return;
  bool after_return = after_carriage_return_;
  char* out = buffer_.data() + from;
  for (const char c : std::string_view(buffer_).substr(from)) {
    if (c != '\n' || !after_return) *out++ = c == '\r' ? '\n' : c;
    after_return = c == '\r';
  }
  after_carriage_return_ = after_return;
  buffer_.resize(out - buffer_.data());
}

}  // namespace lacuna::detail
