#include "arguments.hpp"
#include "runtime.hpp"

#include <lacuna/io/detail/output.hpp>

#include <algorithm>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <string>
#include <string_view>

namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

/// File names and Kokkos' own messages may hold line breaks and terminal codes.
void report(std::string message) {
  constexpr std::string_view library = "lacuna::";
  if (message.rfind(library, 0) == 0) message.erase(0, library.size());
  std::replace_if(
      message.begin(), message.end(), [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  std::cerr << "lacuna: " + message + "\n";
}

void clean_up_and_end(int number) {
  lacuna::detail::remove_unfinished_outputs();
  std::raise(number);
}

/// The process still ends by the signal, as the shell expects.
void clean_up_on(int number) {
  struct sigaction action {};
  // A signal that nohup or the shell has set aside stays so.
  if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = clean_up_and_end;
  action.sa_flags = SA_RESETHAND;
  sigaction(number, &action, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  // A file size limit then fails the write, which cleans up, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) clean_up_on(number);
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
