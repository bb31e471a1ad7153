#include "spy_picture.hpp"

#include "density_grid.hpp"
#include "row_lengths.hpp"
#include "svg.hpp"

#include <lacuna/detail/base/message.hpp>

#include <array>
#include <charconv>
#include <cmath>

namespace lacuna::cli {
namespace {

using detail::concat;
using Anchor = Svg::Anchor;

/// The longer side of the pattern, and the least that the shorter side is stretched to.
constexpr int plot_size = 576;
constexpr int shortest_side = 96;
/// Keeps a lone entry visible, and the picture under 400 kB.
constexpr int least_cell_size = 3;

constexpr int left = 96;
constexpr int top = 100;
constexpr int histogram_gap = 150;
constexpr int longest_bar = 180;
constexpr int bar_pitch = 20;
constexpr int histogram_width = longest_bar + 90;
constexpr int swatch_width = 24;
constexpr int legend_height = 96;
constexpr std::size_t max_title_bytes = 100;

/// From sparse to dense. The palest still stands out against an empty cell's white.
constexpr std::array shades{"#b3d3ec", "#8dbbe2", "#66a1d5", "#4486c4",
                            "#2c6aad", "#1b4f8f", "#10366d", "#081f47"};
constexpr int shade_count = shades.size();

std::string fill(const char* colour) { return concat("fill=\"", colour, "\""); }

std::string decimal(double number, std::chars_format format, int precision) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end() - 1, number, format, precision);
  return text.data();
}

std::string percent(double share) {
  return decimal(100 * share, std::chars_format::general, 3) + "%";
}

/// Shades the densities that occur, on a logarithmic scale.
struct Scale {
  explicit Scale(const DensityGrid& grid) {
    for (const double density : grid.density) {
      if (density > 0) least = std::min(least, density);
      most = std::max(most, density);
    }
  }

  /// -1 for an empty cell.
  int shade_of(double density) const {
    if (density == 0) return -1;
    if (density == most) return shade_count - 1;
    return std::min(
        static_cast<int>(shade_count * std::log(density / least) / std::log(most / least)),
        shade_count - 1);
  }

  double least = 1;
  double most = 0;
};

/// The pixels for `extent` rows or columns.
int side_for(std::int64_t extent, std::int64_t other) {
  if (extent >= other) return plot_size;
  return std::max(
      static_cast<int>(plot_size * static_cast<double>(extent) / static_cast<double>(other)),
      shortest_side);
}

/// One path for each shade, of a stroke for each run of cells.
void draw_cells(Svg& svg, const DensityGrid& grid, const Scale& scale, int width, int height) {
  std::array<std::string, shade_count> strokes;
  for (int y = 0; y < grid.down.cells; ++y) {
    for (int x = 0, end = 1; x < grid.across.cells; x = end++) {
      const int shade = scale.shade_of(grid.at(y, x));
      while (end < grid.across.cells && scale.shade_of(grid.at(y, end)) == shade) ++end;
      if (shade >= 0) strokes.at(shade) += concat("M", x, " ", y, "h", end - x);
    }
  }
  const auto pitch = [](int pixels, int cells) {
    return decimal(static_cast<double>(pixels) / cells, std::chars_format::general, 6);
  };
  for (int shade = 0; shade < shade_count; ++shade) {
    if (strokes.at(shade).empty()) continue;
    svg.path(strokes.at(shade), concat(R"(fill="none" shape-rendering="crispEdges" stroke=")",
                                       shades.at(shade), R"(" transform="translate()", left, " ",
                                       top, ") scale(", pitch(width, grid.across.cells), " ",
                                       pitch(height, grid.down.cells), ") translate(0 .5)\""));
  }
}

