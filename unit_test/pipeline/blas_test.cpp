// The sparse BLAS in one chain, on an instance of its own, with no fence between the calls. It is
// also how their CUDA paths get compiled where there is no GPU.

#include <lacuna/blas/cusparse_engine.hpp>
#include <lacuna/lacuna.hpp>
#include <lacuna/sparse/kokkos_kernels.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/failing_allocation.hpp>
#include <support/matrices.hpp>

#include <vector>

namespace lacuna::test::products {
namespace {

constexpr std::int64_t order = 2500;
constexpr std::int64_t width = 12;

using Block = Kokkos::View<float**, Kokkos::LayoutLeft, Memory>;

/// Small integers throughout, so every engine gives the same bits.
FloatMatrix skewed_signs() {
  Indices lengths(order, 3);
  lengths[1] = order;
  Csr matrix = random_matrix({order, order}, lengths, Order::canonical);
  for (Value& value : matrix.values) value = value.real() > 0 ? 1 : -1;
  return device_csr(matrix);
}

template <class Name>
std::vector<Values> run_chain(const Exec& exec, Name engine) {
  const auto a = skewed_signs();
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
  spgemm(exec, a, transposed(a), product, {spgemm_plan, SumOrder::fixed});
  spmm(exec, 1, transposed(sum), xs, 0, ys, {engine, product_plan, workspace});
  spmv(exec, 1, sum, slice(x, 0, order), 1, slice(y, 0, order), {engine, product_plan, workspace});
  spmv(exec, 1, transposed(a), slice(x, 0, order), 1, slice(y, order, order), SumOrder::any);
  spmv(exec, 1, transposed(a), slice(x, 0, order), 1, slice(y, 2 * order, order), engine);
  const auto crs = to_crs_matrix(exec, a);
  const auto doubled = add(exec, 1, crs, 1, crs);
  spmv(exec, 1, doubled, slice(x, 0, order), 1, slice(y, 3 * order, order), {engine, workspace});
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

TEST(SparseBlas, AddsNoValueSetBeforeItsLastAllocation) {
  const auto with_sets = [](const Shape& shape) {
    const auto pattern =
        device_csr(random_matrix(shape, Indices(shape.stacked_rows(), 3), Order::canonical))
            .pattern();
    return FloatMatrix(pattern, device_values<float>(random_integers(3 * pattern.nnz(), 1)), 3);
  };
  const auto one = with_sets({9, 9});
  const auto many = with_sets({5, 9, 9});
  AddPlan<> plan;
  const auto sum = add(Exec(), 1, one, 2, many, plan);
  expect_no_write_before_an_allocation(sum.values(),
                                       [&] { add(Exec(), 1, one, 2, many, sum, plan); });
}

/// One row of `a` is long enough for wide sums, and so are the vectors.
TEST(SparseBlas, WritesNoLongSumBeforeItsLastAllocation) {
  const auto a = skewed_signs();
  SpgemmPlan<> plan;
  const auto product = spgemm(Exec(), a, a, plan);
  expect_no_write_before_an_allocation(product.values(),
                                       [&] { spgemm(Exec(), a, a, product, plan); });

  constexpr std::int64_t length = 40000;
  const auto x = device_values<float>(random_integers(length, 1));
  const auto dot = device_csr({{1, 1}, {0, 1}, {0}, {1}});
  expect_no_write_before_an_allocation(dot.values(), [&] {
    sddmm(Exec(), 1, Block(x.data(), 1, length), Block(x.data(), length, 1), 0, dot);
  });
}

struct PlannedBlas {
  void run(const Exec& exec) {
    const Block xs(x.data(), order, width);
    const Block ys(y.data(), order, width);
    transpose(exec, a, a_transposed, transpose_plan);
    add(exec, 1, a, 2, a_transposed, sum, {add_plan, workspace});
    spgemm(exec, a, sum, product, {spgemm_plan, workspace});
    spgemm(exec, a, sum, product, {spgemm_plan, SumOrder::fixed, workspace});
    restrict_to(exec, product, sampled, workspace);
    spmm(exec, 1, transposed(sampled), xs, 0, ys, {product_plan, workspace});
    spmv(exec, 1, sampled, slice(x, 0, order), 1, slice(y, 0, order), workspace);
    spmv(exec, 1, transposed(sampled), slice(x, 0, order), 1, slice(y, order, order),
         {product_plan, workspace});
    sddmm(exec, 1, ys, transposed(xs), 1, sampled, workspace);
  }
  std::string results() const { return bytes_of(y) + bytes_of(sampled.values()); }

  Workspace<> workspace;
  TransposePlan<> transpose_plan;
  AddPlan<> add_plan;
  SpgemmPlan<> spgemm_plan;
  ProductPlan<> product_plan;
  FloatMatrix signs = skewed_signs();
  /// Reals, whose sums show their order.
  FloatMatrix a{signs.pattern(), device_values<float>(random_reals(signs.nnz(), 1, 2))};
  FloatMatrix a_transposed = transpose(Exec(), a, transpose_plan);
  FloatMatrix sum = add(Exec(), 1, a, 2, a_transposed, add_plan);
  FloatMatrix product = spgemm(Exec(), a, sum, spgemm_plan);
  FloatMatrix sampled = poisoned_like(a);
  Array<float> x = device_values<float>(random_reals(order * width, 1, 1));
  Array<float> y = poisoned<float>(order * width);
};
const RegisterFamily<PlannedBlas> blas("blas");

/// A band with enough work for windows, after some scattered rows that stay outside them.
FloatMatrix band_and_scattered_rows() {
  constexpr std::int64_t rows = 4096;
  constexpr std::int64_t length = 400;
  Csr matrix = random_matrix({128, rows}, Indices(128, 20), Order::canonical);
  matrix.shape = {rows, rows};
  for (std::int64_t row = 128; row < rows; ++row) {
    for (std::int64_t k = 0; k < length; ++k) {
      matrix.columns.push_back(row * (rows - length) / rows + k);
    }
    matrix.offsets.push_back(matrix.nnz());
  }
  matrix.values.resize(matrix.columns.size());
  return device_csr(matrix);
}

template <class Scalar>
struct PlannedBlocks {
  static constexpr std::int64_t features = 64;
  using Vectors = Kokkos::View<Scalar**, Kokkos::LayoutRight, Memory>;

  void run(const Exec& exec) {
    const Vectors xs(x.data(), pattern.shape().rows(), features);
    const Vectors ys(y.data(), pattern.shape().rows(), features);
    sddmm(exec, 0.125F, xs, transposed(xs), 0, a, plan);
    spmm(exec, 1, a, xs, 0, ys, plan);
    spmm(exec, 1, transposed(a), xs, 1, ys, plan);
  }
  std::string results() const { return bytes_of(y); }

  ProductPlan<> plan;
  CsrPattern<> pattern = band_and_scattered_rows().pattern();
  CsrMatrix<Scalar> a{pattern, poisoned<Scalar>(pattern.nnz())};
  Array<Scalar> x = device_values<Scalar>(random_reals(pattern.shape().rows() * features, 1, 1));
  Array<Scalar> y = poisoned<Scalar>(detail::extent_of(x));
};
const RegisterFamily<PlannedBlocks<float>> float_blocks("product blocks");
const RegisterFamily<PlannedBlocks<half>> half_blocks("product blocks in half");

}  // namespace
}  // namespace lacuna::test::products
