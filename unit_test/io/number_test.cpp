#include <io/scratch.hpp>

#include <lacuna/io/detail/text.hpp>

#include <cmath>
#include <limits>

namespace lacuna::test {
namespace {

template <class Number>
Number number(const std::string& word) {
  return detail::parse_number<Number>(word, "value");
}

template <class Number>
testing::AssertionResult is_refused_as(const std::string& word, const std::string& fault) {
  return refuses<detail::BadLine>([&] { number<Number>(word); }, fault);
}

TEST(Number, AcceptsEverySpellingOfAReal) {
  for (const char* word :
       {"150", "+150", "150.", ".15e3", "1.5E+2", "1.5D+02", "1500d-1", "0150"}) {
    EXPECT_EQ(number<double>(word), 150) << word;
  }
  EXPECT_EQ(number<double>("-Infinity"), -std::numeric_limits<double>::infinity());
  EXPECT_EQ(number<float>("+INF"), std::numeric_limits<float>::infinity());
  EXPECT_TRUE(std::isnan(number<double>("NaN")));
}

TEST(Number, RefusesWhatIsOnlyPartlyANumber) {
  for (const char* word : {"1.5x", "1e", "+-1", "++1", "-", "+", ".", "0x10", "1.2.3", "1e999x"}) {
    EXPECT_TRUE(is_refused_as<double>(word, "is not a number")) << word;
    EXPECT_TRUE(is_refused_as<std::int64_t>(word, "is not a number")) << word;
  }
  EXPECT_TRUE(is_refused_as<double>("1,5", "decimals by a point"));
}

TEST(Number, RoundsAFloatOnce) {
  // Just above the midpoint of two floats; by way of a double it would round to even, and down.
  EXPECT_EQ(number<float>("1.00000005960464477539062500001"), std::nextafter(1.0F, 2.0F));
}

TEST(Number, OverflowIsAnError) {
  EXPECT_TRUE(is_refused_as<double>("1e999", "'1e999' does not fit a double"));
  EXPECT_TRUE(is_refused_as<double>("-1e99999999999999999999", "does not fit a double"));
  EXPECT_TRUE(is_refused_as<double>("1" + std::string(400, '0') + "e-5", "does not fit a double"));
  EXPECT_TRUE(is_refused_as<float>("1e39", "does not fit a float"));
}

TEST(Number, UnderflowGivesASignedZero) {
  EXPECT_EQ(number<double>("5e-324"), std::numeric_limits<double>::denorm_min());
  EXPECT_EQ(number<double>("0." + std::string(400, '0') + "1e5"), 0);
  EXPECT_EQ(number<float>("1e-60"), 0);
  EXPECT_EQ(number<double>("-1e-999"), 0);
  EXPECT_TRUE(std::signbit(number<double>("-1e-999")));
}

TEST(Number, IntegersSpeltAsRealsAreExact) {
  EXPECT_EQ(number<std::int32_t>("2.50e1"), 25);
  EXPECT_EQ(number<std::int32_t>("-0.0e999"), 0);
  EXPECT_EQ(number<std::int32_t>("0.012D+3"), 12);
  EXPECT_EQ(number<std::int64_t>("9007199254740993.0"), 9007199254740993);
  EXPECT_EQ(number<std::int64_t>("-9.223372036854775808e18"),
            std::numeric_limits<std::int64_t>::min());
  for (const char* word : {"1.5", "1.0000000000000000001", "1e-999", "nan", "inf"}) {
    EXPECT_TRUE(is_refused_as<std::int64_t>(word, "is not an integer")) << word;
  }
  EXPECT_TRUE(is_refused_as<std::int32_t>("2147483648", "does not fit a 32-bit integer"));
  EXPECT_TRUE(is_refused_as<std::int64_t>("9223372036854775808", "does not fit a 64-bit integer"));
  EXPECT_TRUE(is_refused_as<std::int64_t>("1e999", "does not fit a 64-bit integer"));
}

TEST(Number, MessagesEscapeAndShortenTheWord) {
  EXPECT_TRUE(is_refused_as<double>("\x1b[2J\xc2\xa0", R"('\x1b[2J\xc2\xa0' is not)"));
  EXPECT_TRUE(is_refused_as<double>(std::string(999, 'x'), " '" + std::string(40, 'x') + "...' "));
}

}  // namespace
}  // namespace lacuna::test
