#include <io/parse.hpp>

#include <complex>

namespace lacuna::test {
namespace {

std::string general(const std::string& rest) { return mtx("coordinate real general", rest); }

TEST(MatrixMarket, MirrorsATriangleButNotItsDiagonal) {
  EXPECT_EQ(parse(mtx("coordinate real symmetric", "2 2 2\n1 1 4\n2 1 3\n")),
            (Triplets<double>{{0, 0, 4}, {1, 0, 3}, {0, 1, 3}}));
  EXPECT_EQ(parse(mtx("coordinate integer skew-symmetric", "2 2 1\n2 1 3\n")),
            (Triplets<double>{{1, 0, 3}, {0, 1, -3}}));
  EXPECT_EQ(parse<std::complex<double>>(mtx("coordinate complex hermitian", "2 2 1\n2 1 1 2\n")),
            (Triplets<std::complex<double>>{{1, 0, {1, 2}}, {0, 1, {1, -2}}}));
  EXPECT_EQ(parse<std::complex<double>>(mtx("coordinate pattern symmetric", "2 2 1\n1 2\n")),
            (Triplets<std::complex<double>>{{0, 1, 1}, {1, 0, 1}}));
}

TEST(MatrixMarket, RefusesAnEntryThatIsListedInBothTriangles) {
  for (const std::string symmetry : {"symmetric", "skew-symmetric"}) {
    EXPECT_TRUE(is_refused(mtx("coordinate real " + symmetry, "3 3 3\n1 2 3\n3 1 1\n2 1 3\n"),
                           "lists both '2 1' and '1 2'; list one triangle"));
  }
  EXPECT_EQ(parse(mtx("coordinate real symmetric", "3 3 2\n1 2 3\n3 1 1\n")).size(), 4U);
}

TEST(MatrixMarket, PointsToASizeLineThatIsAComment) {
  const std::string advice = "if line 2 is the size line, remove its '%'";
  EXPECT_TRUE(is_refused(mtx("coordinate pattern symmetric", "%3 3 2\n2 1\n3 2\n"), advice));
  EXPECT_TRUE(is_refused(general("% 3 3 2\n1 1 5\n2 2 7\n"), advice));
}

TEST(MatrixMarket, ReadsUtf16InBothByteOrders) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : general(repeated("%\r\n", 2000) + "2 3 1\r\n2 3 150\r\n")) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(parse(little), (Triplets<double>{{1, 2, 150}}));
  EXPECT_EQ(parse(big), (Triplets<double>{{1, 2, 150}}));
  EXPECT_TRUE(is_refused(little + "7", "cut short"));
}

TEST(MatrixMarket, ArraysRunDownTheirColumns) {
  EXPECT_EQ(parse(mtx("array real general", "2 2\n1\n2\n3\n4\n")),
            (Triplets<double>{{0, 0, 1}, {1, 0, 2}, {0, 1, 3}, {1, 1, 4}}));
  EXPECT_EQ(parse(mtx("array real symmetric", "2 2\n1\n2\n3\n")),
            (Triplets<double>{{0, 0, 1}, {1, 0, 2}, {1, 1, 3}, {0, 1, 2}}));
  EXPECT_EQ(parse(mtx("array real skew-symmetric", "2 2\n5\n")),
            (Triplets<double>{{1, 0, 5}, {0, 1, -5}, {0, 0, 0}, {1, 1, 0}}));
  EXPECT_EQ(parse(mtx("array real general", "0 3\n")), Triplets<double>{});
}

TEST(MatrixMarket, AcceptsFilesAsPeopleSaveThem) {
  for (const std::string& text : {
           "\xef\xbb\xbf" + general("2 3 1\n2 3 150\n"),
           "\n  " + general("\n% note\n\n 2\t3   1 \n\n% note\n\t2 3 150 % note\n\n"),
           general("2 3 1\n2 3 150"),
           general("2 3 1\n+2 +3 +1.5D+02\n"),
           general("2.0 3.0 1.0\n2.000e+00 3.000e+00 1.500e+02\n"),
           mtx("coordinate double general", "2 3 1\n2 3 150\n"),
           std::string("%%matrixmarket MATRIX Coordinate REAL General\r\n2 3 1\r\n2 3 150\r\n"),
           std::string("%MatrixMarket matrix coordinate real general\r2 3 1\r2 3 150\r"),
       }) {
    EXPECT_EQ(parse(text), (Triplets<double>{{1, 2, 150}})) << text;
  }
}

TEST(MatrixMarket, NamesTheLineAndCauseOfABadHeader) {
  EXPECT_TRUE(is_refused("", "in.mtx: the file is empty"));
  EXPECT_TRUE(is_refused("1 2 3\n", ":1: expected the banner '%%MatrixMarket', found '1 2 3'"));
  EXPECT_TRUE(is_refused("%%\n", ":1: expected the banner"));
  EXPECT_TRUE(is_refused(mtx("coordinate real", ""), ":1: the banner names no symmetry"));
  EXPECT_TRUE(is_refused(mtx("array real general x", ""), ":1: unexpected 'x'"));
  EXPECT_TRUE(is_refused(mtx("array pattern general", ""), ":1: a dense array cannot"));
  EXPECT_TRUE(is_refused(mtx("coordinate pattern skew-symmetric", ""), ":1: a pattern has no"));
  EXPECT_TRUE(is_refused(mtx("array real symmetric", "2 3\n"), ":2: a symmetric matrix must be"));
  EXPECT_TRUE(is_refused(mtx("array real general", "1 1 1\n1\n"), ":2: unexpected '1'"));
  EXPECT_TRUE(is_refused(general("%\n"), ":2: the file ends before the size line"));
  EXPECT_TRUE(is_refused(general("2 2\n"), ":2: the entry count is missing"));
  EXPECT_TRUE(is_refused(general("2 -2 0\n"), ":2: column count -2 is negative"));
}