void draw_frame(Svg& svg, const DensityGrid& grid, int width, int height) {
  svg.rectangle(left - 1, top - 1, width + 2, height + 2, R"(fill="none" stroke="#888")");
  if (grid.across.extent > 0) svg.text(left, top - 8, "0");
  if (grid.across.extent > 1)
    svg.text(left + width, top - 8, concat(grid.across.extent - 1), Anchor::end);
  if (grid.down.extent > 0) svg.text(left - 8, top + 10, "0", Anchor::end);
  if (grid.down.extent > 1)
    svg.text(left - 8, top + height, concat(grid.down.extent - 1), Anchor::end);
}

void draw_legend(Svg& svg, const DensityGrid& grid, const Scale& scale, int y) {
  if (scale.most == 0) return;
  if (grid.down.per_cell == 1 && grid.across.per_cell == 1)
    return svg.text(left, y, "Each mark is one entry");
  svg.text(left, y,
           concat("Density in cells of ", grid.down.per_cell, " \u00d7 ", grid.across.per_cell));
  const int first = scale.least == scale.most ? shade_count - 1 : 0;
  for (int shade = first; shade < shade_count; ++shade) {
    svg.rectangle(left + (shade - first) * swatch_width, y + 8, swatch_width, 12,
                  fill(shades.at(shade)));
  }
  svg.text(left, y + 36, percent(scale.least));
  if (first == 0)
    svg.text(left + shade_count * swatch_width, y + 36, percent(scale.most), Anchor::end);
}

void draw_histogram(Svg& svg, const RowLengths& lengths, int x) {
  svg.text(x - 8, top - 8, "Row length", Anchor::end, R"(font-weight="bold")");
  svg.text(x, top - 8, "Rows", Anchor::start, R"(font-weight="bold")");
  int y = top;
  for (const RowLengths::Bin& bin : lengths.bins) {
    const int bar = static_cast<int>(lengths.bar_for(bin, longest_bar));
    svg.text(x - 8, y + 13, bin.label, Anchor::end);
    if (bar > 0) svg.rectangle(x, y + 2, bar, bar_pitch - 5, fill(shades[4]));
    svg.text(x + bar + (bar > 0 ? 6 : 0), y + 13, concat(bin.rows));
    y += bar_pitch;
  }
}

std::string summary(const Shape& shape, const RowLengths& lengths, std::int64_t entries) {
  std::string text =
      concat(shape.rank() == 3 ? concat(shape.batch(), " \u00d7 ") : "", shape.rows(), " \u00d7 ",
             shape.cols(), ", ", entries, entries == 1 ? " entry" : " entries");
  if (entries == 0) return text;
  return concat(text, " (", percent(lengths.mean / static_cast<double>(shape.cols())),
                "), row length ", lengths.shortest, " to ", lengths.longest, ", mean ",
                decimal(lengths.mean, std::chars_format::fixed, 2));
}

}  // namespace

std::string spy_picture(const std::string& title, const HostPattern& pattern) {
  const std::int64_t rows = pattern.shape.stacked_rows();
  const int width = side_for(pattern.shape.cols(), rows);
  const int height = side_for(rows, pattern.shape.cols());
  const DensityGrid grid(pattern, height / least_cell_size, width / least_cell_size);
  const Scale scale(grid);
  const RowLengths lengths(pattern.offsets, rows);

  const int histogram_height = bar_pitch * static_cast<int>(lengths.bins.size() + 1);
  Svg svg(left + plot_size + histogram_gap + histogram_width,
          top + std::max(height + legend_height, histogram_height), title);
  svg.text(left, 34,
           title.size() > max_title_bytes ? title.substr(0, max_title_bytes) + "..." : title,
           Anchor::start, R"(font-size="15" font-weight="bold")");
  svg.text(left, 56, summary(pattern.shape, lengths, pattern.offsets[rows]));
  draw_cells(svg, grid, scale, width, height);
  draw_frame(svg, grid, width, height);
  draw_legend(svg, grid, scale, top + height + 30);
  draw_histogram(svg, lengths, left + width + histogram_gap);
  return svg.document();
}

}  // namespace lacuna::cli
