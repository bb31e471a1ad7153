// Every graph operator, on the two nodes of one edge.

#include <lacuna/lacuna.hpp>

namespace {

template <class View>
double total_of(const View& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  double total = 0;
  for (std::size_t i = 0; i < host.size(); ++i) total += host.data()[i];
  return total;
}

}  // namespace

bool check_graph() {
  using namespace lacuna;
  using Rows = Kokkos::View<float**, Kokkos::LayoutRight>;
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<int*> zeros("zeros", 2);
  const auto one = identity<float>(exec, {2, 2});
  const auto a = with_diagonal(
      exec, symmetrize(exec, Reduction::max, submatrix(exec, one, zeros, Kokkos::ALL)));
  add_diagonal(exec, 1, a);
  const auto sums = reduce_values(exec, Reduction::sum, Each::column, a);
  scale_rows(exec, diagonal(exec, a), a, a);
  const auto squares = multiply(exec, a, a);

  const Rows x(sums.data(), 2, 1);
  const Rows dx("dx", 2, 1);
  const Rows dy("dy", 2, 1);
  const auto y = aggregate(exec, Reduction::max, a, x);
  const auto z = pairwise(exec, Pairwise::product, a.pattern(), x, y);
  pairwise_grad(exec, Pairwise::sum, a.pattern(), x, y, z, dx, dy);
  aggregate_grad(exec, Reduction::sum, a.pattern(), x, y, dy, dx);
  const auto gathered = gather(exec, sums, zeros, 0);
  return total_of(squares.values()) == 22 && total_of(y) == 15 && total_of(dx) == 150 &&
         total_of(scatter(exec, zeros, gathered, 0, 3)) == 6;
}
