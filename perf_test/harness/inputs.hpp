#pragma once

// The matrices that the command line asks for.

#include <harness/cases.hpp>

#include <optional>
#include <string>
#include <vector>

namespace lacuna::bench {

struct Inputs {
  Cases matrices;
  /// For spgemm.
  Cases to_square;
  /// Also timed as a loop over its members.
  std::optional<Case> small_batch;
  /// Files of square matrices of one pattern, one below another.
  std::vector<std::string> jacobians;
  /// Where to write the patterns of the masks.
  std::optional<std::string> export_folder;
  /// Whether no flag chose them. Only then do the operators without a matrix run.
  bool are_usual = false;
};

/// Takes `--matrix FILE`, `--batch FILE`, `--jacobians FILE`, `--size FACTOR` and `--export FOLDER`
/// out of the arguments.
Inputs take_inputs(std::vector<char*>& arguments);

}  // namespace lacuna::bench
