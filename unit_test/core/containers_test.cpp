#include <lacuna/coo_matrix.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/inspect_csr.hpp>
#include <lacuna/sparse_tensor.hpp>

#include <support/comparisons.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace lacuna::test {
namespace {

using Ints = std::vector<int>;
constexpr std::int64_t two_to_32 = std::int64_t{1} << 32;

CsrPattern<> pattern_of(const Shape& shape, const Ints& offsets, const Ints& columns,
                        Assume assumed = Assume::nothing) {
  return {Exec(), shape, to_device<int>(offsets), to_device<int>(columns), assumed};
}

CsrReport report_of(const Shape& shape, const Ints& offsets, const Ints& columns) {
  return inspect_csr(Exec(), shape, to_device<int>(offsets), to_device<int>(columns));
}

TEST(Shape, KeepsItsRankButComparesByExtents) {
  EXPECT_EQ(Shape(3, 4).rank(), 2);
  EXPECT_EQ(Shape(1, 3, 4).rank(), 3);
  EXPECT_TRUE(Shape(3, 4) == Shape(1, 3, 4));
  EXPECT_TRUE(Shape(3, 4) != Shape(2, 3, 4));
  EXPECT_EQ(Shape(2, 3, 4).stacked_rows(), 6);
  EXPECT_EQ(Shape(2, 3, 4).to_string(), "2 x 3 x 4");
}

TEST(Shape, RefusesNegativeAndOverflowingExtents) {
  expect_refusal("ShapeError: lacuna::Shape: -1 x 2", [] { Shape(-1, 2).rows(); });
  expect_refusal("OverflowError: lacuna::Shape", [] { Shape(two_to_32, two_to_32, 1).rows(); });
  expect_refusal("OverflowError: lacuna::Shape", [] { Shape(two_to_32, 1, two_to_32).rows(); });
}

TEST(InspectCsr, ComparesColumnsWithinRowsOnly) {
  const CsrReport clean = report_of({2, 2, 3}, {0, 2, 2, 3, 5}, {1, 2, 2, 0, 1});
  EXPECT_TRUE(clean.canonical());
  EXPECT_EQ(clean.longest_row, 2);

  const CsrReport repeats = report_of({2, 3}, {0, 3, 4}, {1, 1, 1, 1});
  EXPECT_TRUE(repeats.sorted());
  EXPECT_FALSE(repeats.canonical());
  EXPECT_EQ(repeats.repeated, 2);

  const CsrReport unsorted = report_of({3, 3}, {0, 3, 3, 5}, {2, 1, 0, 1, 0});
  EXPECT_TRUE(unsorted.valid());
  EXPECT_FALSE(unsorted.sorted());
  EXPECT_EQ(unsorted.out_of_order, 3);
}

TEST(InspectCsr, FindsTheFirstFaultAmongMany) {
  Ints offsets(100001);
  for (std::size_t row = 0; row < offsets.size(); ++row) offsets[row] = static_cast<int>(row);
  Ints columns(100000, 0);
  for (const int k : {99999, 70000, 31234}) columns[k] = 5;
  for (const int row : {90000, 40001}) offsets[row] = -2000000000;
  const CsrReport report = report_of({100000, 5}, offsets, columns);
  EXPECT_EQ(report.first_bad_column, 31234);
  EXPECT_EQ(report.first_bad_offset, 40001);
  EXPECT_FALSE(report.valid());
}

TEST(CsrPattern, NamesTheFirstBadOffsetOrColumn) {
  const auto refuses = [](const std::string& error, const Ints& offsets, const Ints& columns) {
    expect_refusal(error, [&] { pattern_of({2, 3}, offsets, columns); });
  };
  refuses("IndexError at 0: lacuna::CsrPattern: offsets[0] is 1", {1, 1, 2}, {0, 0});
  refuses("IndexError at 1: lacuna::CsrPattern: offsets[1] is -1", {0, -1, 2}, {0, 0});
  refuses("IndexError at 1: lacuna::CsrPattern: offsets[1] is 2000000000", {0, 2000000000, 2},
          {0, 0});
  refuses("IndexError at 2: lacuna::CsrPattern: offsets[2] is 1", {0, 1, 1}, {0, 0});
  refuses("IndexError at 1: lacuna::CsrPattern: columns[1] is 3, outside [0, 3)", {0, 1, 2},
          {0, 3});
  refuses("IndexError at 0: lacuna::CsrPattern: columns[0] is -1", {0, 1, 2}, {-1, 3});
  refuses("ShapeError: lacuna::CsrPattern: offsets has extent 2 but must have 3", {0, 2}, {0, 0});
}

TEST(CsrPattern, RefusesABatchThatItsOrdinalCannotNumber) {
  expect_refusal("OverflowError: lacuna::CsrPattern: 4294967296 columns", [] {
    pattern_of({2, 1, two_to_32 / 2}, {0, 0, 0}, {});
  });
}

TEST(CsrPattern, SharesItsViewsAndDeducesTheirTypes) {
  const auto offsets = to_device<std::size_t>(Ints{0, 1, 2});
  const auto columns = to_device<std::int64_t>(std::vector<std::int64_t>{two_to_32, 0});
  const CsrPattern pattern(Exec(), Shape(2, 2 * two_to_32), offsets, columns);
  const CsrPattern vouched(Exec(), pattern.shape(), offsets, columns, Assume::valid);
  static_assert(std::is_same_v<decltype(pattern), const CsrPattern<std::int64_t, std::size_t>>);
  EXPECT_EQ(pattern.offsets().data(), offsets.data());
  EXPECT_EQ(pattern.columns().data(), columns.data());
  EXPECT_EQ(pattern.nnz(), 2);
  EXPECT_TRUE(pattern.is_same_as(vouched));
}

TEST(CsrPattern, KnowsOnlyWhatItCheckedOrWasTold) {
  const Ints offsets{0, 2};
  EXPECT_TRUE(pattern_of({1, 3}, offsets, {0, 2}).is_canonical());
  EXPECT_TRUE(pattern_of({1, 3}, offsets, {2, 2}).is_sorted());
  EXPECT_FALSE(pattern_of({1, 3}, offsets, {2, 2}).is_canonical());
  EXPECT_FALSE(pattern_of({1, 3}, offsets, {2, 0}).is_sorted());
  EXPECT_FALSE(pattern_of({1, 3}, offsets, {0, 2}, Assume::valid).is_sorted());
  EXPECT_TRUE(pattern_of({1, 3}, offsets, {0, 2}, Assume::canonical).is_canonical());
  EXPECT_FALSE(pattern_of({1, 3}, offsets, {0, 2}).is_same_as(pattern_of({1, 3}, offsets, {0, 2})));
}

TEST(AsBatch, AddsAnAxisOfOneAndCopiesNothing) {
  const auto values = to_device<float>(std::vector<float>{1, 2, 3, 4});
  const CsrMatrix single(pattern_of({1, 3}, {0, 2}, {0, 2}), values, 2);
  const auto batch = as_batch(single);
  EXPECT_EQ(single.shape().to_string(), "1 x 3");
  EXPECT_EQ(batch.shape().to_string(), "1 x 1 x 3");
  EXPECT_TRUE(batch.pattern().is_same_as(single.pattern()) && batch.pattern().is_canonical());
  EXPECT_EQ(batch.values().data(), values.data());
  EXPECT_EQ(batch.sets(), 2);
  EXPECT_EQ(as_batch(pattern_of({2, 1, 3}, {0, 1, 1}, {0})).shape().to_string(), "2 x 1 x 3");
}

TEST(CsrPattern, NeedsNoOffsetsWithoutRows) {
  EXPECT_EQ(pattern_of({0, 5}, {}, {}).nnz(), 0);
  EXPECT_TRUE(pattern_of({0, 3, 5}, {0}, {}).is_canonical());
  expect_refusal("ShapeError: lacuna::CsrPattern: columns", [] { pattern_of({0, 5}, {}, {1}); });
}

TEST(CsrMatrix, HoldsSeveralValueSetsOverOnePattern) {
  const auto pattern = pattern_of({1, 3}, {0, 2}, {0, 2});
  const auto values = to_device<float>(Ints{1, 2, 3, 4, 5, 6});
  const CsrMatrix matrix(pattern, values, 3);
  const CsrMatrix<const float> second = matrix.value_set(1);
  EXPECT_EQ(second.values().data(), values.data() + 2);
  EXPECT_EQ(to_host(second.values()), (std::vector<float>{3, 4}));
  EXPECT_TRUE(second.pattern().is_same_as(pattern));
  EXPECT_EQ(CsrMatrix<double>(Exec(), pattern, 4).values().extent(0), 8U);

  expect_refusal("ArgumentError: lacuna::value_set: set 3", [&] { matrix.value_set(3); });
  expect_refusal("ShapeError: lacuna::CsrMatrix: values has extent 6 but must have 4",
                 [&] { CsrMatrix<float>(pattern, values, 2).sets(); });
  expect_refusal("ShapeError: lacuna::CsrMatrix: sets is 0",
                 [&] { CsrMatrix<float>(Exec(), pattern, 0).sets(); });
}

TEST(CsrMatrix, TakesAStridedViewOnlyIfItHasNoGaps) {
  using Strided = Kokkos::View<float*, Kokkos::LayoutStride, Memory>;
  const auto pattern = pattern_of({1, 3}, {0, 2}, {0, 2});
  const auto values = to_device<float>(Ints{1, 2, 3, 4});
  const CsrMatrix dense(pattern, Strided(values.data(), Kokkos::LayoutStride(2, 1)));
  EXPECT_EQ(dense.values().data(), values.data());
  expect_refusal("ArgumentError: lacuna::CsrMatrix: values has stride 2", [&] {
    CsrMatrix<float>(pattern, Strided(values.data(), Kokkos::LayoutStride(2, 2))).sets();
  });
}

TEST(CooMatrix, RefusesViewsOfDifferentLengths) {
  const auto two = to_device<int>(Ints{0, 1});
  const auto one = to_device<int>(Ints{0});
  EXPECT_EQ(CooMatrix(Shape(2, 2), two, two, two).nnz(), 2);
  expect_refusal("ShapeError: lacuna::CooMatrix: rows has extent 1 but must have 2",
                 [&] { CooMatrix(Shape(2, 2), one, two, two).nnz(); });
  expect_refusal("ShapeError: lacuna::CooMatrix: columns",
                 [&] { CooMatrix(Shape(2, 2), two, one, two).nnz(); });
  expect_refusal("OverflowError: lacuna::CooMatrix",
                 [&] { CooMatrix(Shape(65536, 65536, 2), two, two, two).nnz(); });
}

TEST(SparseTensor, NeedsATupleOfTheShapesRankForEachValue) {
  const auto memory = to_device<int>(Ints(6));
  const Kokkos::View<int**, Kokkos::LayoutLeft, Memory> indices(memory.data(), 2, 3);
  const auto values = to_device<float>(Ints{1, 2});
  EXPECT_EQ(SparseTensor(Shape(1, 1, 1), indices, values).indices().data(), memory.data());
  expect_refusal("ShapeError: lacuna::SparseTensor: axis 1 of indices has extent 3 but must have 2",
                 [&] { SparseTensor(Shape(1, 1), indices, values).nnz(); });
  expect_refusal("ShapeError: lacuna::SparseTensor: axis 0",
                 [&] { SparseTensor(Shape(1, 1, 1), indices, memory).nnz(); });
}

}  // namespace
}  // namespace lacuna::test
