#include "commands.hpp"
#include "exact_values.hpp"
#include "input_files.hpp"
#include "matrix_file.hpp"

#include <lacuna/io/detail/output.hpp>
#include <lacuna/sparse/locality_order.hpp>
#include <lacuna/sparse/permute.hpp>

#include <string>
#include <utility>
#include <vector>

namespace lacuna::cli {
namespace {

void write_order(const std::string& path, const std::vector<std::int64_t>& order) {
  const int first = text_options.base == IndexBase::one ? 1 : 0;
  std::string lines;
  for (const std::int64_t row : order) lines += std::to_string(first + row) + "\n";
  detail::PieceWriter file(path, detail::run_in_sequence);
  file.write(1, [&](std::size_t) { return lines; });
  file.commit();
}

/// The names of --renumber keep their rows.
void reorder_names(const std::vector<std::int64_t>& order) {
  if (!text_options.node_names || text_options.node_names->empty()) return;
  const NodeNames old = *text_options.node_names;
  for (std::size_t i = 0; i < order.size(); ++i) text_options.node_names->at(i) = old.at(order[i]);
}

}  // namespace

void run(const ReorderArguments& arguments) {
  InputFile file = open_input(arguments.input);
  const detail::FileHeader header = file->header();
  if (arguments.order.empty() &&
      copy_if_empty(*file, arguments.output, header.extents, header.element_type)) {
    return;
  }
  file = without_stored_false(std::move(file), arguments.output);
  load_exactly(*file, [&](const auto& matrix, Field field) {
    const auto order = locality_order(Exec(), matrix.pattern());
    const std::vector<std::int64_t> rows = on_host(order);
    // It comes first: the matrix may replace its input, and is of no use without its order.
    if (!arguments.order.empty()) write_order(arguments.order, rows);
    reorder_names(rows);
    const bool is_square = matrix.shape().rows() == matrix.shape().cols();
    save(arguments.output,
         permute(Exec(), matrix, order, is_square ? Permute::both : Permute::rows), header.storage,
         {field_for(arguments.output, field), header.element_type}, header.extents);
  });
}

}  // namespace lacuna::cli
