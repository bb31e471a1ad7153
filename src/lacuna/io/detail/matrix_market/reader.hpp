#pragma once

#include <lacuna/io/detail/matrix_reader.hpp>

#include <memory>

namespace lacuna::detail::matrix_market {

/// Reads the header of Matrix Market text. Throws FileError.
std::unique_ptr<MatrixReader> open(std::unique_ptr<ByteSource> source);

}  // namespace lacuna::detail::matrix_market
