#include <io/matrices.hpp>

#include <lacuna/io/write.hpp>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>

namespace lacuna::test {
namespace {

#ifdef LACUNA_ENABLE_ZLIB
constexpr const char* file_name = "out.mtx.gz";
#else
constexpr const char* file_name = "out.mtx";
#endif

/// The special values, and then random bit patterns.
template <class Number>
std::vector<Number> hard_numbers(std::size_t count) {
  using Limits = std::numeric_limits<Number>;
  std::vector<Number> numbers = {-Number{0},          Limits::min(),        Limits::max(),
                                 Limits::lowest(),    Limits::denorm_min(), Limits::infinity(),
                                 -Limits::infinity(), Limits::quiet_NaN()};
  std::mt19937_64 random(count);
  while (numbers.size() < count) {
    const std::uint64_t bits = random();
    Number number{};
    std::memcpy(&number, &bits, sizeof(Number));
    // A NaN's payload is not written.
    if (!std::isnan(number)) numbers.push_back(number);
  }
  return numbers;
}

template <class Scalar>
struct Parts {
  using Number = Scalar;
  static constexpr std::size_t count = 1;
};
template <class Real>
struct Parts<Kokkos::complex<Real>> {
  using Number = Real;
  static constexpr std::size_t count = 2;
};

template <class View>
std::string bytes_of(const View& view) {
  const auto host = to_host(view);
  return {reinterpret_cast<const char*>(host.data()), host.size() * sizeof(*host.data())};
}

template <class Scalar>
Kokkos::View<Scalar**, Memory> hard_matrix(std::size_t rows, std::size_t cols) {
  Kokkos::View<Scalar**, Memory> matrix("matrix", rows, cols);
  const auto host = Kokkos::create_mirror_view(matrix);
  const auto numbers =
      hard_numbers<typename Parts<Scalar>::Number>(rows * cols * Parts<Scalar>::count);
  std::memcpy(static_cast<void*>(host.data()), numbers.data(), host.size() * sizeof(Scalar));
  Kokkos::deep_copy(matrix, host);
  return matrix;
}

/// Goes from a View to an array file, to CSR, to a coordinate file, and back to a View.
template <class Scalar, class Ordinal, class Offset>
void expect_same_bits(std::size_t rows, std::size_t cols) {
  const Scratch scratch;
  const std::string path = scratch.path(file_name);
  const auto dense = hard_matrix<Scalar>(rows, cols);
  write_matrix(Exec(), path, dense);
  EXPECT_TRUE(bytes_of(read_dense<Scalar>(Exec(), path)) == bytes_of(dense));
  write_matrix(Exec(), path, read_csr<Scalar, Ordinal, Offset>(Exec(), path));
  EXPECT_TRUE(bytes_of(read_dense<Scalar>(Exec(), path)) == bytes_of(dense));
}

// Long enough for several blocks of the reader and of the writer.
TEST(RoundTrip, Double) { expect_same_bits<double, std::int64_t, std::int64_t>(1500, 401); }

TEST(RoundTrip, ComplexFloat) {
  expect_same_bits<Kokkos::complex<float>, int, std::size_t>(7, 3001);
}

TEST(RoundTrip, Int64) { expect_same_bits<long long, std::int64_t, std::int64_t>(3001, 7); }

#ifdef LACUNA_FULL_TESTS
TEST(RoundTrip, Float) { expect_same_bits<float, int, int>(3000, 3001); }

TEST(RoundTrip, ComplexDouble) { expect_same_bits<Complex, int, std::int64_t>(1000, 1001); }

TEST(RoundTrip, Int32) { expect_same_bits<int, int, int>(1000, 1001); }
#endif

}  // namespace
}  // namespace lacuna::test
