#include <harness/inputs.hpp>
#include <harness/matrices.hpp>

#include <lacuna/sparse/batch.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace lacuna::bench {
namespace {

/// The value of each `flag VALUE` or `flag=VALUE`.
std::vector<std::string> take(std::vector<char*>& arguments, const std::string& flag) {
  std::vector<std::string> values;
  std::vector<char*> others;
  for (auto it = arguments.begin(); it != arguments.end(); ++it) {
    const std::string argument = *it;
    if (argument == flag) {
      if (++it == arguments.end()) throw ArgumentError(flag + " needs a value");
      values.emplace_back(*it);
    } else if (argument.rfind(flag + "=", 0) == 0) {
      values.push_back(argument.substr(flag.size() + 1));
    } else {
      others.push_back(*it);
    }
  }
  arguments = others;
  return values;
}

std::string name_of(const std::filesystem::path& file) {
  return (file.extension() == ".gz" ? file.stem() : file).stem().string();
}

/// Copies of a file's matrix, with about as many entries in all as `batch` has.
Matrix load_batch(const std::string& path) {
  const Matrix member = load_matrix(path);
  const std::int64_t entries = on_gpu ? 12800000 : 3200000;
  const std::int64_t size = std::max({member.nnz(), member.shape().rows(), std::int64_t{1}});
  return stack(Exec(), std::vector<Matrix>(std::max<std::int64_t>(entries / size, 2), member));
}

/// Beyond 16, the graphs' candidate entries outgrow 32-bit offsets.
double size_from(const std::string& text) {
  char* end = nullptr;
  const double size = std::strtod(text.c_str(), &end);
  if (*end == '\0' && size >= 0.001 && size <= 16) return size;
  throw ArgumentError("--size needs a number from 0.001 to 16, not '" + text + "'");
}

}  // namespace

Inputs take_inputs(std::vector<char*>& arguments) {
  Inputs inputs;
  for (const std::string& folder : take(arguments, "--export")) inputs.export_folder = folder;
  for (const std::string& path : take(arguments, "--matrix")) {
    inputs.matrices.push_back(made_once(name_of(path), [=] { return load_matrix(path); }));
  }
  inputs.to_square = inputs.matrices;
  for (const std::string& path : take(arguments, "--batch")) {
    inputs.matrices.push_back(
        made_once(name_of(path) + "_batch", [=] { return load_batch(path); }));
  }
  for (const std::string& text : take(arguments, "--size")) {
    for (const std::string& name : generated_names()) {
      inputs.matrices.push_back(
          made_once(detail::concat(name, "_x", text),
                    [=, size = size_from(text)] { return generate_matrix(name, size); }));
    }
  }
  inputs.jacobians = take(arguments, "--jacobians");
  if (!inputs.matrices.empty() || !inputs.jacobians.empty()) return inputs;

  inputs.are_usual = true;
  for (const std::string& name : generated_names()) {
    inputs.matrices.push_back(made_once(name, [=] { return generate_matrix(name); }));
    inputs.to_square.push_back(made_once(name, [=] { return generate_matrix_to_square(name); }));
  }
  inputs.small_batch = {"batch_of_1000", [] { return generate_batch(1000); }};
  return inputs;
}

}  // namespace lacuna::bench
