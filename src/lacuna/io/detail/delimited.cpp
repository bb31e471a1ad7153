#include <lacuna/io/detail/delimited.hpp>

#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/limits.hpp>

#include <algorithm>
#include <array>
#include <exception>

namespace lacuna::detail::delimited {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }

bool is_comment(std::string_view text) {
  if (text.empty() || (text[0] != '#' && text[0] != '%')) return false;
  // What a spreadsheet leaves of a failed formula must not hide its line.
  constexpr std::array<std::string_view, 7> errors{"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                                   "#NUM!",   "#REF!", "#VALUE!"};
  return std::none_of(errors.begin(), errors.end(), [&](std::string_view error) {
    return text.substr(0, error.size()) == error;
  });
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

std::string_view unquoted(std::string_view cell) {
  const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// Where the quotes or braces that open at `start` close; `start` if there are none, or they don't.
std::size_t end_of_enclosure(std::string_view line, std::size_t start) {
  std::size_t end = npos;
  if (line[start] == '{') {
    end = line.find('}', start);
    // Taking the rest of the line keeps the work linear in its length.
    end = end == npos ? line.size() - 1 : line.rfind('}');
  } else if (line[start] == '"') {
    end = line.find('"', start + 1);
    while (end != npos && line.substr(end, 2) == "\"\"") end = line.find('"', end + 2);
  }
  return end == npos ? start : end;
}

std::optional<bool> truth_in(std::string_view cell) {
  if (cell == "True" || cell == "TRUE" || cell == "true") return true;
  if (cell == "False" || cell == "FALSE" || cell == "false") return false;
  return std::nullopt;
}

/// As Python prints one: "(1+2j)".
bool is_complex(std::string_view cell) {
  return cell.size() > 3 && cell.front() == '(' && cell.substr(cell.size() - 2) == "j)";
}

template <class Number>
Number parse_real_cell(std::string_view cell, const char* what) {
  if (const auto truth = truth_in(cell)) return *truth ? 1 : 0;
  const std::size_t comma = cell.find(',');
  if (comma == npos) return to_number<Number>(cell, what);
  std::string with_point(cell);
  with_point[comma] = '.';
  if (cell.find('.') != npos || with_point.find(',') != npos) {
    throw BadLine(concat(what, " ", quote(cell), " is not a number; do not group digits"));
  }
  return to_number<Number>(with_point, what);
}

/// True of "1,234", but not of "0,234", "1,23" or "1234,567".
bool may_group_thousands(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const std::size_t mark = number.find_first_of(".,");
  return number[0] != '0' && mark >= 1 && mark <= 3 && number.size() == mark + 4 &&
         number.find_first_not_of("0123456789.,") == npos;
}

/// What a chunk's lines earn of the allowance for text: a long row counts as several entries.
std::int64_t entries_in(std::string_view line) {
  constexpr std::int64_t bytes_per_entry = 32;
  std::int64_t bytes = 0;
  for (const char c : line) {
    if (c == '#' || c == '%') break;
    if (!is_blank(c)) ++bytes;
  }
  return (bytes + bytes_per_entry - 1) / bytes_per_entry;
}

void require_bounded(const LineReader& lines, std::int64_t bytes, std::int64_t memory_limit) {
  const std::int64_t ratio =
      edge_list_ratio_per_mille * std::max<std::int64_t>(lines.source().max_ratio() / 1000, 1);
  const std::int64_t counted = std::min(bytes, lines.line() * edge_list_line_bytes);
  if ((counted - edge_list_bytes_at_any_ratio) / ratio > lines.source().stored_bytes_read()) {
    lines.fail(concat("the text is more than ", ratio,
                      " times its compressed size; if that is meant, decompress it first"));
  }
  // The least that an entry takes: two indices and a value of four bytes each.
  constexpr std::int64_t entry_bytes = 12;
  if (bytes + lines.line() * entry_bytes > memory_limit) {
    lines.fail(concat("the text so far already needs more than the ", memory_limit >> 20,
                      " MiB of memory that there are"));
  }
}

Text read_text(std::unique_ptr<ByteSource> source, ParallelFor parallel_for) {
  LineReader lines(std::move(source));
  Text text;
  text.path = lines.source().path();
  const std::int64_t memory_limit = memory_limit_bytes();
  std::int64_t bytes = 0;
  struct Tally {
    std::int64_t lines = 0;
    std::int64_t entries = 0;
    bool fits = true;
  };
  for (auto block = lines.next_chunks(); !block.empty(); block = lines.next_chunks()) {
    const std::size_t first = text.chunks.size();
    text.chunks.resize(first + block.size());
    std::vector<Tally> tallies(block.size());
    run_tasks(parallel_for, block.size(), [&](std::size_t c) {
      text.chunks[first + c].text = block[c];
      Tally tally;
      tally.fits = text.chunks[first + c].for_each_line([&](std::string_view line, std::int64_t) {
        ++tally.lines;
        tally.entries += entries_in(line);
        return line.size() <= max_line_bytes;
      });
      tallies[c] = tally;
    });
    for (std::size_t c = 0; c < block.size(); ++c) {
      text.chunks[first + c].lines_before = lines.line();
      lines.count(tallies[c].lines, tallies[c].entries);
      if (!tallies[c].fits) lines.fail(line_too_long());
      bytes += static_cast<std::int64_t>(block[c].size());
    }
    require_bounded(lines, bytes, memory_limit);
  }
  text.lines = lines.line();
  return text;
}

/// Whether a cell is a value, but not the number of a node.
bool is_other_number(std::string_view cell) {
  if (!is_value(cell) || cell.find_first_not_of("0123456789") == npos) return false;
  try {
    return to_number<std::int64_t>(cell, "node") < 0;
  } catch (const BadLine&) {
    return true;
  }
}

/// The convention of a file without a header: a source, a target and perhaps a weight.
bool starts_as_edge(const Layout& layout) {
  const std::size_t columns = layout.width - layout.margin;
  return layout.has_no_names() && (columns == 2 || columns == 3) &&
         !is_other_number(cell_at(layout.first_row, layout.margin)) &&
         !is_other_number(cell_at(layout.first_row, layout.margin + 1));
}

/// Whether two columns hold nothing but the numbers or names of nodes.
bool may_hold_edges(const Text& text, const Layout& layout) {
  std::vector<std::size_t> columns;
  for (std::size_t column = layout.margin; column < layout.width; ++column) {
    columns.push_back(column);
  }
  for (std::size_t chunk = 0; chunk < text.chunks.size() && columns.size() > 1; ++chunk) {
    for_each_row(text, chunk, layout, [&](const Cells& cells, std::string_view, std::int64_t) {
      const auto holds_no_node = [&](std::size_t column) {
        return is_other_number(cell_at(cells, column));
      };
      columns.erase(std::remove_if(columns.begin(), columns.end(), holds_no_node), columns.end());
    });
  }
  return columns.size() > 1;
}

/// What the settings, the file or the conventions say that the text is.
TextFormat format_of(const Text& text, const Layout& layout, const OpenSettings& settings) {
  const TextFormat given = settings.options.get<TextFormat>();
  if (given != TextFormat::automatic) return given;
  if (!layout.comments.empty() && layout.comments.back() == "table") return TextFormat::table;
  const auto ends = named_ends(layout.names);
  if (declares_edges(layout) || (ends && ends->is_certain)) return TextFormat::edge_list;

  // A command's settings are for any of its inputs that are edge lists.
  const bool counts_from_one = settings.options.get<IndexBase>() == IndexBase::one;
  if (settings.expected == Storage::dense) {
    const bool is_told = !settings.operand && (settings.asks_for_edges() || counts_from_one);
    return is_told ? TextFormat::edge_list : TextFormat::automatic;
  }
  if (ends || settings.asks_for_edges() || starts_as_edge(layout) || layout.first_row.empty()) {
    return TextFormat::edge_list;
  }
  if (may_hold_edges(text, layout)) ask_for_columns(text, layout, settings);
  return TextFormat::table;
}

/// Most lists of pairs start with the edge "0,1", so that is in doubt only if it comes again.
bool lists_first_row_again(const Text& text, const Layout& layout) {
  int count = 0;
  for (std::size_t chunk = 0; chunk < text.chunks.size() && count < 2; ++chunk) {
    for_each_row(text, chunk, layout, [&](const Cells& cells, std::string_view, std::int64_t) {
      if (cells == layout.first_row) ++count;
    });
  }
  return count > 1;
}

std::vector<Reading> readings_as(TextFormat format, const std::shared_ptr<const Text>& text,
                                 const Layout& layout, const OpenSettings& settings) {
  const bool is_table = format == TextFormat::table;
  const auto open_as = is_table ? open_table : open_edge_list;
  const std::string kind = is_table ? "a table" : "an edge list";
  std::string choice = is_table ? settings.name_for_input("--table", "TextFormat::table")
                                : settings.name_for_input("--edges", "TextFormat::edge_list");
  std::vector<Reading> readings;
  readings.push_back(
      {open_as(text, layout, settings), concat(kind, " (", choice, ")"), layout.top_line()});
  if (!layout.may_be_header ||
      (!is_table && layout.width == 2 && !lists_first_row_again(*text, layout))) {
    return readings;
  }
  choice = settings.expected == Storage::dense ? choice + " " : "";
  readings[0].description =
      concat(kind, " without a header (", choice,
             settings.name_for_input("--no-header", "HeaderLine::absent"), ")");
  readings.push_back({open_as(text, find_layout(*text, settings, HeaderLine::present), settings),
                      concat(kind, " with pandas' numbers as its header (", choice,
                             settings.name_for_input("--header", "HeaderLine::present"), ")"),
                      layout.top_line()});
  return readings;
}

}  // namespace

void split(std::string_view line, char delimiter, Cells& cells) {
  const auto starts_comment = [&](std::size_t at) {
    return (at == 0 || is_blank(line[at - 1])) && is_comment(line.substr(at));
  };
  const auto ends_cell = [&](std::size_t at) {
    return delimiter == blanks ? is_blank(line[at]) : line[at] == delimiter || starts_comment(at);
  };
  const auto is_padding = [&](char c) {
    return is_blank(c) && (delimiter == blanks || c != delimiter);
  };

  cells.clear();
  for (std::size_t at = 0;;) {
    while (at < line.size() && is_padding(line[at])) ++at;
    if (at == line.size() || starts_comment(at)) break;
    const std::size_t start = at;
    at = end_of_enclosure(line, start);
    while (at < line.size() && !ends_cell(at)) ++at;
    cells.push_back(unquoted(trimmed(line.substr(start, at - start))));
    if (at < line.size() && line[at] == delimiter) ++at;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  // A spreadsheet puts a comment in quotes if it holds the delimiter.
  if (cells.size() == 1 && is_comment(cells[0])) cells.clear();
}

bool is_number(std::string_view cell) {
  return cell.find_first_of("0123456789") != npos &&
         cell.find_first_not_of("0123456789+-.,eE") == npos &&
         (cell.front() != 'e' && cell.front() != 'E');
}

bool is_value(std::string_view cell) {
  if (truth_in(cell) || is_complex(cell) || cell.substr(0, 1) == "#") return true;
  cell.remove_prefix(std::min(cell.find_first_not_of("+-."), cell.size()));
  const std::string word = lower_case(cell);
  return cell.find_first_of("0123456789") == 0 || word == "inf" || word == "infinity" ||
         word == "nan" || word == "na" || word == "n/a";
}

template <class Value>
Value parse_cell(std::string_view cell, const char* what) {
  if constexpr (is_complex_value<Value>) {
    using Real = typename Value::value_type;
    if (!is_complex(cell)) return parse_real_cell<Real>(cell, what);
    cell = cell.substr(1, cell.size() - 3);
    std::size_t sign = cell.find_last_of("+-");
    while (sign != npos && sign > 0 && cell[sign - 1] == 'e')
      sign = cell.find_last_of("+-", sign - 1);
    if (sign == npos) sign = 0;
    return {to_number<Real>(cell.substr(0, sign), "real part"),
            to_number<Real>(cell.substr(sign), "imaginary part")};
  } else {
    return parse_real_cell<Value>(cell, what);
  }
}

template float parse_cell(std::string_view, const char*);
template double parse_cell(std::string_view, const char*);
template std::complex<float> parse_cell(std::string_view, const char*);
template std::complex<double> parse_cell(std::string_view, const char*);
template std::int32_t parse_cell(std::string_view, const char*);
template std::int64_t parse_cell(std::string_view, const char*);

void Spelling::note(std::string_view cell, std::int64_t line, const char* what) {
  if (truth_in(cell)) {
    has_truths_ = true;
    return;
  }
  has_numbers_ = true;
  std::int64_t whole = 0;
  const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
  if (error == std::errc{} && stop == cell.data() + cell.size()) return;
  parse_cell<std::complex<double>>(cell, what);
  has_reals_ = true;
  has_complex_ |= is_complex(cell);
  note_decimal_mark(cell, line);
}

void Spelling::note_decimal_mark(std::string_view number, std::int64_t line) {
  const auto* const at =
      std::find_if(number.begin(), number.end(), [](char c) { return c == '.' || c == ','; });
  if (at == number.end()) return;
  Mark& mark = *at == '.' ? point_ : comma_;
  if (mark.first.line == 0) mark.first = {number, line};
  mark.is_decimal = mark.is_decimal || !may_group_thousands(number);
}

void Spelling::append(const Spelling& later) {
  for (const auto kind : {&Spelling::point_, &Spelling::comma_}) {
    if ((this->*kind).first.line == 0) (this->*kind).first = (later.*kind).first;
    (this->*kind).is_decimal |= (later.*kind).is_decimal;
  }
  has_truths_ |= later.has_truths_;
  has_numbers_ |= later.has_numbers_;
  has_reals_ |= later.has_reals_;
  has_complex_ |= later.has_complex_;
}

Field Spelling::field() const {
  if (has_complex_) return Field::complex;
  if (has_reals_) return Field::real;
  return has_numbers_ || has_truths_ ? Field::integer : Field::pattern;
}

void Spelling::require_clear_decimal_mark(const std::string& path, char delimiter,
                                          const OpenSettings& settings) const {
  const auto refuse = [&](const Mark& mark, const std::string& cause) {
    throw FileError(path, mark.first.line, concat(quote(mark.first.word), cause));
  };
  const bool has_comma = comma_.first.line > 0;
  if (has_comma && point_.first.line > 0) {
    refuse(comma_,
           concat(" has a comma, but ", quote(point_.first.word), " on line ", point_.first.line,
                  " has a point; use one decimal mark, and do not group digits"));
  }
  const Mark& mark = has_comma ? comma_ : point_;
  const DecimalMark given = settings.options.get<DecimalMark>();
  if (mark.first.line == 0 || given == (has_comma ? DecimalMark::comma : DecimalMark::point))
    return;
  if (given != DecimalMark::automatic) {
    refuse(mark, " has the other decimal mark; do not group digits");
  }
  // Where semicolons divide the cells, points often group the digits.
  if (mark.is_decimal || (!has_comma && delimiter != ';')) return;
  refuse(mark, concat(" may have decimals or thousands; give ",
                      has_comma ? settings.name("--decimal comma", "DecimalMark::comma")
                                : settings.name("--decimal point", "DecimalMark::point"),
                      ", or do not group digits"));
}

std::vector<Reading> open(std::unique_ptr<ByteSource> source, const OpenSettings& settings) {
  const auto text =
      std::make_shared<const Text>(read_text(std::move(source), settings.parallel_for));
  const Layout layout = find_layout(*text, settings, settings.options.get<HeaderLine>());
  const TextFormat stated = format_of(*text, layout, settings);
  if (stated != TextFormat::automatic) return readings_as(stated, text, layout, settings);

  std::vector<Reading> readings;
  std::exception_ptr fault;
  for (const TextFormat format : {TextFormat::table, TextFormat::edge_list}) {
    try {
      for (Reading& reading : readings_as(format, text, layout, settings)) {
        readings.push_back(std::move(reading));
      }
    } catch (const FileError&) {
      if (!fault) fault = std::current_exception();
    }
  }
  if (readings.empty()) std::rethrow_exception(fault);
  return readings;
}

}  // namespace lacuna::detail::delimited
