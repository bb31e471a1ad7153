#include <lacuna/io/detail/edge_format.hpp>
#include <lacuna/io/detail/limits.hpp>
#include <lacuna/io/detail/names.hpp>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <unordered_map>

namespace lacuna::detail::delimited {
namespace {

struct Edge {
  /// Counted from 0.
  std::int64_t source;
  std::int64_t target;
  /// As it is spelt; empty if the edge has none.
  std::string_view weight;
  std::int64_t line;
};

/// NetworkX writes an edge's attributes as "{}", "{'weight': 0.5, 'color': 'red'}" or, with
/// NumPy 2, "{'weight': np.float64(0.5)}".
std::string_view weight_attribute(std::string_view attributes) {
  constexpr std::string_view key = "'weight': ";
  if (attributes == "{}") return {};
  const std::size_t at = attributes.find(key);
  if (at == npos || attributes.back() != '}') {
    throw BadLine(concat("the attributes ", quote(attributes), " give no 'weight'"));
  }
  attributes.remove_prefix(at + key.size());
  std::string_view word = attributes.substr(0, attributes.find_first_of(",}"));
  if (word.substr(0, 3) == "np." && word.back() == ')' && word.find('(') != npos) {
    word.remove_prefix(word.find('(') + 1);
    word.remove_suffix(1);
  }
  if (word.empty()) throw BadLine("the weight is missing");
  return word;
}

/// CSV doubles a quotation mark.
std::string unescaped(std::string_view cell) {
  std::string name(cell);
  for (std::size_t at = name.find("\"\""); at != npos; at = name.find("\"\"", at + 1)) {
    name.erase(at, 1);
  }
  return name;
}

/// An edge off the diagonal, as it is compared with those that run the other way.
struct Link {
  std::int64_t low;
  std::int64_t high;
  /// The bits, so that NaN equals NaN.
  std::uint64_t weight;
  /// Negative if the edge runs from `high` to `low`.
  std::int64_t line;
};

/// What a first pass learns about some lines.
struct Survey {
  std::int64_t edges = 0;
  /// One more than the highest source and target, and the line of the highest of all.
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t highest_line = 0;
  /// The same count without the first row.
  std::int64_t later_nodes = 0;
  Spelling spelling;

  void note_extents(std::int64_t more_rows, std::int64_t more_cols, std::int64_t line) {
    if (std::max(more_rows, more_cols) > std::max(rows, cols)) highest_line = line;
    rows = std::max(rows, more_rows);
    cols = std::max(cols, more_cols);
  }
};

class EdgeReader final : public MatrixReader {
 public:
  EdgeReader(std::shared_ptr<const Text> text, Layout layout, OpenSettings settings)
      : text_(std::move(text)),
        layout_(std::move(layout)),
        settings_(std::move(settings)),
        format_(*text_, layout_, settings_),
        names_(settings_.options.get<NodeNames>()) {
    settings_.progress = nullptr;
    header_.path = text_->path;
    header_.is_edge_list = true;
    // KONECT's lines may have a weight and a time that the first lacks.
    if (format_.is_konect) layout_.width = std::max(layout_.width, layout_.margin + 4);
    if (names_ != nullptr) number_the_nodes();

    const Survey whole = survey();
    if (whole.edges == 0 && !format_.rows) fail(0, "the file holds no edge");
    whole.spelling.require_clear_decimal_mark(header_.path, layout_.delimiter, settings_);
    require_all_edges(whole.edges);
    require_no_size_line(whole);
    set_shape(whole);
    header_.field = whole.spelling.field();
    if (format_.is_undirected) {
      header_.symmetry = Symmetry::symmetric;
      find_mirror_images();
    }
    header_.listed_entries = whole.edges;
    for (std::int64_t& count : entries_before_) {
      header_.max_entries += std::exchange(count, header_.max_entries);
    }
  }

  const FileHeader& header() const override { return header_; }

  std::int64_t read(const ForAnyValue<EntrySink>& any_sink, ParallelFor parallel_for) override {
    run_tasks(parallel_for, entries_before_.size(), [&](std::size_t chunk) {
      std::visit([&](const auto& sink) { deliver(chunk, sink); }, any_sink);
    });
    text_.reset();
    return header_.max_entries;
  }

