// More than 2^31 entries, in up to 18 GB, and a million members.

#include <lacuna/blas/spmv.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/entries_per_member.hpp>
#include <lacuna/sparse/row_indices.hpp>
#include <lacuna/sparse/softmax.hpp>

#include "support/differences.hpp"
#include "support/matrices.hpp"

#include <cstdint>

namespace lacuna::test::huge {

/// Every position is stored. A power of two makes the softmax of equal entries exact.
constexpr int cols = 32768;
constexpr int rows = 65537;
constexpr std::int64_t entries = std::int64_t{rows} * cols;

struct Scaled {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return i / divisor % period * factor;
  }
  std::int64_t divisor;
  std::int64_t period;
  std::int64_t factor = 1;
};

template <class T>
struct As {
  KOKKOS_FUNCTION T operator()(std::int64_t i) const { return static_cast<T>(rule(i)); }
  Scaled rule;
};

struct Constant {
  KOKKOS_FUNCTION float operator()(std::int64_t /*i*/) const { return value; }
  float value;
};

template <class T>
Array<T> generated(std::int64_t count, const Scaled& rule) {
  const auto array = detail::allocate<T, Memory>(Exec(), "test::generated", count);
  detail::generate(Exec(), "test::fill", array.data(), count, As<T>{rule});
  return array;
}

template <class Offset>
CsrPattern<int, Offset> full_pattern(const Shape& shape) {
  const std::int64_t count = shape.stacked_rows() + 1;
  return {Exec(), shape, generated<Offset>(count, {1, count, shape.cols()}),
          generated<int>(shape.stacked_rows() * shape.cols(), {1, shape.cols()})};
}

TEST(HugeMatrices, GoFromCooToCsrAndBack) {
  const auto row_of = generated<int>(entries, {cols, rows});
  // Any values will do, and these take no more memory.
  const CooMatrix<int> coo(Shape(rows, cols), row_of, generated<int>(entries, {1, cols}), row_of);
  expect_refusal("OverflowError: lacuna::to_csr: 2147516416 entries do not fit a 32-bit Offset",
                 [&] { (void)to_csr<int, int>(Exec(), coo, Assume::canonical); });

  const auto csr = to_csr<int, std::int64_t>(Exec(), coo, Assume::canonical);
  EXPECT_EQ(differences(csr.pattern().offsets().data(), rows + 1, Scaled{1, rows + 1, cols}), 0);
  detail::fill(Exec(), "test::poison", row_of.data(), entries, -1);
  expand_rows(Exec(), csr.pattern(), row_of);
  EXPECT_EQ(differences(row_of.data(), entries, Scaled{cols, rows}), 0);
}

TEST(HugeMatrices, HaveASoftmaxAndAProduct) {
  // Each row holds one number throughout, which the next row does not.
  const CsrMatrix a(full_pattern<std::int64_t>({rows, cols}), generated<float>(entries, {cols, 7}));
  const auto y = poisoned<float>(rows);
  spmv(Exec(), 1, a, generated<float>(cols, {1, 2}), 0, y);
  EXPECT_EQ(differences(y.data(), rows, As<float>{{1, 7, cols / 2}}), 0);
  softmax(Exec(), a, a);
  EXPECT_EQ(differences(a.values().data(), entries, Constant{1.0F / cols}), 0);
}

TEST(HugeBatches, HaveCountsASoftmaxAndAProduct) {
  constexpr int members = 1000000;
  const CsrMatrix a(full_pattern<int>({members, 2, 4}), generated<float>(8 * members, {8, 7}));
  const auto counts = poisoned<int>(members);
  entries_per_member(Exec(), a.pattern(), counts);
  EXPECT_EQ(differences(counts.data(), members, Constant{8}), 0);

  using Vectors = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;
  const auto x = generated<float>(4 * members, {1, 4});
  const auto y = poisoned<float>(2 * members);
  spmv(Exec(), 1, a, Vectors(x.data(), members, 4), 0, Vectors(y.data(), members, 2));
  EXPECT_EQ(differences(y.data(), 2 * members, As<float>{{2, 7, 6}}), 0);
  EXPECT_EQ(differences(softmax(Exec(), a).values().data(), a.nnz(), Constant{0.25F}), 0);
}

}  // namespace lacuna::test::huge
