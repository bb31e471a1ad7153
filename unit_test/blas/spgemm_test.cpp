#include "blas/sparse_cases.hpp"

#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/sparse/sort_rows.hpp>

namespace lacuna::test {
namespace {

template <class Matrix>
class Spgemm : public testing::Test {};
TYPED_TEST_SUITE(Spgemm, BlasMatrices);

TYPED_TEST(Spgemm, MatchesTheReference) { check_sparse_product_cases<TypeParam>(); }

/// A CPU cannot afford a dense row this long, and takes the GPU's way.
TYPED_TEST(Spgemm, TakesColumnsOf31Bits) {
  const auto a = device_csr<TypeParam>(random_sparse({30, 4}, 0.6, 1));
  const auto b =
      device_csr<TypeParam>(random_matrix({4, 0x7fffffff}, {700, 5, 0, 700}, Order::canonical));
  for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
    expect_equal(host_csr(spgemm(Exec(), a, b, order)),
                 reference::multiply(host_csr(a), host_csr(b)));
  }
}

/// Long rows among short and empty ones, in a batch. With so many columns a CPU takes the GPU's
/// way.
TYPED_TEST(Spgemm, KeepsItsAccuracyInLongSums) {
  constexpr std::int64_t length = 60000;
  Csr left = random_matrix({2, 3, length}, {2, length, 0, length - 9, 7, 3000}, Order::canonical);
  left.values.assign(left.values.size(), Value(0.1, 0.3));
  const auto a = device_csr<TypeParam>(left);
  for (const std::int64_t cols : {5, 1 << 29}) {
    Csr right = random_matrix({length, 3}, Indices(length, 2), Order::canonical);
    right.shape = {length, cols};
    // A short column among the long ones.
    right.columns.back() = 4;
    right.values.assign(right.values.size(), 1);
    const auto b = device_csr<TypeParam>(right);
    const Csr expected = reference::multiply(host_csr(a), right);
    detail::PlanFor<SpgemmPlan, TypeParam> plan;
    expect_long_sums(host_values(spgemm(Exec(), a, b).values()), expected.values);
    const auto c = poisoned_like(spgemm(Exec(), a, b, plan));
    spgemm(Exec(), a, b, c, {plan, SumOrder::fixed});
    expect_long_sums(host_values(c.values()), expected.values);
  }
}

TEST(SpgemmValues, CountBeyond2To24) {
  constexpr std::int64_t length = 20000000;
  const auto numbers = detail::allocate<int, Memory>(Exec(), "test::numbers", length + 1);
  const auto ones = filled(length, 1.0F);
  detail::generate(Exec(), "test::numbers", numbers.data(), length + 1, detail::Position{});
  const FloatMatrix row(
      {Exec(), Shape(1, length), to_device<int>(Indices{0, length}), slice(numbers, 0, length)},
      ones);
  const FloatMatrix column({Exec(), Shape(length, 1), numbers, filled(length, 0)}, ones);
  expect_values(host_values(spgemm(Exec(), row, column).values()), {double{length}});
}

TEST(SpgemmBySorting, MatchesTheReferenceInChunksOfAnySize) {
  Workspace<> workspace;
  for (const PairCase& product : sparse_product_cases()) {
    const Csr left = reference::apply(product.a_op, kept<float>(product.a));
    const Csr right = reference::apply(product.b_op, kept<float>(product.b));
    const Csr expected = reference::multiply(left, right);
    if (left.nnz() == 0 || right.nnz() == 0 || left.shape.batch() != expected.shape.batch())
      continue;
    SCOPED_TRACE(product.name);
    const Exec exec;
    // These steps get their operands in canonical form.
    const auto a = sum_duplicates(exec, device_csr(left));
    const auto b = sum_duplicates(exec, device_csr(right));
    detail::Arena arena(exec, &workspace);
    const auto terms = detail::number_terms(arena, a.pattern(), b.pattern());
    for (const std::int64_t size : {200, 1 << 20}) {
      detail::SortedPattern pattern(exec, a.pattern(), b.pattern(), terms, &workspace,
                                    {size, size});
      EXPECT_EQ(pattern.count(), expected.nnz());
      const FloatMatrix c(exec, pattern.make(expected.shape));
      const auto long_rows = detail::find_long_rows(arena, a.pattern(), c.pattern());
      detail::search_values(exec, terms, long_rows, a, b, c,
                            size == 200 ? SumOrder::fixed : SumOrder::any, arena.scratch());
      expect_equal(host_csr(c), expected);
    }
  }
}

TEST(SpgemmValues, RepeatTheirBitsInAFixedOrder) {
  Csr matrix = arrow(600);
  matrix.values = random_reals(matrix.nnz(), 1, 1);
  const auto a = device_csr(matrix);
  const auto first = spgemm(Exec(), a, a, SumOrder::fixed);
  for (int run = 0; run < 5; ++run) {
    expect_same_bits(spgemm(Exec(), a, a, SumOrder::fixed).values(), first.values());
  }
}

TEST(SpgemmValues, ShareTheirPatternWhenThePlanIsFilled) {
  const ReadOnly<FloatMatrix> a = device_csr(random_sparse({9, 9}, 0.3, 1));
  SpgemmPlan<> plan;
  const auto first = spgemm(Exec(), a, a, plan);
  const auto second = spgemm(Exec(), a, a, plan);
  EXPECT_TRUE(second.pattern().is_same_as(first.pattern()));
  expect_equal(host_csr(second), reference::multiply(host_csr(a), host_csr(a)));
  expect_equal(host_csr(spgemm(Exec(), FloatMatrix(), FloatMatrix())), {});
}

TEST(SpgemmSize, IsCountedBeforeItOverflows) {
  check_product_overflow<FloatMatrix>(Engine::automatic);
}

TEST(SpgemmArguments, AreRefusedBeforeAnythingIsWritten) {
  const auto a = device_csr(random_sparse({2, 2, 2}, 1, 1));
  const auto b = device_csr(random_sparse({2, 2, 2}, 1, 2));
  SpgemmPlan<> plan;
  const auto c = poisoned_like(spgemm(Exec(), a, b, plan));
  const auto refuses = [&](const char* text, const FloatMatrix& other) {
    expect_refusal(text, [&] { (void)spgemm(Exec(), a, other); });
    expect_refusal(text, [&] { spgemm(Exec(), a, other, c, plan); });
  };
  refuses("ShapeError: lacuna::spgemm: op(b) has 0 rows but must have 2", {});
  refuses("ShapeError: lacuna::spgemm: a has 2 members but b has 3",
          device_csr(random_sparse({3, 2, 2}, 1, 1)));
  refuses("ShapeError: lacuna::spgemm: b has 2 value sets", FloatMatrix(Exec(), b.pattern(), 2));
  expect_refusal("ArgumentError: lacuna::spgemm: plan was made for other inputs",
                 [&] { spgemm(Exec(), transposed(a), b, c, plan); });
  expect_refusal("ArgumentError: lacuna::spgemm: c must share the pattern",
                 [&] { spgemm(Exec(), a, b, a, plan); });
  expect_refusal("ArgumentError: lacuna::spgemm: c must not overlap a",
                 [&] { spgemm(Exec(), FloatMatrix(a.pattern(), c.values()), b, c, plan); });
  expect_refusal("ArgumentError: lacuna::spgemm: c must not overlap b",
                 [&] { spgemm(Exec(), a, FloatMatrix(b.pattern(), c.values()), c, plan); });
  const FloatMatrix over_b(c.pattern(), floats_over(b.pattern().columns(), c.nnz()));
  expect_refusal("ArgumentError: lacuna::spgemm: c must not overlap the pattern's",
                 [&] { spgemm(Exec(), a, b, over_b, plan); });
  const SpgemmPlan<> empty;
  expect_refusal("ArgumentError: lacuna::spgemm: plan is empty",
                 [&] { spgemm(Exec(), a, b, c, &empty); });
  expect_refusal("ArgumentError: lacuna::spgemm: the settings must have the plan that made c",
                 [&] { spgemm(Exec(), a, b, c, SumOrder::fixed); });
  expect_untouched(c.values());
}

}  // namespace
}  // namespace lacuna::test