 private:
  [[noreturn]] void fail(std::int64_t line, const std::string& cause) const {
    throw FileError(header_.path, line, cause);
  }

  std::string renumber_option() const { return settings_.name("--renumber", "NodeNames"); }

  void number_the_nodes() {
    NodeNames names;
    bool first_row_recurs = false;
    for (std::size_t chunk = 0; chunk < text_->chunks.size(); ++chunk) {
      for_each_row(*text_, chunk, layout_,
                   [&](const Cells& cells, std::string_view line, std::int64_t) {
                     if (cells.empty()) return require_no_hashtag(line);
                     for (const std::size_t column : {format_.source, format_.target}) {
                       const std::string_view name = cell_at(cells, column);
                       const auto [place, is_new] = numbers_.try_emplace(name, names.size());
                       if (is_new) names.push_back(unescaped(name));
                       first_row_recurs |= !is_new && place->second < 2;
                     }
                   });
    }
    // Words that never come again may well name the columns.
    const Cells& first = layout_.first_row;
    const auto is_datum = [](std::string_view cell) {
      return is_value(cell) || cell.rfind('{', 0) == 0;
    };
    if (!layout_.has_header() && !first.empty() &&
        std::none_of(first.begin(), first.end(), is_datum) && !first_row_recurs &&
        settings_.options.get<HeaderLine>() == HeaderLine::automatic) {
      fail(layout_.first_line,
           concat("the line may be an edge (", settings_.name("--no-header", "HeaderLine::absent"),
                  ") or a header (", settings_.name("--columns with its names", "EdgeColumns"),
                  "); say which"));
    }
    *names_ = std::move(names);
  }

  static void require_no_hashtag(std::string_view line) {
    if (line.size() < 2 || (line[0] != '#' && line[0] != '%') || line[1] == ' ') return;
    throw BadLine(
        "the line may be a comment or an edge; put a space after the mark, or the name in quotes");
  }

  std::int64_t node(std::string_view cell, const char* what) const {
    if (cell.empty()) throw BadLine(concat("the ", what, " is missing"));
    if (names_ != nullptr) return numbers_.at(cell);
    const auto remedy = [&] {
      return concat("; for nodes with names or other numbers, give ", renumber_option());
    };
    std::int64_t number = 0;
    try {
      number = to_number<std::int64_t>(cell, what);
    } catch (const BadLine& bad) {
      if (!is_value(cell) || cell.find_first_of(",; \t") == npos)
        throw BadLine(bad.what() + remedy());
      throw BadLine(concat(what, " ", quote(cell), " is not a number; separate columns as line ",
                           layout_.top_line(), " does, and do not group digits"));
    }
    if (number < format_.first_node) {
      throw BadLine(
          concat(what, " ", number, " is below ", format_.first_node, ", the first node"));
    }
    if (number >= max_count) throw BadLine(concat(what, " ", number, " is too large", remedy()));
    return number - format_.first_node;
  }

  std::string_view weight(const Cells& cells) const {
    if (!format_.weight) return {};
    const std::string_view cell = cell_at(cells, *format_.weight);
    if (cell.empty() && !format_.is_konect) throw BadLine("the weight is missing");
    return cell.substr(0, 1) == "{" ? weight_attribute(cell) : cell;
  }

  /// Calls `visit(edge, cells)`.
  template <class Visit>
  void for_each_edge(std::size_t chunk, const Visit& visit) const {
    for_each_row(*text_, chunk, layout_,
                 [&](const Cells& cells, std::string_view, std::int64_t line) {
                   if (cells.empty()) return;
                   layout_.require_fit(cells);
                   visit(Edge{node(cell_at(cells, format_.source), "source"),
                              node(cell_at(cells, format_.target), "target"), weight(cells), line},
                         cells);
                 });
  }

