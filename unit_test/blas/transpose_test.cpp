#include "blas/operands.hpp"
#include "support/tool_events.hpp"

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/restrict_to.hpp>
#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/transpose.hpp>

#include <algorithm>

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
      const auto& pattern = result.pattern();
      EXPECT_EQ(
          pattern.is_canonical(),
          inspect_csr(Exec(), pattern.shape(), pattern.offsets(), pattern.columns()).canonical());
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
    transpose(Exec(), other, first, {plan, Conjugate::yes});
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

/// Integers are not compiled ahead, so this goes through the headers.
TEST(TransposeValues, MayBeOfAnyType) {
  const auto a = device_csr<CsrMatrix<int>>(random_sparse({2, 9, 7}, 0.4, 1));
  expect_equal(host_csr(transpose(Exec(), a)), reference::apply(Op::transpose, host_csr(a)));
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

TEST(Plans, GiveTheRankOfTheArgumentsAtHand) {
  const auto single = device_csr(random_sparse({4, 4}, 0.5, 1));
  const auto batch = as_batch(single);
  for (const FloatMatrix& first : {single, batch}) {
    TransposePlan<> for_transpose;
    AddPlan<> for_sum;
    SpgemmPlan<> for_product;
    for (const FloatMatrix& a : {first, batch, single}) {
      expect_equal(host_csr(transpose(Exec(), a, for_transpose)),
                   reference::apply(Op::transpose, host_csr(a)));
      const int rank = a.shape().rank();
      EXPECT_EQ(transpose(Exec(), a.pattern(), for_transpose).shape().rank(), rank);
      EXPECT_EQ(add(Exec(), 1, single, 1, a, for_sum).shape().rank(), rank);
      EXPECT_EQ(spgemm(Exec(), a, transposed(single), for_product).shape().rank(), rank);
      EXPECT_EQ(add(Exec(), 1, a, 1, single).shape().rank(), rank);
      EXPECT_EQ(spgemm(Exec(), single, a).shape().rank(), rank);
      EXPECT_EQ(restrict_to(Exec(), batch, a.pattern()).shape().rank(), rank);
    }
  }
}

TEST(CanonicalOperands, MayBeTheTransposeOfUnsortedRows) {
  const auto t = transpose(Exec(), device_csr({{2, 2}, {0, 2, 3}, {1, 0, 1}, {2, 1, 3}}));
  EXPECT_TRUE(t.pattern().is_canonical());
  expect_equal(host_csr(add(Exec(), 1, t, 1, t)), {{2, 2}, {0, 1, 3}, {0, 0, 1}, {2, 4, 6}});
}

TEST(CanonicalOperands, NeedNotBeKnownAsSuch) {
  const Csr matrix = kept<float>(random_sparse({2, 40, 40}, 0.2, 1));
  const auto known = device_csr(matrix);
  const auto unknown = [&] { return device_csr(matrix, Assume::valid); };
  expect_equal(host_csr(add(Exec(), 2, unknown(), 3, unknown())),
               reference::add(2, matrix, 3, matrix));
  for (const Op op : {Op::none, Op::transpose}) {
    expect_equal(host_csr(spgemm(Exec(), Operand(unknown(), op), unknown())),
                 host_csr(spgemm(Exec(), Operand(known, op), known)));
  }
  expect_equal(host_csr(restrict_to(Exec(), unknown(), known.pattern())), matrix);

  for (const Indices& columns : {Indices{1, 0}, Indices{1, 1}}) {
    const auto other = device_csr({{2, 2}, {0, 2, 2}, columns, {1, 2}}, Assume::valid);
    const Csr given = host_csr(other);
    expect_equal(host_csr(add(Exec(), 1, other, 1, other)), reference::add(1, given, 1, given));
    expect_equal(host_csr(spgemm(Exec(), other, other)), reference::multiply(given, given));
    expect_refusal("ArgumentError: lacuna::restrict_to: a must have sorted rows",
                   [&] { (void)restrict_to(Exec(), other, other.pattern()); });
  }
}

TEST(CanonicalOperands, AreCheckedOnceAndNeverWithAFilledPlan) {
  const auto checks_in = [](const std::function<void()>& call) {
    const auto kernels = events_of(call).kernels;
    return std::count(kernels.begin(), kernels.end(), "lacuna::inspect_csr::check");
  };
  const auto a = device_csr(random_sparse({9, 9}, 0.3, 1), Assume::valid);
  const auto restrict_a_copy = [&] { (void)restrict_to(Exec(), as_batch(a), a.pattern()); };
  EXPECT_EQ(checks_in(restrict_a_copy), 1);
  EXPECT_EQ(checks_in(restrict_a_copy), 0);

  AddPlan<> for_sum;
  SpgemmPlan<> for_product;
  const auto sum = add(Exec(), 1, a, 1, a, for_sum);
  const auto product = spgemm(Exec(), a, a, for_product);
  const FloatMatrix anew(
      {Exec(), a.shape(), a.pattern().offsets(), a.pattern().columns(), Assume::valid}, a.values());
  const auto planned_calls = [&] {
    add(Exec(), 1, anew, 1, anew, sum, for_sum);
    spgemm(Exec(), anew, anew, product, for_product);
    (void)add(Exec(), 1, anew, 1, anew, for_sum);
    (void)spgemm(Exec(), anew, anew, for_product);
  };
  EXPECT_EQ(checks_in(planned_calls), 0);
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
