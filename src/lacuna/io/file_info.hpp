#pragma once

#include <cstdint>
#include <string>

namespace lacuna {

/// Whether a file lists its entries with their positions, or holds a value for every position.
enum class Storage { sparse, dense };

/// What a file stores per entry. `pattern` stores no value, and reads as 1. `automatic` is for
/// writing only: real, complex or integer, as the scalar type is.
enum class Field { automatic, real, complex, integer, pattern };

/// Unless `general`, a file stores one triangle, and A(j, i) is A(i, j), its negative or its
/// conjugate.
enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

/// What a file's header says about its matrix.
struct FileInfo {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  Storage storage = Storage::sparse;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
};

/// Reads the header of the file at `path`, and none of its entries. Needs no Kokkos. A pipe cannot
/// be read again afterwards.
///
/// Throws FileError if the file cannot be read, or its header is invalid or promises more entries
/// than the file can hold.
FileInfo read_info(const std::string& path);

}  // namespace lacuna
