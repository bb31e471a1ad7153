#include <io/archive_bytes.hpp>
#include <io/parse.hpp>

#include <lacuna/config.hpp>
#include <lacuna/io/detail/output.hpp>

namespace lacuna::test {
namespace {

std::string gzip(const std::string& piece, std::size_t times = 1) {
  const Scratch scratch;
  detail::PieceWriter file(scratch.path("out.gz"), backwards);
  file.write(times, [&](std::size_t) { return piece; });
  file.commit();
  return contents(scratch.path("out.gz"));
}

#ifdef LACUNA_ENABLE_ZLIB

std::string header() { return mtx("coordinate real general", "1 1 200\n"); }

TEST(Gzip, ReadsSeveralMembersAndZeroPadding) {
  const std::string file = gzip(header()) + gzip("") + gzip("1 1 7\n", 200) + std::string(9, '\0');
  EXPECT_EQ(file.substr(0, 2), "\x1f\x8b");
  EXPECT_EQ(parse(file), Triplets<double>(200, {0, 0, 7}));
}

TEST(Gzip, NoticesDamage) {
  const std::string file = gzip(header() + repeated("1 1 7\n", 200));
  for (std::size_t size = 2; size < file.size(); ++size) {
    EXPECT_TRUE(is_refused(file.substr(0, size), "the gzip data is cut short")) << size;
  }
  std::string wrong_checksum = file;
  wrong_checksum[file.size() - 8] ^= 1;
  EXPECT_TRUE(is_refused(wrong_checksum, "the gzip data is damaged"));
  EXPECT_TRUE(is_refused(file + "more", "the gzip data is damaged"));
  EXPECT_TRUE(is_refused(gzip(file), "compressed twice"));
}

TEST(Gzip, StopsABomb) {
  const std::string gigabyte = repeated(gzip(repeated("        \n", 120'000)), 1000);
  EXPECT_TRUE(is_refused(gzip(header()) + gigabyte, "more than 32 MiB of comments and blank"));
  EXPECT_TRUE(is_refused(gzip(mtx("array real general", "1000 1000\n")), "the header promises"));
}

TEST(Gzip, HoldsEveryTextFormatWhateverItsName) {
  const Triplets<double> expected{{0, 1, 1}, {1, 0, 1}};
  EXPECT_EQ(parse(gzip("0 1\n1 0\n"), "graph"), expected);
  EXPECT_EQ(parse(gzip("2, 2, 2\n0 1 2\n1 0\n"), "weights.txt"), expected);
}

TEST(Gzip, HoldsATableOfZeros) {
  const std::string row = repeated("0.000000000000000000e+00 ", 1000) + "0.5\n";
  const std::string file = gzip(repeated(row, 300));
  EXPECT_EQ(read_info(Scratch().file(file, "a.gz"), TextFormat::table).rows, 300);
}

TEST(Gzip, StopsABombInTheOtherFormats) {
  const auto gigabyte = [](const std::string& four_bytes) {
    return repeated(gzip(repeated(four_bytes, 250'000)), 1000);
  };
  EXPECT_TRUE(is_refused(gigabyte("0 0\n"), "more than 200 times its compressed size", "a.gz"));
  EXPECT_TRUE(is_refused(gigabyte("#  \n"), "more than 32 MiB of comments", "a.gz"));
  EXPECT_TRUE(is_refused(gigabyte("0000"), "the line is longer than", "a.gz"));
  const std::string sizes = gzip("1, 1, 1\n");
  EXPECT_TRUE(is_refused(sizes + gigabyte("    "), "32 MiB of blank space", "a.smtx.gz"));
  EXPECT_TRUE(is_refused(sizes + gigabyte("0000"), "longer than 64 bytes", "a.smtx.gz"));
}

#else

TEST(Gzip, NamesTheMissingBuildOption) {
  EXPECT_TRUE(is_refused("\x1f\x8b", "LACUNA_ENABLE_ZLIB"));
  EXPECT_TRUE(refuses([] { gzip("text"); }, "LACUNA_ENABLE_ZLIB"));
}

#endif

using detail::Codec;

#ifdef LACUNA_ENABLE_LIBARCHIVE

std::string one_entry(const std::string& value) {
  return mtx("coordinate real general", "1 1 1\n1 1 " + value + "\n");
}

Triplets<double> seven() { return {{0, 0, 7}}; }

TEST(Codecs, WriteWhatTheNameSaysAndReadByContent) {
  const Scratch scratch;
  for (const auto& [name, mark] : {std::pair{"a.bz2", "BZh"}, std::pair{"a.XZ", "\xfd\x37zXZ"},
                                   std::pair{"a.zst", "\x28\xb5\x2f\xfd"}}) {
    detail::PieceWriter file(scratch.path(name), backwards);
    file.write(1, [](std::size_t) { return one_entry("7"); });
    file.commit();
    EXPECT_EQ(contents(scratch.path(name)).rfind(mark, 0), 0U) << name;
    EXPECT_EQ(parse(contents(scratch.path(name)), "unnamed"), seven()) << name;
  }
}

TEST(Codecs, ReadSeveralStreamsAndNoticeDamage) {
  for (const Codec codec : {Codec::bzip2, Codec::xz, Codec::zstd}) {
    const std::string first = compressed("0 1\n", codec);
    const std::string second = compressed("1 0\n", codec);
    const std::string both = first + second;
    EXPECT_EQ(parse(both, "g"), (Triplets<double>{{0, 1, 1}, {1, 0, 1}}));
    for (std::size_t size = 8; size < both.size(); ++size) {
      if (size == first.size()) continue;
      EXPECT_TRUE(is_refused(both.substr(0, size), "damaged", "g")) << size;
    }
    EXPECT_TRUE(is_refused(std::string(both).replace(first.size(), 1, "?"), "damaged", "g"));
    EXPECT_TRUE(is_refused(compressed("", codec), "the file is empty", "g"));
  }
}

TEST(Codecs, StopABomb) {
  const std::string gigabyte = repeated(compressed(repeated("0 0\n", 250'000), Codec::xz), 1000);
  EXPECT_TRUE(is_refused(gigabyte, "2000 times its compressed size", "g"));
  const std::string zeros = compressed(std::string(std::size_t{1} << 20, '\0'), Codec::zstd, 70);
  const std::string padded = compressed(tar({{"a.mtx", one_entry("7")}}), Codec::zstd) + zeros;
  EXPECT_TRUE(is_refused(padded, "10000 times its compressed size", "a.tar.zst"));
  for (const Codec codec : {Codec::bzip2, Codec::xz, Codec::zstd}) {
    EXPECT_TRUE(
        is_refused(compressed(mtx("array real general", "9000 9000\n"), codec), "promises"));
  }
}

TEST(Archives, GiveTheMemberNamedAsTheyAre) {
  const std::vector<detail::ZipMember> members{{"west/west_b.mtx", one_entry("1")},
                                               {"west/._west.mtx", "attributes"},
                                               {"west/west.mtx", one_entry("7")},
                                               {"west/west_x.mtx", one_entry("2")}};
  for (const char* name : {"west.tar", "renamed", "west_b (1).tar"}) {
    EXPECT_EQ(parse(tar(members), name), seven()) << name;
    EXPECT_EQ(parse(detail::make_zip("test", members), name), seven()) << name;
  }
  EXPECT_EQ(parse(compressed(tar(members), Codec::xz), "west_x.tar.xz"),
            (Triplets<double>{{0, 0, 2}}));
  EXPECT_EQ(parse(tar({{"only.csv", "0,0,7\n"}}), "a.tar"), seven());
  EXPECT_EQ(
      parse(tar({{"g/README.g", "text"}, {"g/out.g", "% asym posweighted\n1 1 7\n"}}), "a.tar"),
      seven());
}

TEST(Archives, NameTheirMembersIfNoneStandsOut) {
  const std::string file = tar({{"a/a.mtx", one_entry("1")}, {"b/b.mtx", one_entry("7")}});
  EXPECT_EQ(parse(file, "b.tar"), seven());
  EXPECT_TRUE(is_refused(file, "holds 'a/a.mtx', 'b/b.mtx', and no single one", "all.tar"));
  EXPECT_TRUE(is_refused(tar({{"a.mtx", one_entry("1")}, {"a.mtx", one_entry("7")}}),
                         "no single one", "a.tar"));
}

TEST(Archives, AreCheckedToTheirEnd) {
  const std::string file = tar({{"a.mtx", one_entry("7")}, {"notes", std::string(200'000, 'x')}});
  EXPECT_TRUE(is_refused(file.substr(0, 100'000), "the tar data is cut short", "a.tar"));
#ifdef LACUNA_ENABLE_ZLIB
  std::string packed = gzip(file);
  EXPECT_EQ(parse(packed, "a.tar.gz"), seven());
  packed[packed.size() - 8] ^= 1;
  EXPECT_TRUE(is_refused(packed, "the gzip data is damaged", "a.tar.gz"));
#endif
}

#else

TEST(Archives, NameTheMissingBuildOption) {
  EXPECT_TRUE(is_refused(tar({{"a.mtx", "text"}}), "LACUNA_ENABLE_LIBARCHIVE"));
  EXPECT_TRUE(refuses([] { compressed("text", Codec::xz); }, "LACUNA_ENABLE_LIBARCHIVE"));
}

#endif

}  // namespace
}  // namespace lacuna::test
