#include "oracle/cases.hpp"

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/restrict_to.hpp>
#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>
#include <lacuna/blas/transpose.hpp>

#include <array>

namespace lacuna::test::oracle {
namespace {

ComplexMatrix complex_matrix(const Case& given, const char* name) {
  return device_csr<ComplexMatrix>(given.csr(name));
}

Op op_in(const Case& given, const char* name) {
  return std::array{Op::none, Op::transpose, Op::adjoint}.at(given.integer(name));
}

TEST(Oracle, Spmv) {
  for_each_case("spmv", [](const Case& given) {
    const DeviceTensor<Complex> x(given.tensor("x"));
    const DeviceTensor<Complex> y(given.tensor("y"));
    spmv(Exec(), given.number("alpha"), Operand(complex_matrix(given, "a"), op_in(given, "op_a")),
         x.view<1>(), given.number("beta"), y.view<1>());
    given.expect("out", y.elements());
  });
}

TEST(Oracle, Spmm) {
  for_each_case("spmm", [](const Case& given) {
    const DeviceTensor<Complex> b(given.tensor("b"));
    const DeviceTensor<Complex> out(given.room_for("out"));
    spmm(Exec(), 1, Operand(complex_matrix(given, "a"), op_in(given, "op_a")),
         Operand(b.view<3>(), op_in(given, "op_b")), 0, out.view<3>());
    given.expect("out", out.elements());
  });
}

TEST(Oracle, SpmmGradients) {
  for_each_case("spmm_grad", [](const Case& given) {
    const ComplexMatrix a = complex_matrix(given, "a");
    const DeviceTensor<Complex> b(given.tensor("b"));
    const DeviceTensor<Complex> dout(given.tensor("dout"));
    const DeviceTensor<Complex> db(given.room_for("db"));
    given.expect("da", host_csr(sddmm(Exec(), dout.view<2>(), adjoint(b.view<2>()), a.pattern())));
    spmm(Exec(), 1, adjoint(a), dout.view<2>(), 0, db.view<2>());
    given.expect("db", db.elements());
  });
}

TEST(Oracle, Sddmm) {
  for_each_case("sddmm", [](const Case& given) {
    const DeviceTensor<Complex> a(given.tensor("a"));
    const DeviceTensor<Complex> b(given.tensor("b"));
    const ComplexMatrix c = complex_matrix(given, "c");
    sddmm(Exec(), given.number("alpha"), a.view<2>(), b.view<2>(), given.number("beta"), c);
    given.expect("out", host_csr(c));
  });
}

TEST(Oracle, Spgemm) {
  for_each_case("spgemm", [](const Case& given) {
    given.expect("out",
                 host_csr(spgemm(Exec(), Operand(complex_matrix(given, "a"), op_in(given, "op_a")),
                                 Operand(complex_matrix(given, "b"), op_in(given, "op_b")))));
  });
}

TEST(Oracle, AddAndRestrictTo) {
  for_each_case("add", [](const Case& given) {
    given.expect("out", host_csr(add(Exec(), given.number("alpha"), complex_matrix(given, "a"),
                                     given.number("beta"), complex_matrix(given, "b"))));
  });
  for_each_case("restrict_to", [](const Case& given) {
    const auto pattern = complex_matrix(given, "out").pattern();
    given.expect("out", host_csr(restrict_to(Exec(), complex_matrix(given, "a"), pattern)));
  });
}

TEST(Oracle, Transpose) {
  for_each_case("transpose", [](const Case& given) {
    const Conjugate conjugate = given.integer("conjugate") ? Conjugate::yes : Conjugate::no;
    given.expect("out", host_csr(transpose(Exec(), complex_matrix(given, "a"), conjugate)));
  });
}

}  // namespace
}  // namespace lacuna::test::oracle
