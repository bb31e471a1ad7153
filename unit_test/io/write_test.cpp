#include <io/matrices.hpp>

#include <lacuna/io/write.hpp>

namespace lacuna::test {
namespace {

template <class Data>
std::string written(const Data& data, const WriteOptions& options = {}) {
  const Scratch scratch;
  write_matrix(Exec(), scratch.path("out.mtx"), data, options);
  return contents(scratch.path("out.mtx"));
}

/// Whether writing is refused before any file is made.
template <class Exception = ArgumentError, class Data>
testing::AssertionResult is_unwritable(const Data& data, const WriteOptions& options,
                                       const std::string& part) {
  const Scratch scratch;
  auto result =
      refuses<Exception>([&] { write_matrix(Exec(), scratch.path("out"), data, options); }, part);
  EXPECT_TRUE(scratch.names().empty());
  return result;
}

template <class T>
Array<T> array(const std::vector<T>& values) {
  return to_device<T>(values);
}

Matrix<Complex> two_by_two(const std::string& count_and_entries) {
  return csr_from<Complex>(mtx("coordinate complex general", "2 2 " + count_and_entries));
}

TEST(WriteMatrix, GivesBackAFileOfEveryKind) {
  const std::vector<std::pair<std::string, std::string>> files = {
      {"coordinate real general", "4 2 2\n2 2 0.1\n4 1 -1e+300\n"},
      {"coordinate real general", "0 0 0\n"},
      {"coordinate real symmetric", "2 2 2\n1 1 4\n2 1 nan\n"},
      {"coordinate integer skew-symmetric", "2 2 2\n2 1 10000000000\n2 2 0\n"},
      {"coordinate complex hermitian", "2 2 2\n1 1 4 0\n2 1 1 2\n"},
      {"coordinate complex symmetric", "2 2 1\n2 1 1 2\n"},
      {"coordinate pattern general", "2 3 2\n1 3\n2 1\n"},
      {"coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n"},
      {"array real general", "2 3\n1\n2\n3\n4\n5\n6.5\n"},
      {"array real general", "3 0\n"},
      {"array integer symmetric", "2 2\n1\n2\n3\n"},
      {"array complex skew-symmetric", "3 3\n1 2\n3 4\n5 6\n"},
      {"array complex hermitian", "2 2\n1 0\n2 3\n4 0\n"},
  };
  const Scratch scratch;
  for (const auto& [kind, rest] : files) {
    const std::string path = scratch.file(mtx(kind, rest));
    const FileInfo info = read_info(path);
    const WriteOptions options = {info.symmetry, info.field};
    EXPECT_EQ(info.storage == Storage::dense ? written(read_dense<Complex>(Exec(), path), options)
                                             : written(read_csr<Complex>(Exec(), path), options),
              mtx(kind, rest));
  }
}

TEST(WriteMatrix, TakesTheFieldFromTheScalarUnlessTold) {
  EXPECT_EQ(written(array<float>({0.1F})), mtx("array real general", "1 1\n0.1\n"));
  EXPECT_EQ(written(array<int>({-7})), mtx("array integer general", "1 1\n-7\n"));
  EXPECT_EQ(written(array<Complex>({{1, 2}})), mtx("array complex general", "1 1\n1 2\n"));
  EXPECT_EQ(written(array<int>({-7}), Field::complex), mtx("array complex general", "1 1\n-7 0\n"));
  EXPECT_EQ(written(array<int>({7}), Symmetry::hermitian),
            mtx("array integer symmetric", "1 1\n7\n"));
  EXPECT_EQ(written(Matrix<Complex>()), mtx("coordinate complex general", "0 0 0\n"));
}

TEST(WriteMatrix, FollowsAnyLayout) {
  const auto data = array<int>({1, 2, 3, 4, 5, 6});
  const Kokkos::View<const int**, Kokkos::LayoutLeft, Memory> left(data.data(), 2, 3);
  const Kokkos::View<const int**, Kokkos::LayoutRight, Memory> right(data.data(), 2, 3);
  const std::string kind = "array integer general";
  EXPECT_EQ(written(left), mtx(kind, "2 3\n1\n2\n3\n4\n5\n6\n"));
  EXPECT_EQ(written(right), mtx(kind, "2 3\n1\n4\n2\n5\n3\n6\n"));
  EXPECT_EQ(written(Kokkos::subview(right, Kokkos::ALL, std::pair(1, 3))),
            mtx(kind, "2 2\n2\n5\n3\n6\n"));
  EXPECT_EQ(written(Kokkos::subview(left, 1, Kokkos::ALL)), mtx(kind, "3 1\n2\n4\n6\n"));
}

TEST(WriteMatrix, RefusesASymmetryThatTheMatrixLacks) {
  EXPECT_TRUE(is_unwritable(two_by_two("1\n1 2 0 0\n"), Symmetry::symmetric,
                            "not symmetric: entry (0, 1), counted from 0, has no entry opposite"));
  const auto hermitian = two_by_two("2\n1 2 1 2\n2 1 1 -2\n");
  EXPECT_TRUE(is_unwritable(hermitian, Symmetry::symmetric, "does not match its mirror image"));
  EXPECT_TRUE(is_unwritable(hermitian, Symmetry::skew_symmetric, "is not skew-symmetric"));
  EXPECT_TRUE(is_unwritable(two_by_two("1\n2 2 0 1\n"), Symmetry::hermitian, "entry (1, 1)"));
  EXPECT_TRUE(is_unwritable(array<float>({NAN}), Symmetry::skew_symmetric, "entry (0, 0)"));
  EXPECT_TRUE(is_unwritable(array<int>({1, 2}), Symmetry::symmetric, "must be square, not 2 x 1"));
  EXPECT_EQ(written(hermitian, {Field::pattern, Symmetry::symmetric}),
            mtx("coordinate pattern symmetric", "2 2 1\n2 1\n"));
}

TEST(WriteMatrix, RefusesAFieldThatWouldLoseValues) {
  EXPECT_TRUE(is_unwritable(two_by_two("1\n1 2 0 1\n"), Field::real, "not real: entry (0, 1)"));
  for (const float value : {0.5F, 0x1p63F, NAN}) {
    EXPECT_TRUE(is_unwritable(array<float>({value}), Field::integer, "is not integer"));
  }
  EXPECT_TRUE(is_unwritable(array<int>({1}), Field::pattern, "a dense array cannot"));
}

TEST(WriteMatrix, WritesUnsortedRowsOnlyAsGeneral) {
  const CsrPattern pattern(Exec(), Shape(2, 2), array<int>({0, 2, 3}), array<int>({1, 0, 0}));
  const Matrix<int> matrix(pattern, array<int>({5, 6, 5}));
  EXPECT_EQ(written(matrix), mtx("coordinate integer general", "2 2 3\n1 2 5\n1 1 6\n2 1 5\n"));
  EXPECT_TRUE(is_unwritable(matrix, Symmetry::symmetric, "must have sorted rows"));
}

TEST(WriteMatrix, FindsOutThatUncheckedRowsAreSorted) {
  const CsrPattern pattern(Exec(), Shape(2, 2), array<int>({0, 2, 3}), array<int>({0, 1, 0}),
                           Assume::valid);
  EXPECT_EQ(written(Matrix<int>(pattern, array<int>({6, 5, 5})), Symmetry::symmetric),
            mtx("coordinate integer symmetric", "2 2 2\n1 1 6\n2 1 5\n"));
}

TEST(WriteMatrix, RefusesMoreThanOneMatrix) {
  const CsrPattern batch(Exec(), Shape(2, 1, 1), array<int>({0, 1, 1}), array<int>({0}));
  EXPECT_TRUE(is_unwritable<ShapeError>(Matrix<int>(batch, array<int>({1})), {}, "batch_member"));
  const CsrPattern single(Exec(), Shape(1, 1), array<int>({0, 1}), array<int>({0}));
  EXPECT_TRUE(
      is_unwritable<ShapeError>(Matrix<int>(single, array<int>({1, 2}), 2), {}, "value_set"));
}

}  // namespace
}  // namespace lacuna::test
