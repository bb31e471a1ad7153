#pragma once

#include <lacuna/detail/base/options.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace lacuna {

/// Whether a file lists its entries with their positions, or holds a value for every position.
enum class Storage { sparse, dense };

/// What a file stores per entry. `pattern` stores no value, and reads as 1. `automatic` is for
/// writing only: real, complex or integer, as the scalar type is.
enum class Field { automatic, real, complex, integer, pattern };

/// Unless `general`, a file stores one triangle, and A(j, i) is A(i, j), its negative or its
/// conjugate.
enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

/// The number of an edge list's first node. Other formats, and KONECT's, fix their own.
enum class IndexBase { zero, one };

/// What lines of numbers are. `automatic` follows the file, and refuses one that may be either.
enum class TextFormat { automatic, edge_list, table };

/// Whether the first line of an edge list or a table names its columns.
enum class HeaderLine { automatic, present, absent };

/// What sets off the decimals in an edge list or a table.
enum class DecimalMark { automatic, point, comma };

/// `undirected` gives each edge its mirror image, unless the file lists that too.
enum class EdgeDirection { as_stated, undirected };

/// The columns of an edge list, each by its name in the header or by its position, counted from 1.
/// Without `weight`, every edge weighs 1.
struct EdgeColumns {
  std::string source{};
  std::string target{};
  std::string weight{};
};

/// Given to a reader, it has an edge list's nodes numbered in the order in which they first occur,
/// and receives their names.
using NodeNames = std::vector<std::string>;

/// The SciPy class that an .npz file holds. `automatic` is CSR for one matrix and COO for a batch.
enum class SparseFormat { automatic, csr, csc, coo };

namespace detail {

/// The type of a NumPy array's elements. A writer that is given one uses it if it loses nothing.
struct ElementType {
  /// NumPy's letter: b, i, u, f or c for numbers, and S or U for text. 0 stands for no type.
  char kind = 0;
  int bytes = 0;
  /// Whether the byte order is not this machine's.
  bool is_swapped = false;

  bool is_text() const { return kind == 'S' || kind == 'U'; }
  bool is_integer() const { return kind == 'i' || kind == 'u'; }
  bool is_boolean() const { return kind == 'b'; }
};

}  // namespace detail

struct ReadOptions : detail::Options<IndexBase, TextFormat, HeaderLine, DecimalMark, EdgeDirection,
                                     EdgeColumns, NodeNames&> {
  using ReadOptions::Options::Options;
};

struct WriteOptions
    : detail::Options<Field, Symmetry, SparseFormat, IndexBase, detail::ElementType> {
  using WriteOptions::Options::Options;
};

/// What a file's header says about its matrix.
struct FileInfo {
  /// The last two extents. A vector is one column, and a scalar is 1 x 1.
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  Storage storage = Storage::sparse;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  /// One for each axis. Only NumPy's and SciPy's files can have other than two.
  std::vector<std::int64_t> extents{};
};

/// Reads the header of the file at `path`, and none of its entries; an edge list or a table
/// is read whole. Needs no Kokkos. A pipe cannot be read again afterwards.
///
/// Throws FileError if the file cannot be read, or its header is invalid or promises more entries
/// than the file can hold; MemoryError if an allocation fails.
FileInfo read_info(const std::string& path, const ReadOptions& options = {});

}  // namespace lacuna
