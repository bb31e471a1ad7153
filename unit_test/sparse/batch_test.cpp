#include "support/matrices.hpp"

#include <lacuna/sparse/batch.hpp>
#include <lacuna/sparse/tensorflow_layout.hpp>

namespace lacuna::test {
namespace {

using FloatMatrices = std::vector<FloatMatrix>;

struct TensorFlowArrays {
  Indices batch_offsets{0};
  Indices row_offsets;
};

TensorFlowArrays tensorflow_arrays_of(const Csr& a) {
  TensorFlowArrays arrays;
  for (std::int64_t index = 0; index < a.shape.batch(); ++index) {
    const Csr member = reference::batch_member(a, index);
    arrays.batch_offsets.push_back(arrays.batch_offsets.back() + member.nnz());
    arrays.row_offsets.insert(arrays.row_offsets.end(), member.offsets.begin(),
                              member.offsets.end());
  }
  return arrays;
}

Csr as_batch(Csr a) {
  a.shape = {a.shape.batch(), a.shape.rows(), a.shape.cols()};
  return a;
}

template <class Matrix>
class Batches : public testing::Test {};
TYPED_TEST_SUITE(Batches, Matrices);

TYPED_TEST(Batches, ComeApartIntoMembersAndGoTogetherAgain) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled, 2)) {
    SCOPED_TRACE(name);
    if (matrix.shape.batch() == 0) continue;
    const auto batch = device_csr<TypeParam>(matrix);
    const Csr input = host_csr(batch);
    std::vector<TypeParam> members;
    std::vector<Csr> expected;
    for (std::int64_t index = 0; index < matrix.shape.batch(); ++index) {
      members.push_back(batch_member(Exec(), batch, index));
      expected.push_back(reference::batch_member(input, index));
      expect_equal(host_csr(members.back()), expected.back());
    }
    expect_equal(host_csr(stack(Exec(), members)), as_batch(input));
    expect_equal(host_csr(block_diagonal(Exec(), members)), reference::block_diagonal(expected));
  }
}

TYPED_TEST(Batches, GoToTensorFlowsLayoutAndBack) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    const auto a = device_csr<TypeParam>(matrix);
    const auto layout = to_tensorflow_layout(Exec(), a.pattern());
    const TensorFlowArrays expected = tensorflow_arrays_of(matrix);
    expect_indices(host_indices(layout.batch_offsets), expected.batch_offsets, "batch_offsets");
    expect_indices(host_indices(layout.row_offsets), expected.row_offsets, "row_offsets");
    for (const Assume assumed : {Assume::nothing, Assume::valid}) {
      const auto back = from_tensorflow_layout(Exec(), a.shape(), layout.batch_offsets,
                                               layout.row_offsets, a.pattern().columns(), assumed);
      expect_equal(host_csr(TypeParam(back, a.values())), host_csr(a));
      EXPECT_TRUE(back.columns().data() == a.pattern().columns().data());
    }
  }
}

TYPED_TEST(Batches, MayBeMadeEmpty) {
  for (const Shape& shape :
       {Shape(), Shape(3, 4), Shape(2, 5000, 4), Shape(0, 3, 4), Shape(2, 0, 4)}) {
    SCOPED_TRACE(shape.to_string());
    const TypeParam empty =
        empty_csr<typename TypeParam::value_type, typename TypeParam::ordinal_type,
                  typename TypeParam::offset_type>(Exec(), shape);
    expect_equal(host_csr(empty), {shape, Indices(shape.stacked_rows() + 1), {}, {}});
    EXPECT_TRUE(empty.pattern().is_canonical());
  }
}

