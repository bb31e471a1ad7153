#include "oracle/cases.hpp"

#include <lacuna/sparse/batch.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/dense.hpp>
#include <lacuna/sparse/entries_per_member.hpp>
#include <lacuna/sparse/row_indices.hpp>
#include <lacuna/sparse/scale.hpp>
#include <lacuna/sparse/softmax.hpp>
#include <lacuna/sparse/sort_rows.hpp>
#include <lacuna/sparse/tensor.hpp>
#include <lacuna/sparse/tensorflow_layout.hpp>

namespace lacuna::test::oracle {
namespace {

DoubleMatrix real_matrix(const Case& given, const char* name) {
  return device_csr<DoubleMatrix>(given.csr(name));
}

TEST(Oracle, TensorFlowsBatches) {
  for_each_case("components", [](const Case& given) {
    const Shape shape = given.coo("a").shape;
    const Index tuples(given.integers("a.indices"));
    const SparseTensor tensor(shape, tuples.view<2>(),
                              device_values<double>(given.tensor("a.values").elements));
    const DoubleMatrix a = to_csr(Exec(), tensor);
    given.expect("a", host_csr(a));

    const auto layout = to_tensorflow_layout(Exec(), a.pattern());
    given.expect("row_offsets", host_values(layout.row_offsets));
    given.expect("columns", host_values(a.pattern().columns()));
    const auto imported = from_tensorflow_layout(Exec(), shape, layout.batch_offsets,
                                                 layout.row_offsets, a.pattern().columns());
    given.expect("a", host_csr(DoubleMatrix(imported, a.values())));
    given.expect("last_values", host_values(batch_member(Exec(), a, shape.batch() - 1).values()));

    const auto of_tuples = poisoned<int>(shape.batch());
    const auto of_pattern = poisoned<int>(shape.batch());
    entries_per_member(Exec(), to_sparse_tensor(Exec(), a).indices(), of_tuples);
    entries_per_member(Exec(), a.pattern(), of_pattern);
    given.expect("counts", host_values(of_tuples));
    given.expect("counts", host_values(of_pattern));
    given.expect("a", host_csr(to_csr(Exec(), to_sparse_tensor(Exec(), a))));

    const Real dense(given.room_for("dense"));
    to_dense(Exec(), a, dense.view<3>());
    given.expect("dense", dense.elements());
  });
}

TEST(Oracle, DenseToSparse) {
  for_each_case("sample_dense", [](const Case& given) {
    const Real dense(given.tensor("dense"));
    const auto pattern = real_matrix(given, "out").pattern();
    given.expect("out", host_csr(sample_dense(Exec(), dense.view<3>(), pattern)));
  });
  for_each_case("dense_to_csr", [](const Case& given) {
    given.expect("out", host_csr(to_csr(Exec(), Real(given.tensor("dense")).view<3>())));
  });
}

TEST(Oracle, Assembly) {
  for_each_case("assemble", [](const Case& given) {
    const DoubleMatrix out = to_csr(Exec(), device_coo<DoubleMatrix>(given.coo("a")));
    given.expect("out", host_csr(out));
    const Coo expected = given.coo("out");
    expect_indices(host_coo(to_coo(Exec(), out)).rows, expected.rows);

    const auto rows = poisoned<int>(out.nnz());
    const auto offsets = poisoned<int>(out.shape().rows() + 1);
    expand_rows(Exec(), out.pattern(), rows);
    expect_indices(host_indices(rows), expected.rows);
    compress_rows(Exec(), rows, offsets);
    given.expect("offsets", host_values(offsets));
  });
  for_each_case("sort_rows", [](const Case& given) {
    const DoubleMatrix a = real_matrix(given, "a");
    ASSERT_FALSE(a.pattern().is_sorted());
    given.expect("out", host_csr(sort_rows(Exec(), a).matrix));
    given.expect("out", host_csr(sum_duplicates(Exec(), a)));
  });
}

TEST(Oracle, Batches) {
  for_each_case("stack", [](const Case& given) {
    given.expect("out",
                 host_csr(stack(Exec(), {real_matrix(given, "a"), real_matrix(given, "b")})));
  });
  for_each_case("block_diagonal", [](const Case& given) {
    given.expect("out", host_csr(block_diagonal(
                            Exec(), {real_matrix(given, "a"), real_matrix(given, "b")})));
  });
  for_each_case("empty_csr", [](const Case& given) {
    given.expect("out", host_csr(empty_csr<double>(Exec(), given.coo("out").shape)));
  });
}

TEST(Oracle, Softmax) {
  for_each_case("softmax", [](const Case& given) {
    given.expect("y", host_csr(softmax(Exec(), real_matrix(given, "x"))));
  });
  for_each_case("softmax_grad", [](const Case& given) {
    given.expect("dx",
                 host_csr(softmax_grad(Exec(), real_matrix(given, "y"), real_matrix(given, "dy"))));
  });
}

TEST(Oracle, Scaling) {
  const auto a = [](const Case& given) { return device_csr<ComplexMatrix>(given.csr("a")); };
  for_each_case("scale", [&](const Case& given) {
    given.expect("out", host_csr(scale(Exec(), given.number("alpha"), a(given))));
  });
  for_each_case("conjugate", [&](const Case& given) {
    given.expect("out", host_csr(conjugate(Exec(), a(given))));
  });
}

}  // namespace
}  // namespace lacuna::test::oracle
