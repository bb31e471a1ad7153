// The sparse BLAS in one chain, on an instance of its own, with no fence between the calls. It is
// also how their CUDA paths get compiled where there is no GPU.

#include <lacuna/blas/cusparse_engine.hpp>
#include <lacuna/lacuna.hpp>

#include <support/cuda_or_default_instance.hpp>
#include <support/matrices.hpp>

#include <vector>

namespace lacuna::test {
namespace {

constexpr std::int64_t order = 2500;
constexpr std::int64_t width = 12;

using Block = Kokkos::View<float**, Kokkos::LayoutLeft, Memory>;

/// Small integers throughout, so every engine gives the same bits.
template <class Name>
std::vector<Values> run_chain(const Exec& exec, Name engine) {
  Indices lengths(order, 3);
  lengths[1] = order;
  Csr matrix = random_matrix({order, order}, lengths, Order::canonical);
  for (Value& value : matrix.values) value = value.real() > 0 ? 1 : -1;
  const auto a = device_csr(matrix);
  const auto x = device_values<float>(random_integers(order * width, 1));
  const auto y = poisoned<float>(order * width);
  const Block xs(x.data(), order, width);
  const Block ys(y.data(), order, width);
  Workspace<> workspace;
  ProductPlan<> product_plan;
  SpgemmPlan<> spgemm_plan;

  const auto sum = add(exec, 1, a, 2, transpose(exec, a, workspace), workspace);
  const auto product = spgemm(exec, a, transposed(a), {engine, spgemm_plan, workspace});
  const auto on_sum = restrict_to(exec, product, sum.pattern());
  spgemm(exec, a, transposed(a), product, spgemm_plan, SumOrder::fixed);
  spmm(exec, 1, transposed(sum), xs, 0, ys, {engine, product_plan, workspace});
  spmv(exec, 1, sum, slice(x, 0, order), 1, slice(y, 0, order), {engine, product_plan, workspace});
  spmv(exec, 1, transposed(a), slice(x, 0, order), 1, slice(y, order, order), SumOrder::any);
  sddmm(exec, 1, ys, transposed(xs), 1, on_sum, workspace);
  exec.fence();
  return {host_values(sum.values()), host_values(product.values()), host_values(y),
          host_values(on_sum.values())};
}

TEST(SparseBlas, GivesTheSameBitsOnAnInstanceOfItsOwn) {
  const OwnInstance instance;
  const auto expected = run_chain(Exec(), Engine::lacuna);
  EXPECT_TRUE(run_chain(instance.get(), Engine::lacuna) == expected);
#ifdef LACUNA_ENABLE_CUSPARSE
  EXPECT_TRUE(run_chain(instance.get(), Engine::cusparse) == expected);
#endif
}

}  // namespace
}  // namespace lacuna::test
