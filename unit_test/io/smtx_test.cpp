#include <io/parse.hpp>

namespace lacuna::test {
namespace {

testing::AssertionResult is_bad_smtx(const std::string& text, const std::string& part) {
  return is_refused(text, part, "in.smtx");
}

TEST(Smtx, IsKnownByItsNameOrItsContent) {
  for (const char* text : {"3, 4, 3\n0 2 2 3 \n0 3 1 \n",
                           "\xef\xbb\xbf"
                           "3,4,3\r\n0 2 2 3\r\n\r\n0 3 1"}) {
    for (const char* name : {"in.smtx", "stdin"}) {
      EXPECT_EQ(parse(text, name), (Triplets<double>{{0, 0, 1}, {0, 3, 1}, {2, 1, 1}})) << text;
    }
  }
  EXPECT_EQ(parse("2 2 0\n0 0 0\n", "IN.SMTX"), Triplets<double>{});
  EXPECT_EQ(parse("3, 4, 3\n0, 2, 2\n", "stdin"), (Triplets<double>{{3, 4, 3}, {0, 2, 2}}));

  const FileInfo info = read_info(Scratch().file("3, 4, 3\n", "in.smtx"));
  EXPECT_EQ(info.extents, (std::vector<std::int64_t>{3, 4}));
  EXPECT_EQ(info.field, Field::pattern);
}

TEST(Smtx, HasLinesOfAnyLength) {
  std::string text = "2, 300000, 300000\n0 1 300000\n";
  Triplets<double> expected;
  for (int k = 0; k < 300'000; ++k) {
    text += std::to_string(k) + " ";
    expected.emplace_back(k > 0, k, 1);
  }
  EXPECT_TRUE(parse(text, "in.smtx") == expected);
}

TEST(Smtx, NamesTheLineAndCauseOfAFault) {
  EXPECT_TRUE(is_bad_smtx("2, 2\n0 1 2\n0 1\n", ":1: expected the line 'rows, cols, nnz'"));
  EXPECT_TRUE(is_bad_smtx("2, -2, 2\n", ":1: column count -2 is negative"));
  EXPECT_TRUE(is_bad_smtx("2, 2, 2\n0 1\n", ":2: the file ends after 2 of 3 row offsets"));
  EXPECT_TRUE(is_bad_smtx("2, 2, 2\n1 1 2\n0 1\n", ":2: the first offset is 1, not 0"));
  EXPECT_TRUE(is_bad_smtx("2, 2, 2\n0 3 2\n0 1\n", ":2: offset number 2 is 2, less than the one"));
  EXPECT_TRUE(
      is_bad_smtx("2, 2, 2\n0 1 1\n0 1\n", ":2: the last offset is 1, but there are 2 entries"));
  EXPECT_TRUE(is_bad_smtx("2, 2, 2\n0 1 2\n0 2\n", ":3: column index 2 is outside 0..1"));
  EXPECT_TRUE(is_bad_smtx("2, 2, 2\n0 1 2\n0 x\n", ":3: column index 'x' is not a number"));
  EXPECT_TRUE(is_bad_smtx("2, 2, 2\n0 1 2\n0\n", ":3: the file ends after 1 of 2 column indices"));
  EXPECT_TRUE(
      is_bad_smtx("2, 2, 2\n0 1 2\n0 1\n0.5 2\n", ":4: unexpected '0.5' after the 2 column"));
  EXPECT_TRUE(
      is_bad_smtx("1000000000000, 1, 0\n0 0\n", ":1: the header promises 1000000000000 rows"));
}

}  // namespace
}  // namespace lacuna::test
