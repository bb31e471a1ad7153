#pragma once

#include <lacuna/error.hpp>
#include <lacuna/io/detail/dense_array.hpp>
#include <lacuna/io/detail/entries.hpp>
#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/input.hpp>
#include <lacuna/io/detail/lossless.hpp>
#include <lacuna/io/file_info.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

// One NumPy array, as .npy and .npz files both hold it.

namespace lacuna::detail::numpy {

/// What an .npy file says before its elements.
struct ArrayHeader {
  ElementType type;
  Order order = Order::row_major;
  Extents extents;
};

/// Throws FileError if the header is invalid, describes objects or records, or promises more
/// elements than the file can hold.
ArrayHeader read_array_header(ByteSource& source);

std::string format_array_header(const ArrayHeader& header);

/// The elements of an .npy file, in the order stored. All calls throw FileError.
class ArrayStream {
 public:
  /// Reads the header.
  explicit ArrayStream(std::unique_ptr<ByteSource> source);

  const ArrayHeader& header() const { return header_; }
  std::int64_t size() const { return element_count(header_.extents); }

  /// Converts the next `count` elements, which must be numbers, to one of the value types. Only a
  /// complex one takes complex elements.
  template <class Value>
  void read(Value* values, std::int64_t count);

  /// The next element, which must be text, as far as it is ASCII.
  std::string read_text();

  void skip(std::int64_t count);

  /// Checks that the file ends here, which also verifies a checksum.
  void expect_end();

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  /// Reads `count` elements and puts their bytes in this machine's order.
  void read_bytes(char* bytes, std::int64_t count);

  template <class Stored, class Value, class Decode>
  void read_as(Value* values, std::int64_t count, const Decode& decode);

  std::unique_ptr<ByteSource> source_;
  ArrayHeader header_;
  std::int64_t position_ = 0;
};

template <class Value>
constexpr ElementType element_type_of() {
  if (is_complex_value<Value>) return {'c', sizeof(Value)};
  return {std::is_integral_v<Value> ? 'i' : 'f', sizeof(Value)};
}

inline Field field_of(ElementType type) {
  if (type.kind == 'c') return Field::complex;
  return type.kind == 'f' ? Field::real : Field::integer;
}

/// IEEE's binary16, every value of which is a float.
inline float half_to_float(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const int fraction = bits & 0x3ff;
  float magnitude = 0;
  if (exponent == 0x1f) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity()
                              : std::numeric_limits<float>::quiet_NaN();
  } else {
    const int significand = exponent == 0 ? 2 * fraction : fraction + 0x400;
    magnitude = static_cast<float>(significand) * static_cast<float>(1 << exponent) * 0x1p-25F;
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// Whether `To` holds `from`: exactly if it is an integer, and otherwise after rounding.
template <class To, class From>
bool can_hold(From from) {
  if constexpr (is_complex_value<From>) {
    return can_hold<To>(from.real()) && can_hold<To>(from.imag());
  } else if constexpr (is_complex_value<To>) {
    return can_hold<typename To::value_type>(from);
  } else if constexpr (std::is_floating_point_v<To>) {
    return !std::is_floating_point_v<From> || !std::isinf(static_cast<To>(from)) ||
           std::isinf(from);
  } else if constexpr (std::is_floating_point_v<From>) {
    constexpr auto lowest = static_cast<From>(std::numeric_limits<To>::min());
    return from >= lowest && from < -lowest && from == std::trunc(from);
  } else if constexpr (std::is_signed_v<From>) {
    return static_cast<To>(from) == from;
  } else {
    return static_cast<std::uint64_t>(from) <= std::uint64_t{std::numeric_limits<To>::max()};
  }
}

/// `from`, rounded once.
template <class To, class From>
To convert(From from) {
  if constexpr (is_complex_value<To> && !is_complex_value<From>) {
    return static_cast<typename To::value_type>(from);
  } else {
    return static_cast<To>(from);
  }
}

template <class Number>
std::string number_text(Number number) {
  if constexpr (is_complex_value<Number>) {
    return concat("(", number_text(number.real()), ", ", number_text(number.imag()), ")");
  } else {
    std::array<char, 32> text{};
    std::to_chars(text.begin(), text.end() - 1, number);
    return text.data();
  }
}

/// Writes `value` as an element of `type`, and returns whether that is exact.
bool store_exactly(ElementType type, std::int64_t value, char* bytes);
bool store_exactly(ElementType type, std::complex<double> value, char* bytes);

/// Stores values in a field: in their own type if that is of the field, and otherwise as float64,
/// complex128, int64 or, for a pattern, True. Or else in a narrower type that holds them all.
template <class Value>
class ElementEncoder {
 public:
  explicit ElementEncoder(Field field)
      : field_(field == Field::automatic ? natural_field<Value>() : field) {}

  bool keeps_type() const { return field_ == natural_field<Value>() && narrow_.kind == 0; }

  /// Chooses `type` if it is of the field, and `holds_for_all(test)` of the values.
  template <class HoldsForAll>
  void prefer(ElementType type, const HoldsForAll& holds_for_all) {
    if (!keeps_type() || type.kind == 0 || field_of(type) != field_) return;
    const ElementType own = element_type_of<Value>();
    if (type.kind == own.kind && type.bytes == own.bytes) return;
    std::array<char, sizeof(std::complex<double>)> unused{};
    if (holds_for_all(
            [&](Value value) { return store_exactly(type, widened(value), unused.data()); })) {
      narrow_ = {type.kind, type.bytes};
    }
  }

  ElementType type() const {
    if (narrow_.kind != 0) return narrow_;
    if (keeps_type()) return element_type_of<Value>();
    if (field_ == Field::pattern) return {'b', 1};
    if (field_ == Field::complex) return element_type_of<std::complex<double>>();
    return field_ == Field::real ? element_type_of<double>() : element_type_of<std::int64_t>();
  }

  /// Throws ArgumentError unless `value` would read back.
  void require_lossless(Value value) const {
    if (field_ == natural_field<Value>() || field_ == Field::pattern) return;
    if (fits_field(value, field_) && is_exact_as_double(value)) return;
    throw ArgumentError(message("write_matrix", "the matrix is not ", name_in(field_names, field_),
                                ": this field cannot hold the value ", number_text(value)));
  }

  /// Writes `type().bytes` bytes.
  void encode(Value value, char* bytes) const {
    const auto store = [bytes](auto element) { std::memcpy(bytes, &element, sizeof(element)); };
    if (keeps_type()) return store(value);
    if (narrow_.kind != 0) {
      store_exactly(narrow_, widened(value), bytes);
      return;
    }
    if (field_ == Field::pattern) return store(std::uint8_t{1});
    const auto wide = convert<std::complex<double>>(value);
    if (field_ == Field::complex) return store(wide);
    if (field_ == Field::real) return store(wide.real());
    store(static_cast<std::int64_t>(wide.real()));
  }

 private:
  static auto widened(Value value) {
    return convert<
        std::conditional_t<std::is_integral_v<Value>, std::int64_t, std::complex<double>>>(value);
  }

  static bool is_exact_as_double(Value value) {
    if constexpr (std::is_integral_v<Value>) {
      const auto rounded = static_cast<double>(value);
      return can_hold<Value>(rounded) && static_cast<Value>(rounded) == value;
    } else {
      return true;
    }
  }

  Field field_;
  ElementType narrow_;
};

}  // namespace lacuna::detail::numpy
