#pragma once

#include <io/scratch.hpp>

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace lacuna::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs the real program, which is built beside the tests, in a folder of its own.
class Program : public testing::Test {
 protected:
  /// Runs a shell command in which `lacuna` is the program. Without OMP_PROC_BIND, as for most
  /// users, Kokkos has a warning to print.
  Outcome shell(const std::string& command) const {
    const Scratch streams;
    const std::string bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const std::string script = "unset OMP_PROC_BIND; PATH='" + bin + "':$PATH; cd '" +
                               folder_.path("") + "' && { " + command + "; } </dev/null >'" +
                               streams.path("out") + "' 2>'" + streams.path("err") + "'";
    const int status =
        std::system(script.c_str());  // NOLINT(bugprone-command-processor): a shell is wanted
    return {WEXITSTATUS(status), contents(streams.path("out")), contents(streams.path("err"))};
  }

  /// The standard output of a command that must succeed and leave standard error empty.
  std::string output_of(const std::string& command) const {
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_EQ(outcome.err, "") << command;
    return outcome.out;
  }

  /// Whether a command exits with `status`, having printed only one line, on standard error, that
  /// contains `part`.
  testing::AssertionResult fails(const std::string& command, const std::string& part,
                                 int status = 1) const {
    const Outcome outcome = shell(command);
    if (outcome.status == status && outcome.out.empty() && outcome.err.rfind("lacuna: ", 0) == 0 &&
        outcome.err.rfind("lacuna: lacuna:", 0) != 0 &&
        outcome.err.find('\n') == outcome.err.size() - 1) {
      return contains(outcome.err, part);
    }
    return testing::AssertionFailure() << "status " << outcome.status << ", output: " << outcome.out
                                       << ", error: " << outcome.err;
  }

  /// Creates in.mtx.
  void input(const std::string& kind, const std::string& rest) const {
    folder_.file(mtx(kind, rest));
  }

  const Scratch& folder() const { return folder_; }

 private:
  Scratch folder_;
};

}  // namespace lacuna::test
