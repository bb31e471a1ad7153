#include <lacuna/io/detail/edge_format.hpp>

#include <lacuna/io/detail/names.hpp>

#include <algorithm>

namespace lacuna::detail::delimited {
namespace {

using Words = std::vector<std::string>;

Words words_of(std::string_view comment) {
  constexpr std::string_view gaps = " \t,;:\"";
  Words words;
  for (std::size_t at = comment.find_first_not_of(gaps); at != std::string_view::npos;
       at = comment.find_first_not_of(gaps, at)) {
    const std::size_t end = std::min(comment.find_first_of(gaps, at), comment.size());
    words.push_back(lower_case(comment.substr(at, end - at)));
    at = end;
  }
  return words;
}

bool is_count(const std::string& word) {
  return word.find_first_not_of("0123456789") == std::string::npos;
}

/// KONECT's first line, such as "% sym unweighted".
bool is_konect_header(const Words& words) {
  return !words.empty() && words.size() <= 2 &&
         (words[0] == "sym" || words[0] == "asym" || words[0] == "bip");
}

/// SNAP's "# Undirected graph: ..." or "# Directed graph ...".
bool is_snap_header(const Words& words) {
  return words.size() >= 2 && words[1] == "graph" &&
         (words[0] == "directed" || words[0] == "undirected");
}

/// SNAP's "# Nodes: 5 Edges: 7", or "# Rows: 5 Columns: 7".
bool states_counts(const Words& words, const char* first, const char* second) {
  const bool has_first = words.size() >= 2 && words[0] == first && is_count(words[1]);
  return has_first &&
         (words.size() == 2 || (words.size() >= 4 && words[2] == second && is_count(words[3])));
}

void read_konect_header(EdgeFormat& format, const Cells& comments) {
  const Words kind = words_of(comments[0]);
  format.is_konect = true;
  format.first_node = 1;
  format.is_undirected = kind[0] == "sym";
  format.is_bipartite = kind[0] == "bip";
  format.is_multigraph =
      kind.back() == "positive" || kind.back() == "dynamic" || kind.back().rfind("multi", 0) == 0;
  const Words counts = comments.size() > 1 ? words_of(comments[1]) : Words();
  if (counts.size() != 3 || !std::all_of(counts.begin(), counts.end(), is_count)) return;
  format.edges = parse_count(counts[0], "edge count");
  format.rows = parse_count(counts[1], "node count");
  format.cols = parse_count(counts[2], "node count");
}

/// Throws BadLine.
void read_comments(EdgeFormat& format, const Cells& comments) {
  if (!comments.empty() && is_konect_header(words_of(comments[0]))) {
    return read_konect_header(format, comments);
  }
  for (const std::string_view comment : comments) {
    const Words words = words_of(comment);
    if (is_snap_header(words)) format.is_undirected = words[0] == "undirected";
    if (states_counts(words, "nodes", "edges")) {
      format.rows = format.cols = parse_count(words[1], "node count");
      if (words.size() > 2) format.edges = parse_count(words[3], "edge count");
    }
    if (states_counts(words, "rows", "columns") && words.size() > 2) {
      format.is_bipartite = true;
      format.rows = parse_count(words[1], "row count");
      format.cols = parse_count(words[3], "column count");
    }
  }
}

std::size_t find_column(const Layout& layout, const std::string& wanted) {
  if (const auto position = position_in(wanted)) {
    if (*position < layout.width) return *position;
    throw BadLine(concat("there is no column ", wanted, "; they count from 1 to ", layout.width));
  }
  const auto count = std::count(layout.names.begin(), layout.names.end(), wanted);
  if (count != 1 || wanted.empty()) {
    throw BadLine(concat(count == 0 ? "no" : "more than one", " column is named ", quote(wanted)));
  }
  return std::find(layout.names.begin(), layout.names.end(), wanted) - layout.names.begin();
}

void take_given_columns(EdgeFormat& format, const Layout& layout, const EdgeColumns& given) {
  format.source = find_column(layout, given.source);
  format.target = find_column(layout, given.target);
  if (!given.weight.empty()) format.weight = find_column(layout, given.weight);
  if (format.source == format.target || format.weight == format.source ||
      format.weight == format.target) {
    throw BadLine("the source, the target and the weight must be different columns");
  }
}

/// Whether the names leave no doubt.
bool take_named_columns(EdgeFormat& format, const Layout& layout, const Ends& ends) {
  format.source = ends.source;
  format.target = ends.target;
  for (std::size_t column = 0; column < layout.width; ++column) {
    if (column == ends.source || column == ends.target) continue;
    const Role role = role_of(layout.names[column]);
    if (role == Role::source || role == Role::target || (role == Role::weight && format.weight)) {
      return false;
    }
    if (role == Role::weight) format.weight = column;
    if (role == Role::unknown || role == Role::direction) format.remarks.push_back(column);
  }
  if (format.weight) format.remarks.clear();
  return true;
}

/// Whether the file follows the convention: a source, a target and perhaps a weight.
bool take_columns_in_order(EdgeFormat& format, const Layout& layout) {
  const std::size_t columns = layout.width - layout.margin;
  format.source = layout.margin;
  format.target = layout.margin + 1;
  if (columns == 3 || format.is_konect) format.weight = layout.margin + 2;
  if (format.is_konect || layout.first_row.empty()) return true;
  if (columns < 2) throw BadLine("an edge needs a source and a target");
  return columns <= 3 && layout.has_no_names();
}

}  // namespace

EdgeFormat::EdgeFormat(const Text& text, const Layout& layout, const OpenSettings& settings)
    : first_node(settings.options.get<IndexBase>() == IndexBase::one ? 1 : 0) {
  try {
    read_comments(*this, layout.comments);
    const EdgeColumns given = settings.options.get<EdgeColumns>();
    const auto ends = named_ends(layout.names);
    if (!(given.source + given.target + given.weight).empty()) {
      take_given_columns(*this, layout, given);
    } else if (ends ? !take_named_columns(*this, layout, *ends)
                    : !take_columns_in_order(*this, layout)) {
      ask_for_columns(text, layout, settings);
    }

    if (settings.options.get<EdgeDirection>() == EdgeDirection::undirected) {
      is_undirected = true;
    } else {
      for (std::size_t column = 0; column < layout.names.size(); ++column) {
        const std::string word = lower_case(cell_at(layout.first_row, column));
        if (role_of(layout.names[column]) != Role::direction) continue;
        if (word == "directed" || word == "undirected") direction = column;
        is_undirected |= word == "undirected";
      }
    }
    if (is_bipartite && (is_undirected || settings.options.get<NodeNames>() != nullptr)) {
      throw BadLine("the graph is bipartite, so its edges cannot be mirrored or renumbered");
    }
  } catch (const BadLine& bad) {
    throw FileError(text.path, std::min(layout.top_line(), text.lines), bad.what());
  }
}

bool declares_edges(const Layout& layout) {
  const auto declares = [](std::string_view comment) {
    const Words words = words_of(comment);
    return is_snap_header(words) || (states_counts(words, "nodes", "edges") && words.size() > 2);
  };
  const Cells& comments = layout.comments;
  return (!comments.empty() && is_konect_header(words_of(comments[0]))) ||
         std::any_of(comments.begin(), comments.end(), declares) ||
         cell_at(layout.first_row, 2).substr(0, 1) == "{";
}

void ask_for_columns(const Text& text, const Layout& layout, const OpenSettings& settings) {
  std::string names;
  for (const std::string_view name : layout.names) names += concat(names.empty() ? "" : ",", name);
  const bool has_named_nodes = settings.options.get<NodeNames>() != nullptr;
  const bool shows_names = !has_named_nodes && !layout.first_row.empty() &&
                           !is_value(cell_at(layout.first_row, layout.margin));
  throw FileError(
      text.path, std::min(layout.top_line(), text.lines),
      concat(layout.has_header() ? concat("the header ", quote(names), " does not say")
                                 : concat("the line has ", layout.width - layout.margin,
                                          " columns, and nothing says"),
             " which are the source, the target and the weight; give ",
             settings.name("--columns SOURCE,TARGET[,WEIGHT]", "EdgeColumns"),
             shows_names
                 ? concat(", and for nodes with names ", settings.name("--renumber", "NodeNames"))
                 : concat(", or for a dense matrix ",
                          settings.name_for_input("--table", "TextFormat::table"))));
}

}  // namespace lacuna::detail::delimited
