// One call of each sparse operator.

#include <lacuna/sparse/attention.hpp>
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

#include <vector>

namespace {

template <class T>
Kokkos::View<T*> on_device(std::vector<T> elements) {
  const Kokkos::View<T*> view("consumer::array", elements.size());
  Kokkos::deep_copy(view, Kokkos::View<T*, Kokkos::HostSpace>(elements.data(), elements.size()));
  return view;
}

template <class View>
bool holds(const View& view, const std::vector<typename View::non_const_value_type>& expected) {
  const auto host = Kokkos::create_mirror(view);
  Kokkos::deep_copy(host, view);
  return std::vector(host.data(), host.data() + host.size()) == expected;
}

}  // namespace

bool check_sparse() {
  using namespace lacuna;
  const Kokkos::DefaultExecutionSpace exec;
  const Shape shape(2, 2);
  const auto columns = on_device<int>({1, 0, 1, 1});
  const CooMatrix coo(shape, on_device<int>({0, 0, 1, 1}), columns, on_device<float>({2, 2, 1, 3}));
  AssemblyPlan<> plan;
  const auto a = to_csr(exec, coo, plan);
  to_csr(exec, coo, a, plan);
  const auto is_a = [](const auto& matrix) { return holds(matrix.values(), {2, 2, 4}); };

  const Kokkos::View<int*> offsets("consumer::offsets", 3);
  const Kokkos::View<int*> rows("consumer::rows", 3);
  compress_rows(exec, coo.rows(), offsets);
  expand_rows(exec, a.pattern(), rows);
  const CsrMatrix listed(CsrPattern(exec, shape, offsets, columns), coo.values());
  bool right = is_a(a) && holds(rows, {0, 0, 1}) &&
               is_a(sum_duplicates(exec, sort_rows(exec, listed).matrix));
  const auto moved = on_device<float>({1, 2, 3, 4});
  sort_rows(exec, shape, offsets, on_device<int>({1, 0, 1, 0}), moved);
  right = right && holds(moved, {2, 1, 4, 3});

  const auto pair = stack(exec, {empty_csr<float>(exec, shape), a});
  const auto tensor = to_sparse_tensor(exec, pair);
  const auto layout = to_tensorflow_layout(exec, pair.pattern());
  const auto imported = from_tensorflow_layout(exec, pair.shape(), layout.batch_offsets,
                                               layout.row_offsets, pair.pattern().columns());
  const Kokkos::View<int*> counts("consumer::counts", 2);
  Workspace<> workspace(exec, entries_per_member_workspace_bytes(exec, tensor.indices(), 2));
  entries_per_member(exec, tensor.indices(), counts, workspace);
  right = right && holds(counts, {0, 3});
  entries_per_member(exec, imported, counts);
  right = right && holds(counts, {0, 3}) &&
          is_a(to_csr(exec, to_sparse_tensor(exec, to_coo(exec, tensor)))) &&
          is_a(to_coo(exec, block_diagonal(exec, {batch_member(exec, pair, 1)}))) &&
          is_a(to_csr(exec, to_dense<3>(exec, pair))) &&
          is_a(sample_dense(exec, to_dense(exec, listed), a.pattern())) &&
          is_a(conjugate(exec, scale(exec, on_device<float>({2}), scale(exec, 0.5, a)))) &&
          softmax_workspace_bytes(exec, a) == 0 && holds(softmax(exec, a).values(), {.5, .5, 1}) &&
          holds(softmax_grad(exec, softmax(exec, a), a).values(), {0, 0, 0});

  // Queries and keys of zero give a row's entries equal weights.
  using Vectors = Kokkos::View<float**, Kokkos::LayoutLeft>;
  const auto values = on_device<float>({4, 8});
  // Only the second row has an exact log-sum-exp.
  const auto weights = on_device<float>({0, 3});
  const Vectors v(values.data(), 2, 1);
  const Vectors q("consumer::q", 2, 1);
  const Vectors dq("consumer::dq", 2, 1);
  const Vectors dk("consumer::dk", 2, 1);
  const Vectors dv("consumer::dv", 2, 1);
  const Kokkos::View<float*> log_sum_exp("consumer::log_sum_exp", 2);
  const auto out = attention(exec, a.pattern(), q, q, v);
  attention(exec, a.pattern(), q, q, v, out, log_sum_exp);
  attention_grad(exec, a.pattern(), q, q, v, out, log_sum_exp, Vectors(weights.data(), 2, 1), dq,
                 dk, dv);
  AttentionPlan<> windows;
  attention(exec, a.pattern(), q, q, v, out, windows);
  return right && holds(out, {6, 8}) && holds(dv, {0, 3});
}
