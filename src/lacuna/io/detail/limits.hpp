#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace lacuna::detail {

/// A thousand times the 1,024 characters that Matrix Market allows.
inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

/// A text file may be this long, plus `max_bytes_per_entry` for each entry it has given so far. A
/// gzip bomb of blank lines or comments is thereby stopped in a fraction of a second.
inline constexpr std::int64_t max_filler_bytes = std::int64_t{32} << 20;
inline constexpr std::int64_t max_bytes_per_entry = 1024;

/// No deflated data expands further: a 258-byte match takes at least two bits.
inline constexpr std::int64_t max_deflate_ratio = 1032;

/// bzip2, xz and zstd may expand this far, past their first bytes. Only an array that is nearly all
/// one value gets near it.
inline constexpr std::int64_t max_codec_ratio = 10'000;
inline constexpr std::int64_t codec_bytes_at_any_ratio = std::int64_t{64} << 20;

/// An edge list promises no number of entries, so past its first bytes its text may expand only
/// this far for each 1,000 that its codec may. Sorted edges with 19 digits in each number reach
/// about 40 in gzip. The long lines of a table, which may be mostly zeros, count as short ones.
inline constexpr std::int64_t edge_list_ratio_per_mille = 200;
inline constexpr std::int64_t edge_list_bytes_at_any_ratio = std::int64_t{4} << 20;
inline constexpr std::int64_t edge_list_line_bytes = 128;

/// Nodes beyond both of these are identifiers, not positions: their rows would take gigabytes.
inline constexpr std::int64_t nodes_at_any_density = std::int64_t{1} << 26;
inline constexpr std::int64_t max_nodes_per_edge = 1000;

/// Any count that a header gives. It leaves room to mirror every entry without overflow.
inline constexpr std::int64_t max_count = std::numeric_limits<std::int64_t>::max() / 2;

/// `bytes * ratio`, or the largest number if that overflows.
inline std::int64_t expanded_bytes(std::int64_t bytes, std::int64_t ratio) {
  constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  return bytes < largest / ratio ? bytes * ratio : largest;
}

/// The most memory this process can have: the machine's, or less under a ulimit or in a container.
std::int64_t memory_limit_bytes();

}  // namespace lacuna::detail
