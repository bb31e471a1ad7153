#include "solvers/systems.hpp"

#include <complex>

template <class T>
using Gesv = void(const int* n, const int* sides, T* a, const int* lda, int* pivots, T* b,
                  const int* ldb, int* info);

// NOLINTBEGIN(readability-identifier-naming): Fortran's names
extern "C" {
Gesv<float> sgesv_;
Gesv<double> dgesv_;
Gesv<std::complex<double>> zgesv_;
}
// NOLINTEND(readability-identifier-naming)

namespace lacuna::test::solvers {
namespace {

template <class T>
Peer peer_of(Gesv<T>* gesv) {
  return [=](const Square& a, const Values& b) {
    auto by_columns = reference::converted<T>(reference::applied(a, true, false).entries);
    auto x = reference::converted<T>(b);
    std::vector<int> pivots(a.rows);
    const int one = 1;
    int info = -1;
    gesv(&a.rows, &one, by_columns.data(), &a.rows, pivots.data(), x.data(), &a.rows, &info);
    EXPECT_EQ(info, 0);
    return Values(x.begin(), x.end());
  };
}

class LuBesideLapack : public WithSolvers {};

TEST_P(LuBesideLapack, IsAsAccurate) {
  const Solvers& solvers = GetParam();
  const Peer peer = solvers.is_single    ? peer_of(sgesv_)
                    : solvers.is_complex ? peer_of(zgesv_)
                                         : peer_of(dgesv_);
  std::vector sizes{6, 27, 144};
#ifdef LACUNA_FULL_TESTS
  sizes.push_back(512);
#endif
  expect_solved_on_every_kind(solvers, sizes, peer);
}

INSTANTIATE_TEST_SUITE_P(, LuBesideLapack, testing::ValuesIn(every_solvers()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lacuna::test::solvers
