#include "support/matrices.hpp"

#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/row_indices.hpp>

namespace lacuna::test {
namespace {

using FloatCoo = CooMatrix<float>;

FloatCoo with_values(const FloatCoo& coo, const Array<float>& values) {
  return {coo.shape(), coo.rows(), coo.columns(), values};
}

void check_to_csr(const Coo& entries, Assume assumed = Assume::nothing) {
  const auto coo = device_coo(entries);
  const Coo input = host_coo(coo);
  const auto csr = to_csr(Exec(), coo, assumed);
  expect_equal(host_csr(csr), reference::to_csr(input));
  expect_equal(host_coo(coo), input);
  EXPECT_TRUE(csr.pattern().is_canonical());
  const bool shares = assumed == Assume::canonical && coo.nnz() > 0;
  EXPECT_EQ(detail::Footprint(csr.values()).overlaps(coo.values()), shares);
  EXPECT_EQ(detail::Footprint(csr.pattern().columns()).overlaps(coo.columns()), shares);
}

template <class Matrix>
class CooConversion : public testing::Test {};
TYPED_TEST_SUITE(CooConversion, Matrices);

TYPED_TEST(CooConversion, SortsAndSumsLikeTheReference) {
  using Ordinal = typename TypeParam::ordinal_type;
  using Offset = typename TypeParam::offset_type;
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    const auto coo = device_coo<TypeParam>(shuffled(reference::to_coo(matrix)));
    const TypeParam csr = to_csr<Ordinal, Offset>(Exec(), coo);
    expect_equal(host_csr(csr), reference::to_csr(host_coo(coo)));
  }
}

TYPED_TEST(CooConversion, ExpandsAndCompressesRowsLikeTheReference) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    const auto csr = device_csr<TypeParam>(matrix);
    const auto coo = to_coo(Exec(), csr);
    expect_equal(host_coo(coo), reference::to_coo(host_csr(csr)));
    EXPECT_TRUE(coo.values().data() == csr.values().data() &&
                coo.columns().data() == csr.pattern().columns().data());

    const auto rows = poisoned<typename TypeParam::ordinal_type>(csr.nnz());
    expand_rows(Exec(), csr.pattern(), rows);
    expect_indices(host_indices(rows), reference::expand_rows(matrix.offsets), "rows");
    const auto offsets = poisoned<typename TypeParam::offset_type>(size_of(matrix.offsets));
    compress_rows(Exec(), rows, offsets);
    expect_indices(host_indices(offsets), matrix.offsets, "offsets");
  }
}

TEST(CooToCsr, TakesEntriesInEveryOrder) {
  for (const Order order : every_order) {
    SCOPED_TRACE(static_cast<int>(order));
    const Coo by_row = reference::to_coo(uneven_batch(order));
    const Indices by_column = reference::sorted_order(by_row.columns, by_row.rows);
    check_to_csr(by_row);
    check_to_csr(shuffled(by_row), Assume::valid);
    check_to_csr({by_row.shape, reference::permute(by_row.rows, by_column),
                  reference::permute(by_row.columns, by_column), by_row.values});
  }
  check_to_csr({{1, 1}, {0, 0}, {0, 0}, {1, 2}});
  check_to_csr({{3, 1}, {2, 0, 2}, {0, 0, 0}, {not_a_number, 0, inf}});
}

/// Row and column share a key of 32 or 64 bits while they fit one.
TEST(CooToCsr, SortsWhateverBitsItsIndicesNeed) {
  using Wide = CsrMatrix<double, std::int64_t, std::int64_t>;
  for (const int column_bits : {2, 27, 28, 29, 59, 60, 62}) {
    SCOPED_TRACE(column_bits);
    const std::int64_t last = (std::int64_t{1} << column_bits) - 1;
    const Indices rows{15, 3, 15, 0, 3, 15};
    for (const Indices& columns :
         {Indices{last, 1, 0, last, 1, last / 2 + 1}, Indices{0, 1, 1, last / 2 + 1, last, last}}) {
      const auto coo = device_coo<Wide>({{16, last + 1}, rows, columns, {1, 2, 4, 8, 16, 32}});
      const Csr expected = reference::to_csr(host_coo(coo));
      AssemblyPlan<std::int64_t> plan;
      expect_equal(host_csr(to_csr(Exec(), coo)), expected);
      expect_equal(host_csr(to_csr(Exec(), coo, plan)), expected);
    }
  }
}

