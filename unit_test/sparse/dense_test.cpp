#include "support/matrices.hpp"

#include <lacuna/sparse/dense.hpp>

namespace lacuna::test {
namespace {

using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Kokkos::LayoutStride;

template <class Data, class Layout = LayoutRight>
using Dense = Kokkos::View<Data, Layout, Memory>;

template <class View>
Shape shape_of(const View& view) {
  return detail::dense_shape(detail::axes_of(view));
}

/// Where a View's elements lie in the array that holds it, by stacked row and then by column.
template <class View, class T>
Indices positions_of(const View& view, const Array<T>& memory) {
  constexpr int rank = detail::rank_of<View>;
  Indices positions;
  for (std::size_t b = 0; b < (rank == 3 ? view.extent(0) : 1); ++b) {
    for (std::size_t i = 0; i < view.extent(rank - 2); ++i) {
      for (std::size_t j = 0; j < view.extent(rank - 1); ++j) {
        positions.push_back((view.data() - memory.data()) + b * view.stride(0) +
                            i * view.stride(rank - 2) + j * view.stride(rank - 1));
      }
    }
  }
  return positions;
}

Values amid_poison(const Values& elements, const Indices& positions, std::size_t size) {
  Values memory(size, double{poison});
  for (std::size_t i = 0; i < elements.size(); ++i) memory[positions[i]] = elements[i];
  return memory;
}

Csr sampled(Csr a, const Values& dense) {
  const Indices rows = reference::expand_rows(a.offsets);
  for (std::int64_t k = 0; k < a.nnz(); ++k) {
    a.values[k] = dense[rows[k] * a.shape.cols() + a.columns[k]];
  }
  return a;
}

/// All three conversions. `dense` is a View into the poisoned `memory`.
template <class Matrix, class View>
void check_conversions(const Csr& matrix, const View& dense,
                       const Array<typename Matrix::value_type>& memory) {
  const auto a = device_csr<Matrix>(matrix);
  const Values elements = reference::to_dense(host_csr(a));
  to_dense(Exec(), a, dense);
  expect_values(host_values(memory),
                amid_poison(elements, positions_of(dense, memory), memory.size()));

  const Matrix back =
      to_csr<typename Matrix::ordinal_type, typename Matrix::offset_type>(Exec(), dense);
  expect_equal(host_csr(back), reference::nonzeros_of(matrix.shape, elements));
  EXPECT_TRUE(back.pattern().is_canonical());

  const auto sample = poisoned_like(a);
  sample_dense(Exec(), dense, sample);
  expect_equal(host_csr(sample), sampled(matrix, elements));
}

template <class Matrix>
class DenseConversion : public testing::Test {};
TYPED_TEST_SUITE(DenseConversion, Matrices);

TYPED_TEST(DenseConversion, MatchesTheReference) {
  using Scalar = typename TypeParam::value_type;
  constexpr std::int64_t most_elements = 1000000;
  for (const Order order : {Order::canonical, Order::repeated_and_shuffled}) {
    for (const auto& [name, matrix] : samples(order)) {
      SCOPED_TRACE(detail::concat(name, ", order ", static_cast<int>(order)));
      const std::int64_t size = matrix.shape.stacked_rows() * matrix.shape.cols();
      if (size > most_elements) continue;
      Csr batch = matrix;
      batch.shape = {matrix.shape.batch(), matrix.shape.rows(), matrix.shape.cols()};
      const auto memory = poisoned<Scalar>(size);
      const Dense<Scalar***> dense(memory.data(), batch.shape.batch(), batch.shape.rows(),
                                   batch.shape.cols());
      check_conversions<TypeParam>(batch, dense, memory);
    }
  }
}

/// Rows are read 32 columns at a time.
constexpr int widths[] = {1, 31, 32, 33, 70};

template <class View>
void check_layout(const char* name, const View& dense, const Array<float>& memory) {
  const Shape shape = shape_of(dense);
  SCOPED_TRACE(detail::concat(name, ", ", shape.to_string()));
  detail::fill(Exec(), "test::poison", memory.data(), detail::extent_of(memory), float{poison});
  Indices lengths(shape.stacked_rows());
  for (std::int64_t row = 0; row < size_of(lengths); ++row) {
    lengths[row] = shape.cols() * ((row + 3) % 4) / 3;
  }
  check_conversions<FloatMatrix>(random_matrix(shape, lengths, Order::canonical), dense, memory);
}

TEST(DenseLayouts, OfOneMatrixMayBePaddedOrStrided) {
  const auto memory = poisoned<float>(4000);
  float* const data = memory.data();
  for (const int cols : widths) {
    const Dense<float**> right(data, 5, cols + 3);
    const Dense<float**, LayoutLeft> left(data, 5, cols);
    check_layout("right", Dense<float**>(data + 1, 5, cols), memory);
    check_layout("left", left, memory);
    check_layout("padded right", Kokkos::subview(right, Kokkos::ALL, std::pair(1, cols + 1)),
                 memory);
    check_layout("padded left", Kokkos::subview(left, std::pair(1, 4), Kokkos::ALL), memory);
    for (const auto& layout : {LayoutStride(5, 2 * cols + 1, cols, 2), LayoutStride(5, 3, cols, 16),
                               LayoutStride(5, 1, cols, 5), LayoutStride(1, 1, cols, 2)}) {
      check_layout("strided", Dense<float**, LayoutStride>(data, layout), memory);
    }
  }
}

TEST(DenseLayouts, OfABatchMayHaveTheirAxesInAnyOrder) {
  const auto memory = poisoned<float>(4000);
  float* const data = memory.data();
  for (const int cols : widths) {
    const Dense<float***, LayoutLeft> left(data, 3, 5, cols);
    const Dense<float***> right(data, 3, 5, cols + 2);
    check_layout("left", left, memory);
    check_layout("part of left", Kokkos::subview(left, std::pair(1, 3), Kokkos::ALL, Kokkos::ALL),
                 memory);
    check_layout("part of right",
                 Kokkos::subview(right, Kokkos::ALL, std::pair(1, 4), std::pair(1, cols + 1)),
                 memory);
    for (const auto& layout :
         {LayoutStride(3, 5 * cols, 5, 1, cols, 5), LayoutStride(3, cols, 5, 3 * cols, cols, 1)}) {
      check_layout("strided", Dense<float***, LayoutStride>(data, layout), memory);
    }
  }
}

TEST(DenseToCsr, TakesMembersWithDifferentNumbersOfEntries) {
  const auto memory = device_values<float>({1, 2, 0, 0, 0, 3});
  expect_equal(host_csr(to_csr(Exec(), Dense<const float***>(memory.data(), 3, 1, 2))),
               {{3, 1, 2}, {0, 2, 2, 3}, {0, 1, 1}, {1, 2, 3}});
}

TEST(DenseToCsr, KeepsEverythingButZerosOfEitherSign) {
  const double tiny = std::numeric_limits<float>::denorm_min();
  const auto memory = device_values<float>({0, -0.0, not_a_number, -inf, tiny});
  const Dense<const float***> dense(memory.data(), 1, 1, 5);
  Workspace<> workspace;
  expect_equal(host_csr(to_csr(Exec(), dense, workspace)),
               {{1, 1, 5}, {0, 3}, {2, 3, 4}, {not_a_number, -inf, tiny}});

  const auto listed = device_csr({{1, 5}, {0, 3}, {3, 0, 3}, {7, 7, 7}});
  expect_values(host_values(sample_dense(Exec(), dense, listed.pattern()).values()),
                {-inf, 0, -inf});
}

TEST(CsrToDense, AllocatesItsResultAndAddsDuplicates) {
  const ReadOnly<FloatMatrix> repeated = device_csr({{1, 1}, {0, 2}, {0, 0}, {1, 2}});
  expect_values(host_values(to_dense(Exec(), repeated)), {3});

  const auto a = device_csr({{2, 2, 3}, {0, 1, 1, 1, 3}, {2, 0, 1}, {not_a_number, 4, 5}});
  const auto dense = to_dense<3>(Exec(), a);
  EXPECT_EQ(shape_of(dense).to_string(), "2 x 2 x 3");
  expect_equal(host_csr(to_csr(Exec(), dense)), host_csr(a));
}

TEST(CsrToDense, AndBackTakeDefaultConstructedArguments) {
  EXPECT_EQ(shape_of(to_dense(Exec(), FloatMatrix())).to_string(), "0 x 0");
  expect_equal(host_csr(to_csr(Exec(), Dense<float**>())), {});
  expect_equal(host_csr(sample_dense(Exec(), Dense<float**>(), CsrPattern<>())), {});
}

TEST(DenseArguments, AreRefusedBeforeAnythingIsWritten) {
  const auto memory = poisoned<float>(12);
  const Dense<float**> dense(memory.data(), 2, 3);
  const auto pattern = device_csr({{2, 3}, {0, 1, 2}, {0, 1}, {1, 2}}).pattern();
  const auto both_refuse = [&](const char* type, const char* to_text, const char* sample_text,
                               const FloatMatrix& csr) {
    expect_refusal(detail::concat(type, ": lacuna::to_dense: ", to_text),
                   [&] { to_dense(Exec(), csr, dense); });
    expect_refusal(detail::concat(type, ": lacuna::sample_dense: ", sample_text),
                   [&] { sample_dense(Exec(), dense, csr); });
  };
  const auto batch = device_csr({{2, 1, 3}, {0, 1, 2}, {0, 1}, {1, 2}});
  both_refuse("ShapeError", "dense is 2 x 3 but csr is 2 x 1 x 3", "dense is 2 x 3 but the pattern",
              {batch.pattern(), slice(memory, 6, 2)});
  both_refuse("ShapeError", "csr has 2 value sets", "csr has 2 value sets",
              {pattern, slice(memory, 6, 4), 2});
  both_refuse("ArgumentError", "dense must not overlap csr", "csr must not overlap dense",
              {pattern, slice(memory, 5, 2)});
  const FloatMatrix csr(pattern, slice(memory, 6, 2));
  expect_refusal("ArgumentError: lacuna::to_dense: dense has stride 0", [&] {
    to_dense(Exec(), csr, with_strides<float**>(memory.data(), {2, 0, 3, 2}));
  });
  expect_refusal(
      "ArgumentError: lacuna::to_dense: dense must not overlap the pattern's offsets", [&] {
        to_dense(Exec(), csr, Dense<float**>(floats_over(pattern.offsets(), 0).data(), 2, 3));
      });
  expect_refusal("ArgumentError: lacuna::sample_dense: csr must not overlap the pattern's columns",
                 [&] { sample_dense(Exec(), dense, over_its_columns(pattern)); });
  expect_refusal("ShapeError: lacuna::to_dense: csr is 2 x 1 x 3 but the result has rank 2",
                 [&] { (void)to_dense(Exec(), batch); });
  // Too large to allocate, and refused before it is read.
  expect_refusal("OverflowError: lacuna::to_csr: 2147483648 columns", [&] {
    (void)to_csr(Exec(), Dense<float**>(memory.data(), 1, std::size_t{1} << 31));
  });
  expect_untouched(memory);
}

}  // namespace
}  // namespace lacuna::test
