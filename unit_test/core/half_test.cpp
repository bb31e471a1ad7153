// The conversions of lacuna::half and lacuna::bfloat16, on the host and in a kernel.

#include <lacuna/half.hpp>

#include <support/matrices.hpp>

#include <cmath>

namespace lacuna::test {
namespace {

template <class T>
struct RoundTrip {
  KOKKOS_FUNCTION float operator()(std::int64_t i) const { return T(numbers[i]); }
  const float* numbers;
};

/// Every finite number of the type, and what lies at and around the middle between it and the next.
template <class T>
void expect_rounding_to_nearest_even(int fraction_bits, int bias) {
  const auto value_of = [=](int bits) {
    const int exponent = bits >> fraction_bits;
    const int fraction = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
  };
  const int infinite = (2 * bias + 1) << fraction_bits;
  std::vector<float> numbers{static_cast<float>(inf), std::numeric_limits<float>::max()};
  std::vector<float> expected(2, static_cast<float>(inf));
  for (int bits = 0; bits < infinite; ++bits) {
    const float sign = bits % 3 == 0 ? -1 : 1;
    const auto low = static_cast<float>(value_of(bits));
    const auto high = static_cast<float>(bits + 1 < infinite ? value_of(bits + 1) : inf);
    const auto middle = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
    ASSERT_EQ(detail::bits_as<std::uint16_t>(T(low)), bits);
    for (const float x : {low, std::nextafter(middle, low), middle, std::nextafter(middle, high)})
      numbers.push_back(sign * x);
    for (const float x : {low, low, bits % 2 == 0 ? low : high, high}) expected.push_back(sign * x);
  }
  const auto on_device = to_device<float>(numbers);
  detail::generate(Exec(), "test::round", on_device.data(), size_of(numbers),
                   RoundTrip<T>{on_device.data()});
  EXPECT_TRUE(to_host(on_device) == expected);
  for (float& number : numbers) number = T(number);
  EXPECT_TRUE(numbers == expected);
  for (const std::uint32_t nan : {0x7f800001U, 0xffffffffU})
    EXPECT_TRUE(std::isnan(float{T(detail::bits_as<float>(nan))}));
}

TEST(SixteenBits, HalfRoundsAsIeeeSays) { expect_rounding_to_nearest_even<half>(10, 15); }
TEST(SixteenBits, Bfloat16RoundsLikewise) { expect_rounding_to_nearest_even<bfloat16>(7, 127); }

}  // namespace
}  // namespace lacuna::test
