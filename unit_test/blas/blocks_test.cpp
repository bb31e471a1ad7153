// Products with a plan, and in 16 bits.

#include "blas/block_cases.hpp"
#include "blas/product_cases.hpp"
#include "support/tool_events.hpp"

#include <algorithm>

namespace lacuna::test::blocks {
namespace {

template <class Matrix, bool IsSpmm>
constexpr auto usual = detail::product_kernels<Exec, typename Matrix::value_type, IsSpmm>;

template <class Matrix>
BlockRunner in_windows(const char* name) {
  return block_runner<Matrix, every_window<usual<Matrix, true>>,
                      every_window<usual<Matrix, false>>>(name);
}

template <class Matrix>
BlockRunner in_order(const char* name) {
  return block_runner<Matrix, no_window<usual<Matrix, true>>, no_window<usual<Matrix, false>>>(
      name);
}

BlockRunners runners() {
  return {in_windows<FloatMatrix>("float"),       in_windows<SizeTMatrix>("double"),
          in_windows<CsrMatrix<half>>("half"),    in_windows<CsrMatrix<bfloat16>>("bfloat16"),
          in_order<FloatMatrix>("ordered float"), in_order<CsrMatrix<half>>("ordered half")};
}

TEST(ProductBlocks, AreRightAtEveryWidth) { check_product_widths(runners()); }
TEST(ProductBlocks, AreRightForEveryKindOfPattern) {
  check_product_patterns(runners());
  check_product_patterns({in_order<ComplexMatrix>("ordered complex")});
}
TEST(ProductBlocks, KeepNaNToTheRowsThatReferToIt) { check_product_isolation(runners()); }
TEST(ProductBlocks, KeepTheirAccuracy) { check_product_accuracy(runners()); }

template <class Scalar>
using Rows = Kokkos::View<Scalar**, Kokkos::LayoutRight, Memory>;

bool runs_blocks(const ToolEvents& events) {
  return std::any_of(events.kernels.begin(), events.kernels.end(), [](const std::string& label) {
    return label.find("mm::blocks") != std::string::npos;
  });
}

TEST(ProductPlans, ServeBothProductsWithTheBitsOfTheFillingCallAndWithoutAllocating) {
  constexpr int order = 48 * 48;
  constexpr int width = 256;
  const auto pattern = device_csr(shuffled_grid(48, 10)).pattern();
  const FloatMatrix a(pattern, device_values<float>(random_reals(pattern.nnz(), 1, 1)));
  const FloatMatrix sampled = poisoned_like(a);
  const auto input = device_values<float>(random_reals(std::int64_t{order} * width, 1, 2));
  const auto output = poisoned<float>(std::int64_t{2} * order * width);
  const Rows<float> x(input.data(), order, width);
  ProductPlan<> plan;
  const std::function<void(ProductPlan<>*)> calls[] = {
      [&](auto* own) { spmm(Exec(), 1, a, x, 0, Rows<float>(output.data(), order, width), own); },
      [&](auto* own) {
        spmm(Exec(), 1, transposed(a), x, 0, Rows<float>(output.data() + x.size(), order, width),
             own);
      },
      [&](auto* own) { sddmm(Exec(), 1, x, transposed(x), 0, sampled, own); }};
  for (const auto& call : calls) call(&plan);
  const std::string first = bytes_of(output) + bytes_of(sampled.values());
  for (const auto& call : calls) {
    EXPECT_FALSE(runs_blocks(events_of([&] { call(nullptr); })));
    const ToolEvents events = events_of([&] { call(&plan); });
    EXPECT_EQ(events.allocations, std::vector<std::string>());
    EXPECT_EQ(runs_blocks(events), (usual<FloatMatrix, true>(Exec(), width).launch != nullptr));
  }
  EXPECT_TRUE(bytes_of(output) + bytes_of(sampled.values()) == first);
}

TEST(ProductPlans, AreRefusedBySddmmOnAnotherPattern) {
  const auto memory = device_values<float>(random_integers(80, 1));
  const Rows<float> x(memory.data(), 5, 16);
  ProductPlan<> plan;
  (void)sddmm(Exec(), x, transposed(x), device_csr(arrow(5)).pattern(), plan);
  const auto other = poisoned_like(device_csr(arrow(5)));
  expect_refusal("ArgumentError: lacuna::sddmm: plan was made for other inputs",
                 [&] { sddmm(Exec(), 1, x, transposed(x), 0, other, plan); });
  expect_untouched(other.values());
}

template <class Scalar>
class ShortProducts : public testing::Test {};
using ShortScalars = testing::Types<half, bfloat16>;
TYPED_TEST_SUITE(ShortProducts, ShortScalars);

TYPED_TEST(ShortProducts, RoundOnlyTheirResults) {
  for (const ProductCase& product : product_cases()) {
    if (product.a.nnz() + product.a.shape.cols() > 30000) continue;
    SCOPED_TRACE(product.name);
    const ProductProblem problem(product, false);
    const auto matrix = device_csr<CsrMatrix<TypeParam>>(product.a);
    const Operand a(matrix, product.a_op);
    const DeviceOperand<TypeParam> x(problem.x, product.x_layout);
    const DeviceOperand<TypeParam> y(problem.y, product.y_layout);
    const auto alpha = scalar<float>(product.alpha);
    const auto beta = scalar<float>(product.beta);
    product.width == 0
        ? spmv(Exec(), alpha, a, Operand(x.vectors(), product.x_op), beta, y.vectors())
        : spmm(Exec(), alpha, a, Operand(x.matrices(), product.x_op), beta, y.matrices());
    expect_values(y.elements(), host_values(device_values<TypeParam>(problem.expected.values)));
  }
}

TYPED_TEST(ShortProducts, TakeSumsAndFactorsBeyondTheirOwnRange) {
  constexpr int length = 1 << 17;
  const auto ones = device_values<TypeParam>(Values(length, 1.0));
  const auto dot = device_csr<CsrMatrix<TypeParam>>({{1, 1}, {0, 1}, {0}, {0x1p15}});
  sddmm(Exec(), 0x1p-17F, Rows<TypeParam>(ones.data(), 1, length),
        Rows<TypeParam>(ones.data(), length, 1), 0x1p-14F, dot);
  expect_values(host_values(dot.values()), {3});

  const auto y = device_values<TypeParam>({0x1p15});
  spmv(Exec(), 0, dot, slice(ones, 0, 1), 0x1p-28F, y);
  expect_values(host_values(y), {0x1p-13});
}

}  // namespace
}  // namespace lacuna::test::blocks
