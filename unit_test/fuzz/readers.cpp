#include "fuzz/readers.hpp"
#include "io/archive_bytes.hpp"

#include <lacuna/config.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/compression.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

namespace lacuna::test::fuzz {
namespace {

/// Past this, the callers' own memory check would decide, and a run would be slow.
constexpr std::int64_t most_entries = 1 << 16;
/// Up to four quotations of 40 bytes, each of which may be escaped as four, and the words around.
constexpr std::size_t longest_message = 4 * 40 * 4 + 300;

void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken promise: " + promise);
}

enum class Delivery { file, pipe };

class MemorySource final : public detail::ByteSource {
 public:
  MemorySource(const std::string& name, std::string_view bytes, Delivery delivery)
      : ByteSource(name), rest_(bytes), size_(bytes.size()), delivery_(delivery) {}

  std::int64_t max_size() const override {
    return delivery_ == Delivery::pipe ? unknown_size : size_;
  }

 private:
  std::size_t read_some(char* buffer, std::size_t size) override {
    constexpr std::size_t trickle = 7;
    const std::size_t count =
        rest_.copy(buffer, delivery_ == Delivery::pipe ? std::min(size, trickle) : size);
    rest_.remove_prefix(count);
    return count;
  }

  std::string_view rest_;
  std::int64_t size_;
  Delivery delivery_;
};

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

/// The entries in the order of their numbers, as bytes.
template <class Value>
std::string read_entries(detail::MatrixReader& reader) {
  const detail::FileHeader& header = reader.header();
  std::map<std::int64_t, std::string> entries;
  std::set<std::pair<std::int64_t, std::int64_t>> positions;
  const detail::EntrySink<Value> sink = [&](std::int64_t number, const auto& some) {
    for (const auto& [row, col, value] : some) {
      require(number >= 0 && number < header.max_entries, "no more entries than announced");
      require(row >= 0 && row < header.stacked_rows() && col >= 0 && col < header.cols,
              "entries inside the shape");
      require(entries.emplace(number++, bytes_of(row) + bytes_of(col) + bytes_of(value)).second,
              "each number once");
      positions.emplace(row, col);
    }
  };
  const std::int64_t count = reader.read(sink, detail::run_in_sequence);
  require(count == static_cast<std::int64_t>(entries.size()) &&
              (count == 0 || entries.rbegin()->first == count - 1),
          "numbers without gaps");
  if (header.storage == Storage::dense) {
    require(positions.size() == entries.size() && count == header.stacked_rows() * header.cols,
            "each position of a dense file once");
  }
  std::string all;
  for (const auto& [number, entry] : entries) all += entry;
  return all;
}

template <class Value>
std::string read_array(detail::MatrixReader& reader, detail::Order order) {
  const detail::Extents& extents = reader.header().extents;
  std::vector<Value> elements(detail::element_count(extents));
  reader.read_into(
      detail::DenseArray<Value>{elements.data(), extents, detail::packed_strides(extents, order)},
      detail::run_in_sequence);
  std::string all;
  for (const Value& element : elements) all += bytes_of(element);
  return all;
}

struct Settings {
  Settings(unsigned char bits, const std::string& format)
      : value_type(bits & 7),
        base(bits & 8 ? IndexBase::one : IndexBase::zero),
        as_array(bits & 16),
        order(bits & 32 ? detail::Order::column_major : detail::Order::row_major),
        direction(bits & 64 ? EdgeDirection::undirected : EdgeDirection::as_stated),
        renumbers(bits & 128),
        expected(format == "table" ? Storage::dense : Storage::sparse) {}

