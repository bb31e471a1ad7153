#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/input.hpp>
#include <lacuna/io/detail/limits.hpp>
#include <lacuna/io/detail/tasks.hpp>
#include <lacuna/io/detail/text.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace lacuna::detail::smtx {
namespace {

/// Hands out the words between blanks, commas and line ends, in bounded memory however long a line
/// is. Throws BadLine past the limits, and FileError.
class WordReader {
 public:
  explicit WordReader(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {
    skip_byte_order_mark(*source_);
  }

  const ByteSource& source() const { return *source_; }

  /// The line of the last word.
  std::int64_t line() const { return word_line_; }

  /// The next word, which lasts until the next call; empty at the end.
  std::string_view next() {
    skip_separators();
    if (buffer_.size() - next_ <= max_word_bytes) refill();
    const std::size_t start = next_;
    while (next_ < buffer_.size() && !is_separator(buffer_[next_])) ++next_;
    if (next_ > start) word_line_ = line_;
    if (next_ - start > max_word_bytes) {
      throw BadLine(concat("a number is longer than ", max_word_bytes, " bytes"));
    }
    filler_allowed_ += max_word_bytes;
    return std::string_view(buffer_).substr(start, next_ - start);
  }

 private:
  static constexpr std::size_t max_word_bytes = 64;
  static constexpr std::size_t refill_bytes = std::size_t{64} << 10;

  static bool is_separator(char c) { return c == ' ' || c == ',' || (c >= '\t' && c <= '\r'); }

  void skip_separators() {
    for (char last = ' '; (next_ < buffer_.size() || refill()) && is_separator(buffer_[next_]);) {
      const char c = buffer_[next_++];
      if (c == '\r' || (c == '\n' && last != '\r')) ++line_;
      last = c;
      if (--filler_allowed_ < 0) {
        throw BadLine(concat("more than ", max_filler_bytes >> 20, " MiB of blank space"));
      }
    }
  }

  /// Whether any bytes were left to read.
  bool refill() {
    buffer_.erase(0, std::exchange(next_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + refill_bytes);
    buffer_.resize(kept + source_->read(&buffer_[kept], refill_bytes));
    return buffer_.size() > kept;
  }

  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  std::size_t next_ = 0;
  std::int64_t line_ = 1;
  std::int64_t word_line_ = 1;
  std::int64_t filler_allowed_ = max_filler_bytes;
};

/// A promise this small costs nothing to believe, and reading on finds where the file ends.
constexpr std::int64_t harmless_numbers = 1 << 16;

class Reader final : public MatrixReader {
 public:
  explicit Reader(std::unique_ptr<ByteSource> source) : words_(std::move(source)) {
    header_.path = words_.source().path();
    header_.field = Field::pattern;
    naming_the_line([&] { read_sizes(); });
  }

  const FileHeader& header() const override { return header_; }

  std::int64_t read(const ForAnyValue<EntrySink>& any_sink, ParallelFor parallel_for) override {
    naming_the_line([&] {
      const std::vector<std::int64_t> offsets = read_offsets();
      std::vector<std::int64_t> rows;
      std::vector<std::int64_t> cols;
      for_each_block(header_.listed_entries, [&](std::int64_t first, std::int64_t count) {
        rows.resize(count);
        cols.resize(count);
        expand_offsets(offsets, first, count, rows.data());
        for (std::int64_t k = 0; k < count; ++k) cols[k] = read_column(first + k);
        std::visit([&](const auto& sink) { deliver_ones(sink, first, rows, cols, parallel_for); },
                   any_sink);
      });
      if (const std::string_view word = words_.next(); !word.empty()) {
        throw BadLine(concat("unexpected ", quote(word), " after the ", header_.listed_entries,
                             " column indices that line ", header_.size_line, " promises"));
      }
    });
    return header_.listed_entries;
  }

 private:
  template <class Action>
  void naming_the_line(const Action& action) {
    try {
      action();
    } catch (const BadLine& bad) {
      throw FileError(header_.path, words_.line(), bad.what());
    }
  }

  void read_sizes() {
    const std::int64_t rows = parse_count(words_.next(), "row count");
    header_.size_line = words_.line();
    header_.set_extents({rows, parse_count(words_.next(), "column count")});
    header_.max_entries = header_.listed_entries = parse_count(words_.next(), "entry count");
    if (words_.line() != header_.size_line) {
      throw FileError(header_.path, header_.size_line, "expected the line 'rows, cols, nnz'");
    }
    // Each number takes a digit and a separator.
    const std::int64_t room = words_.source().max_size() / 2;
    if (rows + header_.listed_entries > std::max(room, harmless_numbers)) {
      throw BadLine(concat("the header promises ", rows, " rows and ", header_.listed_entries,
                           " entries, but the file has room for at most ", room, " numbers"));
    }
  }

  std::int64_t read_number(const char* what, std::int64_t done, std::int64_t total,
                           const char* plural) {
    const std::string_view word = words_.next();
    if (word.empty()) throw BadLine(concat("the file ends after ", done, " of ", total, plural));
    return to_number<std::int64_t>(word, what);
  }

  std::vector<std::int64_t> read_offsets() {
    std::vector<std::int64_t> offsets;
    for (std::int64_t row = 0; row <= header_.rows; ++row) {
      offsets.push_back(read_number("row offset", row, header_.rows + 1, " row offsets"));
    }
    const std::string why = why_invalid_offsets(offsets, header_.listed_entries);
    if (!why.empty()) throw BadLine(why);
    return offsets;
  }

  std::int64_t read_column(std::int64_t done) {
    const auto col = read_number("column index", done, header_.listed_entries, " column indices");
    if (col < 0 || col >= header_.cols) {
      throw BadLine(concat("column index ", col, " is outside 0..", header_.cols - 1));
    }
    return col;
  }

  template <class Value>
  static void deliver_ones(const EntrySink<Value>& sink, std::int64_t block_start,
                           const std::vector<std::int64_t>& rows,
                           const std::vector<std::int64_t>& cols, ParallelFor parallel_for) {
    for_each_share(parallel_for, rows.size(), [&](std::int64_t first, std::int64_t count) {
      FileEntries<Value> entries(count);
      for (std::int64_t k = 0; k < count; ++k) entries[k] = {rows[first + k], cols[first + k], 1};
      sink(block_start + first, entries);
    });
  }

  WordReader words_;
  FileHeader header_;
};

/// Removes and returns the next line that is not empty.
std::string_view take_line(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

bool looks_like(std::string_view start) {
  start.remove_prefix(std::min(start.find_first_not_of("\xef\xbb\xbf"), start.size()));
  const std::string_view sizes = take_line(start);
  const std::string_view offsets = take_line(start);
  return std::count(sizes.begin(), sizes.end(), ',') == 2 &&
         sizes.find_first_not_of("0123456789, \t") == npos && offsets.substr(0, 2) == "0 " &&
         offsets.find_first_not_of("0123456789 \t") == npos;
}

std::unique_ptr<MatrixReader> open(std::unique_ptr<ByteSource> source) {
  return std::make_unique<Reader>(std::move(source));
}

}  // namespace lacuna::detail::smtx
