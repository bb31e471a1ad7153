// The conversions, scaling and softmax in one chain, on an instance of its own, with no fence
// between the calls.
//
// A new operator of that family belongs here.

#include <lacuna/lacuna.hpp>
#include <lacuna/sparse/kokkos_kernels.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/matrices.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace lacuna::test {
namespace {

constexpr int chain_rows = 3000;

/// Unsorted, with duplicates, and with first rows long enough to be split.
CooMatrix<float> random_triplets() {
  constexpr std::size_t count = 1500000;
  std::mt19937 random(9);
  std::vector<int> rows(count);
  std::vector<int> columns(count);
  for (int& row : rows) row = static_cast<int>(random() % (1 + random() % chain_rows));
  for (int& column : columns) column = static_cast<int>(random() % chain_rows);
  return {Shape(chain_rows, chain_rows), to_device<int>(rows), to_device<int>(columns),
          to_device<float>(std::vector<float>(count, 1))};
}

/// Out of CSR and back by every route.
FloatMatrix round_trips(const Exec& exec, const FloatMatrix& a, Workspace<>& workspace) {
  const FloatMatrix pair = stack(exec, {empty_csr<float>(exec, a.shape()), a});
  const auto tensor = to_sparse_tensor(exec, pair);
  const auto counts = detail::allocate<int, Memory>(exec, "test::counts", 2);
  entries_per_member(exec, tensor.indices(), counts, workspace);
  EXPECT_EQ(detail::read_back<Memory>(exec, counts.data() + 1), a.nnz());
  entries_per_member(exec, pair.pattern(), counts);
  EXPECT_EQ(detail::read_back<Memory>(exec, counts.data() + 1), a.nnz());

  const auto tensor_again = to_sparse_tensor(exec, to_coo(exec, tensor));
  const FloatMatrix batch = to_csr(exec, tensor_again, workspace);
  const auto layout = to_tensorflow_layout(exec, batch.pattern());
  const FloatMatrix imported(from_tensorflow_layout(exec, batch.shape(), layout.batch_offsets,
                                                    layout.row_offsets, batch.pattern().columns()),
                             batch.values());
  const FloatMatrix member = batch_member(exec, imported, 1);
  const auto dense = to_dense(exec, block_diagonal(exec, {member}));
  const FloatMatrix nonzeros = to_csr(exec, dense, workspace);
  const FloatMatrix sampled = sample_dense(exec, dense, nonzeros.pattern());

  const auto order = locality_order(exec, sampled.pattern());
  EXPECT_EQ(permute(exec, sampled, order, workspace).nnz(), a.nnz());

  const auto coo = to_coo(exec, from_crs_matrix(exec, to_crs_matrix(exec, sampled)));
  const auto offsets = detail::allocate<int, Memory>(exec, "test::offsets", chain_rows + 1);
  compress_rows(exec, coo.rows(), offsets);
  return {CsrPattern(exec, a.shape(), offsets, coo.columns()), coo.values()};
}

std::vector<std::vector<float>> run_chain(const Exec& exec) {
  const auto triplets = random_triplets();
  const auto one = to_device<float>(std::vector<float>{1});
  Workspace<> workspace;
  AssemblyPlan<> plan;
  const FloatMatrix a = to_csr(exec, triplets, {plan, workspace});
  to_csr(exec, triplets, a, {plan, workspace});
  const FloatMatrix b = round_trips(exec, a, workspace);

  // The triplets' columns as one long row.
  const auto ends = to_device<int>(std::vector<std::int64_t>{0, triplets.nnz()});
  const FloatMatrix row(CsrPattern(exec, Shape(1, chain_rows), ends, triplets.columns()),
                        triplets.values());
  const FloatMatrix column_sums =
      sum_duplicates(exec, sort_rows(exec, row, workspace).matrix, workspace);

  const FloatMatrix x = conjugate(exec, scale(exec, one, scale(exec, 0.5F, a)));
  const FloatMatrix y = softmax(exec, x, workspace);
  const FloatMatrix same_pattern = softmax_grad(exec, y, a, workspace);
  const FloatMatrix other_pattern = softmax_grad(exec, y, b, workspace);
  exec.fence();
  return {to_host(a.values()), to_host(b.values()), to_host(column_sums.values()),
          to_host(same_pattern.values()), to_host(other_pattern.values())};
}

TEST(EveryOperator, GivesTheSameBitsOnAnInstanceOfItsOwn) {
  const OwnInstance instance;
  const auto results = run_chain(instance.get());
  EXPECT_TRUE(results == run_chain(Exec()));

  const auto total = [](const auto& values) { return std::reduce(values.begin(), values.end()); };
  EXPECT_EQ(total(results[0]), 1500000);
  EXPECT_TRUE(results[1] == results[0]) << "a round trip changed the values";
  EXPECT_EQ(total(results[2]), 1500000);
  EXPECT_TRUE(results[4] == results[3]) << "the gradient depends on how its pattern is stored";
}

TEST(HostInstance, WorksBesideAnyDefaultBackEnd) {
  const Kokkos::DefaultHostExecutionSpace host;
  std::vector<int> rows{1, 0, 1, 1};
  std::vector<int> columns{1, 0, 0, 1};
  std::vector<float> values{1, 5, 2, 1};
  using Indices = Kokkos::View<int*, Kokkos::HostSpace>;
  const CooMatrix coo(Shape(2, 2), Indices(rows.data(), 4), Indices(columns.data(), 4),
                      Kokkos::View<float*, Kokkos::HostSpace>(values.data(), 4));
  const auto y = softmax(host, to_csr(host, coo)).values();
  host.fence();
  EXPECT_EQ(std::vector(y.data(), y.data() + y.size()), (std::vector<float>{1, 0.5, 0.5}));
}

struct PlannedSparse {
  void run(const Exec& exec) {
    to_csr(exec, triplets, a, {plan, workspace});
    scale(exec, 0.5F, a, a);
    conjugate(exec, a, y);
    softmax(exec, y, y, workspace);
    softmax_grad(exec, y, a, y, workspace);
  }
  std::string results() const { return bytes_of(y.values()); }

  Workspace<> workspace;
  AssemblyPlan<> plan;
  CsrPattern<> listed = device_csr(uneven_batch(Order::repeated_and_shuffled)).pattern();
  CooMatrix<float> triplets =
      to_coo(Exec(), FloatMatrix(listed, device_values<float>(random_reals(listed.nnz(), 4, 1))));
  FloatMatrix a = to_csr(Exec(), triplets, plan);
  FloatMatrix y = poisoned_like(a);
};
const RegisterFamily<PlannedSparse> sparse_family("sparse");

}  // namespace
}  // namespace lacuna::test
