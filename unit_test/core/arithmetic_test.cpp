// Lacuna's own arithmetic, evaluated in kernels, against the host's in higher precision.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <support/views.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

namespace lacuna::test::arithmetic {

template <class T, class Function>
struct Apply {
  KOKKOS_FUNCTION T operator()(std::int64_t i) const { return function(inputs[i]); }
  const T* inputs;
  Function function;
};

template <class T, class Function>
std::vector<T> evaluate(const Function& function, const std::vector<T>& inputs) {
  const auto data = to_device<T>(inputs);
  detail::generate(Exec(), "test::evaluate", data.data(), static_cast<std::int64_t>(inputs.size()),
                   Apply<T, Function>{data.data(), function});
  return to_host(data);
}

struct Exp {
  template <class Real>
  KOKKOS_FUNCTION Real operator()(Real x) const {
    return detail::exp_nonpositive(x);
  }
};

template <class Real>
struct DivideInto {
  KOKKOS_FUNCTION Real operator()(Real b) const { return detail::quotient(a, b); }
  Real a;
};

struct DivideBy {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t n) const { return divider.quotient(n); }
  detail::Divider divider;
};

template <class Real>
class Arithmetic : public testing::Test {
 protected:
  static long double units_off(Real actual, long double expected) {
    return std::abs(actual - expected) /
           std::ldexp(1.0L, std::ilogb(expected) - std::numeric_limits<Real>::digits + 1);
  }
};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Arithmetic, Reals, );

TYPED_TEST(Arithmetic, ExpIsWithinTwoUnitsDownToTheSmallestNormalResult) {
  const TypeParam least = detail::ExpConstants<TypeParam>::least_normal_argument;
  std::mt19937_64 random(6);
  std::uniform_real_distribution<TypeParam> anywhere(least, 0);
  std::vector<TypeParam> x{least};
  for (int i = 0; i < 200000; ++i)
    x.push_back(std::ldexp(anywhere(random), i % 2 == 0 ? 0 : -(i % 40)));
  const auto y = evaluate(Exp{}, x);
  for (std::size_t i = 0; i < x.size(); ++i) {
    ASSERT_LE(this->units_off(y[i], std::exp(static_cast<long double>(x[i]))), 2) << x[i];
  }
}

TYPED_TEST(Arithmetic, ExpIsExactAtItsEndsAndKeepsNan) {
  using Limits = std::numeric_limits<TypeParam>;
  const auto y = evaluate<TypeParam>(
      Exp{}, {0, -0.0, -1000, -1e9, Limits::lowest(), -Limits::infinity(), Limits::quiet_NaN()});
  EXPECT_EQ(std::vector(y.begin(), y.end() - 1), (std::vector<TypeParam>{1, 1, 0, 0, 0, 0}));
  EXPECT_TRUE(std::isnan(y.back()));
}

TYPED_TEST(Arithmetic, QuotientIsWithinTwoUnits) {
  std::mt19937_64 random(7);
  std::uniform_real_distribution<TypeParam> fraction(1, 2);
  std::vector<TypeParam> b(100000);
  for (TypeParam& value : b) value = std::ldexp(fraction(random), static_cast<int>(random() % 64));
  for (const TypeParam a : {1.0F, 0.7F, 0.99999F}) {
    const auto q = evaluate(DivideInto<TypeParam>{a}, b);
    for (std::size_t i = 0; i < b.size(); ++i) {
      ASSERT_LE(this->units_off(q[i], a / static_cast<long double>(b[i])), 2) << a << " / " << b[i];
    }
  }
  EXPECT_EQ(evaluate<TypeParam>(DivideInto<TypeParam>{1}, {1, 2, 1024}),
            (std::vector<TypeParam>{1, 0.5, 0x1p-10}));
  EXPECT_TRUE(std::isnan(evaluate<TypeParam>(DivideInto<TypeParam>{0}, {0})[0]));
}

TYPED_TEST(Arithmetic, MaxPropagatesNanFromEitherSide) {
  using Max = experimental::Max<TypeParam>;
  using Limits = std::numeric_limits<TypeParam>;
  EXPECT_EQ(Max::identity(), -Limits::infinity());
  EXPECT_EQ(Max::join(2, -3), 2);
  EXPECT_TRUE(std::isnan(Max::join(Limits::quiet_NaN(), 1)));
  EXPECT_TRUE(std::isnan(Max::join(1, Limits::quiet_NaN())));
}

TEST(Divider, IsExactBesideEveryKindOfMultiple) {
  constexpr std::int64_t limit = std::int64_t{1} << 31;
  std::mt19937_64 random(8);
  std::vector<std::int64_t> divisors{
      1, 2, 3, 7, 32, 641, 65535, 65537, limit / 2, limit / 2 + 1, limit - 1, limit, limit * 5};
  for (int i = 0; i < 62; ++i)
    divisors.push_back(1 + static_cast<std::int64_t>(random() >> (33 + i / 2)));
  for (const std::int64_t divisor : divisors) {
    std::vector<std::int64_t> numbers{0, limit - 1, limit, detail::max_value<std::int64_t>};
    for (const std::int64_t multiple :
         {divisor, (limit - 1) / divisor * divisor, limit / divisor * divisor + divisor}) {
      numbers.insert(numbers.end(),
                     {detail::max<std::int64_t>(multiple - 1, 0), multiple, multiple + 1});
    }
    const auto quotients = evaluate(DivideBy{detail::Divider(divisor)}, numbers);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      ASSERT_EQ(quotients[i], numbers[i] / divisor) << numbers[i] << " / " << divisor;
    }
  }
}

}  // namespace lacuna::test::arithmetic