  /// Nothing in the columns that are left out may change what the edge means.
  void check_other_columns(const Cells& cells) const {
    for (const std::size_t column : format_.remarks) {
      const std::string_view cell = cell_at(cells, column);
      if (!is_number(cell) && cell.substr(0, 1) != "{") continue;
      throw BadLine(concat("the column ", quote(layout_.names[column]),
                           " may be the weight; choose with ",
                           settings_.name("--columns SOURCE,TARGET[,WEIGHT]", "EdgeColumns")));
    }
    if (format_.direction &&
        cell_at(cells, *format_.direction) != layout_.first_row[*format_.direction]) {
      throw BadLine(concat("the edge's type is not that on line ", layout_.first_line,
                           "; to mirror every edge, give ",
                           settings_.name("--undirected", "EdgeDirection::undirected")));
    }
  }

  Survey survey_chunk(std::size_t chunk) const {
    Survey found;
    for_each_edge(chunk, [&](const Edge& edge, const Cells& cells) {
      check_other_columns(cells);
      ++found.edges;
      found.note_extents(edge.source + 1, edge.target + 1, edge.line);
      if (edge.line != layout_.first_line) {
        found.later_nodes = std::max({found.later_nodes, edge.source + 1, edge.target + 1});
      }
      if (!edge.weight.empty()) found.spelling.note(edge.weight, edge.line, "weight");
      // The node 1.000 may be 1 or 1000.
      if (layout_.delimiter != ';' || names_ != nullptr) return;
      found.spelling.note_decimal_mark(cells[format_.source], edge.line);
      found.spelling.note_decimal_mark(cells[format_.target], edge.line);
    });
    return found;
  }

  Survey survey() {
    std::vector<Survey> parts(text_->chunks.size());
    run_tasks(settings_.parallel_for, parts.size(),
              [&](std::size_t chunk) { parts[chunk] = survey_chunk(chunk); });
    Survey whole;
    for (const Survey& part : parts) {
      entries_before_.push_back(part.edges);
      whole.edges += part.edges;
      whole.note_extents(part.rows, part.cols, part.highest_line);
      whole.later_nodes = std::max(whole.later_nodes, part.later_nodes);
      whole.spelling.append(part.spelling);
    }
    return whole;
  }

  void require_all_edges(std::int64_t edges) const {
    // An undirected file may count both directions.
    if (edges >= format_.edges || (format_.is_undirected && 2 * edges == format_.edges)) return;
    fail(text_->lines, concat("the file ends after ", edges, " of the ", format_.edges,
                              " edges that its comments state"));
  }

  /// "nodes edges" or "rows cols entries" above the edges would otherwise be read as one of them.
  void require_no_size_line(const Survey& whole) const {
    const std::int64_t later_edges = whole.edges - 1;
    if (layout_.has_header() || later_edges < 2 || names_ != nullptr || declares_edges(layout_) ||
        settings_.options.get<HeaderLine>() == HeaderLine::absent) {
      return;
    }
    const Cells& first = layout_.first_row;
    const std::int64_t source = node(first[format_.source], "source");
    const std::int64_t target = node(first[format_.target], "target");
    const std::int64_t size = format_.weight ? std::max(source, target) : source;
    if (first.back() == std::to_string(later_edges) && size + 1 >= whole.later_nodes &&
        std::min(source, target) + format_.first_node > 0) {
      fail(layout_.first_line,
           concat("the line may give sizes, since ", later_edges, " edges follow; give ",
                  settings_.name_for_input("--header", "HeaderLine::present"), " to skip it, or ",
                  settings_.name_for_input("--no-header", "HeaderLine::absent")));
    }
  }

  void set_shape(const Survey& whole) {
    const bool is_stated = format_.rows && names_ == nullptr;
    std::int64_t rows = std::max(whole.rows, is_stated ? format_.rows.value_or(0) : 0);
    std::int64_t cols = std::max(whole.cols, is_stated ? format_.cols.value_or(0) : 0);
    if (!format_.is_bipartite) rows = cols = std::max(rows, cols);
    header_.set_extents({rows, cols});
    if (is_stated && rows == format_.rows) return;

    header_.size_line = whole.highest_line;
    if (names_ != nullptr) return;
    header_.advice = concat("; to number only the nodes that occur, give ", renumber_option());
    if (rows <= nodes_at_any_density || rows / max_nodes_per_edge <= whole.edges) return;
    require_memory(header_, static_cast<double>(rows) * sizeof(std::int64_t));
    fail(whole.highest_line, concat("nearly all of the ", rows,
                                    " nodes have no edge; if that is meant, start the file "
                                    "with '# Nodes: ",
                                    rows, "'", header_.advice));
  }

