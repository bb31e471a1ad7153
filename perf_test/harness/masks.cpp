#include <harness/matrices.hpp>
#include <harness/random.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace lacuna::bench {
namespace masks {

using Neighbours = std::vector<std::vector<int>>;

/// `fill(row, columns)` appends a row's columns, in ascending order.
template <class Fill>
CsrPattern<> pattern_by_rows(int order, const Fill& fill) {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  for (int row = 0; row < order; ++row) {
    fill(row, columns);
    offsets.push_back(static_cast<int>(columns.size()));
  }
  return {Exec(), Shape(order, order), test::to_device<int>(offsets),
          test::to_device<int>(columns)};
}

/// An icosahedron whose triangles are each split in four, `splits` times.
Neighbours icosphere(int splits) {
  std::vector<std::array<int, 3>> faces;
  for (int k = 0; k < 5; ++k) {
    const int next = (k + 1) % 5;
    faces.insert(faces.end(),
                 {{10, k, next}, {k, 5 + k, next}, {next, 5 + k, 5 + next}, {11, 5 + next, 5 + k}});
  }
  int nodes = 12;
  for (int split = 0; split < splits; ++split) {
    std::map<std::pair<int, int>, int> middles;
    const auto middle = [&](int a, int b) {
      const auto [found, is_new] = middles.emplace(std::minmax(a, b), nodes);
      nodes += int{is_new};
      return found->second;
    };
    for (const auto& [a, b, c] : std::exchange(faces, {})) {
      const int ab = middle(a, b);
      const int bc = middle(b, c);
      const int ca = middle(c, a);
      faces.insert(faces.end(), {{a, ab, ca}, {b, bc, ab}, {c, ca, bc}, {ab, bc, ca}});
    }
  }
  // The faces all turn the same way, so each edge comes once in each direction.
  Neighbours neighbours(nodes);
  for (const auto& face : faces) {
    for (int k = 0; k < 3; ++k) neighbours[face[k]].push_back(face[(k + 1) % 3]);
  }
  return neighbours;
}

/// The nodes within `hops` of `start`, nearest first. `distances` must be all -1, and stays so.
std::vector<int> reached(const Neighbours& neighbours, int start, int hops,
                         std::vector<int>& distances) {
  std::vector<int> found{start};
  distances[start] = 0;
  for (std::size_t next = 0; next < found.size() && distances[found[next]] < hops; ++next) {
    for (const int other : neighbours[found[next]]) {
      if (distances[other] >= 0) continue;
      distances[other] = distances[found[next]] + 1;
      found.push_back(other);
    }
  }
  for (const int node : found) distances[node] = -1;
  return found;
}

/// In reverse Cuthill-McKee order, as the weather models have it.
CsrPattern<> hop_mask(int splits, int hops) {
  const Neighbours neighbours = icosphere(splits);
  const auto order = static_cast<int>(neighbours.size());
  std::vector<int> distances(order, -1);
  std::vector<int> nodes = reached(neighbours, 0, order, distances);
  std::reverse(nodes.begin(), nodes.end());
  std::vector<int> numbers(order);
  for (int k = 0; k < order; ++k) numbers[nodes[k]] = k;
  // Bits put a row in order far sooner than a sort would.
  std::vector<std::uint64_t> bits(order / 64 + 1);
  return pattern_by_rows(order, [&](int row, std::vector<int>& columns) {
    for (const int node : reached(neighbours, nodes[row], hops, distances)) {
      bits[numbers[node] / 64] |= std::uint64_t{1} << numbers[node] % 64;
    }
    for (int word = 0; word <= order / 64; ++word) {
      for (; bits[word] != 0; bits[word] &= bits[word] - 1)
        columns.push_back(64 * word + __builtin_ctzll(bits[word]));
    }
  });
}

template <class Has>
CsrPattern<> sequence_mask(const Has& has) {
  constexpr int length = 8192;
  return pattern_by_rows(length, [&](int row, std::vector<int>& columns) {
    for (int column = 0; column < length; ++column) {
      if (has(row, column)) columns.push_back(column);
    }
  });
}

}  // namespace masks

CsrPattern<> generate_mask(const std::string& name) {
  using namespace masks;
  if (name == "gencast") return hop_mask(6, 16);
  if (name == "weathernext") return hop_mask(6, 32);
  if (name == "mini") return hop_mask(5, 16);
  if (name == "mesh_1_hop") return hop_mask(on_gpu ? 6 : 5, 1);
  if (name == "mesh_2_hops") return hop_mask(on_gpu ? 6 : 5, 2);
  if (name == "window") return sequence_mask([](int i, int j) { return std::abs(i - j) <= 256; });
  if (name == "causal") return sequence_mask([](int i, int j) { return j <= i; });
  if (name == "blocks") {
    return sequence_mask([](int i, int j) {
      return i / 64 == j / 64 || random_fraction(i / 64 * 128 + j / 64) < 0.05;
    });
  }
  if (name == "pruned") {
    constexpr int order = 4096;
    return pattern_by_rows(order, [](int row, std::vector<int>& columns) {
      for (int column = 0; column < order; ++column) {
        if (random_fraction(row * order + column) < 0.3) columns.push_back(column);
      }
    });
  }
  return generate_matrix(name).pattern();
}

}  // namespace lacuna::bench
