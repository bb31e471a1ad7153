#include "blas/operands.hpp"

#include <lacuna/blas/transpose.hpp>

namespace lacuna::test {
namespace {

template <class Matrix>
class Transpose : public testing::Test {};
TYPED_TEST_SUITE(Transpose, BlasMatrices);

TYPED_TEST(Transpose, MatchesTheReference) {
  for (const Order order : {Order::canonical, Order::repeated_and_shuffled}) {
    for (const auto& [name, matrix] : narrow_samples(order)) {
      SCOPED_TRACE(name);
      const auto a = device_csr<TypeParam>(matrix);
      const bool conjugates = order == Order::canonical;
      const auto result = transpose(Exec(), a, conjugates ? Conjugate::yes : Conjugate::no);
      expect_equal(host_csr(result),
                   reference::apply(conjugates ? Op::adjoint : Op::transpose, host_csr(a)));
      EXPECT_TRUE(result.pattern().is_sorted());
      EXPECT_EQ(result.pattern().is_canonical(), a.pattern().is_canonical());
    }
  }
}

TYPED_TEST(Transpose, MovesOnlyValuesWithAPlan) {
  for (const int sets : {1, 3}) {
    const Csr matrix = uneven_batch(Order::shuffled, sets);
    const auto a = device_csr<TypeParam>(matrix);
    detail::PlanFor<TransposePlan, TypeParam> plan;
    const auto first = transpose(Exec(), a, plan);
    expect_equal(host_csr(first), reference::apply(Op::transpose, host_csr(a)));
    expect_equal(host_csr(transpose(Exec(), a)), host_csr(first));
    EXPECT_TRUE(transpose(Exec(), a.pattern(), plan).is_same_as(first.pattern()));

    const ReadOnly<TypeParam> other(
        a.pattern(),
        device_values<typename TypeParam::value_type>(random_integers(sets * a.nnz(), 9)), sets);
    transpose(Exec(), other, first, plan, Conjugate::yes);
    expect_equal(host_csr(first), reference::apply(Op::adjoint, host_csr(other)));
  }
}

/// Enough entries for several CPU threads, with few columns and with more than a cache follows.
TEST(TransposeOfManyEntries, MatchesTheReference) {
  for (const Shape& shape : {Shape(40000, 30), Shape(2, 20000, 50000), Shape(4000, 10, 30)}) {
    SCOPED_TRACE(shape.to_string());
    Indices lengths(shape.stacked_rows());
    for (std::int64_t row = 0; row < size_of(lengths); ++row) lengths[row] = row * 7 % 23;
    const auto a = device_csr(random_matrix(shape, lengths, Order::repeated_and_shuffled));
    const Csr expected = reference::apply(Op::transpose, host_csr(a));
    expect_equal(host_csr(transpose(Exec(), a)), expected);
    TransposePlan<> plan;
    expect_equal(host_csr(transpose(Exec(), a, plan)), expected);
    expect_indices(host_indices(transpose(Exec(), a.pattern()).columns()), expected.columns);
  }
}

/// A CPU sorts scattered columns in buckets. Here most are empty, and one has a third of the
/// entries.
TYPED_TEST(Transpose, TakesColumnsThatAreScatteredUnevenly) {
  Csr matrix = random_matrix({15000, 60001}, Indices(15000, 12), Order::repeated_and_shuffled);
  for (auto& column : matrix.columns) column = column % 3 == 0 ? 7 : 140000 + column;
  matrix.shape = {15000, 200001};
  const auto a = device_csr<TypeParam>(matrix);
  expect_equal(host_csr(transpose(Exec(), a, Conjugate::yes)),
               reference::apply(Op::adjoint, host_csr(a)));
}

TEST(TransposePattern, NeedsNoValues) {
  const Csr matrix = random_sparse({4, 50, 300}, 0.2, 1);
  const Csr expected = reference::apply(Op::transpose, matrix);
  const auto pattern = transpose(Exec(), device_csr(matrix).pattern());
  EXPECT_EQ(pattern.shape().to_string(), "4 x 300 x 50");
  expect_indices(host_indices(pattern.offsets()), expected.offsets);
  expect_indices(host_indices(pattern.columns()), expected.columns);
  expect_equal(host_csr(transpose(Exec(), FloatMatrix())), {});
}

TEST(TransposeBySorting, MatchesTheReferenceOnAnyBackEnd) {
  for (const auto& [name, matrix] : narrow_samples(Order::repeated_and_shuffled)) {
    if (matrix.nnz() == 0) continue;
    SCOPED_TRACE(name);
    const auto a = device_csr(matrix);
    const Csr expected = reference::apply(Op::transpose, host_csr(a));
    const auto offsets = poisoned<int>(size_of(expected.offsets));
    const auto columns = poisoned<int>(a.nnz());
    const auto values = poisoned<float>(a.nnz());
    detail::sorting_transpose(Exec(), a.pattern(),
                              detail::ValueSource<float, int>{a.values().data(), nullptr, false},
                              detail::TransposedArrays<float, int, int>{
                                  offsets.data(), columns.data(), nullptr, values.data()},
                              static_cast<Workspace<>*>(nullptr));
    expect_equal(
        {expected.shape, host_indices(offsets), host_indices(columns), host_values(values)},
        expected);
  }
}

TEST(TransposeArguments, AreRefusedBeforeAnythingIsWritten) {
  const Csr matrix = random_sparse({3, 4}, 0.7, 1);
  const auto a = device_csr(matrix);
  TransposePlan<> plan;
  const auto result = poisoned_like(transpose(Exec(), a, plan));
  const auto refuses = [&](const char* text, const FloatMatrix& from, const FloatMatrix& to) {
    expect_refusal(text, [&] { transpose(Exec(), from, to, plan); });
  };
  refuses("ArgumentError: lacuna::transpose: plan was made for other inputs", device_csr(matrix),
          result);
  refuses("ShapeError: lacuna::transpose: result is 3 x 4 but the planned result is 4 x 3", a, a);
  refuses("ShapeError: lacuna::transpose: result has 1 value sets but must have 2",
          FloatMatrix(Exec(), a.pattern(), 2), result);
  refuses("ArgumentError: lacuna::transpose: result must share the pattern", a,
          transpose(Exec(), a));
  refuses("ArgumentError: lacuna::transpose: result must not overlap a",
          {a.pattern(), result.values()}, result);
  plan.reset();
  refuses("ArgumentError: lacuna::transpose: plan is empty", a, result);
  expect_untouched(result.values());
}

}  // namespace
}  // namespace lacuna::test
