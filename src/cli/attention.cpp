#include "commands.hpp"
#include "input_files.hpp"
#include "mask.hpp"
#include "matrix_file.hpp"

#include <lacuna/error.hpp>
#include <lacuna/sparse/attention.hpp>

#include <vector>

namespace lacuna::cli {
namespace {

using Memory = Exec::memory_space;
using Vectors = Kokkos::View<double****, Kokkos::LayoutRight, Memory>;
using Bias = AttentionBias<double, std::int64_t, std::int64_t, Memory>;

struct Axes {
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t heads;
  std::int64_t features;
};

/// The axes that the library gives a View of the file's rank; `heads` divides the last one further.
Axes axes_in(const detail::FileHeader& file, const detail::FileHeader& pattern,
             std::int64_t heads) {
  const detail::Extents& n = file.extents;
  Axes axes{1, file.rows, 1, file.cols};
  if (file.rank() == 4) axes = {n[0], n[1], n[2], n[3]};
  if (file.rank() == 3) {
    axes = pattern.rank() == 3 ? Axes{n[0], n[1], 1, n[2]} : Axes{1, n[0], n[1], n[2]};
  }
  if (file.rank() > 4 || axes.features % heads != 0) {
    throw ShapeError(detail::concat(file.path, " is ", detail::extents_text(n), ", but ",
                                    file.rank() > 4 ? "the axes are [batch][row][head][feature]"
                                                    : "--heads must divide its columns"));
  }
  return {axes.batch, axes.rows, axes.features == 0 ? axes.heads : axes.heads * heads,
          axes.features / heads};
}

void check_shapes(const Headers& files, std::int64_t heads) {
  const detail::FileHeader& pattern = files[0];
  const Axes q = axes_in(files[1], pattern, heads);
  const Axes k = axes_in(files[2], pattern, heads);
  const Axes v = axes_in(files[3], pattern, heads);
  require_shapes(pattern.rank() <= 3 && (pattern.batch == 1 || pattern.batch == q.batch), pattern,
                 files[1], "the pattern must be one matrix, or one for each member of Q's batch");
  require_shapes(
      q.rows == pattern.rows, pattern, files[1],
      "Q needs a row for each row of the pattern, in the axes [batch][row][head][feature]");
  require_shapes(k.rows == pattern.cols, pattern, files[2],
                 "K needs a row for each column of the pattern");
  require_shapes(k.features == q.features, files[1], files[2], "Q and K need equally many columns");
  require_shapes(v.rows == k.rows, files[2], files[3], "K and V need equally many rows");
  const char* const alike = "Q, K and V need the same batch and heads";
  require_shapes(k.batch == q.batch && k.heads == q.heads, files[1], files[2], alike);
  require_shapes(v.batch == q.batch && v.heads == q.heads, files[1], files[3], alike);
}

Vectors allocate_vectors(const Axes& axes) {
  return detail::allocate_view<Vectors>(Exec(), "lacuna::attention::vectors", axes.batch, axes.rows,
                                        axes.heads, axes.features);
}

Vectors load_vectors(detail::MatrixReader& file, const Axes& axes) {
  const std::vector<double> elements = read_row_major(file);
  Vectors vectors = allocate_vectors(axes);
  detail::transfer<Memory, Kokkos::HostSpace>(Exec(), vectors.data(), elements.data(),
                                              elements.size() * sizeof(double));
  return vectors;
}

/// Overwrites the matrix's values.
Bias bias_from(const Matrix<double>& matrix, const detail::FileHeader& header, Mask mask) {
  std::vector<double> values = on_host(matrix.values());
  if (!turn_into_bias(values, header, mask)) return {};
  detail::transfer<Memory, Kokkos::HostSpace>(Exec(), matrix.values().data(), values.data(),
                                              values.size() * sizeof(double));
  return Bias(matrix);
}

}  // namespace

void run(const AttentionArguments& arguments) {
  const auto files = open_inputs({{"PATTERN", arguments.pattern, Storage::sparse},
                                  {"Q", arguments.q, Storage::dense},
                                  {"K", arguments.k, Storage::dense},
                                  {"V", arguments.v, Storage::dense}},
                                 [&](const Headers& all) { check_shapes(all, arguments.heads); });
  const detail::FileHeader& header = files[0]->header();
  const bool ignores_values =
      arguments.mask == Mask::pattern ||
      (arguments.mask == Mask::automatic && header.storage == Storage::sparse);
  for (const InputFile& file : files) {
    if (file->header().field == Field::complex && !(file == files[0] && ignores_values)) {
      throw FileError(file->header().path, 0,
                      "attention needs real values, and the file is complex");
    }
  }

  Matrix<double>::pattern_type pattern;
  Bias bias;
  if (header.field == Field::complex) {
    pattern = load<Complex>(*files[0]).pattern();
  } else {
    const Matrix<double> matrix = load<double>(*files[0]);
    pattern = matrix.pattern();
    bias = bias_from(matrix, header, arguments.mask);
  }
  const auto axes = [&](int k) { return axes_in(files[k]->header(), header, arguments.heads); };
  const Vectors q = load_vectors(*files[1], axes(1));
  const Vectors k = load_vectors(*files[2], axes(2));
  const Vectors v = load_vectors(*files[3], axes(3));
  const Vectors out =
      allocate_vectors({axes(1).batch, axes(1).rows, axes(1).heads, axes(3).features});
  const AttentionScale scale =
      arguments.scale ? AttentionScale(*arguments.scale) : AttentionScale();
  const Exec exec;
  if (out.size() > 0) attention(exec, pattern, q, k, v, out, {scale, bias});

  // Those of Q, with the width of V.
  detail::Extents extents = files[1]->header().extents;
  if (extents.size() < 2) extents.resize(2, 1);
  extents.back() = files[3]->header().cols;
  detail::write_elements<Memory>(exec, arguments.output, out.data(), extents,
                                 detail::packed_strides(extents, detail::Order::row_major), {});
}

}  // namespace lacuna::cli
