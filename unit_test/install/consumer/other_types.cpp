// An index type that the library lacks. Its CPU kernels are compiled here for narrow vectors, and
// have helpers of the same names and scalar type as the library's, which may have wide ones.

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>
#include <lacuna/sparse/dense.hpp>

namespace {

template <class View>
bool is_filled_with(const View& view, float value) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  for (std::size_t i = 0; i < host.size(); ++i) {
    if (host.data()[i] != value) return false;
  }
  return host.size() > 0;
}

/// Long enough for several of the widest vectors and a remainder.
template <class Index>
bool multiplies_ones() {
  constexpr int order = 53;
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<float**, Kokkos::LayoutLeft> ones("ones", order, order);
  const Kokkos::View<float**, Kokkos::LayoutLeft> product("product", order, order);
  const Kokkos::View<float*> sums("sums", order);
  Kokkos::deep_copy(ones, 1);
  const auto a = lacuna::to_csr<Index>(exec, ones);
  lacuna::spmm(exec, 1, a, ones, 0, product);
  lacuna::spmv(exec, 1, a, Kokkos::subview(ones, Kokkos::ALL, 0), 0, sums);
  lacuna::sddmm(exec, 1, ones, ones, 0, a);
  return is_filled_with(product, order) && is_filled_with(sums, order) &&
         is_filled_with(a.values(), order);
}

}  // namespace

bool check_other_types() { return multiplies_ones<unsigned>() && multiplies_ones<int>(); }
