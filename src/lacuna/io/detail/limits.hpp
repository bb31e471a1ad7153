#pragma once

#include <cstddef>
#include <cstdint>

namespace lacuna::detail {

/// A thousand times the 1,024 characters that Matrix Market allows.
inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

/// A text file may be this long, plus `max_bytes_per_entry` for each entry it has given so far. A
/// gzip bomb of blank lines or comments is thereby stopped in a fraction of a second.
inline constexpr std::int64_t max_filler_bytes = std::int64_t{32} << 20;
inline constexpr std::int64_t max_bytes_per_entry = 1024;

/// The most memory this process can have: the machine's, or less under a ulimit or in a container.
std::int64_t memory_limit_bytes();

}  // namespace lacuna::detail
