#include "svg.hpp"

#include <lacuna/detail/base/message.hpp>

#include <array>
#include <cstddef>

namespace lacuna::cli {
namespace {

using detail::concat;

constexpr char32_t replacement_character = 0xfffd;

/// Removes the first UTF-8 character of `text`, or one byte that starts none.
char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return replacement_character;
  const int trailing = 1 + (lead >= 0xe0) + (lead >= 0xf0);
  char32_t character = lead & (0x3f >> trailing);
  for (int k = 0; k < trailing; ++k) {
    if (text.empty() || (text.front() & 0xc0) != 0x80) return replacement_character;
    character = character << 6 | (text.front() & 0x3f);
    text.remove_prefix(1);
  }
  return character;
}

/// ASCII that XML reads as the same text, with a mark for what XML cannot hold.
std::string escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    const bool is_allowed = (c >= ' ' && c < 0x7f) || (c >= 0xa0 && c < 0xd800) ||
                            (c >= 0xe000 && c < 0xfffe) || (c >= 0x10000 && c < 0x110000);
    if (is_allowed && c < 0x7f && c != '<' && c != '>' && c != '&') {
      safe += static_cast<char>(c);
    } else {
      safe += concat("&#", static_cast<int>(is_allowed ? c : replacement_character), ";");
    }
  }
  return safe;
}

}  // namespace

Svg::Svg(int width, int height, std::string_view title)
    : content_(concat(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", width, R"(" height=")",
                      height, R"(" viewBox="0 0 )", width, " ", height,
                      R"(" font-family="sans-serif" font-size="12" fill="#222">)", "\n<title>",
                      escaped(title), "</title>\n")) {
  rectangle(0, 0, width, height, R"(fill="white")");
}

void Svg::text(int x, int y, std::string_view words, Anchor anchor, std::string_view style) {
  constexpr std::array anchor_names{"start", "middle", "end"};
  content_ += concat(R"(<text x=")", x, R"(" y=")", y, R"(" text-anchor=")",
                     anchor_names.at(static_cast<std::size_t>(anchor)), "\" ", style, ">",
                     escaped(words), "</text>\n");
}

void Svg::rectangle(int x, int y, int width, int height, std::string_view style) {
  content_ += concat(R"(<rect x=")", x, R"(" y=")", y, R"(" width=")", width, R"(" height=")",
                     height, "\" ", style, "/>\n");
}

void Svg::path(std::string_view commands, std::string_view style) {
  content_ += concat(R"(<path d=")", commands, "\" ", style, "/>\n");
}

}  // namespace lacuna::cli
