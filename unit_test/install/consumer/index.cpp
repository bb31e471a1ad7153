#include <lacuna/index/band_pattern.hpp>
#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/reduce_slice.hpp>
#include <lacuna/index/scatter_nd.hpp>
#include <lacuna/index/triangle_indices.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <vector>

namespace {

/// Compares in the order of memory.
template <class View>
bool has_elements(const View& view, const std::vector<double>& expected) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  return std::equal(host.data(), host.data() + host.size(), expected.begin(), expected.end());
}

template <class View>
View with_elements(const View& view, const std::vector<typename View::value_type>& elements) {
  const auto host = Kokkos::create_mirror_view(view);
  std::copy(elements.begin(), elements.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

}  // namespace

bool check_index() {
  using lacuna::Combine;
  using lacuna::Reduction;
  const Kokkos::DefaultExecutionSpace exec;
  using Rows = Kokkos::View<float**, Kokkos::LayoutRight>;
  using Tuples = Kokkos::View<int**, Kokkos::LayoutRight>;
  const auto x = with_elements(Rows("x", 3, 2), {1, 2, 3, 4, 5, 6});
  const auto by_columns =
      with_elements(Kokkos::View<float**, Kokkos::LayoutLeft>("x", 3, 2), {1, 3, 5, 2, 4, 6});
  const auto ids = with_elements(Tuples("ids", 3, 1), {2, 0, 2});
  const auto ranges = with_elements(Tuples("ranges", 2, 2), {0, 2, 1, 3});
  const auto bounds = with_elements(Kokkos::View<int*>("bounds", 3), {0, 1, 3});
  const auto line = with_elements(Kokkos::View<float*>("line", 3), {4, 2, 3});
  lacuna::Workspace<> workspace(exec, lacuna::gather_nd_workspace_bytes(exec));
  lacuna::ScatterPlan<> scatter_plan;
  lacuna::SlicePlan<> slice_plan;

  const Rows y("y", 3, 2);
  lacuna::gather_nd(exec, x, ids, y, workspace);
  bool right = has_elements(y, {5, 6, 1, 2, 5, 6});
  right &= has_elements(lacuna::gather_nd<2>(exec, by_columns, ids), {5, 1, 5, 6, 2, 6});
  right &= has_elements(lacuna::scatter_nd(exec, ids, x, {3, 2}), {3, 4, 0, 0, 6, 8});
  lacuna::scatter_nd(exec, ids, x, y, Combine::update, scatter_plan);
  lacuna::scatter_nd(exec, ids, x, y, Combine::min, scatter_plan);
  lacuna::scatter_nd(exec, ids, x, y, Combine::add, lacuna::SumOrder::any);
  right &= has_elements(y, {6, 8, 1, 2, 7, 10});

  const auto sums = lacuna::reduce_slice<Reduction::sum>(exec, x, ranges, 0, slice_plan);
  const auto least = lacuna::reduce_slice<Reduction::min>(exec, line, bounds, 0);
  right &= has_elements(sums, {4, 6, 8, 10}) && has_elements(least, {4, 2});
  right &= has_elements(lacuna::reduce_slice<Reduction::product>(exec, line, bounds, 0), {4, 6});
  right &= has_elements(lacuna::reduce_slice<Reduction::max>(exec, line, ranges, 0), {4, 3});
  lacuna::reduce_slice_grad<Reduction::sum>(exec, x, ranges, 0, sums, y, slice_plan);
  right &= has_elements(y, {4, 6, 12, 16, 8, 10});
  lacuna::reduce_slice_grad<Reduction::max>(exec, x, ranges, 0, sums, y, slice_plan);
  right &= has_elements(y, {0, 0, 4, 6, 8, 10});
  right &= has_elements(lacuna::reduce_slice_grad<Reduction::min>(exec, line, bounds, 0, least),
                        {4, 2, 0});

  const Tuples cells("cells", 2, lacuna::triu_count(2, 2));
  lacuna::triu_indices(exec, 2, 2, 0, cells);
  right &= has_elements(cells, {0, 0, 1, 0, 1, 1});
  right &= has_elements(lacuna::tril_indices(exec, 2), {0, 1, 1, 0, 0, 1});
  right &= has_elements(lacuna::tril_pattern(exec, {2, 2}).offsets(), {0, 1, 3});
  return right && has_elements(lacuna::band_pattern(exec, {3, 3}, 1, 1).columns(), {1, 2});
}
