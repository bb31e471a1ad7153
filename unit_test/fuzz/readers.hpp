#pragma once

// What every reader must do with any bytes at all.

#include <string>
#include <string_view>
#include <vector>

namespace lacuna::test::fuzz {

/// The formats that this build reads: `mtx`, `edges`, `table`, `smtx`, `npy`, and perhaps `gz`,
/// `npz` and `tar`, which stands for the other codecs too.
std::vector<std::string> formats();

/// Ends a member's name, and its bytes, in the input for `npz` and `tar`.
inline constexpr std::string_view member_separator = "|#|";

/// The first byte of `input` chooses the value type and the settings, and the rest is a file.
/// Unless it already is one, it is made into an archive for `npz` and `tar`, and compressed for
/// `gz`, since a mutation would not get past their checksums.
///
/// Returns whether the file was accepted. Throws std::logic_error if the reader broke a promise.
bool check_reader(const std::string& format, std::string_view input);

/// Valid inputs that between them use each feature of the format.
std::vector<std::string> seed_inputs(const std::string& format);

}  // namespace lacuna::test::fuzz
