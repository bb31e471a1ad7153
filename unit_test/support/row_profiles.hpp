#pragma once

// Row lengths that between them reach every path of the row primitives.

#include "support/dice.hpp"

#include <lacuna/detail/rows/tiles.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace lacuna::test {

struct RowProfile {
  std::vector<std::int64_t> offsets() const {
    std::vector<std::int64_t> result(lengths.size() + 1);
    std::partial_sum(lengths.begin(), lengths.end(), result.begin() + 1);
    return result;
  }

  std::int64_t longest() const {
    return lengths.empty() ? 0 : *std::max_element(lengths.begin(), lengths.end());
  }

  std::string name;
  std::vector<std::int64_t> lengths;
};

/// Sized by the tiles they are to be cut into: pass `detail::tiles_for<Memory>` for an operator.
inline std::vector<RowProfile> row_profiles(detail::TileGeometry tiles) {
  using Lengths = std::vector<std::int64_t>;
  const std::int64_t pitch = tiles.pitch();
  std::mt19937_64 random(1);
  const auto drawn = [&](std::int64_t rows, const auto& draw) {
    Lengths lengths(rows);
    for (auto& length : lengths) length = static_cast<std::int64_t>(draw());
    return lengths;
  };

  Lengths arrow(3 * pitch, 2);
  arrow.front() = 5 * pitch + 3;
  Lengths gaps(7 * pitch, 0);
  gaps[2 * pitch] = 3;
  gaps[2 * pitch + 1] = 2 * pitch;
  gaps[5 * pitch] = 1;
  Lengths edges;
  for (const std::int64_t edge : {std::int64_t{tiles.slack}, pitch, std::int64_t{tiles.capacity},
                                  2 * pitch, pitch + tiles.capacity}) {
    for (std::int64_t length = edge - 1; length <= edge + 2; ++length) edges.push_back(length);
  }
  Lengths ramp(70);
  std::iota(ramp.begin(), ramp.end(), 0);

  std::vector<RowProfile> profiles{
      {"no rows", {}},
      {"one empty row", {0}},
      {"one entry", {1}},
      {"only empty rows", Lengths(2 * pitch + 1, 0)},
      {"rows of one", Lengths(2 * pitch + 1, 1)},
      {"a row that fills a tile", {pitch - 1, pitch, 1}},
      {"a row that begins just inside the slack", {pitch - tiles.slack - 1, pitch + tiles.slack}},
      {"a row that begins just outside it", {pitch - tiles.slack - 2, pitch + tiles.slack}},
      {"every short length", ramp},
      {"lengths at the edges", edges},
      {"short rows", drawn(pitch, [&] { return random() % 9; })},
      {"power law", drawn(400, [&] { return 4 * pitch / (1 + random() % 200) * (random() % 2); })},
      {"arrow", arrow},
      {"long runs of empty rows", gaps},
      {"a row of more pieces than one join takes", {2, 260 * pitch, 0, 5}},
  };
  for (Dice& dice : seeded_dice()) {
    const int rows = dice.size(3 * tiles.pitch());
    profiles.push_back({dice.name(), random_row_lengths(dice, rows, tiles.pitch())});
  }
  return profiles;
}

}  // namespace lacuna::test
