#include <cli/program.hpp>

#include <lacuna/io/detail/input.hpp>

#include <fcntl.h>

#include <array>

namespace lacuna::test {
namespace {

class Progress : public Program {
 protected:
  void SetUp() override {
    // More than a pipe holds, so that the pause begins only once the command is reading.
    std::string edges;
    for (int k = 0; k < 500'000; ++k) edges += "0 1\n";
    folder().file(edges, "g.txt");
  }

  static std::string slow_read(const std::string& last_line = "") {
    return "{ cat g.txt; sleep 0.6; cat g.txt; echo " + last_line + "; } | lacuna info -";
  }

  /// What the command shows when its standard error is a terminal.
  std::string on_a_terminal(const std::string& command) const {
    const detail::Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
    if (!terminal.is_open() || grantpt(terminal.get()) != 0 || unlockpt(terminal.get()) != 0) {
      throw std::runtime_error("cannot open a pseudo-terminal");
    }
    shell(command + " 2>" + ptsname(terminal.get()));
    std::string shown;
    std::array<char, 256> bytes{};
    for (ssize_t count = 0; (count = read(terminal.get(), bytes.data(), bytes.size())) > 0;) {
      shown.append(bytes.data(), count);
    }
    return shown;
  }
};

TEST_F(Progress, ShowsOnATerminalAndIsWipedAway) {
  const std::string shown = on_a_terminal(slow_read());
  const std::string wipe =
      " MB\r" + std::string(std::string("reading 'stdin': 2 MB").size(), ' ') + "\r";
  EXPECT_TRUE(contains(shown, "reading 'stdin': 2 MB\r"));
  ASSERT_GT(shown.size(), wipe.size());
  EXPECT_EQ(shown.substr(shown.size() - wipe.size()), wipe);
}

TEST_F(Progress, MakesWayForAnError) {
  EXPECT_TRUE(contains(on_a_terminal(slow_read("x")), "  \rlacuna: /dev/stdin:1000001: "));
}

TEST_F(Progress, StaysOutOfLogs) {
  EXPECT_TRUE(contains(output_of(slow_read()), "entries:    1\n"));
}

}  // namespace
}  // namespace lacuna::test