TEST(Stack, JoinsBatchesAndSingleMatricesIntoACopy) {
  const ReadOnly<FloatMatrix> two = device_csr({{2, 1, 3}, {0, 0, 2}, {0, 2}, {1, 2}});
  const ReadOnly<FloatMatrix> one = device_csr({{1, 3}, {0, 1}, {1}, {not_a_number}});
  const ReadOnly<FloatMatrix> none = empty_csr<float>(Exec(), {0, 1, 3});
  const FloatMatrix all = stack(Exec(), std::vector{none, two, none, one, two});
  expect_equal(host_csr(all),
               {{5, 1, 3}, {0, 0, 2, 3, 3, 5}, {0, 2, 1, 0, 2}, {1, 2, not_a_number, 1, 2}});
  expect_equal(host_csr(stack(Exec(), std::vector{none})), host_csr(none));
  const auto member = batch_member(Exec(), two, 1);
  EXPECT_FALSE(detail::Footprint(member.values()).overlaps(two.values()));
}

TEST(Stack, KnowsTheOrderOfItsResult) {
  const auto canonical = device_csr(uneven_batch());
  for (const Order order : every_order) {
    SCOPED_TRACE(static_cast<int>(order));
    const auto other = device_csr(uneven_batch(order));
    const auto pattern = stack(Exec(), FloatMatrices{canonical, other, canonical}).pattern();
    EXPECT_EQ(pattern.is_sorted(), other.pattern().is_sorted());
    EXPECT_EQ(pattern.is_canonical(), other.pattern().is_canonical());
  }
}

TEST(BlockDiagonal, TakesEverySizeEvenNone) {
  FloatMatrices parts{
      {}, device_csr({{0, 2}, {0}, {}, {}}), device_csr({{2, 0}, {0, 0, 0}, {}, {}})};
  for (const auto& sample : samples()) {
    const Shape& shape = sample.matrix.shape;
    if (shape.batch() == 1 && shape.cols() < 100000) parts.push_back(device_csr(sample.matrix));
  }
  std::vector<Csr> expected;
  for (const FloatMatrix& part : parts) expected.push_back(host_csr(part));
  const auto whole = block_diagonal(Exec(), parts);
  expect_equal(host_csr(whole), reference::block_diagonal(expected));
  EXPECT_TRUE(whole.pattern().is_canonical());
  expect_equal(host_csr(block_diagonal(Exec(), FloatMatrices())), {});
}

TEST(BatchOperators, TakeDefaultConstructedMatrices) {
  expect_equal(host_csr(batch_member(Exec(), FloatMatrix(), 0)), {});
  expect_equal(host_csr(stack(Exec(), FloatMatrices(2))), {{2, 0, 0}, {0}, {}, {}});
  const auto layout = to_tensorflow_layout(Exec(), CsrPattern<>());
  expect_indices(host_indices(layout.batch_offsets), {0, 0});
  expect_indices(host_indices(layout.row_offsets), {0});
}

TEST(BatchOperators, RefuseMatricesThatDoNotFitTogether) {
  const auto empty = [](const Shape& shape) { return empty_csr<float>(Exec(), shape); };
  const auto stack_refuses = [](const char* type, const char* text, const FloatMatrices& list) {
    expect_refusal(detail::concat(type, ": lacuna::stack: ", text),
                   [&] { (void)stack(Exec(), list); });
  };
  const auto diagonal_refuses = [](const char* type, const char* text, const FloatMatrices& list) {
    expect_refusal(detail::concat(type, ": lacuna::block_diagonal: ", text),
                   [&] { (void)block_diagonal(Exec(), list); });
  };
  const FloatMatrix a = empty({2, 3});
  const FloatMatrix two_sets(Exec(), a.pattern(), 2);
  const FloatMatrix wide = empty({1, 1 << 30});
  stack_refuses("ShapeError", "matrices is empty", {});
  stack_refuses("ShapeError", "matrices[2] is 2 x 4 but matrices[0] is 2 x 3",
                {a, a, empty({2, 4})});
  stack_refuses("ShapeError", "matrices[1] is 1 x 3 but matrices[0] is 2 x 3", {a, empty({1, 3})});
  stack_refuses("ShapeError", "matrices[1] has 2 value sets", {a, two_sets});
  stack_refuses("OverflowError", "2147483648 columns", {wide, wide});
  const FloatMatrix countless = empty({std::int64_t{1} << 62, 0, 0});
  stack_refuses("OverflowError", "the members", {countless, countless});
  diagonal_refuses("ShapeError", "matrices[1] is 2 x 2 x 3", {a, empty({2, 2, 3})});
  diagonal_refuses("ShapeError", "matrices[1] has 2 value sets", {a, two_sets});
  diagonal_refuses("OverflowError", "2147483648 columns", {wide, wide});
  expect_refusal("OverflowError: lacuna::empty_csr: 4294967296 rows", [&] {
    empty({65536, 65536, 1});
  });
}

