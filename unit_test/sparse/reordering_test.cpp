#include "blas/operands.hpp"

#include <lacuna/sparse/locality_order.hpp>
#include <lacuna/sparse/permute.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

namespace lacuna::test::reordering {
namespace {

Indices random_orders(std::int64_t members, std::int64_t extent) {
  Indices order(members * extent);
  for (std::int64_t member = 0; member < members; ++member) {
    const auto first = order.begin() + member * extent;
    std::iota(first, first + extent, 0);
    std::shuffle(first, first + extent, std::mt19937(member));
  }
  return order;
}

Csr permuted(const Csr& a, const Indices& order, Permute axes) {
  const std::int64_t rows = a.shape.rows();
  const std::int64_t extent = axes == Permute::columns ? a.shape.cols() : rows;
  Indices places(order.size());
  for (std::int64_t i = 0; i < size_of(order); ++i)
    places[i / extent * extent + order[i]] = i % extent;
  Csr result{a.shape, {0}, {}, {}, a.sets};
  Indices sources;
  for (std::int64_t row = 0; row < a.shape.stacked_rows(); ++row) {
    const std::int64_t first = size_of(order) == extent ? 0 : row / rows * extent;
    const std::int64_t from =
        axes == Permute::columns ? row : row / rows * rows + order[first + row % rows];
    std::vector<std::pair<std::int64_t, std::int64_t>> entries;
    for (std::int64_t k = a.offsets[from]; k < a.offsets[from + 1]; ++k) {
      entries.emplace_back(axes == Permute::rows ? a.columns[k] : places[first + a.columns[k]], k);
    }
    if (axes != Permute::rows) std::sort(entries.begin(), entries.end());
    for (const auto& [column, k] : entries) {
      result.columns.push_back(column);
      sources.push_back(k);
    }
    result.offsets.push_back(result.nnz());
  }
  for (int set = 0; set < a.sets; ++set) {
    for (const std::int64_t k : sources) result.values.push_back(a.values[set * a.nnz() + k]);
  }
  return result;
}

template <class Matrix>
class Permutations : public testing::Test {};
TYPED_TEST_SUITE(Permutations, Matrices);

TYPED_TEST(Permutations, MoveRowsColumnsOrBothInEveryMember) {
  auto all = narrow_samples(Order::repeated_and_shuffled, 2);
  all.push_back({"square members", ragged_band({3, 50, 50}, 2)});
  all.push_back({"arrow", arrow(700)});
  for (const auto& [name, sample] : all) {
    const Csr matrix = kept<typename TypeParam::value_type>(sample);
    const Shape& shape = matrix.shape;
    const auto a = device_csr<TypeParam>(matrix);
    for (const Permute axes : {Permute::both, Permute::rows, Permute::columns}) {
      const std::int64_t extent = axes == Permute::columns ? shape.cols() : shape.rows();
      if ((axes == Permute::both && shape.rows() != shape.cols()) || extent > 100000) continue;
      for (const std::int64_t members : std::set<std::int64_t>{1, shape.batch()}) {
        SCOPED_TRACE(detail::concat(name, ", axes ", static_cast<int>(axes), ", ", members));
        const Indices order = random_orders(members, extent);
        const auto given = to_device<typename TypeParam::ordinal_type>(order);
        const Csr expected = permuted(matrix, order, axes);
        expect_equal(host_csr(permute(Exec(), a, given, axes)), expected);
        expect_indices(host_indices(permute(Exec(), a.pattern(), given, axes).columns()),
                       expected.columns);
      }
    }
  }
}

TEST(Permute, TakesRowIFromRowOrderI) {
  const auto a = device_csr<CsrMatrix<half>>({{3, 3}, {0, 2, 2, 3}, {0, 1, 2}, {1, 2, 3}});
  const auto b = permute(Exec(), a, to_device<int>(Indices{1, 2, 0}));
  expect_equal(host_csr(b), {{3, 3}, {0, 0, 1, 3}, {1, 0, 2}, {3, 2, 1}});
  EXPECT_TRUE(b.pattern().is_canonical());
}

TEST(Permute, RefusesWhatIsNoPermutation) {
  const auto a = device_csr(random_sparse({2, 3, 4}, 0.5, 1));
  const auto refuses = [&](const char* text, const Indices& order, Permute axes) {
    expect_refusal(text, [&] { (void)permute(Exec(), a, to_device<int>(order), axes); });
  };
  refuses("ShapeError: lacuna::permute: a is 2 x 3 x 4, which is not square", {0, 1, 2},
          Permute::both);
  refuses("ShapeError: lacuna::permute: order has 3 elements but a has 4 columns in each of 2",
          {0, 1, 2}, Permute::columns);
  refuses("IndexError at 4: lacuna::permute: order[4] is 3 but must be in [0, 3)",
          {0, 1, 2, 0, 3, -1}, Permute::rows);
  refuses("ArgumentError: lacuna::permute: order[5] is 1, and so is order[3]", {0, 1, 2, 1, 0, 1},
          Permute::rows);
}

/// The entries for each distinct column of 64 consecutive rows.
double reuse_of(const Csr& a) {
  std::set<std::pair<std::int64_t, std::int64_t>> gathered;
  for (std::int64_t row = 0; row < a.shape.stacked_rows(); ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      gathered.emplace(row / 64, a.columns[k]);
    }
  }
  return static_cast<double>(a.nnz()) / static_cast<double>(gathered.size());
}

TEST(LocalityOrder, FindsTheNeighboursInEachMemberOfAMeshThatIsNumberedAtRandom) {
  const Csr grid = shuffled_grid(48, 1);
  Csr pair = grid;
  pair.shape = {2, grid.shape.rows(), grid.shape.cols()};
  const Csr other = permuted(grid, random_orders(1, grid.shape.rows()), Permute::both);
  pair.columns.insert(pair.columns.end(), other.columns.begin(), other.columns.end());
  for (std::size_t row = 1; row < other.offsets.size(); ++row) {
    pair.offsets.push_back(grid.nnz() + other.offsets[row]);
  }
  pair.values.resize(pair.columns.size());
  const auto a = device_csr(pair);
  const auto order = locality_order(Exec(), a.pattern());
  const double reuse = reuse_of(host_csr(permute(Exec(), a, order)));
  // Squares of 8 x 8 points would give 6.
  EXPECT_GT(reuse, 4.5);
  EXPECT_LT(reuse_of(pair), 1.2);

  const auto again = detail::find_locality(Exec(), a.pattern());
  expect_indices(host_indices(again.order), host_indices(order));
  EXPECT_DOUBLE_EQ(again.given_reuse, reuse_of(pair));
  EXPECT_DOUBLE_EQ(again.reuse, reuse);
}

TEST(LocalityOrder, KeepsAnOrderThatItCannotImprove) {
  const Csr wide = random_matrix({100, 2000000000}, Indices(100, 2), Order::canonical);
  for (const Csr& matrix : {ragged_band({500, 500}), arrow(300), random_sparse({70, 9}, 0, 1),
                            random_sparse({0, 0}, 0, 1), wide}) {
    Indices given(matrix.shape.rows());
    std::iota(given.begin(), given.end(), 0);
    expect_indices(host_indices(locality_order(Exec(), device_csr(matrix).pattern())), given);
  }
}

TEST(LocalityOrder, IsAPermutationForEveryShapeOfRows) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    const auto pattern = device_csr(matrix).pattern();
    EXPECT_EQ(permute(Exec(), pattern, locality_order(Exec(), pattern), Permute::rows).nnz(),
              matrix.nnz());
  }
}

}  // namespace
}  // namespace lacuna::test::reordering
