// The SVD of each kind of shape: in a chain without fences, and for citizen_test.cpp.

#include <lacuna/linalg/svd.hpp>

#include <pipeline/planned_calls.hpp>
#include <reference/svd.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/matrices.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::test::svd_chain {
namespace {

using Matrices = Kokkos::View<double***, Kokkos::LayoutRight, Memory>;

struct Scrambled {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i * i % 1009 - 500; }
};

reference::DenseMatrix last_member(const Matrices& matrices) {
  const auto all = to_host(matrices);
  const std::int64_t rows = detail::extent_of(matrices, 1);
  const std::int64_t cols = detail::extent_of(matrices, 2);
  return {rows, cols, reference::Values(all.end() - rows * cols, all.end())};
}

void run_chain(const Exec& exec, int rows, int cols) {
  constexpr int batch = 21;
  const auto a = detail::allocate_view<Matrices>(exec, "test::a", batch, rows, cols);
  const auto statuses = detail::allocate<Status, Memory>(exec, "test::statuses", batch);
  detail::generate(exec, "test::a", a.data(), batch * rows * cols, Scrambled{});
  Workspace<> workspace;
  const auto result = svd(exec, a, {workspace, RecordStatus(statuses)});
  const auto ones = singular_values(exec, result.u, workspace);
  exec.fence();

  const auto values = to_host(result.s);
  const std::vector<double> last(values.end() - result.s.extent(1), values.end());
  EXPECT_LT(reference::residual(last_member(a), last_member(result.u), last, last_member(result.v)),
            1e-13 * last[0]);
  for (const double one : to_host(ones)) ASSERT_NEAR(one, 1, 1e-13);
  EXPECT_EQ(to_host(statuses), std::vector<Status>(batch, Status::ok));
}

TEST(SvdOperators, KeepTheirOrderOnAnInstanceOfTheirOwn) {
  const OwnInstance instance;
  run_chain(instance.get(), 3, 3);
  run_chain(instance.get(), 6, 10);
  run_chain(instance.get(), 60, 50);
  run_chain(instance.get(), 5000, 1);
}

template <int Rows, int Cols>
struct PlannedSvd {
  static constexpr std::int64_t batch = 9;
  static constexpr std::int64_t count = std::min(Rows, Cols);

  void run(const Exec& exec) {
    using Lists = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
    const Matrices matrices(a.data(), batch, Rows, Cols);
    svd(exec, matrices, Matrices(u.data(), batch, Rows, count), Lists(s.data(), batch, count),
        Matrices(v.data(), batch, Cols, count), {workspace, RecordStatus(statuses)});
    singular_values(exec, matrices, Lists(s_alone.data(), batch, count), workspace);
  }
  std::string results() const {
    return bytes_of(u) + bytes_of(s) + bytes_of(v) + bytes_of(s_alone) + bytes_of(statuses);
  }

  Workspace<> workspace;
  Array<double> a = device_values<double>(random_reals(batch * Rows * Cols, 1, 1));
  Array<double> u = poisoned<double>(batch * Rows * count);
  Array<double> s = poisoned<double>(batch * count);
  Array<double> v = poisoned<double>(batch * Cols * count);
  Array<double> s_alone = poisoned<double>(batch * count);
  Array<Status> statuses = to_device<Status>(std::vector<Status>(batch, Status::singular));
};

const RegisterFamily<PlannedSvd<3, 3>> tiny("tiny svd");
const RegisterFamily<PlannedSvd<6, 10>> small("small svd");
const RegisterFamily<PlannedSvd<900, 8>> tall("svd beyond team scratch");
const RegisterFamily<PlannedSvd<5000, 1>> column("svd of columns");

}  // namespace
}  // namespace lacuna::test::svd_chain
