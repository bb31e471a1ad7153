#include "arguments.hpp"

#include "commands.hpp"
#include "runtime.hpp"

#include <lacuna/detail/base/message.hpp>
#include <lacuna/io/detail/matrix_writer.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/io/detail/output.hpp>

#include <CLI/CLI.hpp>

#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::cli {
namespace {

constexpr std::array<detail::Named<DecimalMark>, 2> decimal_mark_names{
    {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}}};

/// The files that a command line names.
struct Paths {
  std::vector<std::string> all;
  std::optional<std::string> matrix_output;
  std::optional<std::string> node_names;
  std::optional<std::string> order;
};

/// For a second output, which must be none of the other files.
void require_own_file(const char* refusal, const std::string& own,
                      const std::vector<std::string>& others) {
  for (const std::string& path : others) {
    std::error_code missing;
    if (std::filesystem::absolute(path).lexically_normal() ==
            std::filesystem::absolute(own).lexically_normal() ||
        std::filesystem::equivalent(path, own, missing)) {
      throw UsageError(refusal + path);
    }
  }
}

/// Runs a command, having first refused the outputs that it could not write.
void run_with(const Paths& paths, const Command& command) {
  if (paths.matrix_output) detail::storage_for(*paths.matrix_output, Storage::sparse);
  std::vector<std::string> taken = paths.all;
  if (paths.order) {
    require_own_file("--order: the order would replace ", *paths.order, taken);
    taken.push_back(*paths.order);
  }
  if (!paths.node_names) return command();
  require_own_file("--renumber: the names would replace ", *paths.node_names, taken);
  detail::PieceWriter file(*paths.node_names, detail::run_in_sequence);
  const NodeNames& names = text_options.node_names.emplace();
  command();
  file.write(1, [&](std::size_t) {
    std::string lines;
    for (const std::string& name : names) lines += name + "\n";
    return lines;
  });
  file.commit();
}

/// An option that takes one of the words in `names`, and stores what that word stands for.
template <class Value, class Names>
CLI::Option* add_choice(CLI::App& parser, const char* name, Value& target, const Names& names,
                        const char* help) {
  std::vector<std::string> words;
  words.reserve(names.size());
  for (const auto& named : names) words.emplace_back(named.first);
  const auto store = [names, &target](const std::string& given) {
    for (const auto& [word, value] : names) {
      if (word == given) target = value;
    }
  };
  return parser.add_option_function<std::string>(name, store, help)
      ->check(CLI::IsMember(words))
      ->type_name("");
}

/// A flag if the command has one input, and otherwise an option that names some of `inputs`.
template <class Setting>
CLI::Option* add_per_input(CLI::App& parser, const std::vector<std::string>& inputs,
                           const char* name, std::map<std::string, Setting>& settings,
                           Setting value, const char* help) {
  const auto store = [name, &settings, value](const std::vector<std::string>& given) {
    for (const std::string& input : given) {
      if (settings.emplace(input, value).first->second == value) continue;
      throw CLI::ValidationError(name, "contradicts another option");
    }
  };
  if (inputs.size() == 1)
    return parser.add_flag_callback(
        name, [store] { store({""}); }, help);
  return parser.add_option_function<std::vector<std::string>>(name, store, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(inputs))
      ->type_name("");
}

void set_columns(const std::string& given) {
  std::vector<std::string> columns(1);
  for (const char c : given) {
    if (c == ',') {
      columns.emplace_back();
    } else {
      columns.back() += c;
    }
  }
  if (columns.size() < 2 || columns.size() > 3 ||
      std::count(columns.begin(), columns.end(), "") > 0) {
    throw CLI::ValidationError("--columns", "needs SOURCE,TARGET or SOURCE,TARGET,WEIGHT");
  }
  columns.resize(3);
  text_options.columns = {columns[0], columns[1], columns[2]};
}