TEST(CooToCsr, SharesInputThatIsVouchedCanonical) {
  for (const auto& [name, matrix] : samples()) {
    SCOPED_TRACE(name);
    check_to_csr(reference::to_coo(matrix), Assume::canonical);
  }
}

TEST(CooToCsr, CopiesReadOnlyValues) {
  const auto csr = device_csr(uneven_batch());
  const CooMatrix<const float> coo = to_coo(Exec(), ReadOnly<FloatMatrix>(csr));
  for (const Assume assumed : {Assume::nothing, Assume::canonical}) {
    const FloatMatrix copy = to_csr(Exec(), coo, assumed);
    expect_equal(host_csr(copy), host_csr(csr));
    EXPECT_FALSE(detail::Footprint(copy.values()).overlaps(csr.values()));
  }
}

TEST(CooToCsr, AndBackTakeDefaultConstructedMatrices) {
  expect_equal(host_csr(to_csr(Exec(), FloatCoo())), {});
  expect_equal(host_csr(to_csr(Exec(), FloatCoo(), Assume::canonical)), {});
  expect_equal(host_coo(to_coo(Exec(), FloatMatrix())), {});
}

TEST(CooToCsr, GivesTheSameBitsAgainAndMisaligned) {
  Coo entries = shuffled(reference::to_coo(uneven_batch()));
  for (std::int64_t& column : entries.columns) column %= 2;
  entries.values = random_reals(entries.nnz(), 1e6, 1);
  const auto coo = device_coo(entries);
  const FloatCoo moved(coo.shape(), misaligned(coo.rows()), misaligned(coo.columns()),
                       misaligned(coo.values()));
  const auto csr = to_csr(Exec(), coo);
  Workspace<> workspace;
  expect_same_bits(to_csr(Exec(), coo, workspace).values(), csr.values());
  expect_same_bits(to_csr(Exec(), moved, workspace).values(), csr.values());
  AssemblyPlan<> plan;
  expect_same_bits(to_csr(Exec(), coo, plan).values(), csr.values());
}

TEST(CooToCsr, NamesTheFirstEntryOutOfRangeAndLeavesThePlanEmpty) {
  constexpr std::int64_t wraps_to_zero = std::int64_t{1} << 32;
  AssemblyPlan<std::int64_t> plan;
  const Indices positions[] = {{4, 0}, {-1, 0}, {wraps_to_zero, 0}, {0, 3}, {0, -1}};
  for (const Indices& at : positions) {
    const auto coo =
        device_coo<ComplexMatrix>({{2, 2, 3}, {3, at[0], 9}, {2, at[1], 9}, {1, 2, 3}});
    expect_refusal(detail::concat("IndexError at 1: lacuna::to_csr: entry 1 is at row ", at[0],
                                  ", column ", at[1]),
                   [&] { (void)to_csr(Exec(), coo, plan); });
    EXPECT_FALSE(plan.is_ready());
  }
  expect_refusal("IndexError at 0: lacuna::to_csr:", [] {
    (void)to_csr(Exec(), device_coo({{}, {0}, {0}, {1}}));
  });
}

TEST(CsrToCoo, RefusesSeveralValueSets) {
  expect_refusal("ShapeError: lacuna::to_coo: csr has 2 value sets",
                 [] { (void)to_coo(Exec(), device_csr(uneven_batch(Order::canonical, 2))); });
}

TEST(AssemblyPlan, RepeatsTheAssemblyWithNewValues) {
  for (const Order order : every_order) {
    SCOPED_TRACE(static_cast<int>(order));
    const auto coo = device_coo(reference::to_coo(uneven_batch(order)));
    AssemblyPlan<> plan;
    const auto first = to_csr(Exec(), coo, plan);
    EXPECT_TRUE(plan.is_ready());

    const auto next = with_values(coo, device_values<float>(random_integers(coo.nnz(), 9)));
    const Csr expected = reference::to_csr(host_coo(next));
    const auto second = to_csr(Exec(), next, plan);
    expect_equal(host_csr(second), expected);
    EXPECT_TRUE(second.pattern().is_same_as(first.pattern()));
    const auto refilled = poisoned_like(first);
    to_csr(Exec(), next, refilled, plan);
    expect_equal(host_csr(refilled), expected);
    expect_equal(host_csr(first), reference::to_csr(host_coo(coo)));
  }
}

