// Finds the delimiter, the header and the first row of an edge list or a table.

#include <lacuna/io/detail/delimited.hpp>

#include <lacuna/io/detail/names.hpp>

#include <algorithm>
#include <array>

namespace lacuna::detail::delimited {
namespace {

/// Up to 16 titles and names, and two rows.
constexpr std::size_t max_top_lines = 18;

constexpr std::array<Named<Role>, 37> role_names{{
    {"source", Role::source},    {"src", Role::source},         {"from", Role::source},
    {"row", Role::source},       {"node1", Role::source},       {"id1", Role::source},
    {"target", Role::target},    {"tgt", Role::target},         {"dst", Role::target},
    {"dest", Role::target},      {"destination", Role::target}, {"to", Role::target},
    {"col", Role::target},       {"column", Role::target},      {"node2", Role::target},
    {"id2", Role::target},       {"weight", Role::weight},      {"weights", Role::weight},
    {"w", Role::weight},         {"value", Role::weight},       {"values", Role::weight},
    {"val", Role::weight},       {"data", Role::weight},        {"sign", Role::weight},
    {"", Role::label},           {"index", Role::label},        {"id", Role::label},
    {"unnamed:0", Role::label},  {"edge", Role::remark},        {"key", Role::remark},
    {"timestamp", Role::remark}, {"ts", Role::remark},          {"unixts", Role::remark},
    {"date", Role::remark},      {"datetime", Role::remark},    {"label", Role::remark},
    {"type", Role::direction},
}};

/// "From Node_ID" is "from".
std::string stem_of(std::string_view name) {
  std::string stem;
  for (const char c : lower_case(name)) {
    if (c != ' ' && c != '_' && c != '-' && c != '.') stem += c;
  }
  for (const std::string suffix : {"id", "idx", "index", "node", "vertex"}) {
    const std::size_t kept = stem.size() - std::min(stem.size(), suffix.size());
    if (kept > 0 && stem.substr(kept) == suffix) stem.resize(kept);
  }
  return stem;
}

Cells cells_of(std::string_view line, char delimiter) {
  Cells cells;
  split(line, delimiter, cells);
  return cells;
}

std::size_t empty_cells_before(const Cells& cells) {
  return std::find_if(cells.begin(), cells.end(), [](auto cell) { return !cell.empty(); }) -
         cells.begin();
}

/// The first of these that divides the line without leaving two numbers in its first cell.
char delimiter_of(std::string_view line) {
  for (const char delimiter : {';', '\t', ','}) {
    if (line.find(delimiter) == npos) continue;
    const Cells cells = cells_of(line, delimiter);
    if (cells.empty()) return delimiter;
    const std::string_view first = cells[empty_cells_before(cells)];
    const std::size_t gap = first.find_first_of(" \t");
    const bool has_more =
        gap != npos && (is_number(first.substr(0, gap)) || first.find('{') != npos);
    if (cells.size() > 1 && !has_more && first.back() != ',') return delimiter;
  }
  // One cell may be followed by empty ones.
  const char last = line.empty() ? blanks : line.back();
  return last == ',' || last == ';' ? last : blanks;
}

/// A line near the top that is neither empty nor a comment.
struct Line {
  std::string_view text;
  std::int64_t number;

  Cells cells() const { return cells_of(text, delimiter_of(text)); }

  bool starts_with_value() const {
    const Cells all = cells();
    return is_value(all[empty_cells_before(all)]);
  }
};

bool is_quoted(const Line& line) { return line.text.front() == '"'; }

bool has_data(const Cells& cells) {
  return std::any_of(cells.begin(), cells.end(),
                     [](auto cell) { return is_value(cell) || cell.substr(0, 1) == "{"; });
}

/// Whether the cells from number `first` on are 0, 1, 2 and so on.
bool counts_columns(const Cells& cells, std::size_t first) {
  for (std::size_t k = first; k < cells.size(); ++k) {
    if (cells[k] != std::to_string(k - first)) return false;
  }
  return cells.size() > first;
}

class LayoutFinder {
 public:
  LayoutFinder(const Text& text, const OpenSettings& settings, HeaderLine header)
      : text_(text),
        settings_(settings),
        header_(header),
        columns_(settings.options.get<EdgeColumns>()),
        has_named_nodes_(settings.options.get<NodeNames>() != nullptr) {
    const auto collect = [&](std::string_view line, std::int64_t number) {
      if (!Line{line, number}.cells().empty()) {
        lines_.push_back({line, number});
      } else if (lines_.empty()) {
        add_comment(line);
      }
      return lines_.size() < max_top_lines;
    };
    for (const Text::Chunk& chunk : text.chunks) {
      if (!chunk.for_each_line(collect)) break;
    }
    while (numbers_ < lines_.size() && !lines_[numbers_].starts_with_value()) ++numbers_;
  }

