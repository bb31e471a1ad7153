#pragma once

#include <lacuna/io/detail/delimited.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace lacuna::detail::delimited {

/// What an edge list's comments and header, and the settings, say about its lines.
struct EdgeFormat {
  /// Throws FileError if they leave the columns open.
  EdgeFormat(const Text& text, const Layout& layout, const OpenSettings& settings);

  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  /// Gephi's column of "Directed" or "Undirected".
  std::optional<std::size_t> direction;
  /// Ignored for holding text. A number in one of them might be a weight, and is refused.
  std::vector<std::size_t> remarks;

  std::int64_t first_node = 0;
  bool is_undirected = false;
  /// Sources and targets are different things, and are counted apart.
  bool is_bipartite = false;
  /// A pair of nodes may have several edges, listed in either direction.
  bool is_multigraph = false;
  /// A line may have a weight and a time, or not.
  bool is_konect = false;

  /// The counts that the comments state.
  std::optional<std::int64_t> rows;
  std::optional<std::int64_t> cols;
  std::int64_t edges = 0;
};

}  // namespace lacuna::detail::delimited
