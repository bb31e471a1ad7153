#pragma once

#include "commands.hpp"

#include <lacuna/io/detail/matrix_reader.hpp>

#include <vector>

namespace lacuna::cli {

/// Turns the stored values of attention's pattern into what is added to the scores. Returns false
/// if they are to be ignored. Throws FileError if `mask` is automatic and they may mean two things.
bool turn_into_bias(std::vector<double>& values, const detail::FileHeader& header, Mask mask);

}  // namespace lacuna::cli
