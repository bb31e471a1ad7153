#include <harness/matrices.hpp>
#include <harness/random.hpp>

#include <lacuna/sparse/coo.hpp>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace generators {

// A generator maps each of `count` candidates to a position. Duplicates merge, so an unwanted
// candidate goes to a position that is stored anyway.

struct Place {
  int row;
  int column;
};

struct Stencil {
  Shape shape() const { return {count() / 27, count() / 27}; }
  std::int64_t count() const { return std::int64_t{27} * side * side * side; }
  KOKKOS_FUNCTION Place operator()(std::int64_t k) const {
    const auto row = static_cast<int>(k / 27);
    int column = 0;
    for (int stride = 1, step = 1; step < 27; stride *= side, step *= 3) {
      const int coordinate = row / stride % side + static_cast<int>(k / step % 3) - 1;
      if (coordinate < 0 || coordinate >= side) return {row, row};
      column += coordinate * stride;
    }
    return {row, column};
  }
  int side;
};

/// The same with its nodes renumbered, as if at random.
struct ShuffledStencil : Stencil {
  KOKKOS_FUNCTION Place operator()(std::int64_t k) const {
    const Place place = Stencil::operator()(k);
    return {renumbered(place.row), renumbered(place.column)};
  }
  /// A bijection of the next power of two, repeated until it lands on a node.
  KOKKOS_FUNCTION int renumbered(int node) const {
    const auto nodes = static_cast<std::uint32_t>(side * side * side);
    std::uint32_t mask = 1;
    while (mask < nodes - 1) mask = 2 * mask + 1;
    auto x = static_cast<std::uint32_t>(node);
    do {
      for (int round = 0; round < 3; ++round) x = ((x ^ x >> 7) * 0x9e3779b9U + 1) & mask;
    } while (x >= nodes);
    return static_cast<int>(x);
  }
};

/// 2^scale rows, and 16 candidates for each.
struct Graph {
  Shape shape() const { return {1 << scale, 1 << scale}; }
  std::int64_t count() const { return std::int64_t{16} << scale; }
  int scale;
};

struct Uniform : Graph {
  KOKKOS_FUNCTION Place operator()(std::int64_t k) const {
    return {random_bits(2 * k) >> (31 - scale), random_bits(2 * k + 1) >> (31 - scale)};
  }
};

/// R-MAT with the Graph 500 probabilities: 0.57, 0.19, 0.19, 0.05.
struct Rmat : Graph {
  KOKKOS_FUNCTION Place operator()(std::int64_t k) const {
    Place place{0, 0};
    for (int level = 0; level < scale; ++level) {
      const double u = random_fraction(k * scale + level);
      place = {2 * place.row + int{u >= 0.76},
               2 * place.column + (int{u >= 0.57} ^ int{u >= 0.76} ^ int{u >= 0.95})};
    }
    return place;
  }
};

struct Arrow : Graph {
  std::int64_t count() const { return std::int64_t{3} << scale; }
  KOKKOS_FUNCTION Place operator()(std::int64_t k) const {
    const auto i = static_cast<int>(k / 3);
    return {k % 3 == 0 ? 0 : i, k % 3 == 1 ? 0 : i};
  }
};

/// Members of 32 x 32, each between empty and a quarter full.
struct Batch {
  Shape shape() const { return {members, 32, 32}; }
  std::int64_t count() const { return std::int64_t{1024} * members; }
  KOKKOS_FUNCTION Place operator()(std::int64_t k) const {
    if (random_fraction(2 * k) >= random_fraction(k / 1024 * 2 + 1) / 4) return {0, 0};
    return {static_cast<int>(k / 32), static_cast<int>(k % 32)};
  }
  int members;
};

struct WritePlace {
  KOKKOS_FUNCTION void operator()(std::int64_t k, Place place) const {
    rows[k] = place.row;
    columns[k] = place.column;
    values[k] = 1;
  }
  int* rows;
  int* columns;
  float* values;
};

template <class Generator>
Matrix build(const Generator& generator) {
  const Exec exec;
  const std::int64_t count = generator.count();
  const auto rows = uninitialised<int>(count);
  const auto columns = uninitialised<int>(count);
  const auto values = uninitialised<float>(count);
  detail::for_each_index(exec, "bench::generate", count,
                         detail::PlainMap<Generator, WritePlace>{
                             generator, {rows.data(), columns.data(), values.data()}});
  const auto matrix = to_csr(exec, CooMatrix(generator.shape(), rows, columns, values));
  return with_random_values<float>(matrix.pattern(), 1);
}

}  // namespace generators

std::vector<std::string> generated_names() {
  return {"stencil", "uniform", "rmat", "arrow", "batch"};
}

Matrix generate_matrix(const std::string& name, double size) {
  using namespace generators;
  const auto rounded = [](double x) { return static_cast<int>(std::lround(x)); };
  const Graph graph{(on_gpu ? 22 : 20) + rounded(std::log2(size))};
  const Stencil stencil{rounded((on_gpu ? 128 : 80) * std::cbrt(size))};
  if (name == "stencil") return build(stencil);
  if (name == "shuffled_stencil") return build(ShuffledStencil{stencil});
  if (name == "uniform") return build(Uniform{graph});
  if (name == "rmat") return build(Rmat{graph});
  if (name == "arrow") return build(Arrow{graph});
  if (name == "batch") return generate_batch(rounded((on_gpu ? 100000 : 25000) * size));
  throw ArgumentError("no generated matrix is called " + name);
}

Matrix generate_matrix_to_square(const std::string& name) {
  using namespace generators;
  if (name == "stencil") return build(Stencil{on_gpu ? 64 : 40});
  if (name == "uniform") return build(Uniform{{on_gpu ? 18 : 16}});
  if (name == "rmat") return build(Rmat{{on_gpu ? 16 : 14}});
  if (name == "arrow") return build(Arrow{{on_gpu ? 13 : 12}});
  return generate_matrix(name);
}

Matrix generate_batch(int members) { return build(generators::Batch{members}); }

}  // namespace lacuna::bench