TEST(BatchMember, MustExist) {
  const auto batch = empty_csr<float>(Exec(), {2, 2, 3});
  for (const int index : {-1, 2}) {
    expect_refusal(detail::concat("ArgumentError: lacuna::batch_member: index ", index),
                   [&] { (void)batch_member(Exec(), batch, index); });
  }
}

TEST(TensorFlowLayout, RestartsRowOffsetsInEachMemberAndMayBeStrided) {
  const auto a = device_csr({{3, 1, 2}, {0, 2, 2, 3}, {0, 1, 1}, {1, 2, 3}});
  const auto layout = to_tensorflow_layout(Exec(), a.pattern());
  expect_indices(host_indices(layout.batch_offsets), {0, 2, 2, 3});
  expect_indices(host_indices(layout.row_offsets), {0, 2, 0, 0, 0, 1});

  const auto spaced = to_device<int>(Indices{0, 9, 2, 9, 2, 9, 3, 9});
  const auto back = from_tensorflow_layout(Exec(), a.shape(), strided(spaced, 2),
                                           layout.row_offsets, a.pattern().columns());
  expect_indices(host_indices(back.offsets()), {0, 2, 2, 3});
  EXPECT_TRUE(back.is_canonical());
}

template <class Offset>
void check_bad_tensorflow_arrays() {
  const auto refuses = [](const char* type, const char* text, const Indices& batch_offsets,
                          const Indices& row_offsets, const Indices& columns = {0, 1, 1}) {
    expect_refusal(detail::concat(type, ": lacuna::from_tensorflow_layout: ", text), [&] {
      (void)from_tensorflow_layout(Exec(), {2, 2, 2}, to_device<Offset>(batch_offsets),
                                   to_device<Offset>(row_offsets), to_device<int>(columns));
    });
  };
  const Indices by_batch{0, 2, 3};
  const Indices by_row{0, 1, 2, 0, 0, 1};
  refuses("ShapeError", "batch_offsets has extent 2 but must have 3", {0, 3}, by_row);
  refuses("ShapeError", "row_offsets has extent 5 but must have 6", by_batch, {0, 1, 2, 2, 3});
  refuses("IndexError at 0", "batch_offsets[0] is 1", {1, 2, 3}, by_row);
  refuses("IndexError at 1", "batch_offsets[1] is 4", {0, 4, 3}, by_row);
  refuses("IndexError at 1", "batch_offsets[1]", {0, -1, 3}, by_row);
  refuses("IndexError at 2", "batch_offsets[2] is 2", {0, 2, 2}, by_row);
  refuses("IndexError at 3", "row_offsets[3] is 2", by_batch, {0, 1, 2, 2, 2, 3});
  refuses("IndexError at 1", "row_offsets[1] is 3", by_batch, {0, 3, 2, 0, 0, 1});
  refuses("IndexError at 2", "row_offsets[2] is 1", by_batch, {0, 1, 1, 0, 0, 1});
  refuses("IndexError at 4", "row_offsets[4]", by_batch, {0, 1, 2, 0, -1, 1});
  refuses("IndexError at 2", "columns[2] is 2", by_batch, by_row, {0, 1, 2});
}

TEST(TensorFlowLayout, NamesTheFirstBadSignedOffset) { check_bad_tensorflow_arrays<int>(); }

TEST(TensorFlowLayout, NamesTheFirstBadUnsignedOffset) {
  check_bad_tensorflow_arrays<std::size_t>();
}

}  // namespace
}  // namespace lacuna::test
