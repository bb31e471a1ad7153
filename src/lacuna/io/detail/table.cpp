// A dense matrix as lines of numbers.

#include <lacuna/io/detail/delimited.hpp>

namespace lacuna::detail::delimited {
namespace {

class TableReader final : public MatrixReader {
 public:
  TableReader(std::shared_ptr<const Text> text, Layout layout, const OpenSettings& settings)
      : text_(std::move(text)), layout_(std::move(layout)) {
    header_.path = text_->path;
    if (layout_.first_row.empty()) throw FileError(header_.path, 0, "the file holds no row");
    std::vector<Survey> parts(text_->chunks.size());
    run_tasks(settings.parallel_for, parts.size(), [&](std::size_t c) { parts[c] = survey(c); });

    Survey whole;
    for (const Survey& part : parts) {
      rows_before_.push_back(whole.rows);
      whole.rows += part.rows;
      whole.last_row_line = std::max(whole.last_row_line, part.last_row_line);
      if (whole.first_gap_line == 0) whole.first_gap_line = part.first_gap_line;
      whole.spelling.append(part.spelling);
    }
    // pandas writes a row of NaN so. Skipping it would shift the rows below.
    if (whole.first_gap_line > 0 && whole.first_gap_line < whole.last_row_line) {
      throw FileError(header_.path, whole.first_gap_line,
                      "the row's cells are empty; fill them, or remove the line");
    }
    whole.spelling.require_clear_decimal_mark(header_.path, layout_.delimiter, settings);

    header_.storage = Storage::dense;
    header_.field = whole.spelling.field();
    if (whole.spelling.is_boolean()) header_.element_type = {'b', 1};
    header_.set_extents({whole.rows, static_cast<std::int64_t>(layout_.width - layout_.margin)});
    header_.max_entries = header_.listed_entries = header_.rows * header_.cols;
  }

  const FileHeader& header() const override { return header_; }

  std::int64_t read(const ForAnyValue<EntrySink>& any_sink, ParallelFor parallel_for) override {
    run_tasks(parallel_for, rows_before_.size(), [&](std::size_t chunk) {
      std::visit([&](const auto& sink) { deliver(chunk, sink); }, any_sink);
    });
    text_.reset();
    return header_.max_entries;
  }

 private:
  struct Survey {
    std::int64_t rows = 0;
    std::int64_t last_row_line = 0;
    /// The first line with nothing but delimiters and quotes.
    std::int64_t first_gap_line = 0;
    Spelling spelling;
  };

  Survey survey(std::size_t chunk) const {
    Survey found;
    for_each_row(*text_, chunk, layout_,
                 [&](const Cells& cells, std::string_view line, std::int64_t number) {
                   if (cells.empty()) {
                     if (found.first_gap_line == 0 && is_gap(line)) found.first_gap_line = number;
                     return;
                   }
                   layout_.require_fit(cells);
                   for (std::size_t column = layout_.margin; column < layout_.width; ++column) {
                     found.spelling.note(cell_at(cells, column), number, "value");
                   }
                   ++found.rows;
                   found.last_row_line = number;
                 });
    return found;
  }

  static bool is_gap(std::string_view line) {
    return line.find_first_of(",;\"\t") != std::string_view::npos &&
           line.find_first_of("#%") == std::string_view::npos;
  }

  template <class Value>
  void deliver(std::size_t chunk, const EntrySink<Value>& sink) const {
    require_real_or_complex_scalar(header_, is_complex_value<Value>);
    FileEntries<Value> entries;
    std::int64_t row = rows_before_[chunk];
    for_each_row(*text_, chunk, layout_, [&](const Cells& cells, std::string_view, std::int64_t) {
      if (cells.empty()) return;
      for (std::int64_t col = 0; col < header_.cols; ++col) {
        entries.push_back({row, col, parse_cell<Value>(cells[layout_.margin + col], "value")});
      }
      ++row;
    });
    sink(rows_before_[chunk] * header_.cols, entries);
  }

  std::shared_ptr<const Text> text_;
  Layout layout_;
  /// By chunk.
  std::vector<std::int64_t> rows_before_;
  FileHeader header_;
};

}  // namespace

std::unique_ptr<MatrixReader> open_table(const std::shared_ptr<const Text>& text,
                                         const Layout& layout, const OpenSettings& settings) {
  return std::make_unique<TableReader>(text, layout, settings);
}

}  // namespace lacuna::detail::delimited
