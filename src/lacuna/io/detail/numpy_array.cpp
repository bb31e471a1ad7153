#include <lacuna/io/detail/numpy_array.hpp>

#include <lacuna/error.hpp>
#include <lacuna/io/detail/text.hpp>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

namespace lacuna::detail::numpy {
namespace {

/// NumPy's own limit on axes. Its limit on the header is 10,000 bytes.
constexpr std::size_t max_rank = 64;
constexpr std::size_t max_header_bytes = std::size_t{64} << 10;
/// Text is read only to learn the name of a format.
constexpr int max_text_length = 64;
/// The elements start at a multiple of this.
constexpr std::size_t alignment = 64;

constexpr char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
constexpr char foreign_order = native_order == '<' ? '>' : '<';

ElementType parse_type(std::string_view descr) {
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  ElementType type{code.empty() ? '?' : code[0], 0, descr.rfind(foreign_order, 0) == 0};
  if (type.kind == 'O') {
    throw BadLine(
        "the array holds pickled Python objects, which Lacuna never loads; save numbers "
        "with numpy.save, or a sparse matrix with scipy.sparse.save_npz");
  }
  if (!code.empty()) std::from_chars(code.data() + 1, code.data() + code.size(), type.bytes);
  if (type.is_text() && type.bytes > 0 && type.bytes <= max_text_length) {
    if (type.kind == 'U') type.bytes *= 4;
    return type;
  }
  for (const std::string_view known :
       {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"}) {
    if (code == known) return type;
  }
  throw BadLine(concat("Lacuna does not read the type ", quote(descr),
                       "; convert the array with astype('float64')"));
}

/// Reads the Python literal "{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }".
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  ArrayHeader parse() {
    ArrayHeader header;
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw BadLine("the array holds records; save one field as a plain array");
        header.type = parse_type(string());
      } else if (key == "fortran_order") {
        header.order = accept("True") ? Order::column_major : Order::row_major;
        if (header.order == Order::row_major) expect("False");
      } else if (key == "shape") {
        header.extents = tuple();
      } else {
        throw BadLine(concat("the header has the unknown key ", quote(key)));
      }
      keys.insert(key);
      accept(",");
    }
    if (keys.size() < 3) throw BadLine("the header lacks 'descr', 'fortran_order' or 'shape'");
    return header;
  }

 private:
  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    const bool found = rest_.substr(0, token.size()) == token;
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw BadLine(concat("the header is damaged at ", quote(rest_)));
  }

  std::string_view until(std::string_view stops) {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string_view string() {
    const std::string_view mark = accept("\"") ? "\"" : "'";
    if (mark == "'") expect(mark);
    const std::string_view text = until(mark);
    expect(mark);
    return text;
  }

  Extents tuple() {
    Extents extents;
    expect("(");
    while (!accept(")")) {
      extents.push_back(parse_count(until(",)L "), "extent"));
      // Python 2 marks long integers.
      accept("L");
      accept(",");
    }
    if (extents.size() > max_rank)
      throw BadLine(concat("the array has more than ", max_rank, " axes"));
    return extents;
  }

  std::string_view rest_;
};

std::string read_bytes(ByteSource& source, std::size_t count) {
  std::string bytes(count, '\0');
  if (source.read(bytes.data(), count) < count) throw BadLine("the file ends in its header");
  return bytes;
}

std::string read_dictionary(ByteSource& source) {
  if (read_bytes(source, magic.size()) != magic) throw BadLine("this is not a NumPy array");
  const int version = static_cast<unsigned char>(read_bytes(source, 2)[0]);
  if (version < 1 || version > 3)
    throw BadLine(concat("the .npy version ", version, " is unknown"));
  const std::string digits = read_bytes(source, version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    length = 256 * length + static_cast<unsigned char>(*digit);
  }
  if (length > max_header_bytes) {
    throw BadLine(concat("the header is longer than ", max_header_bytes, " bytes"));
  }
  return read_bytes(source, length);
}

/// Elements to convert at a time: they stay in the second-level cache.
constexpr std::int64_t buffer_elements = 16384;

template <class Value>
std::string cannot_hold() {
  if constexpr (std::is_integral_v<Value>) {
    return concat("is not a ", 8 * sizeof(Value), "-bit integer");
  } else {
    return "does not fit a float";
  }
}

