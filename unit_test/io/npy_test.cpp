#include <io/npy_bytes.hpp>
#include <io/parse.hpp>

#include <cmath>
#include <complex>
#include <limits>

namespace lacuna::test {
namespace {

template <class Value = double>
std::vector<Value> values_of(const std::string& file) {
  std::vector<Value> values;
  for (const auto& entry : parse<Value>(file)) values.push_back(std::get<2>(entry));
  return values;
}

template <class Stored, class Value>
void expect_extremes(const std::string& code) {
  const std::vector<Stored> stored{std::numeric_limits<Stored>::lowest(), 1,
                                   std::numeric_limits<Stored>::max()};
  for (const char* order : {"<", ">"}) {
    EXPECT_EQ(values_of<Value>(npy_vector(order + code, stored)),
              std::vector<Value>(stored.begin(), stored.end()))
        << order << code;
  }
}

TEST(Npy, ReadsEveryTypeInBothByteOrders) {
  expect_extremes<std::int8_t, std::int64_t>("i1");
  expect_extremes<std::int16_t, std::int64_t>("i2");
  expect_extremes<std::int32_t, std::int64_t>("i4");
  expect_extremes<std::int64_t, std::int64_t>("i8");
  expect_extremes<std::uint8_t, std::int64_t>("u1");
  expect_extremes<std::uint16_t, std::int64_t>("u2");
  expect_extremes<std::uint32_t, std::int64_t>("u4");
  expect_extremes<std::uint64_t, double>("u8");
  expect_extremes<float, double>("f4");
  expect_extremes<double, double>("f8");
  EXPECT_EQ(values_of(npy_vector<std::uint8_t>("|b1", {0, 1, 2})), (std::vector<double>{0, 1, 1}));

  using Number = std::complex<double>;
  const std::vector<Number> expected{Number(1, -2)};
  EXPECT_EQ(values_of<Number>(npy(">c8", "1,", packed<float>({1, -2}, '>'))), expected);
  EXPECT_EQ(values_of<Number>(npy("<c16", "1,", packed<double>({1, -2}))), expected);
}

TEST(Npy, ReadsHalfPrecision) {
  const auto values = values_of(
      npy_vector<std::uint16_t>(">f2", {0x3c00, 0xc100, 0x7bff, 0x0001, 0x0400, 0xfc00, 0x7e00}));
  EXPECT_EQ(std::vector<double>(values.begin(), values.end() - 1),
            (std::vector<double>{1, -2.5, 65504, 0x1p-24, 0x1p-14, -HUGE_VAL}));
  EXPECT_TRUE(std::isnan(values.back()));
}

TEST(Npy, PlacesElementsInEitherOrderAndAnyRank) {
  const std::string data = packed<double>({1, 2, 3, 4});
  EXPECT_EQ(parse(npy("<f8", "2, 2", data)),
            (Triplets<double>{{0, 0, 1}, {0, 1, 2}, {1, 0, 3}, {1, 1, 4}}));
  EXPECT_EQ(parse(npy("<f8", "2, 2", data, "True")),
            (Triplets<double>{{0, 0, 1}, {1, 0, 2}, {0, 1, 3}, {1, 1, 4}}));
  EXPECT_EQ(parse(npy("<f8", "2, 1, 2, 1", data, "True")),
            (Triplets<double>{{0, 0, 1}, {2, 0, 2}, {1, 0, 3}, {3, 0, 4}}));
  EXPECT_EQ(parse(npy_vector<double>("<f8", {5, 6})), (Triplets<double>{{0, 0, 5}, {1, 0, 6}}));
  EXPECT_EQ(parse(npy("<f8", "", packed<double>({7}))), (Triplets<double>{{0, 0, 7}}));
  EXPECT_EQ(parse(npy("<f8", "3, 0")), Triplets<double>{});
}

TEST(Npy, ReadsTheHeadersOfOtherWriters) {
  const std::string data = packed<float>({7});
  for (const std::string& file : {
           npy_with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (1L, 1L)}", data),
           npy_with_header(R"({"shape":(1,),"descr":"<f4","fortran_order":True}   )", data, 2),
           npy_with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (), }\n", data, 3),
       }) {
    EXPECT_EQ(parse(file), (Triplets<double>{{0, 0, 7}})) << file;
  }
  const FileInfo info = read_info(Scratch().file(npy("|u1", "2, 3, 4", std::string(24, 'x'))));
  EXPECT_EQ(info.extents, (std::vector<std::int64_t>{2, 3, 4}));
  EXPECT_EQ(std::tie(info.rows, info.cols), std::make_tuple(3, 4));
  EXPECT_EQ(info.storage, Storage::dense);
  EXPECT_EQ(info.field, Field::integer);
}