TEST(AssemblyPlan, GivesTheRankOfTheMatrixAtHand) {
  const auto single = device_coo({{2, 3}, {0, 1}, {2, 0}, {1, 2}});
  const CooMatrix batch(Shape(1, 2, 3), single.rows(), single.columns(), single.values());
  for (const Assume assumed : {Assume::nothing, Assume::canonical}) {
    AssemblyPlan<> plan;
    EXPECT_EQ(to_csr(Exec(), single, {assumed, plan}).shape().to_string(), "2 x 3");
    EXPECT_EQ(to_csr(Exec(), batch, {assumed, plan}).shape().to_string(), "1 x 2 x 3");
  }
}

TEST(AssemblyPlan, OfCanonicalInputRefillsInPlace) {
  const auto coo = device_coo({{2, 2}, {0, 1}, {1, 0}, {1, 2}});
  AssemblyPlan<> plan;
  const auto csr = to_csr(Exec(), coo, {plan, Assume::canonical});
  to_csr(Exec(), coo, csr, plan);
  expect_values(host_values(csr.values()), {1, 2});
  to_csr(Exec(), with_values(coo, device_values<float>({3, 4})), csr, plan);
  expect_values(host_values(csr.values()), {3, 4});
}

TEST(AssemblyPlan, RefusesOtherMatricesUntilItIsReset) {
  const Coo entries{{2, 2}, {1, 0}, {0, 1}, {1, 2}};
  const auto coo = device_coo(entries);
  const auto twin = device_coo(entries);
  AssemblyPlan<> plan;
  const auto csr = poisoned_like(to_csr(Exec(), coo, plan));
  const auto refuses = [&](const char* type, const char* text, const FloatCoo& input,
                           const FloatMatrix& output) {
    expect_refusal(detail::concat(type, ": lacuna::to_csr: ", text),
                   [&] { to_csr(Exec(), input, output, plan); });
  };
  const FloatCoo wider({2, 3}, coo.rows(), coo.columns(), coo.values());
  const FloatCoo other_rows(coo.shape(), twin.rows(), coo.columns(), coo.values());
  const FloatCoo other_columns(coo.shape(), coo.rows(), twin.columns(), coo.values());
  const FloatCoo shorter(coo.shape(), slice(coo.rows(), 0, 1), slice(coo.columns(), 0, 1),
                         slice(coo.values(), 0, 1));
  for (const FloatCoo& other : {wider, other_rows, other_columns, shorter}) {
    expect_refusal("ArgumentError: lacuna::to_csr: plan was made for other inputs",
                   [&] { (void)to_csr(Exec(), other, plan); });
  }
  refuses("ArgumentError", "plan was made for other inputs", twin, csr);
  refuses("ShapeError", "csr is 2 x 2 but coo is 2 x 3", wider, csr);
  refuses("ShapeError", "csr has 2 value sets", coo, {Exec(), csr.pattern(), 2});
  refuses("ArgumentError", "csr must share the pattern", coo, to_csr(Exec(), coo));
  refuses("ArgumentError", "csr must not overlap coo", with_values(coo, csr.values()), csr);
  refuses("ArgumentError", "csr must not overlap the rows of coo", coo,
          {csr.pattern(), floats_over(coo.rows(), 2)});
  refuses("ArgumentError", "csr must not overlap the pattern's columns", coo,
          over_its_columns(csr.pattern()));
  plan.reset();
  refuses("ArgumentError", "plan is empty", coo, csr);
  expect_untouched(csr.values());
  expect_values(host_values(to_csr(Exec(), twin, plan).values()), {2, 1});
}

