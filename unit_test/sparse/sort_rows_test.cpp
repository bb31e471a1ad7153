#include "support/matrices.hpp"

#include <lacuna/sparse/sort_rows.hpp>

namespace lacuna::test {
namespace {

Indices order_of(const Csr& a) {
  return reference::sorted_order(reference::expand_rows(a.offsets), a.columns);
}

Csr permuted(const Csr& a, const Indices& order) {
  return {a.shape, a.offsets, reference::permute(a.columns, order),
          reference::permute(a.values, order), a.sets};
}

template <class Matrix>
void check_sorted_copies(const Matrix& a) {
  const Csr input = host_csr(a);
  const Indices order = order_of(input);
  const Csr expected = permuted(input, order);
  const auto [sorted, permutation] = sort_rows(Exec(), a);
  expect_indices(host_indices(permutation), order, "permutation");
  expect_equal(host_csr(sorted), expected);

  const auto sum = sum_duplicates(Exec(), a);
  expect_equal(host_csr(sum), reference::to_csr(reference::to_coo(expected), a.sets()));
  EXPECT_TRUE(sorted.pattern().is_sorted() && sum.pattern().is_canonical());
  EXPECT_EQ(sorted.pattern().is_canonical(), sum.nnz() == a.nnz());

  expect_equal(host_csr(a), input);
  EXPECT_FALSE(detail::Footprint(sorted.values()).overlaps(a.values()) ||
               detail::Footprint(sum.values()).overlaps(a.values()));
}

template <class Matrix>
void check_sort_in_place(const Csr& matrix) {
  const auto offsets = to_device<typename Matrix::offset_type>(matrix.offsets);
  const auto columns = to_device<typename Matrix::ordinal_type>(matrix.columns);
  const auto values = device_values<typename Matrix::value_type>(matrix.values);
  const auto on_host = [&] {
    return Csr{matrix.shape, host_indices(offsets), host_indices(columns), host_values(values)};
  };
  const Csr input = on_host();
  sort_rows(Exec(), matrix.shape, offsets, columns, values);
  expect_equal(on_host(), permuted(input, order_of(input)));
}

template <class Matrix>
class SortRows : public testing::Test {};
TYPED_TEST_SUITE(SortRows, Matrices);

TYPED_TEST(SortRows, AndSumDuplicatesMatchTheReference) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled, 2)) {
    SCOPED_TRACE(name);
    check_sorted_copies(device_csr<TypeParam>(matrix));
  }
}

TYPED_TEST(SortRows, InPlaceMatchesTheReference) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    check_sort_in_place<TypeParam>(matrix);
  }
}

TEST(Sorting, IsStableInEveryOrderOnBothSidesOfTheSwitchToRadixSort) {
  for (const Order order : every_order) {
    for (const std::int64_t length :
         {detail::longest_row_to_count, detail::longest_row_to_count + 1, std::int64_t{20000}}) {
      SCOPED_TRACE(detail::concat("order ", static_cast<int>(order), ", length ", length));
      Csr matrix = random_matrix({2, 2, 3 * length}, {2, length, 0, length}, order);
      std::iota(matrix.values.begin(), matrix.values.end(), 0.0);
      check_sorted_copies(device_csr(matrix));
      check_sorted_copies(device_csr(matrix, Assume::valid));
      check_sort_in_place<FloatMatrix>(matrix);
    }
  }
}

TEST(Sorting, TakesReadOnlyAndDefaultConstructedMatrices) {
  check_sorted_copies(
      ReadOnly<FloatMatrix>(device_csr(uneven_batch(Order::repeated_and_shuffled))));
  check_sorted_copies(FloatMatrix());
  EXPECT_NO_THROW(sort_rows(Exec(), Shape(), Array<int>(), Array<int>(), Array<float>()));
}

