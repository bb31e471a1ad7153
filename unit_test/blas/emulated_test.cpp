// The tensor-core kernels of the products, on a CPU that emulates their instructions.

#include "blas/block_cases.hpp"
#include "support/emulated_tensor_team.hpp"

#include <lacuna/blas/detail/blocks/tensor.hpp>

namespace lacuna::test {
namespace {

template <class Scalar, bool IsHopper>
BlockRunner emulated(const char* name) {
  using Team = EmulatedTensorTeam<IsHopper>;
  return block_runner<CsrMatrix<Scalar>,
                      every_window<detail::tensor_product_kernels<Team, Exec, Scalar, true>>,
                      every_window<detail::tensor_product_kernels<Team, Exec, Scalar, false>>>(
      name);
}

class EmulatedProducts : public testing::Test {
 protected:
  void SetUp() override {
    if (Exec().concurrency() > 1) GTEST_SKIP() << "runs with one thread";
  }

  const BlockRunners runners{emulated<half, true>("half on Hopper"),
                             emulated<bfloat16, false>("bfloat16"),
                             emulated<float, true>("float on Hopper"),
                             emulated<float, false>("float"), emulated<double, true>("double")};
};

TEST_F(EmulatedProducts, AreRightAtEveryWidth) { check_product_widths(runners); }
TEST_F(EmulatedProducts, AreRightForEveryKindOfPattern) { check_product_patterns(runners); }
TEST_F(EmulatedProducts, KeepNaNToTheRowsThatReferToIt) { check_product_isolation(runners); }
TEST_F(EmulatedProducts, KeepTheirAccuracy) { check_product_accuracy(runners); }

}  // namespace
}  // namespace lacuna::test