template <int Bytes>
void reverse_each(char* bytes, std::size_t size) {
  for (char* unit = bytes; unit < bytes + size; unit += Bytes) std::reverse(unit, unit + Bytes);
}

template <class Stored, class Number>
bool store_as(Number number, char* bytes) {
  const auto stored = static_cast<Stored>(number);
  std::memcpy(bytes, &stored, sizeof(Stored));
  return is_same_number(static_cast<Number>(stored), number);
}

bool store_half(double number, char* bytes) {
  constexpr double least_normal = 0x1p-14;
  const double size = std::fabs(number);
  int bits = std::isnan(number) ? 0x7e00 : 0x7c00;
  if (size < 0x1p16) {
    const int exponent = std::ilogb(std::max(size, least_normal));
    // The leading bit of a normal number adds one to the exponent.
    bits = (exponent + 14) * 0x400 + static_cast<int>(std::ldexp(size, 10 - exponent));
  }
  const auto half = static_cast<std::uint16_t>(bits | (std::signbit(number) ? 0x8000 : 0));
  std::memcpy(bytes, &half, sizeof(half));
  return is_same_number<double>(half_to_float(half), number);
}

bool store_real(int size, double number, char* bytes) {
  if (size == 2) return store_half(number, bytes);
  return size == 4 ? store_as<float>(number, bytes) : store_as<double>(number, bytes);
}

}  // namespace

ArrayHeader read_array_header(ByteSource& source) {
  try {
    ArrayHeader header = DictionaryParser(read_dictionary(source)).parse();
    if (!are_countable(header.extents)) {
      throw BadLine(concat("a ", extents_text(header.extents), " array is too large"));
    }
    const std::int64_t room = source.max_size() / header.type.bytes;
    if (element_count(header.extents) > room) {
      throw BadLine(concat("the header promises ", element_count(header.extents),
                           " elements, but the file has room for at most ", room));
    }
    return header;
  } catch (const BadLine& bad) {
    throw FileError(source.path(), 0, bad.what());
  }
}

