#include <io/matrices.hpp>

#include <lacuna/io/read.hpp>

#include <map>

namespace lacuna::test {
namespace {

TEST(ReadCsr, SortsRowsAndSumsDuplicates) {
  const auto matrix =
      csr_from<double>(mtx("coordinate real general", "3 4 4\n3 1 5\n1 4 1\n1 2 0\n1 4 2\n"));
  EXPECT_EQ(matrix.shape(), Shape(3, 4));
  EXPECT_TRUE(matrix.pattern().is_canonical());
  EXPECT_EQ(triplets(matrix), (Triplets<double>{{0, 1, 0}, {0, 3, 3}, {2, 0, 5}}));
}

/// Enough entries for several threads to share. The last list has most of them twice.
TEST(ReadCsr, GivesOneMatrixForEveryOrderOfItsEntries) {
  constexpr int order = 9001;
  for (const int stride : {1, 7, 4999}) {
    for (const int count : {12 * order, 12 * order + 3, 23 * order}) {
      std::string text = detail::concat(order + 2, " ", order, " ", count, "\n");
      std::map<std::pair<int, int>, double> sums;
      for (int k = 0; k < count; ++k) {
        const int number = static_cast<int>(std::int64_t{k} * stride % (12 * order));
        const int row = number / 12 + 1;
        const int column = number * 31 % order;
        sums[{row, column}] += k;
        text += detail::concat(row + 1, " ", column + 1, " ", k, "\n");
      }
      Triplets<double> expected;
      for (const auto& [place, sum] : sums) expected.emplace_back(place.first, place.second, sum);
      EXPECT_TRUE(triplets(csr_from<double>(mtx("coordinate real general", text))) == expected)
          << "stride " << stride << ", " << count << " entries";
    }
  }
}

TEST(ReadCsr, StoresEveryEntryOfADenseFile) {
  EXPECT_EQ(triplets(csr_from<double>(mtx("array integer skew-symmetric", "2 2\n3\n"))),
            (Triplets<double>{{0, 0, 0}, {0, 1, -3}, {1, 0, 3}, {1, 1, 0}}));
}

TEST(ReadCsr, NeedsTypesWideEnoughForTheSizes) {
  const Scratch scratch;
  const std::string wide =
      scratch.file(mtx("coordinate real general", "1 5000000000 1\n1 5000000000 2\n"));
  EXPECT_TRUE(refuses<OverflowError>([&] { (void)read_csr<double>(Exec(), wide); },
                                     "5000000000 columns in " + wide + " do not fit a 32-bit"));
  EXPECT_EQ(triplets(read_csr<double, std::int64_t>(Exec(), wide)),
            (Triplets<double>{{0, 4'999'999'999, 2}}));
}

TEST(ReadCsr, RefusesMoreRowsThanMemoryCanHold) {
  const Scratch scratch;
  const std::string tall = scratch.file(mtx("coordinate real general", "1000000000000000 1 0\n"));
  EXPECT_TRUE(refuses([&] { (void)read_csr<double, std::int64_t>(Exec(), tall); },
                      ":2: this 1000000000000000 x 1 matrix needs at least 8000000.0 GB"));
}

TEST(ReadCsr, RefusesIntegerDuplicatesWhoseSumOverflows) {
  const auto read = [](const std::string& last) {
    return csr_from<int>(
        mtx("coordinate integer general", "1 2 3\n1 2 2147483646\n1 1 9\n1 2 " + last));
  };
  EXPECT_EQ(triplets(read("1")), (Triplets<int>{{0, 0, 9}, {0, 1, 2147483647}}));
  EXPECT_TRUE(refuses([&] { read("2"); }, "at row 1, column 2 does not fit a 32-bit integer"));
}

TEST(ReadCsr, ReportsTheFirstBadLineOnAnyNumberOfThreads) {
  std::string text = mtx("coordinate real general", "1 1 200000\n");
  for (int line = 3; line < 200'003; ++line) text += line % 30'011 == 0 ? "1 1 x\n" : "1 1 1\n";
  try {
    csr_from<double>(text);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const FileError& error) {
    EXPECT_EQ(error.line(), 30'011);
  }
}

TEST(ReadDense, ReadsDenseAndSparseFilesAlike) {
  for (const std::string& text :
       {mtx("array real general", "2 3\n1\n0\n0\n2\n3\n0\n"),
        mtx("coordinate real general", "2 3 4\n1 3 1\n2 2 2\n1 1 1\n1 3 2\n")}) {
    const auto dense = Kokkos::create_mirror_view_and_copy(
        Kokkos::HostSpace(), read_dense<double>(Exec(), Scratch().file(text)));
    ASSERT_EQ(dense.extent(0), 2U);
    ASSERT_EQ(dense.extent(1), 3U);
    EXPECT_EQ(
        (std::vector{dense(0, 0), dense(0, 1), dense(0, 2), dense(1, 0), dense(1, 1), dense(1, 2)}),
        (std::vector<double>{1, 0, 3, 0, 2, 0}));
  }
}

TEST(ReadDense, AsksWhetherThreeColumnsAreATable) {
  const Scratch scratch;
  const std::string path = scratch.file("1 0 2\n0 4 1\n", "x.txt");
  EXPECT_TRUE(refuses([&] { (void)read_dense<double>(Exec(), path); },
                      "a table (TextFormat::table) or an edge list (TextFormat::edge_list)"));
  EXPECT_EQ(read_dense<double>(Exec(), path, TextFormat::table).extent(0), 2U);
  EXPECT_EQ(read_dense<double>(Exec(), path, TextFormat::edge_list).extent(0), 5U);
}

TEST(ReadDense, KeepsTheExtentsOfAnEmptyMatrix) {
  const std::string text = mtx("coordinate real general", "0 1000000000000 0\n");
  EXPECT_EQ(read_dense<double>(Exec(), Scratch().file(text)).extent(1), 1'000'000'000'000U);
}

TEST(ReadDense, RefusesASparseFileTooLargeToFill) {
  const Scratch scratch;
  const std::string path = scratch.file(mtx("coordinate real general", "1000 1000000000000 0\n"));
  EXPECT_TRUE(refuses([&] { (void)read_dense<double>(Exec(), path); }, "GB of memory"));
}

}  // namespace
}  // namespace lacuna::test