  int value_type;
  IndexBase base;
  bool as_array;
  detail::Order order;
  EdgeDirection direction;
  bool renumbers;
  Storage expected;
};

template <class Value>
std::string read_as(detail::MatrixReader& reader, const Settings& settings) {
  return settings.as_array && reader.header().storage == Storage::dense
             ? read_array<Value>(reader, settings.order)
             : read_entries<Value>(reader);
}

/// Nothing if the file is refused.
std::optional<std::string> contents_of(const std::string& name, std::string_view file,
                                       Delivery delivery, const Settings& settings) try {
  constexpr std::array readers{read_as<std::complex<double>>, read_as<double>,
                               read_as<std::complex<float>>,  read_as<float>,
                               read_as<std::int64_t>,         read_as<std::int32_t>};
  NodeNames names;
  const ReadOptions options{settings.base, settings.direction,
                            settings.renumbers ? &names : nullptr};
  const auto readings =
      detail::open_readings(std::make_unique<MemorySource>(name, file, delivery),
                            {options, detail::run_in_sequence, settings.expected});
  const auto& reader = readings[settings.value_type % readings.size()].reader;
  const detail::FileHeader& header = reader->header();
  require(header.batch >= 0 && header.rows >= 0 && header.cols >= 0 && header.max_entries >= 0,
          "no negative size");
  if (header.max_entries > most_entries || header.rows > most_entries) return std::nullopt;
  return detail::extents_text(header.extents) +
         readers[settings.value_type % readers.size()](*reader, settings);
} catch (const FileError& error) {
  const std::string message = error.what();
  require(message.rfind(name, 0) == 0, "a message names the file: " + message);
  require(message.size() <= longest_message, "a short message: " + message);
  require(std::all_of(message.begin(), message.end(), [](char c) { return c >= ' ' && c <= '~'; }),
          "a printable message: " + message);
  return std::nullopt;
}

std::vector<detail::ZipMember> members_in(std::string_view text) {
  const auto next_part = [&] {
    std::string part(text.substr(0, text.find(member_separator)));
    text.remove_prefix(std::min(text.size(), part.size() + member_separator.size()));
    return part;
  };
  std::vector<detail::ZipMember> members;
  while (!text.empty()) {
    members.push_back({next_part(), next_part()});
    // libarchive leaks its buffer once it has refused to write an empty name.
    if (members.back().name[0] == '\0') members.back().name = "unnamed";
  }
  return members;
}

std::string zipped(std::string_view text) {
  try {
    return detail::make_zip("in.npz", members_in(text));
  } catch (const FileError&) {
    // Names that libarchive does not take.
    return {};
  }
}

}  // namespace

std::vector<std::string> formats() {
  std::vector<std::string> all{"mtx", "edges", "table", "smtx", "npy"};
#ifdef LACUNA_ENABLE_ZLIB
  all.emplace_back("gz");
#endif
#ifdef LACUNA_ENABLE_LIBARCHIVE
  all.emplace_back("npz");
  all.emplace_back("tar");
#endif
  return all;
}

bool check_reader(const std::string& format, std::string_view input) {
  if (input.empty()) return false;
  const Settings settings(input.front(), format);
  const std::string_view file = input.substr(1);
  const std::string name = "in." + format;

  // libarchive would look for a file of this name on the disk.
  const bool is_zip = file.rfind("PK", 0) == 0;
  if (is_zip || format == "npz") {
    return contents_of(name, is_zip ? std::string(file) : zipped(file), Delivery::pipe, settings)
        .has_value();
  }
  if (format == "tar") {
    const bool has_members = file.find(member_separator) != std::string_view::npos;
    return contents_of(name, has_members ? tar(members_in(file)) : std::string(file),
                       Delivery::file, settings)
        .has_value();
  }
  const auto contents = contents_of(name, file, Delivery::file, settings);
  const bool compress = format == "gz" && file.rfind("\x1f\x8b", 0) != 0;
  const auto piped = contents_of(
      name, compress ? compressed(std::string(file), detail::Codec::gzip) : std::string(file),
      Delivery::pipe, settings);
  require(piped == contents, "the same result from a pipe, gzipped or not");
  return contents.has_value();
}

}  // namespace lacuna::test::fuzz