  Layout find() {
    layout_.first_line = text_.lines + 1;
    if (lines_.empty()) return layout_;
    const std::optional<std::size_t> known = find_known_header();
    const Line& sample = lines_[known ? *known : std::min(numbers_, lines_.size() - 1)];
    layout_.delimiter = delimiter_of(sample.text);
    const std::size_t top = known ? *known : count_titles(cells(sample).size());
    for (std::size_t k = 0; k < top; ++k) require_title(lines_[k], cells(lines_[top]).size());

    const bool has_header = known || is_header(top);
    if (has_header) {
      layout_.names = cells(lines_[top]);
      layout_.header_line = lines_[top].number;
    }
    const std::size_t first = has_header ? top + 1 : top;
    const bool has_next = first + 1 < lines_.size();
    const bool has_tabs = layout_.delimiter == '\t';
    if (first < lines_.size()) read_first_row(lines_[first]);
    if (has_header && first < lines_.size()) align_names(lines_[top], lines_[first]);
    if (!has_header && header_ == HeaderLine::automatic) {
      take_names_from_comment();
      find_row_labels(lines_[first]);
      layout_.may_be_header = has_next && looks_like_pandas(lines_[first + 1], has_tabs);
    }
    find_margin();
    return layout_;
  }

 private:
  Cells cells(const Line& line) const { return cells_of(line.text, layout_.delimiter); }

  void add_comment(std::string_view line) {
    const std::size_t start = line.find_first_not_of(" \t\"#%,;");
    if (start == npos) return;
    line.remove_prefix(start);
    layout_.comments.push_back(line.substr(0, line.find_last_not_of(" \t\",;") + 1));
  }

  bool names_the_ends(const Cells& names) const {
    const auto has = [&](const std::string& name) {
      return !name.empty() && !position_in(name) &&
             std::find(names.begin(), names.end(), name) != names.end();
    };
    return named_ends(names) || has(columns_.source) || has(columns_.target);
  }

  std::optional<std::size_t> find_known_header() const {
    if (header_ == HeaderLine::absent) return std::nullopt;
    for (std::size_t k = 0; k < numbers_; ++k) {
      const Cells names = lines_[k].cells();
      // "Trips from home to work" is a title.
      const std::size_t most = k + 1 < lines_.size() ? lines_[k + 1].cells().size() : 0;
      const bool is_sentence = delimiter_of(lines_[k].text) == blanks &&
                               (names.size() > std::max<std::size_t>(most, 3) || has_data(names));
      if (names_the_ends(names) && !is_sentence) return k;
    }
    return std::nullopt;
  }

  /// Without names that are known, a title is what is too narrow for a row or stands above a line
  /// that names each column.
  std::size_t count_titles(std::size_t width) const {
    if (has_named_nodes_) return 0;
    const std::size_t last = std::min(numbers_, lines_.size() - 1);
    for (std::size_t k = 0; k < last; ++k) {
      if (cells(lines_[k]).size() == width) return k;
    }
    std::size_t titles = 0;
    while (titles < last && cells(lines_[titles]).size() < 2) ++titles;
    return titles;
  }

  /// A line that is skipped must not be a row with a mistake in it.
  void require_title(const Line& line, std::size_t width) const {
    const Cells all = cells(line);
    const auto numbers = std::count_if(all.begin(), all.end(), is_number);
    if (numbers > 1 || (all.size() == width && (numbers == 1 || has_named_nodes_))) {
      throw FileError(
          text_.path, line.number,
          concat(quote(line.text), " is neither a row nor a header; start a comment with '#'"));
    }
  }

  bool is_header(std::size_t top) const {
    if (header_ != HeaderLine::automatic) return header_ == HeaderLine::present;
    const Cells all = cells(lines_[top]);
    if (!has_data(all)) {
      // Names may be nodes, unless they stand above a weight. The reader of edges finds out.
      const Cells next = top + 1 < lines_.size() ? cells(lines_[top + 1]) : Cells();
      return !has_named_nodes_ || (next.size() > 2 && is_value(next.back()));
    }
    // pandas leaves the cell above the row labels empty, and by default numbers the columns.
    const std::size_t gap = empty_cells_before(all);
    return gap > 0 && counts_columns(all, gap) && top + 1 < lines_.size() &&
           cells(lines_[top + 1]).size() == all.size() &&
           empty_cells_before(cells(lines_[top + 1])) < gap;
  }

  void read_first_row(const Line& line) {
    Cells row = cells(line);
    // Tabs divide text with spaces and empty cells. But beside numbers they may only align.
    const bool only_aligns =
        layout_.has_header()
            ? row.size() > layout_.names.size() || row.size() < 2
            : !has_named_nodes_ && std::all_of(row.begin(), row.end(), [](auto cell) {
                return cell.find(' ') == npos || cell[0] == '{';
              });
    if (layout_.delimiter == '\t' && only_aligns) {
      layout_.delimiter = blanks;
      row = cells(line);
      layout_.names.erase(layout_.names.begin(),
                          layout_.names.begin() + empty_cells_before(layout_.names));
    }
    layout_.first_row = row;
    layout_.first_line = line.number;
  }

