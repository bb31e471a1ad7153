#include "oracle/cases.hpp"

#include <lacuna/index/band_pattern.hpp>
#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/reduce_slice.hpp>
#include <lacuna/index/scatter_nd.hpp>
#include <lacuna/index/triangle_indices.hpp>

#include <array>

namespace lacuna::test::oracle {
namespace {

TEST(Oracle, GatherNd) {
  for_each_case("gather_nd", [](const Case& given) {
    const Real params(given.tensor("params"));
    const DeviceTensor<int> indices(given.integers("indices"));
    const Real out(given.room_for("out"));
    gather_nd(Exec(), params.view<3>(), indices.view<3>(), out.view<3>(),
              BatchDims(given.integer("batch_dims")));
    given.expect("out", out.elements());
  });
}

TEST(Oracle, ScatterNd) {
  for_each_case("scatter_nd", [](const Case& given) {
    const std::array combines{Combine::update, Combine::add, Combine::subtract, Combine::min,
                              Combine::max};
    const DeviceTensor<int> indices(given.integers("indices"));
    const Real updates(given.tensor("updates"));
    const Real target(given.tensor("target"));
    scatter_nd(Exec(), indices.view<3>(), updates.view<3>(), target.view<3>(),
               combines.at(given.integer("combine")));
    given.expect("out", target.elements());
  });
  for_each_case("scatter_nd_new", [](const Case& given) {
    const DeviceTensor<int> indices(given.integers("indices"));
    const Real updates(given.tensor("updates"));
    const Indices& shape = given.tensor("out").shape;
    given.expect("out", host_values(scatter_nd(Exec(), indices.view<3>(), updates.view<3>(),
                                               {shape[0], shape[1], shape[2]})));
  });
}

template <Reduction Kind>
void check_reduction(const Case& given) {
  const Real x(given.tensor("x"));
  const DeviceTensor<int> boundaries(given.integers("boundaries"));
  given.expect("y", host_values(reduce_slice<Kind>(Exec(), x.view<3>(), boundaries.view<1>(), 1)));
  if constexpr (Kind != Reduction::product) {
    const Real dy(given.tensor("dy"));
    given.expect("dx", host_values(reduce_slice_grad<Kind>(Exec(), x.view<3>(),
                                                           boundaries.view<1>(), 1, dy.view<3>())));
  }
}

TEST(Oracle, SliceReductionsAndTheirGradients) {
  for_each_case("reduce_slice_sum", check_reduction<Reduction::sum>);
  for_each_case("reduce_slice_product", check_reduction<Reduction::product>);
  for_each_case("reduce_slice_max", check_reduction<Reduction::max>);
  for_each_case("reduce_slice_min", check_reduction<Reduction::min>);
}

TEST(Oracle, TrianglesAndBands) {
  for_each_case("triangles", [](const Case& given) {
    const int rows = given.integer("rows");
    const int cols = given.integer("cols");
    const int offset = given.integer("offset");
    given.expect("lower", host_values(tril_indices(Exec(), rows, cols, offset)));
    given.expect("upper", host_values(triu_indices(Exec(), rows, cols, offset)));
  });
  for_each_case("band_pattern", [](const Case& given) {
    const auto band = band_pattern(Exec(), given.coo("out").shape, -given.integer("below"),
                                   given.integer("above"));
    given.expect("out", host_csr(CsrMatrix(band, device_values<double>(Values(band.nnz(), 1)))));
  });
}

}  // namespace
}  // namespace lacuna::test::oracle