TEST(Npy, RefusesValuesThatTheTypeCannotHold) {
  EXPECT_TRUE(is_refused<std::int32_t>(npy_vector<double>("<f8", {1, 0.5}),
                                       "value 0.5, element number 1, is not a 32-bit integer"));
  EXPECT_TRUE(is_refused<std::int64_t>(npy_vector<double>("<f8", {0x1p63}), "64-bit integer"));
  EXPECT_TRUE(is_refused<std::int64_t>(npy_vector<float>("<f4", {NAN}), "value nan"));
  EXPECT_TRUE(is_refused<std::int32_t>(npy_vector<std::uint32_t>("<u4", {1U << 31}), "2147483648"));
  EXPECT_TRUE(is_refused<float>(npy_vector<double>("<f8", {1e39}), "does not fit a float"));
  EXPECT_TRUE(is_refused(npy("<c8", "1,", packed<float>({1, 0})), "with a complex scalar type"));
}

TEST(Npy, NeverLoadsAPickleOrText) {
  EXPECT_TRUE(is_refused(npy("|O", "", "\x80\x04."), "pickled Python objects"));
  EXPECT_TRUE(is_refused("\x80\x04.", "a Python pickle", "in.npy"));
  EXPECT_TRUE(is_refused(npy("|S1", "1,", "a"), "the array holds text"));
  EXPECT_TRUE(is_refused(npy_with_header("{'descr': [('a', '<f8')]}"), "the array holds records"));
  EXPECT_TRUE(is_refused(npy("<M8[s]\a", "0,"), "does not read the type '<M8[s]\\x07'"));
  EXPECT_TRUE(is_refused("0 1\n", "is named .npy but starts with '0 1\\x0a'", "in.npy"));
}

TEST(Npy, NoticesDamage) {
  const std::string file = npy_vector<float>("<f4", {1, 2, 3});
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_TRUE(is_refused(file.substr(0, size), "in.npy: ", "in.npy")) << size;
  }
  EXPECT_TRUE(is_refused(file.substr(0, file.size() - 1), "the file ends after 2 of 3 elements"));
  EXPECT_TRUE(is_refused(file + file, "more data follows the array"));
  EXPECT_TRUE(is_refused(npy_with_header("{'descr': '<f4'}"), "the header lacks"));
  EXPECT_TRUE(is_refused(npy_with_header("{'descr' '<f4'}"), "the header is damaged at"));
  EXPECT_TRUE(is_refused(npy_with_header("{'shape': (1, "), "the extent is missing"));
  EXPECT_TRUE(is_refused(npy_with_header("{}", "", 4), "version 4 is unknown"));
  EXPECT_TRUE(is_refused(npy("<f4", "-1,"), "extent -1 is negative"));
}

TEST(Npy, RefusesAPromiseThatTheFileCannotKeep) {
  EXPECT_TRUE(is_refused(npy("<f4", "1000000000000,"), "promises 1000000000000 elements"));
  EXPECT_TRUE(is_refused(npy("<f4", "4294967296, 4294967296, 0"), "array is too large"));
  EXPECT_TRUE(is_refused(npy("<f4", repeated("1, ", 65)), "more than 64 axes"));
  EXPECT_TRUE(
      is_refused(std::string("\x93NUMPY\x02\x01\xff\xff\xff\xff"), "header is longer than"));
}

}  // namespace
}  // namespace lacuna::test
