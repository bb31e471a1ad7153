#pragma once

#include <string>
#include <type_traits>

namespace lacuna::detail {

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_arithmetic_v<Part>) {
    text += std::to_string(part);
  } else {
    text += part;
  }
}

/// Joins strings and numbers.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// The text of an error from operator `op`.
template <class... Parts>
std::string message(const char* op, const Parts&... parts) {
  return concat("lacuna::", op, ": ", parts...);
}

}  // namespace lacuna::detail
