#pragma once

#include <functional>
#include <stdexcept>

namespace lacuna::cli {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Command = std::function<void()>;

/// The command that the arguments ask for. It is empty after --help and --version, which are
/// answered here. Throws UsageError.
Command parse_arguments(int argc, const char* const* argv);

}  // namespace lacuna::cli
