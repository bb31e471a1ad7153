#include "blas/operands.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace lacuna::test {
namespace {

Csr with_random_values(const Coo& positions, unsigned seed, int sets = 1) {
  return {positions.shape, reference::compress_rows(positions.rows, positions.shape.stacked_rows()),
          positions.columns, random_integers(sets * positions.nnz(), seed), sets};
}

void append(Coo& positions, std::int64_t row, std::int64_t column) {
  positions.rows.push_back(row);
  positions.columns.push_back(column);
}

}  // namespace

std::vector<Sample> narrow_samples(Order order, int sets) {
  auto result = samples(order, sets);
  const auto is_wide = [](const Sample& sample) { return sample.matrix.shape.cols() > 1 << 24; };
  result.erase(std::remove_if(result.begin(), result.end(), is_wide), result.end());
  return result;
}

Csr random_sparse(const Shape& shape, double density, unsigned seed, int sets) {
  std::mt19937 random(seed);
  Coo positions{shape, {}, {}, {}};
  for (std::int64_t i = 0; i < shape.stacked_rows() * shape.cols(); ++i) {
    if (static_cast<double>(random()) < density * 0x1p32) {
      append(positions, i / shape.cols(), i % shape.cols());
    }
  }
  return with_random_values(positions, seed, sets);
}

Csr arrow(std::int64_t order) {
  Coo positions{{order, order}, {}, {}, {}};
  for (std::int64_t column = 0; column < order; ++column) append(positions, 0, column);
  for (std::int64_t row = 1; row < order; ++row) {
    append(positions, row, 0);
    append(positions, row, row);
  }
  return with_random_values(positions, 1);
}

Csr stencil(std::int64_t side) {
  const std::int64_t order = side * side * side;
  Coo positions{{order, order}, {}, {}, {}};
  for (std::int64_t row = 0; row < order; ++row) {
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const std::int64_t z = row / side / side + neighbour / 9 - 1;
      const std::int64_t y = row / side % side + neighbour / 3 % 3 - 1;
      const std::int64_t x = row % side + neighbour % 3 - 1;
      if (std::min({x, y, z}) >= 0 && std::max({x, y, z}) < side) {
        append(positions, row, (z * side + y) * side + x);
      }
    }
  }
  return with_random_values(positions, 2);
}

Csr pattern_where(const Shape& shape, const std::function<bool(int, int, int)>& has, int sets) {
  Coo positions{shape, {}, {}, {}};
  const auto rows = static_cast<int>(shape.rows());
  for (int row = 0; row < shape.stacked_rows(); ++row) {
    for (int column = 0; column < shape.cols(); ++column) {
      if (has(row / rows, row % rows, column)) append(positions, row, column);
    }
  }
  return with_random_values(positions, 3, sets);
}

Csr ragged_band(const Shape& shape, int sets) {
  const auto has = [](int member, int i, int j) {
    return i != 21 + member &&
           (j < 64 && i < 20 ? true : std::abs(i - j) < 30 && (i * 7 + j * j + member) % 5 != 0);
  };
  return pattern_where(shape, has, sets);
}

Csr disordered_band() {
  Csr band = ragged_band({150, 140});
  band.columns[band.offsets[140]] = band.columns[band.offsets[140] + 1];
  for (int row = 0; row < 150; ++row) {
    std::shuffle(band.columns.begin() + band.offsets[row],
                 band.columns.begin() + band.offsets[row + 1], std::mt19937(row));
  }
  return band;
}

Csr shuffled_grid(int side, int reach) {
  std::vector<int> points(std::size_t{1} * side * side);
  std::iota(points.begin(), points.end(), 0);
  std::shuffle(points.begin(), points.end(), std::mt19937(1));
  return pattern_where({size_of(points), size_of(points)}, [&](int /*member*/, int i, int j) {
    return std::abs(points[i] / side - points[j] / side) <= reach &&
           std::abs(points[i] % side - points[j] % side) <= reach;
  });
}

DenseOperand random_operand(std::int64_t members, std::int64_t rows, std::int64_t heads,
                            std::int64_t features, unsigned seed) {
  return {members, rows, heads, features, random_integers(members * rows * heads * features, seed)};
}

}  // namespace lacuna::test
