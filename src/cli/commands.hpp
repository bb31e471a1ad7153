#pragma once

#include <lacuna/io/file_info.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

// The commands, as seen by the argument parser: no Kokkos here, and no CLI11 behind here. Each
// needs Kokkos to be running, and throws on failure.

namespace lacuna::cli {

/// What the command line says about the text files of this run.
struct TextOptions {
  IndexBase base = IndexBase::zero;
  DecimalMark decimal_mark = DecimalMark::automatic;
  EdgeDirection direction = EdgeDirection::as_stated;
  EdgeColumns columns;
  /// Set by --renumber, and filled by the reader.
  std::optional<NodeNames> node_names;
  /// By the input's name, or by "" in a command with one input.
  std::map<std::string, TextFormat> formats;
  std::map<std::string, HeaderLine> headers;
};
inline TextOptions text_options;

struct InfoArguments {
  std::string input;
};
void run(const InfoArguments& arguments);

struct SpyArguments {
  std::string input;
  std::string output;
};
void run(const SpyArguments& arguments);

struct ConvertArguments {
  std::string input;
  std::string output;
  Field field = Field::automatic;
  Symmetry symmetry = Symmetry::general;
  SparseFormat format = SparseFormat::automatic;
};
void run(const ConvertArguments& arguments);

struct SoftmaxArguments {
  std::string input;
  std::string output;
  bool zero_masked_rows = false;
};
void run(const SoftmaxArguments& arguments);

struct TransposeArguments {
  std::string input;
  std::string output;
  bool conjugate = false;
};
void run(const TransposeArguments& arguments);

struct ReorderArguments {
  std::string input;
  std::string output;
  std::string order;
};
void run(const ReorderArguments& arguments);

struct TwoInputs {
  std::string first;
  std::string second;
  std::string output;
};

struct AddArguments : TwoInputs {};
void run(const AddArguments& arguments);

struct MatmulArguments : TwoInputs {};
void run(const MatmulArguments& arguments);

struct SolveArguments : TwoInputs {
  std::optional<double> tolerance;
};
void run(const SolveArguments& arguments);

struct SolveTridiagonalArguments : TwoInputs {};
void run(const SolveTridiagonalArguments& arguments);

/// What the values of attention's pattern mean.
enum class Mask { automatic, pattern, boolean, additive };

struct AttentionArguments {
  std::string pattern;
  std::string q;
  std::string k;
  std::string v;
  std::string output;
  std::optional<double> scale;
  Mask mask = Mask::automatic;
  std::int64_t heads = 1;
};
void run(const AttentionArguments& arguments);

}  // namespace lacuna::cli
