// Operators on the host's execution space, which in a GPU build is not the default one.

#ifdef __NVCC__
// A call from a function for both sides to one for the host would warn in every user's build.
#pragma nv_diag_error 20011, 20013, 20014, 20015
#endif

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>
#include <lacuna/sparse/attention.hpp>
#include <lacuna/sparse/scale.hpp>
#include <lacuna/sparse/softmax.hpp>

#include <gtest/gtest.h>

namespace lacuna::test::host_space {

template <class Data>
using HostView = Kokkos::View<Data, Kokkos::LayoutRight, Kokkos::HostSpace>;

TEST(HostSpace, RunsTheSparseOperators) {
  constexpr int order = 40;
  constexpr int width = 20;
  const Kokkos::DefaultHostExecutionSpace host;
  // The lower triangle.
  const Kokkos::View<int*, Kokkos::HostSpace> offsets("test::offsets", order + 1);
  const Kokkos::View<int*, Kokkos::HostSpace> columns("test::columns", order * (order + 1) / 2);
  for (int row = 0, k = 0; row < order; offsets[++row] = k) {
    for (int column = 0; column <= row; ++column) columns[k++] = column;
  }
  const CsrPattern pattern(host, Shape(order, order), offsets, columns);
  const CsrMatrix<float, int, int, Kokkos::HostSpace> a(host, pattern);
  const HostView<float**> ones("test::ones", order, width);
  const HostView<float**> block("test::block", order, width);
  const HostView<float*> x("test::x", order);
  const HostView<float*> y("test::y", order);
  const HostView<float*> factor("test::factor", 1);
  for (int i = 0; i < order * width; ++i) ones.data()[i] = 1;
  for (int i = 0; i < order; ++i) x[i] = 1;
  factor[0] = 1.0F / width;

  sddmm(host, 1, ones, transposed(ones), 0, a);
  scale(host, factor, a, a);
  spmv(host, 1, a, x, 0, y);
  for (int i = 0; i < order; ++i) EXPECT_FLOAT_EQ(y[i], i + 1);
  spmv(host, 1, transposed(a), x, 0, y);
  for (int i = 0; i < order; ++i) EXPECT_FLOAT_EQ(y[i], order - i);

  softmax(host, a, a);
  spmm(host, 2, a, ones, 0, block);
  for (int i = 0; i < order; ++i) EXPECT_NEAR(block(i, width - 1), 2, 1e-5);
  attention(host, pattern, ones, ones, ones, block);
  for (int i = 0; i < order; ++i) EXPECT_NEAR(block(i, width - 1), 1, 1e-5);
}

}  // namespace lacuna::test::host_space
