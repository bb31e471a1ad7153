#include <cli/program.hpp>

#include <lacuna/config.hpp>

#include <csignal>

namespace lacuna::test {
namespace {

using Usage = Program;
using Failure = Program;

constexpr int usage_status = 2;

TEST_F(Usage, HelpListsCommandsAndTheirOptions) {
  const std::string help = output_of("lacuna --help");
  for (const char* command : {"info", "convert", "softmax"}) EXPECT_TRUE(contains(help, command));
  EXPECT_TRUE(contains(output_of("lacuna convert --help"), "skew-symmetric"));
}

TEST_F(Usage, VersionNeedsNoRunningKokkos) {
  // Kokkos would stop at this value if it started.
  const std::string version = output_of("KOKKOS_NUM_THREADS=none lacuna --version");
  EXPECT_TRUE(contains(version, LACUNA_VERSION_STRING));
  EXPECT_TRUE(contains(version, "Kokkos"));
}

TEST_F(Usage, MistakesAreNamed) {
  EXPECT_TRUE(fails("lacuna", "a command is required (see 'lacuna --help')", usage_status));
  EXPECT_TRUE(fails("lacuna sofmax in.mtx", "sofmax", usage_status));
  EXPECT_TRUE(fails("lacuna info a b", "b (see 'lacuna info --help')", usage_status));
  EXPECT_TRUE(fails("lacuna convert in.mtx", "--output is required", usage_status));
  EXPECT_TRUE(fails("lacuna convert in.mtx -o - --field text", "text", usage_status));
}

TEST_F(Failure, ABadFileIsOneLineAndLeavesNoOutput) {
  input("coordinate real general", "2 2 2\n1 1 1\n2 2 two\n");
  EXPECT_TRUE(fails("lacuna convert in.mtx -o out.mtx", "in.mtx:4: value 'two' is not a number"));
  EXPECT_EQ(folder().names(), std::set<std::string>{"in.mtx"});
}

TEST_F(Failure, ALineBreakInAFileNameStaysOnOneLine) {
  EXPECT_TRUE(fails("lacuna info 'no\nfile'", "no file: cannot open"));
}

TEST_F(Failure, AHugePromiseIsRefusedEvenFromAPipe) {
  input("coordinate real general", "1000000000000000 1 0\n");
  EXPECT_TRUE(fails("lacuna info in.mtx", "in.mtx:2: this 1000000000000000 x 1 matrix needs"));
  input("coordinate real general", "1 1 1000000000000000\n");
  EXPECT_TRUE(fails("cat in.mtx | lacuna info -", "GB of memory"));
}

TEST_F(Failure, RunningOutOfSpaceKeepsTheOldFile) {
  std::string values;
  for (int k = 0; k < 10'000; ++k) values += "0.125\n";
  input("array real general", "100 100\n" + values);
  folder().file("old", "out.mtx");
  EXPECT_TRUE(fails("ulimit -f 8; lacuna convert in.mtx -o out.mtx", "out.mtx: cannot write"));
  EXPECT_EQ(contents(folder().path("out.mtx")), "old");
  EXPECT_EQ(folder().names(), (std::set<std::string>{"in.mtx", "out.mtx"}));
}

TEST_F(Failure, ASignalLeavesNothingBehind) {
  // The file of names is open by the time that the command opens its input.
  const Outcome outcome = shell(
      "mkfifo in; lacuna convert in --renumber names -o out.mtx & "
      "exec 3>in; kill -TERM $!; wait $!");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_EQ(folder().names(), std::set<std::string>{"in"});
}

TEST_F(Failure, AFullStandardOutputIsNoticed) {
  input("array real general", "1 1\n1\n");
  EXPECT_TRUE(fails("lacuna info in.mtx >/dev/full", "cannot write to standard output"));
  EXPECT_TRUE(fails("lacuna convert in.mtx -o - >/dev/full", "/dev/stdout: cannot write"));
}

}  // namespace
}  // namespace lacuna::test