TEST(Sorting, InPlaceRefusesBadArraysBeforeAnythingMoves) {
  const auto offsets = to_device<int>(Indices{0, 2, 3});
  const auto columns = to_device<int>(Indices{2, 0, 1});
  const auto values = device_values<float>({7, 8, 9});
  const auto refuses = [&](const char* type, const char* text, const Shape& shape,
                           const Array<int>& given_offsets, const Array<float>& given_values) {
    expect_refusal(detail::concat(type, ": lacuna::sort_rows: ", text),
                   [&] { sort_rows(Exec(), shape, given_offsets, columns, given_values); });
  };
  refuses("ShapeError", "offsets has extent 3 but must have 4", {3, 3}, offsets, values);
  refuses("ShapeError", "values has extent 2 but must have 3", {2, 3}, offsets,
          slice(values, 0, 2));
  refuses("ArgumentError", "values must not overlap columns", {2, 3}, offsets,
          floats_over(columns, 3));
  refuses("IndexError at 0", "columns[0] is 2", {2, 2}, offsets, values);
  refuses("IndexError at 1", "offsets[1] is 4", {2, 3}, to_device<int>(Indices{0, 4, 3}), values);
  refuses("ArgumentError", "columns must not overlap offsets", {2, 3}, columns, values);
  refuses("ArgumentError", "values must not overlap offsets", {2, 3}, offsets,
          floats_over(offsets, 3));
  const auto spaced = poisoned<float>(6);
  expect_refusal("ArgumentError: lacuna::sort_rows: values has stride 2", [&] {
    sort_rows(Exec(), {2, 3}, offsets, columns, strided(spaced, 2));
  });
  expect_indices(host_indices(offsets), {0, 2, 3});
  expect_indices(host_indices(columns), {2, 0, 1});
  expect_values(host_values(values), {7, 8, 9});
}

TEST(SumDuplicates, DoesNotMergeAcrossRowsOrMembers) {
  const auto a = device_csr({{2, 2, 1}, {0, 2, 3, 3, 5}, {0, 0, 0, 0, 0}, {1, 2, 4, 8, 16}});
  expect_equal(host_csr(sum_duplicates(Exec(), a)),
               {{2, 2, 1}, {0, 1, 2, 2, 3}, {0, 0, 0}, {3, 4, 24}});
}

TEST(SumDuplicates, KeepsZerosThatAreStoredOrCancelAndPropagatesNan) {
  const auto a = device_csr({{1, 6},
                             {0, 10},
                             {0, 1, 2, 3, 4, 5, 1, 2, 3, 4},
                             {0, 5, inf, not_a_number, inf, -0.0, -5, -inf, 1, 1}});
  const auto sum = sum_duplicates(Exec(), a);
  expect_values(host_values(sum.values()), {0, 0, not_a_number, not_a_number, inf, 0});
  expect_same_bits(slice(sum.values(), 5, 1), device_values<float>({-0.0}));
}

TEST(SumDuplicates, AddsAMillionCopiesOfOneEntry) {
  constexpr std::int64_t count = 1000000;
  const auto a = device_csr({{1, 1}, {0, count}, Indices(count, 0), Values(count, 1.0)});
  expect_equal(host_csr(sum_duplicates(Exec(), a)), {{1, 1}, {0, 1}, {0}, {1e6}});
}

TEST(SumDuplicates, GivesTheSameBitsAgainAndMisaligned) {
  Csr matrix = uneven_batch(Order::repeated_and_shuffled, 2);
  for (std::int64_t& column : matrix.columns) column = column % 4 == 0 ? column % 50 : 7;
  matrix.values = random_reals(2 * matrix.nnz(), 1e6, 1);
  const auto a = device_csr(matrix);
  const auto sum = sum_duplicates(Exec(), a);
  Workspace<> workspace;
  expect_same_bits(sum_duplicates(Exec(), a, workspace).values(), sum.values());
  expect_same_bits(sum_duplicates(Exec(), misaligned_csr(a), workspace).values(), sum.values());
}

}  // namespace
}  // namespace lacuna::test