TEST(MatrixMarket, NamesTheLineAndCauseOfABadEntry) {
  EXPECT_TRUE(is_refused(general("2 2 1\n\n3 1 1\n"), ":4: row index 3 is outside 1..2"));
  EXPECT_TRUE(is_refused(general("2 2 1\n1 0 1\n"), "column index 0 is outside 1..2; Matrix"));
  EXPECT_TRUE(is_refused(general("2 2 1\n1.5 1 1\n"), ":3: row index '1.5' is not an integer"));
  EXPECT_TRUE(is_refused(general("2 2 2\n1 1\n2 2 2\n"), ":3: the value is missing"));
  EXPECT_TRUE(is_refused(general("2 2 1\n1 1 1 2\n"), ":3: unexpected '2' after the value"));
  EXPECT_TRUE(is_refused(general("2 2 2\n1 1 1\n"), ":3: the file ends after 1 of 2 entries"));
  EXPECT_TRUE(is_refused(general("2 2 0\n1 1 1\n"), ":3: more entries than the 0 that line 2"));
  EXPECT_TRUE(is_refused(mtx("array integer general", "1 1\n0.5\n"), ":3: value '0.5' is not an"));
}

TEST(MatrixMarket, RefusesValuesThatTheTypeCannotHold) {
  EXPECT_TRUE(is_refused(mtx("array complex general", "1 1\n1 0\n"), "with a complex scalar type"));
  EXPECT_TRUE(is_refused<std::int64_t>(general("1 1 1\n1 1 0.5\n"), ":3: value '0.5' is not an"));
  EXPECT_TRUE(is_refused<float>(general("1 1 1\n1 1 1e39\n"), ":3: value '1e39' does not fit"));
  EXPECT_TRUE(is_refused<std::int32_t>(mtx("array integer skew-symmetric", "2 2\n-2147483648\n"),
                                       ":3: the negative of value -2147483648"));
}

TEST(MatrixMarket, ReportsTheFirstOfManyBadLines) {
  const std::string good = repeated("1 1 1\n", 800'000);
  EXPECT_TRUE(is_refused(general("1 1 900000\n" + good + repeated("1 1 x\n", 100'000)),
                         ":800003: value 'x'"));
  EXPECT_TRUE(is_refused(general("1 1 799990\n" + good + "1 1 x\n"), ":799993: more entries"));
}

TEST(MatrixMarket, CountsACrLfOnceWhereverTheBufferEnds) {
  // Of two shifts of these two-byte lines, one puts the end of each buffer between CR and LF.
  for (const std::string shift : {"", " "}) {
    EXPECT_TRUE(is_refused(general("1 1 1\n" + shift + repeated("\r\n", 100'000) + "x\r\n"),
                           ":100003: row index 'x'"));
  }
}

TEST(MatrixMarket, ReadInfoLooksAtTheHeaderAlone) {
  const FileInfo info = read_info(Scratch().file(mtx("array complex hermitian", "3 3\nrubbish\n")));
  EXPECT_EQ(info.rows, 3);
  EXPECT_EQ(info.cols, 3);
  EXPECT_EQ(info.storage, Storage::dense);
  EXPECT_EQ(info.field, Field::complex);
  EXPECT_EQ(info.symmetry, Symmetry::hermitian);
}

TEST(Limits, RefusesAPromiseThatTheFileCannotKeep) {
  EXPECT_TRUE(is_refused(general("9 9 1000000000000\n"), ":2: the header promises 1000000000000"));
  EXPECT_TRUE(
      is_refused(mtx("array real general", "1000000 1000000\n"), ":2: the header promises"));
  EXPECT_TRUE(is_refused(mtx("array real general", "4294967296 4294967296\n"), "is too large"));
  EXPECT_TRUE(is_refused(general("9223372036854775807 1 0\n"), "is too large"));
}

TEST(Limits, RefusesALongLineWhereverItIs) {
  for (const std::size_t length : {1'100'000, 9'000'000}) {
    const std::string line = std::string(length, '%') + "\n";
    EXPECT_TRUE(is_refused(general(line + "1 1 0\n"), ":2: the line is longer than 1048576"));
    EXPECT_TRUE(is_refused(general("1 1 0\n" + line), ":3: the line is longer than 1048576"));
  }
}

TEST(Limits, RefusesEndlessComments) {
  const std::string comments = repeated("%" + std::string(1022, ' ') + "\n", 40 << 10);
  EXPECT_TRUE(is_refused(general(comments), "more than 32 MiB of comments"));
  EXPECT_TRUE(is_refused(general("1 1 1\n" + comments), "more than 32 MiB of comments"));
}

TEST(Opening, SaysWhatIsThereInstead) {
  const Scratch scratch;
  EXPECT_TRUE(refuses([&] { read_info(scratch.path("none")); }, "none: cannot open: "));
  EXPECT_TRUE(refuses([&] { read_info(scratch.path("")); }, ": cannot read: "));
  EXPECT_TRUE(is_refused("\x89HDF", "an HDF5 file"));
}

}  // namespace
}  // namespace lacuna::test
