// Products and solves in one chain, with no fence between the calls; also for citizen_test.cpp.

#include <lacuna/linalg/tridiagonal_matmul.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/matrices.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::test::tridiagonal_chain {
namespace {

/// Multiplies along a long, a middling and a short axis, which take different solvers, and undoes
/// each product.
struct PlannedRoundTrips {
  using Field = Kokkos::View<float***, Kokkos::LayoutRight, Memory>;
  static constexpr std::int64_t size = std::int64_t{5000} * 40 * 3;

  static std::vector<float> sawtooth() {
    std::vector<float> values(size);
    for (std::int64_t i = 0; i < size; ++i) values[i] = static_cast<float>(i % 11);
    return values;
  }

  void run(const Exec& exec) {
    const auto field = [](float* data) { return Field(data, 5000, 40, 3); };
    Field from = field(start.data());
    for (int trip = 0; trip < 6; ++trip) {
      const int axis = trip / 2;
      const Field to = field(trip % 2 == 0 ? between.data() : end.data());
      const Array<const float> off(ones.data(), to.extent(axis));
      const Array<const float> main(fours.data(), to.extent(axis));
      const Pivoting pivoting = trip % 2 == 0 ? Pivoting::partial : Pivoting::none;
      tridiagonal_matmul(exec, off, main, off, from, to, Along(axis));
      tridiagonal_solve(exec, off, main, off, to, to, {Along(axis), pivoting, workspace});
      from = to;
    }
  }
  std::string results() const { return bytes_of(end); }

  Workspace<> workspace;
  Array<float> ones = to_device<float>(std::vector<float>(5000, 1));
  Array<float> fours = to_device<float>(std::vector<float>(5000, 4));
  Array<float> start = to_device<float>(sawtooth());
  Array<float> between = poisoned<float>(size);
  Array<float> end = poisoned<float>(size);
};

const RegisterFamily<PlannedRoundTrips> tridiagonal("tridiagonal");

TEST(TridiagonalOperators, KeepTheirOrderOnAnInstanceOfTheirOwn) {
  PlannedRoundTrips trips;
  Kokkos::fence();
  const OwnInstance instance;
  trips.run(instance.get());
  instance.get().fence();
  const auto actual = to_host(trips.end);
  const auto expected = PlannedRoundTrips::sawtooth();
  for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-5) << i;
}

Status status_of_laplacian(int rows, float corner) {
  std::vector<float> main(rows, 2);
  main.front() = main.back() = corner;
  const auto off = to_device<float>(std::vector<float>(rows, -1));
  const auto b = to_device<float>(std::vector<float>(rows, 1));
  const Array<Status> status("test::status", 1);
  tridiagonal_solve(Exec(), off, to_device<float>(main), off, b, b, RecordStatus(status));
  return to_host(status)[0];
}

TEST(TridiagonalOperators, TellDirichletFromNeumannInFloat) {
  for (const int rows : {3, 100, 2048, 4095, 4096})
    EXPECT_EQ(status_of_laplacian(rows, 2), Status::ok) << rows;
  for (const int rows : {3, 100, 2048, 4096, 4097, 1000000}) {
    EXPECT_EQ(status_of_laplacian(rows, 1), Status::singular) << rows;
  }
  // No digit of its solution would be right.
  EXPECT_EQ(status_of_laplacian(100000, 2), Status::singular);
}

}  // namespace
}  // namespace lacuna::test::tridiagonal_chain