  std::vector<Link> sorted_links() const {
    std::vector<Link> links;
    for (std::size_t chunk = 0; chunk < text_->chunks.size(); ++chunk) {
      for_each_edge(chunk, [&](const Edge& edge, const Cells&) {
        if (edge.source == edge.target) return;
        // Adding zero makes -0 into 0.
        const double value =
            edge.weight.empty() ? 1 : parse_cell<double>(edge.weight, "weight") + 0.0;
        Link link{std::min(edge.source, edge.target), std::max(edge.source, edge.target), 0,
                  edge.source < edge.target ? edge.line : -edge.line};
        std::memcpy(&link.weight, &value, sizeof(value));
        links.push_back(link);
      });
    }
    std::sort(links.begin(), links.end(), [](const Link& a, const Link& b) {
      return std::tie(a.low, a.high, a.weight, a.line) < std::tie(b.low, b.high, b.weight, b.line);
    });
    return links;
  }

  /// An edge that the file also lists the other way, with the same weight, has its mirror image.
  void find_mirror_images() {
    const std::vector<Link> links = sorted_links();
    std::vector<const Link*> single;
    for (std::size_t begin = 0, end = 0; begin < links.size(); begin = end) {
      const Link& link = links[begin];
      while (end < links.size() && links[end].low == link.low && links[end].high == link.high &&
             links[end].weight == link.weight) {
        ++end;
      }
      // Those that run downwards come first, so pairs are taken from both ends.
      std::size_t last = end;
      for (; begin < last && links[begin].line < 0 && links[last - 1].line > 0; --last) ++begin;
      for (; begin < last; ++begin) single.push_back(&links[begin]);
    }

    needs_mirror_.resize(text_->lines + 1);
    if (format_.is_multigraph && !single.empty()) {
      for (const Link& link : links) mirror(link);
      return;
    }
    for (std::size_t k = 0; k < single.size(); ++k) {
      if (k > 0) require_one_weight(*single[k - 1], *single[k]);
      mirror(*single[k]);
    }
  }

  void require_one_weight(const Link& a, const Link& b) const {
    if (a.low != b.low || a.high != b.high || (a.line < 0) == (b.line < 0)) return;
    fail(std::max(std::abs(a.line), std::abs(b.line)),
         concat("the edge is undirected, but line ", std::min(std::abs(a.line), std::abs(b.line)),
                " lists it the other way with another weight"));
  }

  void mirror(const Link& link) {
    const std::int64_t line = std::abs(link.line);
    needs_mirror_[line] = true;
    const auto& chunks = text_->chunks;
    const auto next = std::partition_point(
        chunks.begin(), chunks.end(), [&](const auto& chunk) { return chunk.lines_before < line; });
    ++entries_before_[next - chunks.begin() - 1];
  }

  template <class Value>
  void deliver(std::size_t chunk, const EntrySink<Value>& sink) const {
    require_real_or_complex_scalar(header_, is_complex_value<Value>);
    FileEntries<Value> entries;
    for_each_edge(chunk, [&](const Edge& edge, const Cells&) {
      const Value value = edge.weight.empty() ? Value{1} : parse_cell<Value>(edge.weight, "weight");
      entries.push_back({edge.source, edge.target, value});
      if (format_.is_undirected && needs_mirror_[edge.line]) {
        entries.push_back({edge.target, edge.source, value});
      }
    });
    sink(entries_before_[chunk], entries);
  }

  std::shared_ptr<const Text> text_;
  Layout layout_;
  OpenSettings settings_;
  EdgeFormat format_;
  NodeNames* names_;
  std::unordered_map<std::string_view, std::int64_t> numbers_;
  /// By line.
  std::vector<bool> needs_mirror_;
  /// By chunk. Until all are counted, each chunk's own number.
  std::vector<std::int64_t> entries_before_;
  FileHeader header_;
};

}  // namespace

std::unique_ptr<MatrixReader> open_edge_list(const std::shared_ptr<const Text>& text,
                                             const Layout& layout, const OpenSettings& settings) {
  return std::make_unique<EdgeReader>(text, layout, settings);
}

}  // namespace lacuna::detail::delimited
