#pragma once

#include <lacuna/error.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace lacuna::test {

template <class Value>
using Triplets = std::vector<std::tuple<std::int64_t, std::int64_t, Value>>;

inline std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// A folder that lasts as long as the object.
class Scratch {
 public:
  Scratch() : folder_(testing::TempDir() + "lacuna-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot create " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  /// Creates a file, and returns its path.
  std::string file(const std::string& text, const std::string& name = "in.mtx") const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      found.insert(entry.path().filename());
    }
    return found;
  }

 private:
  std::string folder_;
};

/// A Matrix Market file: `kind` is the banner's last three words.
inline std::string mtx(const std::string& kind, const std::string& rest) {
  return "%%MatrixMarket matrix " + kind + "\n" + rest;
}

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in \"" << text << "\"";
}

/// Whether `call` throws an `Exception` whose message contains `part`.
template <class Exception = FileError, class Call>
testing::AssertionResult refuses(const Call& call, const std::string& part) {
  try {
    call();
  } catch (const Exception& error) {
    return contains(error.what(), part);
  }
  return testing::AssertionFailure() << "nothing was thrown; expected \"" << part << "\"";
}

}  // namespace lacuna::test
