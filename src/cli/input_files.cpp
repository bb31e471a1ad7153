#include "input_files.hpp"

#include "commands.hpp"
#include "progress_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

namespace lacuna::cli {
namespace {

using Readings = std::vector<detail::Reading>;
/// Which reading of each input.
using Choice = std::vector<std::size_t>;

detail::OpenSettings settings_for(const Input& input) {
  TextOptions& text = text_options;
  NodeNames* const names = text.node_names ? &*text.node_names : nullptr;
  const ReadOptions options{
      text.base, text.decimal_mark,        text.direction,          text.columns,
      names,     text.formats[input.name], text.headers[input.name]};
  detail::OpenSettings settings{options, on_threads, input.expected, {}, input.name};
  if (isatty(STDERR_FILENO) != 0) {
    settings.progress = [line = std::make_shared<ProgressLine>(std::cerr, input.path)](
                            std::int64_t done, std::int64_t total) { line->update(done, total); };
  }
  return settings;
}

Readings readings_of(const std::vector<Input>& inputs, std::size_t index) {
  Input input = inputs[index];
  for (std::size_t earlier = 0; earlier < index; ++earlier) {
    if (inputs[earlier].path != input.path) continue;
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(input.path, unknown)) {
      throw FileError(input.path, 0,
                      detail::concat("can be read only once, so it cannot be both ",
                                     inputs[earlier].name, " and ", input.name));
    }
    // One file is one matrix.
    if (inputs[earlier].expected == Storage::sparse) input.expected = Storage::sparse;
  }
  return detail::open_readings(detail::open_file(input.path), settings_for(input));
}

/// Whether there was another.
bool advance(Choice& choice, const std::vector<Readings>& all) {
  for (std::size_t k = 0; k < choice.size(); ++k) {
    if (++choice[k] < all[k].size()) return true;
    choice[k] = 0;
  }
  return false;
}

Choice choose(const std::vector<Readings>& all, const std::function<void(const Headers&)>& check) {
  Choice choice(all.size());
  Choice fitting;
  std::string fault;
  int tried = 0;
  do {
    Headers headers;
    for (std::size_t k = 0; k < all.size(); ++k)
      headers.push_back(all[k][choice[k]].reader->header());
    try {
      check(headers);
    } catch (const ShapeError& error) {
      if (tried++ == 0) fault = error.what();
      continue;
    }
    for (std::size_t k = 0; k < fitting.size(); ++k) {
      if (fitting[k] != choice[k]) detail::refuse_to_choose(all[k][fitting[k]], all[k][choice[k]]);
    }
    fitting = choice;
  } while (advance(choice, all));
  if (!fitting.empty()) return fitting;
  throw ShapeError(fault + (tried > 1 ? "; no other reading of the text fits either" : ""));
}

}  // namespace

InputFile open_input(const std::string& path) {
  return detail::open_matrix(path, settings_for({"", path, Storage::sparse}));
}

std::vector<InputFile> open_inputs(const std::vector<Input>& inputs,
                                   const std::function<void(const Headers&)>& check) {
  std::vector<Readings> all;
  all.reserve(inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) all.push_back(readings_of(inputs, k));
  const Choice choice = choose(all, check);
  std::vector<InputFile> files;
  files.reserve(all.size());
  for (std::size_t k = 0; k < all.size(); ++k) files.push_back(std::move(all[k][choice[k]].reader));

  const detail::OpenSettings settings = settings_for(inputs[0]);
  const auto is_edge_list = [](const InputFile& file) { return file->header().is_edge_list; };
  if (settings.asks_for_edges() && std::none_of(files.begin(), files.end(), is_edge_list)) {
    detail::refuse_edge_settings(inputs[0].path, settings);
  }
  return files;
}

std::vector<double> read_row_major(detail::MatrixReader& file) {
  const detail::FileHeader& header = file.header();
  detail::require_memory(header, static_cast<double>(header.stacked_rows()) *
                                     static_cast<double>(header.cols) * sizeof(double));
  std::vector<double> elements(header.stacked_rows() * header.cols);
  const detail::EntrySink<double> sink = [&](std::int64_t, const auto& entries) {
    for (const auto& [row, col, value] : entries) elements[row * header.cols + col] += value;
  };
  // Only a sparse file may give one position twice.
  file.read(sink, header.storage == Storage::dense ? on_threads : detail::run_in_sequence);
  return elements;
}

void require_shapes(bool fit, const detail::FileHeader& a, const detail::FileHeader& b,
                    const char* rule) {
  if (fit) return;
  const auto shape = [](const detail::FileHeader& header) {
    const detail::Extents matrix{header.rows, header.cols};
    return detail::concat(header.path, " is ",
                          detail::extents_text(header.rank() > 2 ? header.extents : matrix));
  };
  throw ShapeError(detail::concat(shape(a), " and ", shape(b), ", but ", rule));
}

}  // namespace lacuna::cli
