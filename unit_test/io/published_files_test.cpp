#include <io/matrices.hpp>
#include <io/scratch.hpp>

#include <lacuna/io/read.hpp>
#include <lacuna/io/write.hpp>

#include <complex>
#include <cstdlib>
#include <map>

namespace lacuna::test {
namespace {

/// Tests on published matrices, which are not part of the project.
class PublishedFiles : public testing::Test {
 protected:
  void SetUp() override {
    const char* const folder = std::getenv("LACUNA_TEST_DATA");
    if (folder == nullptr || *folder == '\0') {
      GTEST_SKIP() << "Set LACUNA_TEST_DATA to the folder that holds expected.tsv to run this test";
    }
    folder_ = folder;
  }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

 private:
  std::string folder_;
};

/// A row of expected.tsv.
struct Summary {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  long double sum_real = 0;
  long double sum_imag = 0;
  long double sum_abs = 0;
  long double checksum = 0;
  std::int64_t nonzero = 0;
  long double row_checksum = 0;
};

std::istream& operator>>(std::istream& in, Summary& s) {
  return in >> s.rows >> s.cols >> s.nnz >> s.sum_real >> s.sum_imag >> s.sum_abs >> s.checksum >>
         s.nonzero >> s.row_checksum;
}

Summary summarise(const Matrix<Complex>& matrix) {
  Summary s{matrix.shape().rows(), matrix.shape().cols(), matrix.nnz()};
  for (const auto& [row, col, value] : triplets(matrix)) {
    const std::complex<long double> v(value.real(), value.imag());
    s.sum_real += v.real();
    s.sum_imag += v.imag();
    s.sum_abs += std::abs(v);
    s.checksum += (row + 1) * ((col + 1) % 7) * v.real();
    s.nonzero += v == 0.0L ? 0 : 1;
    s.row_checksum += (row + 1) * (v.real() + 2 * v.imag());
  }
  return s;
}

void expect_equal(const Summary& actual, const Summary& expected) {
  EXPECT_EQ(std::tie(actual.rows, actual.cols, actual.nnz, actual.nonzero),
            std::tie(expected.rows, expected.cols, expected.nnz, expected.nonzero));
  // The table's sums are exact but for their rounding to double, and some cancel heavily.
  const long double tolerance = 1e-15L * expected.sum_abs;
  EXPECT_LE(std::abs(actual.sum_real - expected.sum_real), tolerance);
  EXPECT_LE(std::abs(actual.sum_imag - expected.sum_imag), tolerance);
  EXPECT_LE(std::abs(actual.sum_abs - expected.sum_abs), tolerance);
  EXPECT_LE(std::abs(actual.checksum - expected.checksum), 6 * expected.rows * tolerance);
  EXPECT_LE(std::abs(actual.row_checksum - expected.row_checksum), 6 * expected.rows * tolerance);
}

TEST_F(PublishedFiles, ValidOnesGiveTheirExpectedRowAndSurviveWriting) {
  const Scratch scratch;
  std::ifstream table(path("expected.tsv"));
  std::string name;
  std::getline(table, name);
  int checked = 0;
  for (Summary expected; table >> name >> expected;) {
#ifndef LACUNA_ENABLE_LIBARCHIVE
    if (name.find(".npz") != std::string::npos) continue;
#endif
#ifndef LACUNA_ENABLE_ZLIB
    if (name.find(".gz") != std::string::npos) continue;
#endif
    SCOPED_TRACE(name);
    const auto matrix = read_csr<Complex>(Exec(), path(name));
    expect_equal(summarise(matrix), expected);
    const bool is_npz = name.find(".npz") != std::string::npos;
    const std::string copy = scratch.path(is_npz ? "out.npz" : "out.mtx");
    write_matrix(Exec(), copy, matrix);
    EXPECT_TRUE(triplets(read_csr<Complex>(Exec(), copy)) == triplets(matrix));
    ++checked;
  }
  EXPECT_TRUE(table.eof()) << "expected.tsv is missing or has a bad row";
  EXPECT_GT(checked, 0);
}

TEST_F(PublishedFiles, InvalidOnesAreRefusedWithLineAndCause) {
  const std::map<std::string, std::string> faults = {
      {"invalid_bad_banner", "1: expected the banner"},
      {"invalid_bad_field", "1: unknown field '____'"},
      {"invalid_bad_format", "1: unknown format '____'"},
      {"invalid_bad_object", "1: unknown object '___'"},
      {"invalid_bad_symmetry", "1: unknown symmetry '___'"},
      {"invalid_bad_value", "3: value 'not_a_double' is not a number"},
      {"invalid_dimensions_out_of_range_1", "3: row count -3 is negative"},
      {"invalid_dimensions_out_of_range_3", "3: entry count -3 is negative"},
      {"invalid_indices_out_of_range_1", "5: row index 5000 is outside 1..7"},
      {"invalid_indices_out_of_range_2", "6: column index 2000 is outside 1..7"},
      {"invalid_indices_out_of_range_3", "5: row index 0 is outside 1..7"},
      {"invalid_indices_out_of_range_5", "5: row index -1 is outside 1..7"},
      {"invalid_matrix_coord_too_long", "7: more entries than the 3"},
      {"invalid_truncated_header_1", "2: the file ends before the size line"},
      {"invalid_truncated_line_1", "5: the value is missing"},
      {"lagraph_mangled8", "4: the column count is missing"},
      {"lagraph_mangled9", "4: a symmetric matrix must be square"},
      {"lagraph_mangled10", "6: the file ends after 2 of 3 entries"},
      {"lagraph_mangled12", "5: the value is missing"},
      {"lagraph_mangled_format", "1: a dense array cannot have the field pattern"},
  };
  std::size_t checked = 0;
  for (const auto& entry : std::filesystem::directory_iterator(path("matrix_market/invalid"))) {
    const std::string file = entry.path();
    EXPECT_TRUE(refuses([&] { (void)read_csr<Complex>(Exec(), file); },
                        file + ":" + faults.at(entry.path().stem())));
    ++checked;
  }
  EXPECT_EQ(checked, faults.size());
}

}  // namespace
}  // namespace lacuna::test
