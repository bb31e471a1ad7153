#include <io/npy_bytes.hpp>
#include <io/parse.hpp>

#include <lacuna/config.hpp>
#include <lacuna/io/detail/compression.hpp>

#include <map>

namespace lacuna::test {
namespace {

// Lacuna 0.1 wrote these.
TEST(OldFiles, ReadAsBefore) {
  const auto read = [](const char* name) {
    return parse_file(std::string(LACUNA_OLD_FILES "/") + name);
  };
  const Triplets<double> matrix{{0, 0, 0.1}, {0, 2, -6}, {1, 1, 0}};
  // It wrote plain Matrix Market under any name that it did not know.
  for (const char* name : {"general.mtx", "named.txt", "named.mtx.bz2"})
    EXPECT_EQ(read(name), matrix);
  EXPECT_EQ(read("symmetric.mtx"), (Triplets<double>{{1, 0, 3}, {1, 1, 4}, {0, 1, 3}}));
  EXPECT_EQ(read("fortran.npy"), (Triplets<double>{{0, 0, 1}, {1, 0, 2}, {0, 1, 3}, {1, 1, 4.5}}));
#ifdef LACUNA_ENABLE_ZLIB
  EXPECT_EQ(read("general.mtx.gz"), matrix);
#endif
#ifdef LACUNA_ENABLE_LIBARCHIVE
  EXPECT_EQ(read("csr.npz"), matrix);
  EXPECT_EQ(read("batch.npz"), matrix);
  EXPECT_EQ(read("csc.npz"), (Triplets<double>{{0, 0, 0.1}, {1, 1, 0}, {0, 2, -6}}));
  EXPECT_EQ(read("pattern.npz"), (Triplets<double>{{0, 0, 1}, {0, 2, 1}, {1, 1, 1}}));
#endif
}

#ifdef LACUNA_ENABLE_LIBARCHIVE

using Arrays = std::map<std::string, std::string>;

std::string ints(const std::vector<std::int32_t>& numbers) { return npy_vector("<i4", numbers); }
std::string format(const std::string& name) { return npy("|S3", "", name); }

std::string npz(const Arrays& arrays) {
  std::vector<detail::ZipMember> members;
  for (const auto& [name, bytes] : arrays) {
    if (!bytes.empty()) members.push_back({name + ".npy", bytes});
  }
  return detail::make_zip("test", members);
}

/// [[5, 0, 6], [0, 7, 0]], but for `changes`. An empty one removes its array.
std::string csr(Arrays changes = {}) {
  changes.insert({{"format", format("csr")},
                  {"shape", ints({2, 3})},
                  {"indptr", ints({0, 2, 3})},
                  {"indices", ints({0, 2, 1})},
                  {"data", npy_vector<float>("<f4", {5, 6, 7})}});
  return npz(changes);
}

TEST(Npz, ReadsCsrCscAndCoo) {
  const Triplets<double> by_rows{{0, 0, 5}, {0, 2, 6}, {1, 1, 7}};
  EXPECT_EQ(parse(csr()), by_rows);
  EXPECT_EQ(parse(csr({{"indices", npy_vector<std::int64_t>(">i8", {0, 2, 1})},
                       {"format", npy("<U3", "", packed<std::int32_t>({'c', 's', 'r'}))}})),
            by_rows);
  EXPECT_EQ(parse(csr({{"format", format("csc")}, {"shape", ints({3, 2})}})),
            (Triplets<double>{{0, 0, 5}, {2, 0, 6}, {1, 1, 7}}));
  EXPECT_EQ(
      parse(csr({{"format", format("coo")}, {"row", ints({0, 0, 1})}, {"col", ints({0, 2, 1})}})),
      by_rows);
}

TEST(Npz, ReadsAVectorAsAColumnAndThreeAxesAsABatch) {
  EXPECT_EQ(parse(csr({{"shape", ints({3})}, {"indptr", ints({0, 3})}})),
            (Triplets<double>{{0, 0, 5}, {2, 0, 6}, {1, 0, 7}}));
  const std::string coords = npy("<i4", "3, 3", packed<std::int32_t>({0, 1, 1, 2, 0, 2, 3, 1, 0}));
  EXPECT_EQ(parse(csr({{"format", format("coo")}, {"shape", ints({2, 3, 4})}, {"coords", coords}})),
            (Triplets<double>{{2, 3, 5}, {3, 1, 6}, {5, 0, 7}}));
}

TEST(Npz, ReadsDiagonalsWithoutTheirPaddingAndZeros) {
  const auto dia = [](const std::vector<float>& data, const char* is_fortran) {
    return csr({{"format", format("dia")},
                {"offsets", ints({-1, 1})},
                {"data", npy("<f4", "2, 4", packed(data), is_fortran)}});
  };
  const Triplets<double> expected{{1, 0, 1}, {1, 2, 7}};
  EXPECT_EQ(parse(dia({1, 2, 3, 4, 5, 0, 7, 8}, "False")), expected);
  EXPECT_EQ(parse(dia({1, 5, 2, 0, 3, 7, 4, 8}, "True")), expected);
}

TEST(Npz, ReadsBlocks) {
  const auto bsr = [](int cols, int index) {
    return csr({{"format", format("bsr")},
                {"shape", ints({4, cols})},
                {"indptr", ints({0, 0, 1})},
                {"indices", ints({index})},
                {"data", npy("<f4", "1, 2, 2", packed<float>({1, 2, 0, 4}))}});
  };
  EXPECT_EQ(parse(bsr(4, 1)), (Triplets<double>{{2, 2, 1}, {2, 3, 2}, {3, 2, 0}, {3, 3, 4}}));
  EXPECT_TRUE(is_refused(bsr(4, 2), "index 2 is outside 0..1"));
  EXPECT_TRUE(is_refused(bsr(5, 1), "blocks of 2 x 2 do not tile"));
}

TEST(Npz, TrueTwiceIsTrue) {
  EXPECT_EQ(parse(csr({{"format", format("coo")},
                       {"row", ints({1, 0, 1, 0})},
                       {"col", ints({2, 0, 2, 0})},
                       {"data", npy_vector<std::uint8_t>("|b1", {1, 0, 1, 1})}})),
            (Triplets<double>{{0, 0, 1}, {1, 2, 1}}));
}

TEST(Npz, ReadsALoneDenseArray) {
  EXPECT_TRUE(
      is_refused(npz({{"data", ints({8})}, {"indices", ints({0})}}), "no single one", "data.npz"));
  EXPECT_EQ(parse(npz({{"arr_0", ints({8, 9})}})), (Triplets<double>{{0, 0, 8}, {1, 0, 9}}));
  EXPECT_TRUE(is_refused(npz({{"x", ints({8})}, {"y\n", ints({9})}}),
                         "holds 'x.npy', 'y\\x0a.npy', and no single one"));
}

TEST(Npz, NamesTheArrayAndCauseOfAFault) {
  EXPECT_TRUE(is_refused(csr({{"format", format("lil")}}), "this is 'lil'; save matrix.tocsr()"));
  EXPECT_TRUE(is_refused(csr({{"indptr", ""}}), "lacks its array 'indptr'"));
  EXPECT_TRUE(is_refused(csr({{"shape", ints({2, -3})}}), "2 x -3 is negative or too large"));
  EXPECT_TRUE(is_refused(csr({{"shape", ints({1, 2, 3})}}), "the matrix has 3 axes"));
  EXPECT_TRUE(
      is_refused(csr({{"indptr", ints({0, 3})}}), "member 'indptr.npy': the shape is 2, but"));
  EXPECT_TRUE(is_refused(csr({{"indptr", ints({0, 4, 3})}}), "less than the one before it"));
  EXPECT_TRUE(is_refused(csr({{"indptr", ints({0, 1, 2})}}), "the last offset is 2"));
  EXPECT_TRUE(is_refused(csr({{"indices", ints({0, 3, 1})}}), "index 3 of entry number 1 is"));
  EXPECT_TRUE(is_refused(csr({{"indices", ints({0, 1, -1})}}), "index -1 of entry number 2"));
  EXPECT_TRUE(
      is_refused(csr({{"indices", npy_vector<float>("<f4", {0, 2, 1})}}), "expected integers"));
  EXPECT_TRUE(is_refused(csr({{"data", npy("|O", "3,", "\x80\x04.")}}), "pickled Python objects"));
}

TEST(Npz, NoticesDamageAnywhereOrReadsTheSameMatrix) {
  const std::string file = csr();
  const Triplets<double> intact = parse(file);
  EXPECT_TRUE(is_refused(file.substr(0, file.size() / 2), "the zip data is cut short"));
  const Scratch scratch;
  std::size_t refused = 0;
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] ^= 4;
    try {
      EXPECT_EQ(parse_file(scratch.file(damaged, "in.npz")), intact) << at;
    } catch (const FileError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, file.size() / 2);
}

TEST(Npz, StopsABomb) {
  const std::string zeros(std::size_t{1} << 22, '\0');
  EXPECT_TRUE(is_refused(csr({{"data", ints({5, 6, 7}) + zeros}}), "more data follows the array"));
  EXPECT_TRUE(is_refused(csr({{"data", npy("<f4", "1000000000000,", zeros)}}), "header promises"));
  const std::string tall = npy_vector<std::int64_t>("<i8", {1'000'000'000'000, 3});
  EXPECT_TRUE(is_refused(csr({{"shape", tall}}), "call for 1000000000001"));
}

#else

TEST(Npz, NamesTheMissingBuildOption) {
  EXPECT_TRUE(is_refused("PK\x03\x04", "LACUNA_ENABLE_LIBARCHIVE"));
  EXPECT_TRUE(refuses([] { detail::make_zip("out.npz", {}); }, "LACUNA_ENABLE_LIBARCHIVE"));
}

#endif

}  // namespace
}  // namespace lacuna::test