/// The public call, and a GPU's method wherever the test runs.
void check_compress_rows(const Indices& rows, std::int64_t row_count) {
  Indices expected = reference::compress_rows(rows, row_count);
  expected.insert(expected.begin(), poison);
  expected.push_back(poison);
  const auto input = to_device<int>(rows);
  const auto usual = poisoned<int>(row_count + 3);
  compress_rows(Exec(), input, slice(usual, 1, row_count + 1), Assume::canonical);
  expect_indices(host_indices(usual), expected);
  const auto in_steps = poisoned<int>(row_count + 3);
  detail::write_row_steps(Exec(), "test::steps", input.data(), size_of(rows), in_steps.data() + 1,
                          row_count);
  expect_indices(host_indices(in_steps), expected);
}

TEST(CompressRows, FillsGapsThatBeginAndEndAroundMultiplesOf64) {
  const Indices edges{0, 1, 62, 63, 64, 65, 126, 127, 128, 129, 191, 192, 320, 4095, 4096};
  for (const std::int64_t first : edges) {
    for (const std::int64_t last : edges) {
      if (last < first) continue;
      for (const std::int64_t row_count : {last + 1, last + 2, last + 64, last + 65, last + 130}) {
        SCOPED_TRACE(detail::concat("rows ", first, " and ", last, " of ", row_count));
        check_compress_rows({first, first, last}, row_count);
      }
    }
  }
}

/// A CPU reads the entries of a block of short rows, and searches those of long ones.
TEST(CompressRows, FindsShortAndLongRowsInBlocks) {
  Indices rows;
  for (std::int64_t row = 0; row < 8300; ++row) {
    rows.insert(rows.end(), row < 8192 ? row % 3 : row % 5 * 200, row);
  }
  for (const std::int64_t row_count : {8300, 8301, 12288}) check_compress_rows(rows, row_count);
}

TEST(CompressRows, RefusesBadArgumentsBeforeAnythingIsWritten) {
  const auto offsets = poisoned<int>(4);
  const auto refuses = [](const char* type, const char* text, const Array<int>& rows,
                          const Array<int>& output) {
    expect_refusal(detail::concat(type, ": lacuna::compress_rows: ", text),
                   [&] { compress_rows(Exec(), rows, output); });
  };
  refuses("IndexError at 2", "rows[2] is 1", to_device<int>(Indices{0, 2, 1, 0}), offsets);
  refuses("IndexError at 1", "rows[1] is 3", to_device<int>(Indices{0, 3}), offsets);
  refuses("IndexError at 0", "rows[0] is -1", to_device<int>(Indices{-1, 0}), offsets);
  refuses("ShapeError", "offsets has extent 0", {}, {});
  refuses("ArgumentError", "offsets must not overlap rows", slice(offsets, 3, 1), offsets);
  // Too long to allocate, and refused before it is read.
  const Array<int> huge(offsets.data(), (std::size_t{1} << 31) + 1);
  refuses("OverflowError", "2147483648 rows", {}, huge);
  refuses("OverflowError", "2147483649 entries", huge, offsets);
  expect_refusal("ArgumentError: lacuna::compress_rows: offsets has stride 2",
                 [&] { compress_rows(Exec(), Array<int>(), strided(offsets, 2)); });
  expect_untouched(offsets);
}

TEST(ExpandRows, RefusesBadArgumentsBeforeAnythingIsWritten) {
  const auto offsets = to_device<int>(Indices{0, 2});
  const auto columns = to_device<int>(Indices{1, 2});
  const CsrPattern<> pattern(Exec(), {1, 3}, offsets, columns);
  const auto rows = poisoned<int>(4);
  expect_refusal("ShapeError: lacuna::expand_rows: rows has extent 4 but must have 2",
                 [&] { expand_rows(Exec(), pattern, rows); });
  expect_refusal("ArgumentError: lacuna::expand_rows: rows has stride 2",
                 [&] { expand_rows(Exec(), pattern, strided(rows, 2)); });
  for (const auto& wrapped : {offsets, columns}) {
    expect_refusal("ArgumentError: lacuna::expand_rows: rows must not overlap the pattern",
                   [&] { expand_rows(Exec(), pattern, wrapped); });
  }
  expect_untouched(rows);
}

}  // namespace
}  // namespace lacuna::test