void add_text_options(CLI::App& parser, const std::vector<std::string>& inputs, Paths& paths) {
  TextOptions& text = text_options;
  std::vector<CLI::Option*> options{
      parser.add_flag_callback(
          "--one-based", [] { text_options.base = IndexBase::one; },
          "The nodes of an edge list count from 1"),
      parser.add_flag_callback(
          "--undirected", [] { text_options.direction = EdgeDirection::undirected; },
          "Mirror each edge, unless the file lists both directions"),
      parser
          .add_option_function<std::string>("--columns", set_columns,
                                            "An edge list's columns, by name or counted from 1")
          ->type_name("SOURCE,TARGET[,WEIGHT]"),
      add_per_input(parser, inputs, "--edges", text.formats, TextFormat::edge_list,
                    "The text is an edge list"),
      add_per_input(parser, inputs, "--table", text.formats, TextFormat::table,
                    "The text is a dense table"),
      add_per_input(parser, inputs, "--header", text.headers, HeaderLine::present,
                    "The first line is a header"),
      add_per_input(parser, inputs, "--no-header", text.headers, HeaderLine::absent,
                    "The first line is data"),
      add_choice(parser, "--decimal", text.decimal_mark, decimal_mark_names, "The decimal mark")};
  // Another input's rows would not follow the new numbers.
  if (inputs.size() == 1) {
    const auto store = [&paths](const std::string& given) {
      paths.node_names = given == "-" ? "/dev/stdout" : given;
    };
    options.push_back(parser
                          .add_option_function<std::string>(
                              "--renumber", store,
                              "Number the nodes as they occur, and write their names to this file")
                          ->type_name("NAMES"));
  }
  for (CLI::Option* const option : options) option->group("Edge lists and tables");
}

/// Declares one command: its parser, and the arguments that the parser fills in.
template <class Arguments>
class Declaration {
 public:
  Declaration(CLI::App& app, Command& chosen, const char* name, const char* summary)
      : parser_(app.add_subcommand(name, summary)) {
    parser_->callback([&chosen, parsed = arguments_, paths = paths_] {
      chosen = [parsed, paths] { run_with(*paths, [&] { run(*parsed); }); };
    });
  }

  Declaration& inputs(std::initializer_list<std::pair<const char*, std::string Arguments::*>> all) {
    std::vector<std::string> names;
    for (const auto& [name, member] : all) {
      names.emplace_back(name);
      file(name, member, "/dev/stdin",
           ".mtx, .npy, .npz, .smtx, edge list or table; - for standard input");
    }
    add_text_options(*parser_, names, *paths_);
    return *this;
  }

  Declaration& input(const char* name) { return inputs({{name, &Arguments::input}}); }
  Declaration& two_inputs() {
    return inputs({{"A", &Arguments::first}, {"B", &Arguments::second}});
  }

  Declaration& count(const char* name, std::int64_t Arguments::*member, const char* help) {
    parser_->add_option(name, *arguments_.*member, help)
        ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
        ->type_name("N");
    return *this;
  }

  Declaration& flag(const char* name, bool Arguments::*member, const char* help) {
    parser_->add_flag(name, *arguments_.*member, help);
    return *this;
  }

  Declaration& number(const char* name, std::optional<double> Arguments::*member,
                      const char* help) {
    const auto store = [name, &target = *arguments_.*member](const std::string& given) {
      char* end = nullptr;
      target = std::strtod(given.c_str(), &end);
      if (given.empty() || *end != '\0' || !std::isfinite(*target)) {
        throw CLI::ValidationError(name, "needs a finite number");
      }
    };
    parser_->add_option_function<std::string>(name, store, help)->type_name("NUMBER");
    return *this;
  }

  Declaration& output(const char* help) {
    return file("-o,--output", &Arguments::output, "/dev/stdout", help);
  }

  Declaration& output() {
    output(
        ".mtx, .npy, .npz, .csv, .tsv or .edges, then perhaps .gz, .bz2, .xz or .zst; - for "
        "standard output");
    parser_->get_option("--output")->each([paths = paths_](const std::string& given) {
      paths->matrix_output = given;
    });
    return *this;
  }

  Declaration& order(const char* help) {
    const auto store = [paths = paths_, &target = arguments_->order](const std::string& given) {
      paths->order = target = given == "-" ? "/dev/stdout" : given;
    };
    parser_->add_option_function<std::string>("--order", store, help)->type_name("PATH");
    return *this;
  }

  template <class Value, class Names>
  Declaration& choice(const char* name, Value Arguments::*member, const Names& names,
                      const char* help) {
    add_choice(*parser_, name, *arguments_.*member, names, help);
    return *this;
  }

 private:
  Declaration& file(const char* name, std::string Arguments::*member, const char* dash_means,
                    const char* help) {
    const auto store = [dash_means, paths = paths_,
                        &target = *arguments_.*member](const std::string& given) {
      target = given == "-" ? dash_means : given;
      paths->all.push_back(target);
    };
    parser_->add_option_function<std::string>(name, store, help)->required()->type_name("PATH");
    return *this;
  }

