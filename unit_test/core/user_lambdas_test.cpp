// The row primitives as users call them: with lambdas that capture Views.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <support/views.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace lacuna::test::lambdas {

using experimental::Entry;

void multiply(const CsrMatrix<float>& a, const Array<float>& x, const Array<float>& y) {
  const auto& values = a.values();
  const auto& columns = a.pattern().columns();
  experimental::reduce_rows(
      Exec(), "test::spmv", experimental::rows_of(a),
      KOKKOS_LAMBDA(Entry e) { return values[e.value] * x[columns[e.index]]; },
      experimental::Sum<float>{},
      KOKKOS_LAMBDA(int /*set*/, std::int64_t row, float sum) { y[row] = sum; });
}

void add_row_numbers(const CsrMatrix<float>& a) {
  const auto& values = a.values();
  experimental::for_each_entry(
      Exec(), "test::add", experimental::rows_of(a),
      KOKKOS_LAMBDA(std::int64_t row, Entry e) { values[e.value] += static_cast<float>(row); });
}

TEST(UserLambdas, MultiplyAMatrixAndAVector) {
  const CsrPattern pattern(Exec(), Shape(3, 2), to_device<int>(std::vector{0, 2, 2, 3}),
                           to_device<int>(std::vector{0, 1, 1}));
  const CsrMatrix a(pattern, to_device<float>(std::vector{1, 2, 3}));
  const auto y = to_device<float>(std::vector{-1, -1, -1});
  add_row_numbers(a);
  multiply(a, to_device<float>(std::vector{10, 100}), y);
  EXPECT_EQ(to_host(y), (std::vector<float>{210, 0, 500}));
}

}  // namespace lacuna::test::lambdas
