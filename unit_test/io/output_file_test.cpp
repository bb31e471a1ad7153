#include <io/scratch.hpp>

#include <lacuna/io/detail/output.hpp>

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

namespace lacuna::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

void write_whole(const std::string& path, const std::string& text) {
  detail::OutputFile file(path);
  file.write(text);
  file.commit();
}

TEST(OutputFile, ReplacesTheOldFileOnlyOnCommit) {
  const Scratch scratch;
  const std::string path = scratch.file("old", "out");
  detail::OutputFile(path).write("abandoned");
  EXPECT_EQ(contents(path), "old");
  EXPECT_EQ(scratch.names(), Names{"out"});
  write_whole(path, "new");
  EXPECT_EQ(contents(path), "new");
  EXPECT_EQ(scratch.names(), Names{"out"});
}

TEST(OutputFile, LeavesNothingOnceASignalHandlerHasCleanedUp) {
  const Scratch scratch;
  detail::OutputFile file(scratch.path("out"));
  file.write("half");
  detail::remove_unfinished_outputs();
  EXPECT_EQ(scratch.names(), Names{});
}

TEST(OutputFile, TwoWritersDoNotMix) {
  const Scratch scratch;
  const std::string path = scratch.path(std::string(255, 'n'));
  detail::OutputFile slow(path);
  slow.write("slow");
  write_whole(path, "quick");
  slow.commit();
  EXPECT_EQ(contents(path), "slow");
}

TEST(OutputFile, KeepsOldPermissionsAndGivesNewFilesTheUsualOnes) {
  const Scratch scratch;
  const std::string old = scratch.file("old");
  write_whole(scratch.path("new"), "new");
  EXPECT_EQ(fs::status(scratch.path("new")).permissions(), fs::status(old).permissions());

  const auto unusual = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(old, unusual);
  write_whole(old, "new");
  EXPECT_EQ(fs::status(old).permissions(), unusual);
}

TEST(OutputFile, WritesThroughLinksEvenToAMissingFile) {
  const Scratch scratch;
  fs::create_symlink("target", scratch.path("link"));
  for (const char* text : {"first", "second"}) {
    write_whole(scratch.path("link"), text);
    EXPECT_TRUE(fs::is_symlink(scratch.path("link")));
    EXPECT_EQ(contents(scratch.path("target")), text);
  }
}

TEST(OutputFile, WritesIntoANamedPipe) {
  const Scratch scratch;
  const std::string path = scratch.path("pipe");
  ASSERT_EQ(mkfifo(path.c_str(), S_IRWXU), 0);
  const detail::Descriptor reader(open(path.c_str(), O_RDONLY | O_NONBLOCK));
  write_whole(path, "text");
  std::array<char, 8> received{};
  EXPECT_EQ(read(reader.get(), received.data(), received.size()), 4);
  EXPECT_STREQ(received.data(), "text");
}

TEST(OutputFile, AppendsToADescriptorOpenedForThat) {
  const Scratch scratch;
  const std::string path = scratch.file("old ");
  const detail::Descriptor log(open(path.c_str(), O_WRONLY | O_APPEND));
  write_whole("/dev/fd/" + std::to_string(log.get()), "new");
  EXPECT_EQ(contents(path), "old new");
}

TEST(OutputFile, NamesThePathItCannotWrite) {
  const Scratch scratch;
  fs::create_symlink("loop", scratch.path("loop"));
  for (const char* name : {"missing/out", ".", "loop"}) {
    const std::string path = scratch.path(name);
    EXPECT_TRUE(refuses([&] { write_whole(path, "text"); }, path + ": cannot write: "));
  }
  EXPECT_EQ(scratch.names(), Names{"loop"});
}

}  // namespace
}  // namespace lacuna::test
