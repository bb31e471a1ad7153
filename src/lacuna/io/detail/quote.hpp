#pragma once

#include <string>
#include <string_view>

namespace lacuna::detail {

/// Text from a file, made safe for a message: in quotes, cut short, and with every byte that is not
/// printable ASCII written as \xNN.
std::string quote(std::string_view text);

}  // namespace lacuna::detail
