#include <lacuna/io/detail/quote.hpp>

namespace lacuna::detail {

std::string quote(std::string_view text) {
  // Enough for any number that a program prints.
  constexpr std::size_t max_quoted_bytes = 40;
  constexpr std::string_view hex_digits = "0123456789abcdef";

  std::string quoted = "'";
  for (const char c : text.substr(0, max_quoted_bytes)) {
    if (c >= ' ' && c <= '~' && c != '\\') {
      quoted += c;
    } else {
      const auto byte = static_cast<unsigned char>(c);
      quoted += {'\\', 'x', hex_digits[byte / 16], hex_digits[byte % 16]};
    }
  }
  return quoted + (text.size() > max_quoted_bytes ? "...'" : "'");
}

}  // namespace lacuna::detail
