#include <lacuna/detail/base/message.hpp>
#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/limits.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/io/detail/text.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lacuna::detail::matrix_market {
namespace {

constexpr std::array<Named<Storage>, 2> storage_names{{
    {"coordinate", Storage::sparse},
    {"array", Storage::dense},
}};
constexpr std::array<Named<bool>, 1> object_names{{{"matrix", true}}};

/// A promise this small costs nothing to believe, and reading on finds the very line at fault.
constexpr std::int64_t harmless_entries = 1 << 16;

template <class Names>
auto look_up(const Names& names, std::string_view word, const char* what) {
  std::string choices;
  for (const auto& [name, value] : names) {
    if (name == lower_case(word)) return value;
    choices += concat(choices.empty() ? "" : ", ", name);
  }
  throw BadLine(concat(word.empty() ? concat("the banner names no ", what)
                                    : concat("unknown ", what, " ", quote(word)),
                       " (expected ", choices, ")"));
}

Field parse_field(std::string_view word) {
  // Not in the standard, but fast_matrix_market reads the first and SciPy writes the second.
  if (lower_case(word) == "double") return Field::real;
  if (lower_case(word) == "unsigned-integer") return Field::integer;
  return look_up(field_names, word, "field");
}

void read_banner(LineReader& lines, FileInfo& info) {
  std::optional<std::string_view> line = lines.next_line();
  while (line && line->find_first_not_of(" \t\n") == std::string_view::npos) {
    line = lines.next_line();
  }
  if (!line) throw BadLine("the file is empty");

  Scanner words(line->substr(line->find_first_not_of(" \t%")));
  if (lower_case(words.word()) != "matrixmarket") {
    throw BadLine(concat("expected the banner '%%MatrixMarket', found ",
                         quote(line->substr(0, line->size() - 1))));
  }
  look_up(object_names, words.word(), "object");
  info.storage = look_up(storage_names, words.word(), "format");
  info.field = parse_field(words.word());
  info.symmetry = look_up(symmetry_names, words.word(), "symmetry");
  words.expect_no_more("the symmetry");
  if (const std::string why = why_invalid(info); !why.empty()) throw BadLine(why);
}

std::int64_t read_count(Scanner& words, const char* what) {
  return parse_count(words.word(), what);
}

void count_dense_entries(FileHeader& header) {
  if (header.cols > 0 && header.rows > max_count / header.cols) {
    throw BadLine(concat("a dense ", header.rows, " x ", header.cols, " matrix is too large"));
  }
  header.max_entries = header.rows * header.cols;
  const std::int64_t diagonal = header.symmetry == Symmetry::skew_symmetric ? 0 : header.rows;
  header.listed_entries = header.symmetry == Symmetry::general
                              ? header.max_entries
                              : (header.max_entries - header.rows) / 2 + diagonal;
}

bool is_comment_of_counts(std::string_view line) {
  return line.find_first_not_of("%0123456789 \t\n") == std::string_view::npos &&
         line.find_first_of("0123456789") != std::string_view::npos;
}

void read_sizes(LineReader& lines, FileHeader& header) {
  std::optional<std::string_view> line = lines.next_line();
  for (; line && !Scanner(*line).has_word(); line = lines.next_line()) {
    if (!is_comment_of_counts(*line)) continue;
    header.advice = concat("; if line ", lines.line(), " is the size line, remove its '%'");
  }
  if (!line) throw BadLine("the file ends before the size line");

  Scanner words(*line);
  header.size_line = lines.line();
  const bool is_dense = header.storage == Storage::dense;
  try {
    header.rows = read_count(words, "row count");
    header.cols = read_count(words, "column count");
    if (!is_dense) header.listed_entries = read_count(words, "entry count");
    words.expect_no_more(is_dense ? "the column count of an array" : "the entry count");
    if (const std::string why = why_invalid(header); !why.empty()) throw BadLine(why);
  } catch (const BadLine& bad) {
    throw BadLine(concat(bad.what(), " (this is read as the size line)"));
  }
  header.extents = {header.rows, header.cols};
  header.max_entries = header.listed_entries * (header.symmetry == Symmetry::general ? 1 : 2);
  if (is_dense) count_dense_entries(header);
}

void require_room(const FileHeader& header, std::int64_t file_bytes) {
  const int indices = header.storage == Storage::sparse ? 2 : 0;
  const int value_parts = header.field == Field::complex ? 2 : 1;
  const int numbers = indices + (header.field == Field::pattern ? 0 : value_parts);
  // Each number takes a digit and a separator.
  const std::int64_t room = file_bytes / 2 / numbers;
  if (header.listed_entries > std::max(room, harmless_entries)) {
    throw BadLine(concat("the header promises ", header.listed_entries,
                         " entries, but the file has room for at most ", room));
  }
}

/// Reads the banner, the comments and the size line.
FileHeader read_header(LineReader& lines) {
  FileHeader header;
  header.path = lines.source().path();
  try {
    read_banner(lines, header);
    read_sizes(lines, header);
    require_room(header, lines.source().max_size());
  } catch (const BadLine& bad) {
    lines.fail(bad.what() + header.advice);
  }
  return header;
}

std::int64_t parse_index(Scanner& words, const char* what, std::int64_t extent) {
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

/// Follows a dense file down its columns.
class DenseCursor {
 public:
  explicit DenseCursor(const FileInfo& info)
      : rows_(info.rows), symmetry_(info.symmetry), row_(first_listed_row(symmetry_, 0)) {}

  template <class Value>
  void place(FileEntries<Value>& entries) {
    for (auto& entry : entries) {
      if (row_ == rows_) row_ = first_listed_row(symmetry_, ++col_);
      entry.row = row_++;
      entry.col = col_;
    }
  }

 private:
  std::int64_t rows_;
  Symmetry symmetry_;
  std::int64_t row_;
  std::int64_t col_ = 0;
};

template <class Value>
void append_mirror_images(FileEntries<Value>& entries, Symmetry symmetry) {
  const std::size_t listed = entries.size();
  for (std::size_t k = 0; k < listed; ++k) {
    const auto [row, col, value] = entries[k];
    if (row != col) entries.push_back({col, row, mirrored(value, symmetry)});
  }
}

/// Finds an entry that a file with a symmetry lists in both triangles. Mirroring would double it.
class TriangleCheck {
 public:
  template <class Value>
  void note(const FileEntries<Value>& entries) {
    for (const auto& entry : entries) {
      if (entry.row > entry.col) lower_.emplace_back(entry.row, entry.col);
      if (entry.row < entry.col) upper_.emplace_back(entry.col, entry.row);
    }
  }

  void require_each_once(const FileHeader& header) {
    if (lower_.empty()) return;
    std::sort(upper_.begin(), upper_.end());
    for (const Position& position : lower_) {
      if (!std::binary_search(upper_.begin(), upper_.end(), position)) continue;
      const std::int64_t row = position.first + 1;
      const std::int64_t col = position.second + 1;
      throw FileError(header.path, 1,
                      concat("the banner says ", name_in(symmetry_names, header.symmetry),
                             ", but the file lists both '", row, " ", col, "' and '", col, " ", row,
                             "'; list one triangle, or write 'general' in the banner"));
    }
  }

 private:
  using Position = std::pair<std::int64_t, std::int64_t>;
  std::deque<Position> lower_;
  /// Mirrored.
  std::deque<Position> upper_;
};

/// Reads the entries a block at a time: its chunks are parsed in parallel, checked in the file's
/// order, and delivered in parallel.
template <class Value>
class BodyReader {
 public:
  BodyReader(LineReader& lines, const FileHeader& header, const EntrySink<Value>& sink,
             ParallelFor parallel_for)
      : lines_(lines), header_(header), sink_(sink), parallel_for_(parallel_for), cursor_(header) {}

  std::int64_t read() {
    require_real_or_complex_scalar(header_, is_complex_value<Value>);
    for (auto texts = lines_.next_chunks(); !texts.empty(); texts = lines_.next_chunks()) {
      chunks_.resize(texts.size());
      for_each_chunk([&](std::size_t c) { chunks_[c].parse(texts[c], header_, remaining()); });
      for (std::size_t c = 0; c < texts.size(); ++c) accept(chunks_[c], texts[c]);
      if (header_.symmetry != Symmetry::general) {
        for_each_chunk(
            [&](std::size_t c) { append_mirror_images(chunks_[c].entries, header_.symmetry); });
      }
      deliver();
    }
    if (remaining() > 0) {
      lines_.fail(concat("the file ends after ", listed_, " of ", header_.listed_entries,
                         " entries", header_.advice));
    }
    triangles_.require_each_once(header_);
    if (header_.storage == Storage::dense && header_.symmetry == Symmetry::skew_symmetric) {
      deliver_zero_diagonal();
    }
    return delivered_;
  }

 private:
  std::int64_t remaining() const { return header_.listed_entries - listed_; }

  void for_each_chunk(const Task& task) const { run_tasks(parallel_for_, chunks_.size(), task); }

  void accept(ParsedLines<Value>& chunk, std::string_view text) {
    // Only now is it known which of the chunk's entries is the first too many.
    if (chunk.size() > remaining() || !chunk.fault.empty()) chunk.parse(text, header_, remaining());
    lines_.count(chunk.lines, chunk.size());
    if (!chunk.fault.empty()) lines_.fail(chunk.fault + header_.advice);
    listed_ += chunk.size();
    if (header_.storage == Storage::dense) {
      cursor_.place(chunk.entries);
    } else if (header_.symmetry != Symmetry::general) {
      triangles_.note(chunk.entries);
    }
  }

  void deliver() {
    std::vector<std::int64_t> firsts;
    for (const auto& chunk : chunks_) {
      firsts.push_back(delivered_);
      delivered_ += chunk.size();
    }
    for_each_chunk([&](std::size_t c) { sink_(firsts[c], chunks_[c].entries); });
  }

  void deliver_zero_diagonal() {
    FileEntries<Value> diagonal;
    for (std::int64_t i = 0; i < header_.rows; ++i) diagonal.push_back({i, i, Value{}});
    sink_(delivered_, diagonal);
    delivered_ += header_.rows;
  }

  LineReader& lines_;
  const FileHeader& header_;
  const EntrySink<Value>& sink_;
  ParallelFor parallel_for_;
  DenseCursor cursor_;
  TriangleCheck triangles_;
  std::vector<ParsedLines<Value>> chunks_;
  std::int64_t listed_ = 0;
  std::int64_t delivered_ = 0;
};

class Reader final : public MatrixReader {
 public:
  explicit Reader(std::unique_ptr<ByteSource> source)
      : lines_(std::move(source)), header_(read_header(lines_)) {}

  const FileHeader& header() const override { return header_; }

  std::int64_t read(const ForAnyValue<EntrySink>& any_sink, ParallelFor parallel_for) override {
    return std::visit(
        [&](const auto& sink) { return BodyReader(lines_, header_, sink, parallel_for).read(); },
        any_sink);
  }

 private:
  LineReader lines_;
  FileHeader header_;
};

}  // namespace

std::string format_header(const FileInfo& info, std::int64_t entries) {
  return concat("%%MatrixMarket matrix ", name_in(storage_names, info.storage), " ",
                name_in(field_names, info.field), " ", name_in(symmetry_names, info.symmetry), "\n",
                info.rows, " ", info.cols,
                info.storage == Storage::sparse ? concat(" ", entries) : "", "\n");
}

std::string why_invalid(const FileInfo& info) {
  if (info.field == Field::pattern && info.storage == Storage::dense) {
    return "a dense array cannot have the field pattern";
  }
  if (info.field == Field::pattern && info.symmetry == Symmetry::skew_symmetric) {
    return "a pattern has no signs, so it cannot be skew-symmetric";
  }
  if (info.symmetry != Symmetry::general && info.rows != info.cols) {
    return concat("a ", name_in(symmetry_names, info.symmetry), " matrix must be square, not ",
                  info.rows, " x ", info.cols);
  }
  return {};
}

std::unique_ptr<MatrixReader> open(std::unique_ptr<ByteSource> source) {
  return std::make_unique<Reader>(std::move(source));
}

}  // namespace lacuna::detail::matrix_market
