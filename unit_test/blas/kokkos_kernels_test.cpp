#include "blas/product_cases.hpp"
#include "blas/sparse_cases.hpp"
#include "support/cuda_or_default_instance.hpp"

#include <lacuna/blas/kokkos_kernels_engine.hpp>
#include <lacuna/blas/transpose.hpp>

namespace lacuna::test {
namespace {

#ifdef LACUNA_FULL_TESTS
using KernelsMatrices =
    testing::Types<FloatMatrix, DoubleMatrix, CsrMatrix<Kokkos::complex<float>>, ComplexMatrix>;
template <class Matrix>
constexpr bool with_spmm =
    std::is_same_v<Matrix, FloatMatrix> || std::is_same_v<Matrix, ComplexMatrix>;
#else
using KernelsMatrices = testing::Types<FloatMatrix>;
// Its SpMM takes longer to compile than all of Lacuna's own kernels.
template <class Matrix>
constexpr bool with_spmm = false;
#endif

template <class Matrix>
class KokkosKernelsEngine : public testing::Test {};
TYPED_TEST_SUITE(KokkosKernelsEngine, KernelsMatrices);

bool offers_spgemm() {
  return detail::kernels_spgemm_is_sound(detail::compute_capability(Exec()),
                                         detail::kernels_expect_independent_threads);
}

TYPED_TEST(KokkosKernelsEngine, MatchesTheReferenceInDenseProducts) {
  check_product_cases<TypeParam, with_spmm<TypeParam>>(Engine::kokkos_kernels);
}

TYPED_TEST(KokkosKernelsEngine, MatchesTheReferenceInSums) {
  check_sum_cases<TypeParam>(Engine::kokkos_kernels);
}

TYPED_TEST(KokkosKernelsEngine, MatchesTheReferenceInSparseProducts) {
  if (!offers_spgemm()) GTEST_SKIP() << "this Kokkos Kernels has no sound SpGEMM for this GPU";
  check_sparse_product_cases<TypeParam>(Engine::kokkos_kernels);
}

TEST(KokkosKernelsSpgemm, IsTrustedOnlyWithCodeForItsGpu) {
  EXPECT_TRUE(detail::kernels_spgemm_is_sound(0, false));
  EXPECT_TRUE(detail::kernels_spgemm_is_sound(61, false));
  EXPECT_FALSE(detail::kernels_spgemm_is_sound(70, false));
  EXPECT_FALSE(detail::kernels_spgemm_is_sound(90, false));
  EXPECT_TRUE(detail::kernels_spgemm_is_sound(90, true));
}

/// On a GPU this is the product of which a faulty build loses about 4,000 entries.
TEST(KokkosKernelsSpgemm, KeepsEveryEntryOrIsRefused) {
  const std::int64_t side = detail::runs_on_host<Exec> ? 16 : 64;
  const auto a = device_csr(stencil(side));
  const std::int64_t per_axis = 5 * side - 6;
  EXPECT_EQ(spgemm(Exec(), a, a).nnz(), per_axis * per_axis * per_axis);
  if (offers_spgemm()) {
    EXPECT_EQ(spgemm(Exec(), a, a, Engine::kokkos_kernels).nnz(), per_axis * per_axis * per_axis);
  } else {
    expect_refusal("ArgumentError: lacuna::spgemm: the SpGEMM of Kokkos Kernels",
                   [&] { (void)spgemm(Exec(), a, a, Engine::kokkos_kernels); });
  }
}

/// Its kernels may run on the default instance, between work on the caller's.
TEST(KokkosKernelsCalls, KeepTheirOrderOnAnotherInstance) {
  const auto a = device_csr(stencil(20));
  const auto x = device_values<float>(random_integers(a.shape().rows(), 1));
  const auto chain = [&](const Exec& exec, auto engine) {
    const auto y = poisoned<float>(a.shape().rows());
    const auto sum = add(exec, 1, a, 2, transpose(exec, a), engine);
    spmv(exec, 1, transposed(sum), x, 0, y, engine);
    spmv(exec, 1, sum, x, 2, y);
    exec.fence();
    return host_values(y);
  };
  const OwnInstance instance;
  expect_values(chain(instance.get(), Engine::kokkos_kernels), chain(Exec(), Engine::lacuna));
}

TEST(KokkosKernelsCalls, AreRecorded) {
  const auto a = device_csr(arrow(5));
  const auto y = poisoned<float>(5);
  const auto check = [&](auto engine, EngineKind expected) {
    EngineKind used[3] = {};
    spmv(Exec(), 1, to_crs_matrix(Exec(), a), poisoned<float>(5), 0, y,
         {engine, RecordEngine(used[0])});
    (void)add(Exec(), 1, a, 1, a, {engine, RecordEngine(used[1])});
    if (offers_spgemm()) (void)spgemm(Exec(), a, a, {engine, RecordEngine(used[2])});
    EXPECT_EQ(std::count(used, used + 3, expected), offers_spgemm() ? 3 : 2);
  };
  check(Engine::kokkos_kernels, EngineKind::kokkos_kernels);
  check(Engine::automatic, EngineKind::lacuna);
}

TEST(KokkosKernelsArguments, AreRefusedWhereItCannotServe) {
  const auto a = device_csr(arrow(5));
  expect_refusal("ArgumentError: lacuna::spgemm: only Engine::lacuna offers SumOrder::fixed", [&] {
    (void)spgemm(Exec(), a, a, {Engine::kokkos_kernels, SumOrder::fixed});
  });
  const FloatMatrix two_sets(Exec(), a.pattern(), 2);
  expect_refusal("ShapeError: lacuna::add: an operand of Engine::kokkos_kernels has 2 value sets",
                 [&] { (void)add(Exec(), 1, two_sets, 1, two_sets, Engine::kokkos_kernels); });
}

#ifdef LACUNA_FULL_TESTS
TEST(KokkosKernelsSpgemm, IsNeverGivenAProductThatOverflows) {
  check_product_overflow<FloatMatrix>(Engine::kokkos_kernels);
}
#endif

}  // namespace
}  // namespace lacuna::test
