#pragma once

#include <lacuna/error.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/io/detail/text.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Lines of cells, which edge lists and tables share.

namespace lacuna::detail::delimited {

using Cells = std::vector<std::string_view>;

/// As a delimiter, stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// Splits a line, without its line end, into cells without their quotes and surrounding blanks. A
/// '#' or '%' that starts the line or follows a blank starts a comment. Braces make one cell. Empty
/// cells at the end are dropped.
void split(std::string_view line, char delimiter, Cells& cells);

/// Whether a cell is meant as a number, even if it is misspelt.
bool is_number(std::string_view cell);

/// Whether a cell is a datum and no name: a number, a truth value, or a mark for a missing one.
bool is_value(std::string_view cell);

/// A whole file, kept until the type of its values is chosen.
struct Text {
  /// Whole lines, for one task.
  struct Chunk {
    std::string text;
    std::int64_t lines_before = 0;

    /// Calls `visit(line, number)` for each line, without its end, until that returns false.
    template <class Visit>
    bool for_each_line(const Visit& visit) const {
      std::int64_t number = lines_before;
      for (std::string_view rest = text; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(line.size() + 1);
        if (!visit(line, ++number)) return false;
      }
      return true;
    }
  };

  std::string path;
  std::vector<Chunk> chunks;
  std::int64_t lines = 0;
};

/// How a file's lines are divided, and what stands above the first row of data. Its views are into
/// the Text.
struct Layout {
  char delimiter = blanks;
  /// The comments that open the file, without their marks.
  Cells comments;
  /// One for each column, or none if there is no header.
  Cells names;
  std::int64_t header_line = 0;
  /// Empty if the file has no row, and `first_line` is then past its end.
  Cells first_row;
  std::int64_t first_line = 0;
  /// This many columns come first and hold no data: they are empty, or label the rows.
  std::size_t margin = 0;
  std::size_t width = 0;
  /// Whether the first row counts the columns from 0, as the header does that pandas makes up.
  bool may_be_header = false;

  bool has_header() const { return !names.empty(); }
  /// Numbers as names say no more than no header does.
  bool has_no_names() const;
  /// The header's line, or else the first row's.
  std::int64_t top_line() const { return has_header() ? header_line : first_line; }

  /// Throws BadLine if a row has a cell outside the columns.
  void require_fit(const Cells& cells) const;
};

/// Throws FileError.
Layout find_layout(const Text& text, const OpenSettings& settings, HeaderLine header);

/// Calls `visit(cells, line, number)` for the lines of a chunk from the first row on, empty ones
/// too. Turns a BadLine into a FileError.
template <class Visit>
void for_each_row(const Text& text, std::size_t chunk, const Layout& layout, const Visit& visit) {
  Cells cells;
  text.chunks[chunk].for_each_line([&](std::string_view line, std::int64_t number) {
    if (number < layout.first_line) return true;
    try {
      split(line, layout.delimiter, cells);
      visit(cells, line, number);
    } catch (const BadLine& bad) {
      throw FileError(text.path, number, bad.what());
    }
    return true;
  });
}

inline std::string_view cell_at(const Cells& cells, std::size_t column) {
  return column < cells.size() ? cells[column] : std::string_view();
}

/// What a column's name is known to mean.
enum class Role { unknown, source, target, weight, label, remark, direction };
Role role_of(std::string_view name);

/// The columns that `names` call the source and the target, if they have both.
struct Ends {
  std::size_t source;
  std::size_t target;
  /// Whether only an edge list has these names: u and v may be a velocity.
  bool is_certain;
};
std::optional<Ends> named_ends(const Cells& names);

/// The position, from 0, that a column of EdgeColumns gives; none if it is a name.
std::optional<std::size_t> position_in(const std::string& column);

/// The value of a cell, whose decimal mark may be a comma. It may be True or False, and for a
/// complex `Value` "(1+2j)". Throws BadLine, calling it `what`.
template <class Value>
Value parse_cell(std::string_view cell, const char* what);

/// What the spelling of a file's numbers shows.
class Spelling {
 public:
  /// Throws BadLine, calling it `what`, if the cell is no value.
  void note(std::string_view cell, std::int64_t line, const char* what);
  /// For a number that has no say in the field.
  void note_decimal_mark(std::string_view number, std::int64_t line);
  /// Adds what later lines showed.
  void append(const Spelling& later);

  Field field() const;
  bool is_boolean() const { return has_truths_ && !has_numbers_; }

  /// Throws FileError if a point or a comma may group thousands.
  void require_clear_decimal_mark(const std::string& path, char delimiter,
                                  const OpenSettings& settings) const;

 private:
  /// The first number that is spelt in some way.
  struct Example {
    std::string_view word;
    std::int64_t line = 0;
  };
  struct Mark {
    Example first;
    /// Whether some number, such as "0.5" or "1.25", cannot have it between thousands.
    bool is_decimal = false;
  };

  Mark point_;
  Mark comma_;
  bool has_truths_ = false;
  bool has_numbers_ = false;
  bool has_reals_ = false;
  bool has_complex_ = false;
};

/// Whether the comments or the first row show that the text is an edge list.
bool declares_edges(const Layout& layout);

/// These check the whole text, and throw FileError.
std::unique_ptr<MatrixReader> open_edge_list(const std::shared_ptr<const Text>& text,
                                             const Layout& layout, const OpenSettings& settings);
std::unique_ptr<MatrixReader> open_table(const std::shared_ptr<const Text>& text,
                                         const Layout& layout, const OpenSettings& settings);

/// Throws the FileError that asks for the columns of an edge list.
[[noreturn]] void ask_for_columns(const Text& text, const Layout& layout,
                                  const OpenSettings& settings);

}  // namespace lacuna::detail::delimited
