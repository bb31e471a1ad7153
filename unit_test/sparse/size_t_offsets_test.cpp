// The conversions with the offsets of Kokkos Kernels, whose values go through the headers.

#include "support/matrices.hpp"

#include <lacuna/sparse/batch.hpp>
#include <lacuna/sparse/dense.hpp>
#include <lacuna/sparse/entries_per_member.hpp>
#include <lacuna/sparse/row_indices.hpp>
#include <lacuna/sparse/tensor.hpp>
#include <lacuna/sparse/tensorflow_layout.hpp>

namespace lacuna::test {
namespace {

TEST(SizeTOffsets, ServeTheConversions) {
  const auto listed = device_csr<SizeTMatrix>(uneven_batch(Order::repeated_and_shuffled));
  const Csr expected = reference::to_csr(reference::to_coo(host_csr(listed)));
  const SizeTMatrix a = to_csr<int, std::size_t>(Exec(), to_sparse_tensor(Exec(), listed));
  expect_equal(host_csr(a), expected);
  expect_equal(host_csr(sum_duplicates(Exec(), sort_rows(Exec(), listed).matrix)), expected);

  const auto layout = to_tensorflow_layout(Exec(), a.pattern());
  const auto imported = from_tensorflow_layout(Exec(), a.shape(), layout.batch_offsets,
                                               layout.row_offsets, a.pattern().columns());
  expect_indices(host_indices(imported.offsets()), expected.offsets);
  const auto offsets = poisoned<std::size_t>(size_of(expected.offsets));
  compress_rows(Exec(), to_coo(Exec(), a).rows(), offsets);
  expect_indices(host_indices(offsets), expected.offsets);

  const Csr small{{2, 1, 3}, {0, 1, 3}, {1, 0, 2}, {1, 2, 3}};
  const auto pair =
      to_csr<int, std::size_t>(Exec(), to_dense<3>(Exec(), device_csr<SizeTMatrix>(small)));
  expect_equal(
      host_csr(stack(Exec(), {batch_member(Exec(), pair, 0), batch_member(Exec(), pair, 1)})),
      small);
  const auto counts = poisoned<int>(2);
  entries_per_member(Exec(), pair.pattern(), counts);
  expect_indices(host_indices(counts), {1, 2});
}

}  // namespace
}  // namespace lacuna::test
