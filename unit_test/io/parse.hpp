#pragma once

#include <io/scratch.hpp>

#include <lacuna/io/detail/matrix_reader.hpp>

#include <string>

// Drives the readers without Kokkos, which keeps these tests quick to compile.

namespace lacuna::test {

/// The order least likely to be right by accident.
inline void backwards(std::size_t count, const detail::Task& task) {
  while (count > 0) task(--count);
}

template <class Value = double>
Triplets<Value> parse_file(const std::string& path, const ReadOptions& options = {}) {
  const auto reader = detail::open_matrix(path, {options, backwards});
  Triplets<Value> triplets(reader->header().max_entries);
  const detail::EntrySink<Value> sink = [&](std::int64_t next, const auto& entries) {
    for (const auto& entry : entries) triplets.at(next++) = {entry.row, entry.col, entry.value};
  };
  triplets.resize(reader->read(sink, backwards));
  return triplets;
}

template <class Value = double>
Triplets<Value> parse(const std::string& text, const std::string& name = "in.mtx") {
  return parse_file<Value>(Scratch().file(text, name));
}

/// Whether `text` is refused with a message that contains `part`.
template <class Value = double>
testing::AssertionResult is_refused(const std::string& text, const std::string& part,
                                    const std::string& name = "in.mtx") {
  return refuses([&] { parse<Value>(text, name); }, part);
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  all.reserve(text.size() * times);
  for (std::size_t k = 0; k < times; ++k) all += text;
  return all;
}

}  // namespace lacuna::test
