// Each operator of the sparse BLAS, in each of its forms.

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/restrict_to.hpp>
#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>
#include <lacuna/blas/transpose.hpp>

#include <algorithm>
#include <initializer_list>

namespace blas {

template <class View, class... Extents>
View make(std::initializer_list<typename View::value_type> values, Extents... extents) {
  View view("values", extents...);
  const auto host = Kokkos::create_mirror_view(view);
  std::copy(values.begin(), values.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

template <class View>
bool holds(const View& view, std::initializer_list<float> values) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  return std::equal(values.begin(), values.end(), host.data(), host.data() + host.size());
}

}  // namespace blas

bool check_blas() {
  using blas::holds;
  using blas::make;
  const Kokkos::DefaultExecutionSpace exec;
  // [[1, 2], [0, 3]]
  const lacuna::CsrPattern pattern(exec, {2, 2}, make<Kokkos::View<int*>>({0, 2, 3}, 3),
                                   make<Kokkos::View<int*>>({0, 1, 1}, 3));
  const lacuna::CsrMatrix a(pattern, make<Kokkos::View<float*>>({1, 2, 3}, 3));
  const auto x = make<Kokkos::View<float*>>({1, 10}, 2);
  const Kokkos::View<float*> y("y", 2);
  const auto b = make<Kokkos::View<float**, Kokkos::LayoutRight>>({1, 2, 3, 4}, 2, 2);
  const Kokkos::View<float**, Kokkos::LayoutLeft> c("c", 2, 2);

  lacuna::ProductPlan<> for_products;
  lacuna::spmv(exec, 1, a, x, 0, y);
  lacuna::spmv(exec, 1, lacuna::transposed(a), x, 1, y, for_products);
  bool right = holds(y, {22, 62});
  lacuna::spmv(exec, 1, a, b, 0, c);
  lacuna::spmm(exec, 1, a, b, 1, c);
  lacuna::spmm(exec, 1, b, a, 1, c, for_products);
  right &= holds(c, {15, 21, 28, 42});

  const auto sampled = lacuna::sddmm(exec, b, b, pattern);
  lacuna::sddmm(exec, 1, b, lacuna::transposed(b), 1, sampled);
  right &= holds(sampled.values(), {12, 21, 47});

  lacuna::TransposePlan<> for_transpose;
  const auto t = lacuna::transpose(exec, a, for_transpose);
  lacuna::transpose(exec, a, t, for_transpose);
  right &= holds(lacuna::transpose(exec, t).values(), {1, 2, 3});
  right &= lacuna::transpose(exec, pattern, for_transpose).is_same_as(t.pattern());

  lacuna::AddPlan<> for_sum;
  const auto sum = lacuna::add(exec, 1, a, 1, t, for_sum);
  lacuna::add(exec, 1, a, 2, t, sum, for_sum);
  right &= holds(sum.values(), {3, 2, 4, 9});

  lacuna::SpgemmPlan<> for_product;
  const auto product = lacuna::spgemm(exec, lacuna::transposed(a), a, for_product);
  lacuna::spgemm(exec, lacuna::transposed(a), a, product, for_product);
  return right && holds(lacuna::restrict_to(exec, product, pattern).values(), {1, 2, 13});
}
