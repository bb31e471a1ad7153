#pragma once

#include <lacuna/io/detail/compression.hpp>

#include <string>
#include <vector>

namespace lacuna::test {

inline std::string compressed(const std::string& piece, detail::Codec codec,
                              std::size_t times = 1) {
  const auto encoder = codec == detail::Codec::gzip ? detail::make_gzip_encoder("test")
                                                    : detail::make_encoder("test", codec);
  std::string all;
  for (std::size_t k = 0; k < times; ++k) {
    std::vector<std::string> pieces{piece};
    encoder->compress(pieces, detail::run_in_sequence);
    all += pieces[0];
  }
  return all + encoder->finish();
}

/// A ustar archive of regular files.
inline std::string tar(const std::vector<detail::ZipMember>& members) {
  constexpr std::size_t block = 512;
  std::string all;
  for (const auto& [name, bytes] : members) {
    std::string header = name.substr(0, 99);
    header.resize(block);
    const auto put_octal = [&](std::size_t at, std::size_t digits, std::size_t number) {
      for (header[at + digits] = '\0'; digits > 0; number /= 8) {
        header[at + --digits] = static_cast<char>('0' + number % 8);
      }
    };
    put_octal(124, 11, bytes.size());
    header.replace(148, 9, "        0").replace(257, 5, "ustar").replace(263, 2, "00");
    std::size_t checksum = 0;
    for (const char c : header) checksum += static_cast<unsigned char>(c);
    put_octal(148, 6, checksum);
    all += header + bytes;
    all.resize((all.size() + block - 1) / block * block);
  }
  return all + std::string(2 * block, '\0');
}

}  // namespace lacuna::test
