#pragma once

#include <lacuna/io/detail/dense_array.hpp>
#include <lacuna/io/detail/entries.hpp>
#include <lacuna/io/detail/input.hpp>
#include <lacuna/io/detail/tasks.hpp>
#include <lacuna/io/file_info.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::detail {

/// What is known of a file before its entries are read.
struct FileHeader : FileInfo {
  std::string path;
  /// The entries that the file lists, and the most they can become once a triangle is mirrored.
  std::int64_t listed_entries = 0;
  std::int64_t max_entries = 0;
  /// The line that gave the sizes; 0 in a format without one.
  std::int64_t size_line = 0;
  /// The product of the extents before the last two.
  std::int64_t batch = 1;
  /// In a NumPy file, and boolean in a table of truth values.
  ElementType element_type{};
  bool is_edge_list = false;
  /// What to add to a message that refuses the file's sizes.
  std::string advice{};

  int rank() const { return static_cast<int>(extents.size()); }
  std::int64_t stacked_rows() const { return batch * rows; }
  /// Also sets `batch`, `rows` and `cols`. The extents must be countable.
  void set_extents(Extents all);
};

/// Receives entries number `first` onwards. Several threads call it at once, with disjoint ranges.
template <class Value>
using EntrySink = std::function<void(std::int64_t first, const FileEntries<Value>& entries)>;

/// An open file whose header has been read. Each format implements it.
class MatrixReader {
 public:
  MatrixReader() = default;
  MatrixReader(const MatrixReader&) = delete;
  MatrixReader& operator=(const MatrixReader&) = delete;
  virtual ~MatrixReader() = default;

  virtual const FileHeader& header() const = 0;

  /// Gives `sink` every entry, inside the shape, with symmetry expanded, and returns their number:
  /// at most `max_entries`. Their order depends on the file alone. A dense file gives each position
  /// once. Call it once. Throws FileError.
  virtual std::int64_t read(const ForAnyValue<EntrySink>& sink, ParallelFor parallel_for) = 0;

  /// Instead of read(), for a dense file: fills `array`, whose extents come from extents_at_rank.
  virtual void read_into(const ForAnyValue<DenseArray>& array, ParallelFor parallel_for);
};

struct OpenSettings {
  ReadOptions options{};
  /// For an edge list or a table, which has to be parsed to learn its shape.
  ParallelFor parallel_for = run_in_sequence;
  /// Where a sparse matrix is expected, two or three columns that start with nodes are edges.
  Storage expected = Storage::sparse;
  Progress progress{};
  /// Set by the command: to the input's name if it has several, and otherwise to "".
  std::optional<std::string> operand{};

  /// What a message calls a setting: the command's `option`, or the library's `setting`.
  std::string name(const char* option, const char* setting) const {
    return operand ? option : setting;
  }
  /// The same for an option that applies to one input.
  std::string name_for_input(const char* option, const char* setting) const {
    return name(option, setting) + (operand && !operand->empty() ? " " + *operand : "");
  }
  /// Whether a setting is given that only an edge list can follow.
  bool asks_for_edges() const;
};

/// One way to read a file. Only text without a format of its own has several.
struct Reading {
  std::unique_ptr<MatrixReader> reader;
  /// With the setting that chooses it.
  std::string description{};
  std::int64_t line = 0;
};

/// Recognises compression and format, and reads the header. Throws FileError.
std::vector<Reading> open_readings(std::unique_ptr<ByteSource> source,
                                   const OpenSettings& settings);

/// Throws the FileError that asks which of the two is meant.
[[noreturn]] void refuse_to_choose(const Reading& one, const Reading& other);

/// The only reading of a file. Throws FileError, also if it cannot follow the settings.
std::unique_ptr<MatrixReader> open_matrix(std::unique_ptr<ByteSource> source,
                                          const OpenSettings& settings = {});

inline std::unique_ptr<MatrixReader> open_matrix(const std::string& path,
                                                 const OpenSettings& settings = {}) {
  return open_matrix(open_file(path), settings);
}

/// Throws the FileError for settings of an edge list that were given for another file.
[[noreturn]] void refuse_edge_settings(const std::string& path, const OpenSettings& settings);

/// All entries of a file of integers. Throws FileError.
FileEntries<std::int64_t> read_integers(MatrixReader& reader, ParallelFor parallel_for);

/// A sparse file with the shape of `header` that lists `entries`.
std::unique_ptr<MatrixReader> reader_of(FileHeader header, FileEntries<std::int64_t> entries);

/// The extents of the file as an array of rank `rank`: its own, but that a vector and a column pass
/// for each other, as do a scalar and one element. Throws ShapeError.
Extents extents_at_rank(const FileHeader& header, int rank);

/// Throws FileError if the file is complex and the scalar type is not.
void require_real_or_complex_scalar(const FileHeader& header, bool scalar_is_complex);

/// Throws FileError if this process cannot have `bytes` of memory for the file's matrix. The size
/// is a double because a header may promise more than an integer can count.
void require_memory(const FileHeader& header, double bytes);

}  // namespace lacuna::detail