  void align_names(const Line& header, const Line& row) {
    Cells& names = layout_.names;
    const std::size_t width = layout_.first_row.size();
    const bool is_known = names_the_ends(names);
    if (names.size() + 1 == width && is_quoted(header) && is_quoted(row)) {
      // R's write.table has no cell above the row labels.
      names.insert(names.begin(), "");
    } else if (names.size() < width && !position_in(columns_.source) &&
               (is_known || names.size() + 1 == width) && header_ != HeaderLine::present) {
      throw FileError(text_.path, row.number,
                      concat("the line has ", width, " columns, but the header on line ",
                             header.number, " names ", names.size(), "; name them all, or give ",
                             settings_.name("--columns", "EdgeColumns"), " by position"));
    } else if (names.size() < width || (layout_.delimiter == blanks && !is_known)) {
      names.resize(width, "?");
    }
  }

  /// SNAP and numpy.savetxt put the names in a comment.
  void take_names_from_comment() {
    if (layout_.comments.empty()) return;
    const Cells names = Line{layout_.comments.back(), 0}.cells();
    if (names.size() != layout_.first_row.size() || !names_the_ends(names)) return;
    layout_.names = names;
    layout_.header_line = layout_.first_line;
  }

  /// Without a header, R's row labels show only in their quotes: "1" 5 6.
  void find_row_labels(const Line& row) {
    const Cells& first = layout_.first_row;
    if (layout_.has_header() || first.size() < 2 || row.text.rfind("\"1\"", 0) != 0 ||
        row.text.find('"', 3) != npos) {
      return;
    }
    layout_.names.assign(first.size(), "0");
    layout_.names[0] = "";
    layout_.header_line = row.number;
  }

  /// pandas writes no comments, and rarely spaces. With those, or with one column, the line is in
  /// doubt only above a row of reals.
  bool looks_like_pandas(const Line& next, bool has_tabs) const {
    if (!layout_.comments.empty() || !counts_columns(layout_.first_row, 0)) return false;
    if (layout_.first_row.size() > 1 && (layout_.delimiter != blanks || has_tabs)) return true;
    const Cells below = cells(next);
    return std::all_of(below.begin(), below.end(),
                       [](auto cell) { return cell.find('.') != npos; });
  }

  void find_margin() {
    layout_.width = layout_.has_header() ? layout_.names.size() : layout_.first_row.size();
    if (!layout_.has_header()) layout_.margin = empty_cells_before(layout_.first_row);
    while (layout_.margin + 1 < layout_.names.size() &&
           role_of(layout_.names[layout_.margin]) == Role::label) {
      ++layout_.margin;
    }
  }

  const Text& text_;
  const OpenSettings& settings_;
  HeaderLine header_;
  EdgeColumns columns_;
  bool has_named_nodes_;
  std::vector<Line> lines_;
  /// The first of `lines_` that starts with a value.
  std::size_t numbers_ = 0;
  Layout layout_;
};

}  // namespace

Role role_of(std::string_view name) {
  const std::string stem = stem_of(name);
  for (const auto& [known, role] : role_names) {
    if (known == stem) return role;
  }
  return Role::unknown;
}

std::optional<Ends> named_ends(const Cells& names) {
  const auto find = [&](const auto& matches) -> std::size_t {
    return std::find_if(names.begin(), names.end(), matches) - names.begin();
  };
  const auto with_role = [&](Role role) {
    return find([&](auto name) { return role_of(name) == role; });
  };
  const auto called = [&](const char* stem) {
    return find([&](auto name) { return stem_of(name) == stem; });
  };
  for (const Ends& ends :
       {Ends{with_role(Role::source), with_role(Role::target), true},
        Ends{called("u"), called("v"), false}, Ends{called("i"), called("j"), false}}) {
    if (std::max(ends.source, ends.target) < names.size()) return ends;
  }
  return std::nullopt;
}

std::optional<std::size_t> position_in(const std::string& column) {
  std::size_t position = 0;
  const char* const end = column.data() + column.size();
  const auto [stop, error] = std::from_chars(column.data(), end, position);
  if (error != std::errc{} || stop != end) return std::nullopt;
  // 0 becomes a position that no file has.
  return position - 1;
}

bool Layout::has_no_names() const {
  return !has_header() || std::all_of(names.begin() + margin, names.end(), is_number);
}

void Layout::require_fit(const Cells& cells) const {
  if (cells.size() > width) {
    throw BadLine(
        concat("the line has ", cells.size(), " columns, but line ", top_line(), " has ", width));
  }
  if (!has_header() && empty_cells_before(cells) < margin) {
    throw BadLine(concat("the first column is empty on line ", first_line, ", but not here"));
  }
}

Layout find_layout(const Text& text, const OpenSettings& settings, HeaderLine header) {
  return LayoutFinder(text, settings, header).find();
}

}  // namespace lacuna::detail::delimited
