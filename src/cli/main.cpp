#include "arguments.hpp"
#include "runtime.hpp"

#include <algorithm>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <string>

namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

/// File names and Kokkos' own messages may hold line breaks and terminal codes.
void report(std::string message) {
  std::replace_if(
      message.begin(), message.end(), [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  std::cerr << "lacuna: " + message + "\n";
}

}  // namespace

int main(int argc, char** argv) {
  // A file size limit then fails the write, which cleans up, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (const auto command = lacuna::cli::parse_arguments(argc, argv)) {
      lacuna::cli::with_kokkos(command);
    }
    if (std::cout.flush()) return 0;
    report("cannot write to standard output");
  } catch (const lacuna::cli::UsageError& error) {
    report(error.what());
    return exit_usage;
  } catch (const std::bad_alloc&) {
    report("out of memory");
  } catch (const std::exception& error) {
    report(error.what());
  }
  return exit_failure;
}
