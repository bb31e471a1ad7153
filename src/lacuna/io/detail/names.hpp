#pragma once

#include <lacuna/io/file_info.hpp>

#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace lacuna::detail {

template <class Enum>
using Named = std::pair<std::string_view, Enum>;

/// The words for fields and symmetries, in files, messages and on the command line alike.
inline constexpr std::array<Named<Field>, 4> field_names{{
    {"real", Field::real},
    {"complex", Field::complex},
    {"integer", Field::integer},
    {"pattern", Field::pattern},
}};

inline constexpr std::array<Named<Symmetry>, 4> symmetry_names{{
    {"general", Symmetry::general},
    {"symmetric", Symmetry::symmetric},
    {"skew-symmetric", Symmetry::skew_symmetric},
    {"hermitian", Symmetry::hermitian},
}};

inline constexpr std::array<Named<SparseFormat>, 3> sparse_format_names{{
    {"csr", SparseFormat::csr},
    {"csc", SparseFormat::csc},
    {"coo", SparseFormat::coo},
}};

/// Not by std::tolower, which follows the locale.
inline std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

/// The name that `names` gives `value`; empty if none.
template <class Names, class Enum>
std::string_view name_in(const Names& names, Enum value) {
  for (const auto& [name, named] : names) {
    if (named == value) return name;
  }
  return {};
}

/// The last extension of a path, with its dot and in lower case; empty if it has none.
inline std::string last_extension(const std::string& path) {
  const std::size_t mark = path.find_last_of("./");
  return mark == std::string::npos || path[mark] == '/' ? "" : lower_case(path.substr(mark));
}

enum class Codec { none, gzip, bzip2, xz, zstd };

inline constexpr std::array<Named<Codec>, 4> codec_extensions{{
    {".gz", Codec::gzip},
    {".bz2", Codec::bzip2},
    {".xz", Codec::xz},
    {".zst", Codec::zstd},
}};

/// The compression that the end of a path names.
inline Codec codec_named_by(const std::string& path) {
  for (const auto& [extension, codec] : codec_extensions) {
    if (extension == last_extension(path)) return codec;
  }
  return Codec::none;
}

/// "a.mtx" for "a.mtx.gz".
inline std::string without_codec(const std::string& path) {
  return codec_named_by(path) == Codec::none ? path : path.substr(0, path.rfind('.'));
}

/// The extension that names the format: ".mtx" for "a.MTX.gz".
inline std::string format_extension(const std::string& path) {
  return last_extension(without_codec(path));
}

}  // namespace lacuna::detail
