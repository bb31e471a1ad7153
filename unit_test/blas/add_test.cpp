#include "blas/sparse_cases.hpp"

#include <lacuna/blas/restrict_to.hpp>

namespace lacuna::test {
namespace {

template <class Matrix>
class Add : public testing::Test {};
TYPED_TEST_SUITE(Add, BlasMatrices);

TYPED_TEST(Add, MatchesTheReference) { check_sum_cases<TypeParam>(); }

TYPED_TEST(Add, AndRestrictToWorkInEveryValueSet) {
  const ReadOnly<TypeParam> a = device_csr<TypeParam>(random_sparse({3, 20, 30}, 0.3, 1, 2));
  const auto b = device_csr<TypeParam>(random_sparse({20, 30}, 0.3, 2, 2));
  expect_equal(host_csr(add(Exec(), 2, a, 3, b)), reference::add(2, host_csr(a), 3, host_csr(b)));
  expect_equal(host_csr(restrict_to(Exec(), a, b.pattern())),
               reference::restrict_to(host_csr(a), host_csr(b)));
}

TYPED_TEST(Add, HasRestrictToForItsGradient) {
  for (const PairCase& pair : sum_cases()) {
    SCOPED_TRACE(pair.name);
    const auto a = device_csr<TypeParam>(pair.a);
    if (!a.pattern().is_canonical()) continue;
    const auto onto = poisoned_like(device_csr<TypeParam>(pair.b));
    restrict_to(Exec(), a, onto);
    expect_equal(host_csr(onto), reference::restrict_to(host_csr(a), pair.b));
  }
}

TEST(RestrictTo, TakesAPatternInAnyOrder) {
  const auto a = device_csr(uneven_batch());
  const Csr onto = uneven_batch(Order::repeated_and_shuffled);
  expect_equal(host_csr(restrict_to(Exec(), a, device_csr(onto).pattern())),
               reference::restrict_to(host_csr(a), onto));
}

TEST(AddValues, TakeOnlyTheOperandThatHasTheEntry) {
  const auto a = device_csr({{1, 3}, {0, 2}, {0, 1}, {not_a_number, 1}});
  const auto b = device_csr({{1, 3}, {0, 2}, {1, 2}, {-1, 5}});
  expect_equal(host_csr(add(Exec(), 1, a, 1, b)),
               {{1, 3}, {0, 3}, {0, 1, 2}, {not_a_number, 0, 5}});
  expect_values(host_values(add(Exec(), static_cast<float>(inf), a, 1, b).values()),
                {not_a_number, inf, 5});
  expect_equal(host_csr(add(Exec(), 1, FloatMatrix(), 1, FloatMatrix())), {});
}

TEST(AddValues, KeepAnInfinitePartOutOfTheOtherUnderARealFactor) {
  const auto a = device_csr<ComplexMatrix>({{1, 1}, {0, 1}, {0}, {Value(inf, 0)}});
  const auto b = device_csr<ComplexMatrix>({{1, 1}, {0, 1}, {0}, {Value(1, 1)}});
  expect_values(host_values(add(Exec(), 1, a, 1, b).values()), {Value(inf, 1)});
}

/// A CPU packs a row and a column into one key, while they fit.
TEST(AddValues, KeepTheOrderOfRowsWithVeryManyColumns) {
  for (const int bits : {50, 51, 61}) {
    const std::int64_t cols = std::int64_t{1} << bits;
    const auto a = device_csr<ComplexMatrix>({{2, cols}, {0, 2, 3}, {5, cols - 1, 0}, {1, 2, 3}});
    const auto b = device_csr<ComplexMatrix>({{2, cols}, {0, 1, 3}, {cols - 2, 0, 1}, {4, 5, 6}});
    expect_equal(host_csr(add(Exec(), 1, a, 1, b)),
                 {{2, cols}, {0, 3, 5}, {5, cols - 2, cols - 1, 0, 1}, {1, 4, 2, 8, 6}});
  }
}

TEST(AddValues, ShareTheirPatternWhenThePlanIsFilled) {
  const auto a = device_csr(random_sparse({9, 9}, 0.3, 1));
  const auto b = device_csr(random_sparse({9, 9}, 0.3, 2));
  AddPlan<> plan;
  const auto first = add(Exec(), 1, a, 1, b, plan);
  const auto second = add(Exec(), 2, a, -1, b, plan);
  EXPECT_TRUE(second.pattern().is_same_as(first.pattern()));
  expect_equal(host_csr(second), reference::add(2, host_csr(a), -1, host_csr(b)));
}

TEST(AddValues, SumTheDuplicatesOfEachSet) {
  const Csr given = uneven_batch(Order::repeated_and_shuffled, 2);
  const auto a = device_csr(given, Assume::valid);
  expect_equal(host_csr(add(Exec(), 2, a, 3, a)), reference::add(2, host_csr(a), 3, host_csr(a)));
}

TEST(AddArguments, AreRefusedBeforeAnythingIsWritten) {
  const auto a = device_csr(random_sparse({2, 3, 4}, 0.5, 1));
  const auto b = device_csr(random_sparse({2, 3, 4}, 0.5, 2));
  AddPlan<> plan;
  const auto c = poisoned_like(add(Exec(), 1, a, 1, b, plan));
  const auto refuses = [&](const char* text, const FloatMatrix& other) {
    expect_refusal(text, [&] { (void)add(Exec(), 1, a, 1, other); });
    expect_refusal(text, [&] { add(Exec(), 1, a, 1, other, c, plan); });
  };
  refuses("ShapeError: lacuna::add: b is 0 x 0 but a is 2 x 3 x 4", {});
  refuses("ShapeError: lacuna::add: a has 2 members but b has 3",
          device_csr(random_sparse({3, 3, 4}, 0.5, 1)));
  refuses("ShapeError: lacuna::add: b has 2 value sets but must have 1",
          FloatMatrix(Exec(), b.pattern(), 2));
  expect_refusal("ArgumentError: lacuna::add: plan was made for other inputs",
                 [&] { add(Exec(), 1, b, 1, a, c, plan); });
  expect_refusal("ArgumentError: lacuna::add: c must share the pattern",
                 [&] { add(Exec(), 1, a, 1, b, a, plan); });
  expect_refusal("ArgumentError: lacuna::add: c must not overlap b", [&] {
    add(Exec(), 1, a, 1, FloatMatrix(b.pattern(), slice(c.values(), 0, b.nnz())), c, plan);
  });
  expect_refusal("ArgumentError: lacuna::add: c must not overlap a", [&] {
    add(Exec(), 1, FloatMatrix(a.pattern(), slice(c.values(), 0, a.nnz())), 1, b, c, plan);
  });
  expect_refusal("ArgumentError: lacuna::add: c must not overlap the pattern's",
                 [&] { add(Exec(), 1, a, 1, b, over_its_columns(c.pattern()), plan); });
  const AddPlan<> empty;
  expect_refusal("ArgumentError: lacuna::add: plan is empty",
                 [&] { add(Exec(), 1, a, 1, b, c, empty); });
  expect_refusal("ArgumentError: lacuna::add: the settings must have the plan that made c",
                 [&] { add(Exec(), 1, a, 1, b, c, {}); });
  expect_refusal("ShapeError: lacuna::restrict_to: a has 3 members but result has 2", [&] {
    restrict_to(Exec(), device_csr(random_sparse({3, 3, 4}, 0.5, 1)), c);
  });
  expect_refusal("ShapeError: lacuna::restrict_to: result has 1 value sets but must have 2",
                 [&] { restrict_to(Exec(), FloatMatrix(Exec(), a.pattern(), 2), c); });
  expect_refusal("ArgumentError: lacuna::restrict_to: result must not overlap the pattern's",
                 [&] { restrict_to(Exec(), a, over_its_columns(c.pattern())); });
  const auto unsorted = device_csr({{3, 4}, {0, 2, 2, 2}, {1, 0}, {1, 1}});
  expect_refusal("ArgumentError: lacuna::restrict_to: a must have sorted rows",
                 [&] { restrict_to(Exec(), unsorted, c); });
  expect_refusal("ShapeError: lacuna::restrict_to: result is 2 x 3 x 4 but a is 0 x 0",
                 [&] { restrict_to(Exec(), FloatMatrix(), c); });
  expect_refusal("ArgumentError: lacuna::restrict_to: result must not overlap a",
                 [&] { restrict_to(Exec(), c, c); });
  expect_untouched(c.values());
}

TEST(AddArguments, AreRefusedIfTheBroadcastSumOverflows) {
  constexpr std::int64_t members = 40000;
  const auto two_rows = device_csr(random_sparse({2, 50000}, 1, 1));
  const auto batch = device_csr({{members, 2, 50000}, Indices(2 * members + 1), {}, {}});
  expect_refusal("OverflowError: lacuna::add: 4000000000 entries of a broadcast operand do not fit",
                 [&] { (void)add(Exec(), 1, two_rows, 1, batch); });
}

}  // namespace
}  // namespace lacuna::test
