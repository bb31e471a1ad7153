// Matrix Market, edge lists and tables.

#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/lossless.hpp>
#include <lacuna/io/detail/output.hpp>

#include <array>
#include <atomic>
#include <charconv>

namespace lacuna::detail {
namespace {

/// Numbers in the fewest digits that read back exactly.
class Piece {
 public:
  explicit Piece(TextStyle style) : delimiter_(style.delimiter) {}

  template <class Number>
  void add(Number number) {
    std::array<char, 32> digits{};
    text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    text_ += delimiter_ == 0 ? ' ' : delimiter_;
  }

  template <class Value>
  void add_value(Value value, Field field) {
    if constexpr (is_complex_value<Value>) {
      if (field != Field::complex) return add_value(value.real(), field);
      add(value.real());
      add(value.imag());
    } else if (field == Field::integer) {
      add(static_cast<std::int64_t>(value));
    } else if (field != Field::pattern) {
      const std::size_t start = text_.size();
      add(value);
      if (field == Field::complex) add(0);
      // Without a banner, only its spelling says that a whole number is real.
      if (delimiter_ != 0 && text_.find_first_not_of("-0123456789", start) == text_.size() - 1) {
        text_.insert(text_.size() - 1, ".0");
      }
    }
  }

  void end_line() { text_.back() = '\n'; }
  std::string take() { return std::move(text_); }

 private:
  char delimiter_;
  std::string text_;
};

template <class Value>
bool is_listed(const FileEntry<Value>& entry, const FileInfo& info) {
  if (info.storage == Storage::dense) {
    return entry.row >= matrix_market::first_listed_row(info.symmetry, entry.col);
  }
  // A stored zero on a skew-symmetric diagonal is listed too, so that the pattern reads back.
  return info.symmetry == Symmetry::general || entry.row >= entry.col;
}

int first_index(TextStyle style) {
  return style.delimiter == 0 || style.base == IndexBase::one ? 1 : 0;
}

template <class Value>
std::string format_entries(const FileEntries<Value>& entries, const FileInfo& info,
                           TextStyle style) {
  const bool is_table = style.delimiter != 0 && info.storage == Storage::dense;
  Piece piece(style);
  for (const auto& entry : entries) {
    if (!is_listed(entry, info)) continue;
    if (info.storage == Storage::sparse) {
      piece.add(entry.row + first_index(style));
      piece.add(entry.col + first_index(style));
    }
    piece.add_value(entry.value, info.field);
    if (!is_table || entry.col + 1 == info.cols) piece.end_line();
  }
  return piece.take();
}

/// The number of entries that the file will list. Throws if they would not give the matrix back.
template <class Value>
std::int64_t check_and_count(const EntrySource<Value>& source, const FileInfo& info,
                             ParallelFor parallel_for) {
  if (info.symmetry == Symmetry::general && info.field == natural_field<Value>()) {
    return source.size;
  }
  std::atomic<std::int64_t> total = 0;
  run_tasks(parallel_for, source.pieces(), [&](std::size_t piece) {
    std::int64_t listed = 0;
    for (const auto& entry : source.piece(piece)) {
      require_lossless(entry, source, info);
      if (is_listed(entry, info)) ++listed;
    }
    total += listed;
  });
  return total;
}

/// pandas takes a comment only if it is told to, so there is none unless the shape would be lost.
template <class Value>
std::string edge_list_header(const EntrySource<Value>& source, const FileInfo& info,
                             char delimiter) {
  bool shows_size = false;
  for (std::size_t piece = source.pieces(); piece > 0 && !shows_size; --piece) {
    for (const auto& entry : source.piece(piece - 1)) {
      shows_size |= std::max(entry.row, entry.col) + 1 == info.rows;
    }
  }
  std::string header;
  if (info.rows != info.cols) {
    header = concat("# Rows: ", info.rows, " Columns: ", info.cols, "\n");
  } else if (!shows_size) {
    header = concat("# Nodes: ", info.rows, " Edges: ", source.size, "\n");
  }
  const std::string gap(1, delimiter);
  // NetworkX, whose format has spaces, takes no header but a comment.
  return concat(header, delimiter == ' ' ? "# " : "", "source", gap, "target",
                info.field == Field::pattern ? "" : gap + "weight", "\n");
}

/// Likewise none, unless the table would read back as an edge list.
template <class Value>
std::string table_header(const EntrySource<Value>& source, const FileInfo& info) {
  if (source.size == 0) {
    throw ArgumentError(message("write_matrix", "a table cannot be empty; write .mtx or .npy"));
  }
  if (info.cols < 2 || info.cols > 3) return {};
  const auto is_node = [](const FileEntry<Value>& entry) {
    return fits_field(entry.value, Field::integer);
  };
  const FileEntries<Value> first = source.range(0, 2);
  return is_node(first[0]) && is_node(first[1]) ? "# table\n" : "";
}

template <class Value>
void write_source(const std::string& path, FileInfo info, TextStyle style,
                  const EntrySource<Value>& source, ParallelFor parallel_for) {
  if (info.field == Field::automatic) info.field = natural_field<Value>();
  if (const std::string why = matrix_market::why_invalid(info); !why.empty()) {
    throw ArgumentError(message("write_matrix", why));
  }
  if (style.delimiter != 0 && info.field == Field::complex) {
    throw ArgumentError(message("write_matrix", "complex values need .mtx, .npy or .npz"));
  }
  // The format keeps the word hermitian for complex files; for the others it means symmetric.
  if (info.symmetry == Symmetry::hermitian && info.field != Field::complex) {
    info.symmetry = Symmetry::symmetric;
  }
  const std::int64_t listed = check_and_count(source, info, parallel_for);
  std::string header = matrix_market::format_header(info, listed);
  if (style.delimiter != 0) {
    header = info.storage == Storage::dense ? table_header(source, info)
                                            : edge_list_header(source, info, style.delimiter);
  }

  PieceWriter file(path, parallel_for);
  file.write(1, [&](std::size_t) { return header; });
  file.write(source.pieces(),
             [&](std::size_t piece) { return format_entries(source.piece(piece), info, style); });
  file.commit();
}

}  // namespace

void write_text(const std::string& path, const FileInfo& info, TextStyle style,
                const ForAnyValue<EntrySource>& source, ParallelFor parallel_for) {
  std::visit([&](const auto& typed) { write_source(path, info, style, typed, parallel_for); },
             source);
}

}  // namespace lacuna::detail