  CLI::App* parser_;
  std::shared_ptr<Arguments> arguments_ = std::make_shared<Arguments>();
  std::shared_ptr<Paths> paths_ = std::make_shared<Paths>();
};

constexpr std::array<detail::Named<bool>, 2> masked_rows_names{{{"nan", false}, {"zeros", true}}};
constexpr std::array<detail::Named<Mask>, 3> mask_names{
    {{"pattern", Mask::pattern}, {"boolean", Mask::boolean}, {"additive", Mask::additive}}};

void declare_commands(CLI::App& app, Command& chosen) {
  Declaration<InfoArguments>(app, chosen, "info",
                             "Print a matrix's shape, entries, row lengths and reuse")
      .input("FILE");

  Declaration<SpyArguments>(app, chosen, "spy", "Draw a matrix's pattern and row lengths")
      .input("FILE")
      .output("SVG file to write; - for standard output");

  Declaration<ConvertArguments>(
      app, chosen, "convert", "Write a matrix in another format, sorted and with duplicates summed")
      .input("IN")
      .output()
      .choice("--field", &ConvertArguments::field, detail::field_names,
              "Field to write (default: the input's)")
      .choice("--symmetry", &ConvertArguments::symmetry, detail::symmetry_names,
              "Symmetry to write, which the matrix must have (default: general)")
      .choice("--format", &ConvertArguments::format, detail::sparse_format_names,
              "Format inside an .npz file (default: csr, or coo for a batch)");

  Declaration<SoftmaxArguments>(app, chosen, "softmax",
                                "Take the softmax of each row's stored entries")
      .input("IN")
      .output()
      .choice("--masked-rows", &SoftmaxArguments::zero_masked_rows, masked_rows_names,
              "What a row that is all -inf becomes (default: nan)");

  Declaration<TransposeArguments>(app, chosen, "transpose", "Exchange a matrix's rows and columns")
      .input("A")
      .output()
      .flag("--conjugate", &TransposeArguments::conjugate,
            "Conjugate too, which gives the adjoint");

  Declaration<ReorderArguments>(
      app, chosen, "reorder", "Renumber the rows, and the columns of a square matrix, for locality")
      .input("A")
      .output()
      .order("Also write a line for each new row, with its old number");

  Declaration<AddArguments>(app, chosen, "add", "Add two matrices of one shape")
      .two_inputs()
      .output();

  Declaration<MatmulArguments>(app, chosen, "matmul",
                               "Multiply A by B; the result is sparse or dense as B is")
      .two_inputs()
      .output();

  Declaration<SolveArguments>(app, chosen, "solve", "Solve A X = B for a square A; X is dense")
      .two_inputs()
      .output()
      .number("--tolerance", &SolveArguments::tolerance,
              "Relative residual at which a large system's iteration stops (default: 1e-10)");

  Declaration<SolveTridiagonalArguments>(app, chosen, "solve-tridiagonal",
                                         "Solve A X = B for a tridiagonal A; X is dense")
      .two_inputs()
      .output();

  Declaration<AttentionArguments>(app, chosen, "attention",
                                  "Compute softmax(scale * Q K^T) V on a pattern's entries")
      .inputs({{"PATTERN", &AttentionArguments::pattern},
               {"Q", &AttentionArguments::q},
               {"K", &AttentionArguments::k},
               {"V", &AttentionArguments::v}})
      .output()
      .number("--scale", &AttentionArguments::scale,
              "Factor of the scores (default: 1 over the root of a head's width)")
      .choice("--mask", &AttentionArguments::mask, mask_names,
              "Ignore the pattern's values, attend where they are not 0, or add them to the scores")
      .count("--heads", &AttentionArguments::heads,
             "Divide the columns of Q, K and V among N heads");
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Sparse matrix operators on Kokkos.", "lacuna");
  app.set_version_flag("--version", version_line(), "Print the version and back ends, and exit");
  // With a minimum of one, CLI11 would call a misspelt command missing, and not show it.
  app.require_subcommand(0, 1);
  Command chosen;
  declare_commands(app, chosen);
  try {
    app.parse(argc, argv);
    if (!chosen) throw CLI::RequiredError("a command");
  } catch (const CLI::Success& answered) {
    app.exit(answered);
    return {};
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    const std::string topic = commands.empty() ? "" : commands.front()->get_name() + " ";
    throw UsageError(detail::concat(error.what(), " (see 'lacuna ", topic, "--help')"));
  }
  return chosen;
}

}  // namespace lacuna::cli
