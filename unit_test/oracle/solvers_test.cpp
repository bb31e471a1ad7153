#include "oracle/cases.hpp"

#include <lacuna/linalg/banded_solve.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/linalg/lu.hpp>

namespace lacuna::test::oracle::solvers {
namespace {

using Dense = DeviceTensor<Complex>;

TEST(Oracle, Lu) {
  for_each_case("solve", [](const Case& given) {
    const auto a = device_csr<ComplexMatrix>(given.csr("a"));
    const Dense b(given.tensor("b"));
    given.expect("out", host_values(solve(Exec(), a, b.view<2>())));
    const auto factors = lu_factor(Exec(), a);
    given.expect("adjoint", host_values(lu_solve(Exec(), factors, b.view<2>(), Op::adjoint)));
  });
}

TEST(Oracle, Iterates) {
  for (const std::string op : {"cg", "bicgstab"}) {
    for_each_case(op, [&](const Case& given) {
      const auto a = device_csr<ComplexMatrix>(given.csr("a"));
      const Dense x(given.tensor("b"));
      const KrylovOptions<> options{Tolerance(1e-14), MaxIterations(3), Unconverged::keep};
      op == "cg" ? cg(Exec(), a, x.view<1>(), x.view<1>(), options)
                 : bicgstab(Exec(), a, x.view<1>(), x.view<1>(), options);
      given.expect("out", x.elements());
    });
  }
}

TEST(Oracle, Bands) {
  for_each_case("banded_solve", [](const Case& given) {
    const Dense diagonals(given.tensor("diagonals"));
    const Dense b(given.tensor("b"));
    const Boundary boundary = given.has("periodic") ? Boundary::periodic : Boundary::open;
    given.expect("out",
                 host_values(banded_solve(Exec(), diagonals.view<2>(), b.view<2>(),
                                          {LowerDiagonals(given.integer("lower")), boundary})));
  });
}

}  // namespace
}  // namespace lacuna::test::oracle::solvers
