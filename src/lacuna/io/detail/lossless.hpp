#pragma once

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/entries.hpp>
#include <lacuna/io/detail/names.hpp>

#include <cmath>
#include <limits>

namespace lacuna::detail {

/// The field that holds every `Value`.
template <class Value>
constexpr Field natural_field() {
  if (is_complex_value<Value>) return Field::complex;
  return std::is_integral_v<Value> ? Field::integer : Field::real;
}

template <class Value>
bool is_same_number(Value a, Value b) {
  if constexpr (is_complex_value<Value>) {
    return is_same_number(a.real(), b.real()) && is_same_number(a.imag(), b.imag());
  } else {
    return a == b || (std::isnan(a) && std::isnan(b));
  }
}

/// Whether `field` keeps `value`. Asking for a pattern is asking to drop the values.
template <class Value>
bool fits_field(Value value, Field field) {
  if (field == Field::complex || field == Field::pattern) return true;
  if constexpr (is_complex_value<Value>) {
    return value.imag() == 0 && fits_field(value.real(), field);
  } else if constexpr (std::is_floating_point_v<Value>) {
    constexpr Value int64_bound = 0x1p63;
    return field == Field::real ||
           (value == std::trunc(value) && value >= -int64_bound && value < int64_bound);
  } else {
    return true;
  }
}

/// Whether `mirror`, found opposite `entry`, is what the symmetry asks for.
template <class Value>
bool is_mirror_image(const FileEntry<Value>& entry, Value mirror, Symmetry symmetry) {
  if (symmetry == Symmetry::skew_symmetric) {
    if (entry.row == entry.col) return mirror == Value{};
    if constexpr (std::is_integral_v<Value>) {
      if (entry.value == std::numeric_limits<Value>::min()) return false;
    }
  }
  return is_same_number(mirrored(entry.value, symmetry), mirror);
}

/// Throws ArgumentError unless a file of the kind `info` gives `entry` back.
template <class Value>
void require_lossless(const FileEntry<Value>& entry, const EntrySource<Value>& source,
                      const FileInfo& info) {
  const auto refuse = [&](std::string_view kind, const char* fault) {
    throw ArgumentError(message("write_matrix", "the matrix is not ", kind, ": entry (", entry.row,
                                ", ", entry.col, "), counted from 0, ", fault));
  };
  if (!fits_field(entry.value, info.field)) {
    refuse(name_in(field_names, info.field), "has a value that this field cannot hold");
  }
  if (info.symmetry == Symmetry::general) return;
  const std::optional<Value> mirror = source.find(entry.col, entry.row);
  if (!mirror) {
    refuse(name_in(symmetry_names, info.symmetry), "has no entry opposite it");
  } else if (info.field != Field::pattern && !is_mirror_image(entry, *mirror, info.symmetry)) {
    refuse(name_in(symmetry_names, info.symmetry), "does not match its mirror image");
  }
}

}  // namespace lacuna::detail