std::string format_array_header(const ArrayHeader& header) {
  const ElementType& type = header.type;
  std::string shape;
  for (const std::int64_t extent : header.extents)
    shape += concat(shape.empty() ? "" : ", ", extent);
  const std::string code{type.bytes == 1 || type.kind == 'S' ? '|' : native_order, type.kind};
  std::string text =
      concat("{'descr': '", code, type.bytes,
             "', 'fortran_order': ", header.order == Order::column_major ? "True" : "False",
             ", 'shape': (", shape, header.extents.size() == 1 ? "," : "", "), }");
  // Version 1.0, and the length in two bytes.
  constexpr std::size_t prefix_bytes = magic.size() + 4;
  text.append(alignment - 1 - (prefix_bytes + text.size()) % alignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return concat(magic, version_and_length, text);
}

ArrayStream::ArrayStream(std::unique_ptr<ByteSource> source)
    : source_(std::move(source)), header_(read_array_header(*source_)) {}

void ArrayStream::fail(const std::string& cause) const {
  throw FileError(source_->path(), 0, cause);
}

void ArrayStream::read_bytes(char* bytes, std::int64_t count) {
  const ElementType type = header_.type;
  const std::size_t wanted = count * type.bytes;
  const std::size_t got = source_->read(bytes, wanted);
  position_ += static_cast<std::int64_t>(got / type.bytes);
  if (got < wanted) fail(concat("the file ends after ", position_, " of ", size(), " elements"));
  if (!type.is_swapped || type.is_text()) return;
  const int unit = type.kind == 'c' ? type.bytes / 2 : type.bytes;
  if (unit == 2) reverse_each<2>(bytes, got);
  if (unit == 4) reverse_each<4>(bytes, got);
  if (unit == 8) reverse_each<8>(bytes, got);
}

template <class Stored, class Value, class Decode>
void ArrayStream::read_as(Value* values, std::int64_t count, const Decode& decode) {
  if constexpr (std::is_same_v<Stored, Value>) {
    read_bytes(reinterpret_cast<char*>(values), count);
  } else {
    std::vector<Stored> stored(std::min(count, buffer_elements));
    for (std::int64_t done = 0; done < count; done += buffer_elements) {
      const std::int64_t first = position_;
      const std::int64_t now = std::min(count - done, buffer_elements);
      read_bytes(reinterpret_cast<char*>(stored.data()), now);
      for (std::int64_t k = 0; k < now; ++k) {
        const auto element = decode(stored[k]);
        if (!can_hold<Value>(element)) {
          fail(concat("value ", number_text(element), ", element number ", first + k, ", ",
                      cannot_hold<Value>()));
        }
        values[done + k] = convert<Value>(element);
      }
    }
  }
}

template <class Value>
void ArrayStream::read(Value* values, std::int64_t count) {
  const auto is = [&](char kind, int bytes) {
    return header_.type.kind == kind && header_.type.bytes == bytes;
  };
  const auto itself = [](auto element) { return element; };
  const auto truth = [](std::uint8_t byte) { return byte != 0 ? 1 : 0; };
  if (is('b', 1)) return read_as<std::uint8_t>(values, count, truth);
  if (is('i', 1)) return read_as<std::int8_t>(values, count, itself);
  if (is('i', 2)) return read_as<std::int16_t>(values, count, itself);
  if (is('i', 4)) return read_as<std::int32_t>(values, count, itself);
  if (is('i', 8)) return read_as<std::int64_t>(values, count, itself);
  if (is('u', 1)) return read_as<std::uint8_t>(values, count, itself);
  if (is('u', 2)) return read_as<std::uint16_t>(values, count, itself);
  if (is('u', 4)) return read_as<std::uint32_t>(values, count, itself);
  if (is('u', 8)) return read_as<std::uint64_t>(values, count, itself);
  if (is('f', 2))
    return read_as<std::uint16_t>(values, count, [](auto bits) { return half_to_float(bits); });
  if (is('f', 4)) return read_as<float>(values, count, itself);
  if (is('f', 8)) return read_as<double>(values, count, itself);
  if constexpr (is_complex_value<Value>) {
    if (is('c', 8)) return read_as<std::complex<float>>(values, count, itself);
    if (is('c', 16)) return read_as<std::complex<double>>(values, count, itself);
  }
  fail("the elements are not real numbers");
}

template void ArrayStream::read(float*, std::int64_t);
template void ArrayStream::read(double*, std::int64_t);
template void ArrayStream::read(std::complex<float>*, std::int64_t);
template void ArrayStream::read(std::complex<double>*, std::int64_t);
template void ArrayStream::read(std::int32_t*, std::int64_t);
template void ArrayStream::read(std::int64_t*, std::int64_t);

std::string ArrayStream::read_text() {
  std::string text(header_.type.bytes, '\0');
  read_bytes(text.data(), 1);
  // Padding, and in either byte order the upper bytes of UTF-32.
  text.erase(std::remove(text.begin(), text.end(), '\0'), text.end());
  return text;
}

void ArrayStream::skip(std::int64_t count) {
  std::vector<char> ignored(buffer_elements * header_.type.bytes);
  for (; count > 0; count -= buffer_elements) {
    read_bytes(ignored.data(), std::min(count, buffer_elements));
  }
}

void ArrayStream::expect_end() {
  if (!source_->peek(1).empty()) fail("more data follows the array; save one array in a file");
}

bool store_exactly(ElementType type, std::int64_t value, char* bytes) {
  if (type.is_boolean()) return store_as<bool>(value, bytes);
  if (type.kind == 'u') {
    if (type.bytes == 1) return store_as<std::uint8_t>(value, bytes);
    if (type.bytes == 2) return store_as<std::uint16_t>(value, bytes);
    if (type.bytes == 4) return store_as<std::uint32_t>(value, bytes);
    return store_as<std::uint64_t>(value, bytes) && value >= 0;
  }
  if (type.bytes == 1) return store_as<std::int8_t>(value, bytes);
  if (type.bytes == 2) return store_as<std::int16_t>(value, bytes);
  return type.bytes == 4 ? store_as<std::int32_t>(value, bytes)
                         : store_as<std::int64_t>(value, bytes);
}

bool store_exactly(ElementType type, std::complex<double> value, char* bytes) {
  if (type.kind == 'f') return store_real(type.bytes, value.real(), bytes);
  const int part = type.bytes / 2;
  return store_real(part, value.real(), bytes) && store_real(part, value.imag(), bytes + part);
}

}  // namespace lacuna::detail::numpy
