#include "blas/product_cases.hpp"
#include "support/tool_events.hpp"

#include <array>
#include <numeric>

namespace lacuna::test {
namespace {

template <class Matrix>
class DenseProducts : public testing::Test {};
TYPED_TEST_SUITE(DenseProducts, BlasMatrices);

TYPED_TEST(DenseProducts, MatchTheReference) { check_product_cases<TypeParam>(); }

TYPED_TEST(DenseProducts, MatchItWhenAnyOrderIsAllowed) {
  check_product_cases<TypeParam, false>(Engine::lacuna, SumOrder::any);
}

TYPED_TEST(DenseProducts, TakeTheSparseOperandOnTheRight) {
  using Scalar = typename TypeParam::value_type;
  const Csr b = kept<Scalar>(random_sparse({2, 13, 9}, 0.3, 1));
  for (const Op a_op : every_op) {
    for (const Op b_op : every_op) {
      const Csr right = reference::apply(b_op, b);
      const DenseOperand left = kept<Scalar>(random_operand(2, 6, 1, right.shape.rows(), 2));
      const DenseOperand old = kept<Scalar>(random_operand(2, 6, 1, right.shape.cols(), 3));
      const DeviceOperand<Scalar> a(reference::apply(a_op, left), Layout::right);
      const DeviceOperand<Scalar> c(old, Layout::aligned_rows);
      spmm(Exec(), 2, Operand(a.matrices(), a_op), Operand(device_csr<TypeParam>(b), b_op), 3,
           c.matrices());
      const auto flip = [](const auto& operand) {
        return reference::apply(Op::transpose, operand);
      };
      c.expect(flip(reference::multiply(2, flip(right), flip(left), 3, flip(old))));
    }
  }
}

/// A View of its own over `values`, which are in the layout's order.
template <class Data, class ViewLayout = Kokkos::LayoutRight, class... Extents>
Kokkos::View<Data, ViewLayout, Memory> view_of(const std::vector<float>& values,
                                               Extents... extents) {
  auto view = detail::allocate_view<Kokkos::View<Data, ViewLayout, Memory>>(Exec(), "test::view",
                                                                            extents...);
  detail::transfer<Memory, Kokkos::HostSpace>(Exec(), view.data(), values.data(),
                                              values.size() * sizeof(float));
  return view;
}

using Floats = std::vector<float>;
constexpr auto nan = static_cast<float>(not_a_number);

/// [[1, 2], [0, 3]], and in a second set its negative.
FloatMatrix triangle(int sets = 1) {
  Values values{1, 2, 3, -1, -2, -3};
  values.resize(3 * static_cast<std::size_t>(sets));
  return device_csr({{2, 2}, {0, 2, 3}, {0, 1, 1}, values, sets});
}

TEST(DenseProductViews, MayLeaveOutUnusedAxes) {
  const ReadOnly<FloatMatrix> a = triangle();
  const Floats x{1, 10, 100, 1000};
  const Floats old(4, nan);
  const auto vector = view_of<float*>({nan, nan}, 2);
  spmv(Exec(), 1, a, Kokkos::View<const float*, Memory>(to_device<float>(Floats{1, 10})), 0,
       vector);
  EXPECT_EQ(to_host(vector), (Floats{21, 30}));

  const auto rows = view_of<float**>(old, 2, 2);
  spmm(Exec(), 1, a, view_of<float**>(x, 2, 2), 0, rows);
  EXPECT_EQ(to_host(rows), (Floats{201, 2010, 300, 3000}));
  const auto columns = view_of<float**, Kokkos::LayoutLeft>(old, 2, 2);
  spmm(Exec(), 1, a, view_of<float**, Kokkos::LayoutLeft>(x, 2, 2), 0, columns);
  EXPECT_EQ(to_host(columns), (Floats{21, 30, 2100, 3000}));

  // [batch][row], then [row][head].
  spmv(Exec(), 1, as_batch(a), view_of<float**>(x, 2, 2), 0, rows);
  EXPECT_EQ(to_host(rows), (Floats{21, 30, 2100, 3000}));
  spmv(Exec(), 1, triangle(2), view_of<float**>(x, 2, 2), 0, rows);
  EXPECT_EQ(to_host(rows), (Floats{201, -2010, 300, -3000}));

  const auto one_head = view_of<float***>(old, 2, 1, 2);
  spmm(Exec(), 1, a, view_of<float***>(x, 2, 1, 2), 0, one_head);
  EXPECT_EQ(to_host(one_head), (Floats{201, 2010, 300, 3000}));
}

TEST(DenseProductViews, StartWithABatchOnlyIfTheMatrixHasOne) {
  const auto halves = device_csr({{2, 2}, {0, 2, 4}, {0, 1, 0, 1}, Values(4, 0.5)});
  const auto x = view_of<float***>({1, 2, 10, 20}, 2, 2, 1);
  const auto y = view_of<float***>(Floats(4, nan), 2, 2, 1);
  spmm(Exec(), 1, halves, x, 0, y);
  EXPECT_EQ(to_host(y), (Floats{5.5, 11, 5.5, 11}));
  spmm(Exec(), 1, as_batch(halves), x, 0, y);
  EXPECT_EQ(to_host(y), (Floats{1.5, 1.5, 15, 15}));

  // Value sets do not move the axes either.
  const auto sets = view_of<float****>(Floats(8, nan), 2, 2, 2, 1);
  spmm(Exec(), 1, as_batch(triangle(2)), x, 0, sets);
  EXPECT_EQ(to_host(sets), (Floats{5, -5, 6, -6, 50, -50, 60, -60}));

  // The matrix on the right: two members of one row, then two rows of one head.
  const auto left = view_of<float***>({1, 2, 10, 20}, 2, 1, 2);
  const auto members = view_of<float****>(Floats(4, nan), 2, 1, 1, 2);
  spmm(Exec(), 1, left, as_batch(triangle()), 0, members);
  EXPECT_EQ(to_host(members), (Floats{1, 8, 10, 80}));
  const auto rows = view_of<float**>(Floats(4, nan), 2, 2);
  spmm(Exec(), 1, left, triangle(), 0, rows);
  EXPECT_EQ(to_host(rows), (Floats{1, 8, 10, 80}));
}

TEST(DenseProductViews, MayBeAMultivectorOfSpmv) {
  const auto rows = view_of<float**>(Floats(4, nan), 2, 2);
  spmv(Exec(), 1, triangle(), view_of<float**>({1, 0, 0, 1}, 2, 2), 0, rows);
  EXPECT_EQ(to_host(rows), (Floats{1, 2, 0, 3}));

  // The very kernels of spmm, which read the matrix once for all the vectors.
  const auto a = device_csr(arrow(1000));
  const auto x = device_values<float>(random_reals(3000, 1, 1));
  const auto check = [&](auto layout, Op op) {
    using View = Kokkos::View<float**, decltype(layout), Memory>;
    const auto y = poisoned<float>(3000);
    const auto c = poisoned<float>(3000);
    const View from(x.data(), 1000, 3);
    const ToolEvents by_spmv =
        events_of([&] { spmv(Exec(), 1, Operand(a, op), from, 0, View(y.data(), 1000, 3)); });
    const ToolEvents by_spmm =
        events_of([&] { spmm(Exec(), 1, Operand(a, op), from, 0, View(c.data(), 1000, 3)); });
    EXPECT_EQ(by_spmv.kernels, by_spmm.kernels);
    expect_same_bits(y, c);
  };
  for (const Op op : {Op::none, Op::transpose}) {
    check(Kokkos::LayoutLeft(), op);
    check(Kokkos::LayoutRight(), op);
  }
}

TEST(DenseProductViews, MayBeColumnBlocksOfOneArray) {
  const auto both = view_of<float**>({1, 10, nan, nan, 100, 1000, nan, nan}, 2, 4);
  const auto block = [&](int first) {
    return Kokkos::subview(both, Kokkos::ALL, std::pair(first, first + 2));
  };
  spmm(Exec(), 1, triangle(), block(0), 0, block(2));
  EXPECT_EQ(to_host(both), (Floats{1, 10, 201, 2010, 100, 1000, 300, 3000}));
  expect_refusal("ArgumentError: lacuna::spmm: c must not overlap op(b)",
                 [&] { spmm(Exec(), 1, triangle(), block(0), 0, block(1)); });
}

TEST(DenseProductViews, MayRepeatOneElement) {
  const auto memory = to_device<float>(Floats{1, 1000});
  const Kokkos::View<float*, Kokkos::LayoutStride, Memory> ones(memory.data(),
                                                                Kokkos::LayoutStride(2, 0));
  const auto y = view_of<float*>({nan, nan}, 2);
  spmv(Exec(), 1, triangle(), ones, 0, y);
  EXPECT_EQ(to_host(y), (Floats{3, 3}));
}

TEST(DenseProductValues, KeepAnInfinitePartOutOfTheOtherUnderARealFactor) {
  using Complex = ComplexMatrix::value_type;
  const auto a = device_csr<ComplexMatrix>({{1, 1}, {0, 1}, {0}, {2}});
  const auto y = device_values<Complex>({Value(inf, 1)});
  for (const double alpha : {0, 1})
    spmv(Exec(), alpha, a, device_values<Complex>({Value(0, 1)}), 1, y);
  expect_values(host_values(y), {Value(inf, 3)});
}

TEST(DenseProductValues, AreNotReadUnderAFactorOfZero) {
  const auto y = view_of<float*>({1, 2}, 2);
  spmv(Exec(), 0, triangle(), view_of<float*>({nan, nan}, 2), 5, y);
  EXPECT_EQ(to_host(y), (Floats{5, 10}));
  const auto c = view_of<float**>(Floats(4, nan), 2, 2);
  spmm(Exec(), 0, triangle(), view_of<float**>(Floats(4, nan), 2, 2), 0, c);
  EXPECT_EQ(to_host(c), Floats(4, 0));
}

TEST(DenseProductValues, KeepAnInfinityToTheRowsThatUseIt) {
  const auto big = static_cast<float>(inf);
  const auto c = view_of<float**>(Floats(8, nan), 2, 4);
  spmm(Exec(), 1, triangle(), view_of<float**>({big, 1, 1, 1, 1, 1, 1, big}, 2, 4), 0, c);
  EXPECT_EQ(to_host(c), (Floats{big, 3, 3, big, 3, 3, 3, big}));
}

/// A CPU reads past the end of a ragged row, and adds the rows in groups.
TEST(DenseProductValues, KeepAnInfinityOutOfTheNeighbouringRows) {
  const auto big = static_cast<float>(inf);
  for (const std::int64_t lengths : {19, 71}) {
    for (std::int64_t rows = 30; rows < 50; ++rows) {
      Csr a{{rows, lengths}, {0}, {}, {}};
      Floats expected;
      for (std::int64_t row = 0; row < rows; ++row) {
        const std::int64_t length = row * 16 % lengths;
        const bool is_infinite = length > 0 && row % 3 == 1;
        for (std::int64_t k = 0; k < length; ++k) {
          a.columns.push_back(k);
          a.values.emplace_back(is_infinite ? inf : 1);
        }
        a.offsets.push_back(a.nnz());
        expected.push_back(is_infinite ? big : static_cast<float>(length));
      }
      const auto y = poisoned<float>(rows);
      spmv(Exec(), 1, device_csr(a), to_device<float>(Floats(lengths, 1)), 0, y);
      EXPECT_EQ(to_host(y), expected) << rows << " rows, shorter than " << lengths;
    }
  }
}

/// On CUDA the mean length chooses how many lanes share a row, and each number has its own kernel.
TEST(DenseProductValues, AreRightForRowsOfEachUsualLength) {
  constexpr std::int64_t rows = 45;
  for (const std::int64_t mean : {3, 7, 13, 27, 50, 200}) {
    Csr a{{rows, 2 * mean}, {0}, {}, {}};
    Floats x(2 * mean);
    std::iota(x.begin(), x.end(), 1.F);
    Floats expected(rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t k = 0; k < mean + (row % 3 - 1) * mean; ++k) {
        const std::int64_t value = (row + k) % 5 + 1;
        a.columns.push_back(k);
        a.values.emplace_back(value);
        expected[row] += static_cast<float>(value) * x[k];
      }
      a.offsets.push_back(a.nnz());
    }
    const auto y = poisoned<float>(rows);
    spmv(Exec(), 1, device_csr(a), to_device<float>(x), 0, y);
    EXPECT_EQ(to_host(y), expected) << "rows of about " << mean;
  }
}

/// On CUDA a warp takes a long row of a small matrix, after its lanes have added their own rows.
TEST(DenseProductValues, AreRightForAFewVectorsWhereverTheLongRowsAre) {
  for (const std::int64_t rows : {37, 70001}) {
    Indices lengths(rows, 2);
    for (const std::int64_t row : {std::int64_t{0}, std::int64_t{1}, std::int64_t{31}, rows - 1})
      lengths[row] = 1023 + row % 1000;
    const Csr a = kept<float>(random_matrix({rows, 2048}, lengths, Order::canonical));
    for (const std::int64_t width : {2, 3, 4}) {
      const DenseOperand x = kept<float>(random_operand(1, 2048, 1, width, 1));
      const DenseOperand old = kept<float>(random_operand(1, rows, 1, width, 2));
      const DeviceOperand<float> y(old, Layout::left);
      spmm(Exec(), 2, as_batch(device_csr(a)), DeviceOperand<float>(x, Layout::left).matrices(), 3,
           y.matrices());
      y.expect(reference::multiply(2, a, x, 3, old));
    }
  }
}

TEST(DenseProductValues, AddUpUnsortedAndRepeatedEntries) {
  const Csr a = kept<float>(uneven_batch(Order::repeated_and_shuffled));
  for (const Op op : {Op::none, Op::transpose}) {
    const Csr factor = reference::apply(op, a);
    for (const std::int64_t width : {1, 3}) {
      const DenseOperand x = kept<float>(random_operand(3, factor.shape.cols(), 1, width, 1));
      const DenseOperand old = kept<float>(random_operand(3, factor.shape.rows(), 1, width, 2));
      const DeviceOperand<float> y(old, Layout::right);
      spmm(Exec(), 1, Operand(device_csr(a), op), DeviceOperand<float>(x, Layout::right).matrices(),
           1, y.matrices());
      y.expect(reference::multiply(1, factor, x, 1, old));
    }
  }
}

/// Added one after another, these terms would be wrong in the third digit.
TEST(DenseProductValues, StayAccurateInALongColumn) {
  constexpr std::int64_t order = 1 << 18;
  Csr matrix{{order, 4 * order}, {0}, {}, Values(2 * order, 0.1F)};
  for (std::int64_t row = 0; row < order; ++row) {
    matrix.columns.insert(matrix.columns.end(), {0, 1 + row * 40503 % (4 * order - 1)});
    matrix.offsets.push_back(2 * row + 2);
  }
  const auto y = poisoned<float>(4 * order);
  spmv(Exec(), 1, transposed(device_csr(matrix)), to_device<float>(Floats(order, 1)), 0, y);
  EXPECT_NEAR(to_host(y)[0] / (order * double{0.1F}), 1, 5e-5);
}

TEST(DenseProductValues, ReplaceNanUnderABetaOfZeroAlsoInEmptyRows) {
  const auto a = device_csr({{2, 2}, {0, 1, 1}, {0}, {2}});
  for (const Op op : every_op) {
    for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
      const auto y = view_of<float*>({nan, nan}, 2);
      spmv(Exec(), 1, Operand(a, op), view_of<float*>({1, 1}, 2), 0, y, order);
      EXPECT_EQ(to_host(y), (Floats{2, 0}));
      const auto c = view_of<float**>(Floats(4, nan), 2, 2);
      spmm(Exec(), 1, Operand(a, op), view_of<float**>(Floats(4, 1), 2, 2), 0, c, order);
      EXPECT_EQ(to_host(c), (Floats{2, 2, 0, 0}));
    }
  }
}

TEST(DenseProductValues, MayOutnumberThePositions) {
  const auto y = view_of<float*>({nan}, 1);
  spmv(Exec(), 1, device_csr({{1, 1}, {0, 2}, {0, 0}, {1, 2}}), view_of<float*>({1}, 1), 0, y);
  EXPECT_EQ(to_host(y), Floats{3});
}

TEST(DenseProductValues, MayFillARowOfAMillionAboveAnIdentity) {
  constexpr int order = 1000000;
  Csr a{{order, order}, {0}, Indices(order), Values(2 * order - 1, 1)};
  std::iota(a.columns.begin(), a.columns.end(), 0);
  for (int row = 0; row < order; ++row) {
    if (row > 0) a.columns.push_back(row);
    a.offsets.push_back(a.nnz());
  }
  Floats expected(order, 1);
  const auto y = poisoned<float>(order);
  spmv(Exec(), 1, device_csr(a), to_device<float>(expected), 0, y);
  expected[0] = order;
  EXPECT_TRUE(to_host(y) == expected);
}

TEST(ProductPlan, IsEmptyOnceItHasBeenMovedFrom) {
  const FloatMatrix a = triangle();
  const auto product = [&](ProductPlan<>& plan) {
    const auto y = view_of<float*>({nan, nan}, 2);
    spmv(Exec(), 1, transposed(a), view_of<float*>({1, 1}, 2), 0, y, plan);
    return to_host(y);
  };
  std::array<ProductPlan<>, 2> plans;
  const Floats expected = product(plans[0]);
  plans[1] = std::move(plans[0]);
  EXPECT_FALSE(plans[0].is_ready());
  EXPECT_TRUE(plans[1].is_ready());
  for (ProductPlan<>& plan : plans) EXPECT_EQ(product(plan), expected);
}

TEST(DenseProductValues, HaveTheSameBitsAtAnyAlignment) {
  Csr a = uneven_batch();
  a.values = random_reals(a.nnz(), 1, 1);
  const auto matrix = device_csr(a);
  for (const std::int64_t width : {1, 24}) {
    const auto x = device_values<float>(random_reals(3 * a.shape.cols() * width, 1, 2));
    const auto product = [&](const FloatMatrix& sparse, const Array<float>& from,
                             const Array<float>& to) {
      using View = Kokkos::View<float***, Kokkos::LayoutRight, Memory>;
      spmm(Exec(), 0.3F, sparse, View(from.data(), 3, a.shape.cols(), width), 0,
           View(to.data(), 3, 3, width));
      return bytes_of(to);
    };
    const auto first = product(matrix, x, poisoned<float>(9 * width));
    EXPECT_TRUE(first == product(matrix, x, poisoned<float>(9 * width)));
    EXPECT_TRUE(first == product(misaligned_csr(matrix), misaligned(x),
                                 misaligned(poisoned<float>(9 * width))));
  }
}

TEST(DenseProductArguments, AreShownWithTheirAxesAndARemedy) {
  const auto a = device_csr(random_sparse({3, 4}, 0.9, 1));
  const auto in = poisoned<float>(100);
  const auto out = poisoned<float>(100);
  using Two = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;
  using Three = Kokkos::View<float***, Kokkos::LayoutRight, Memory>;
  EXPECT_EQ(
      outcome_of(
          [&] { spmm(Exec(), 1, a, Three(in.data(), 2, 4, 5), 0, Three(out.data(), 2, 3, 5)); }),
      "ShapeError: lacuna::spmm: op(b) has 2 rows but must have 4: a is [row 3][column 4], b is "
      "[row 2][head 4][feature 5] and c is [row 2][head 3][feature 5]; if the first axis is a "
      "batch, pass a through lacuna::as_batch");
  EXPECT_EQ(
      outcome_of(
          [&] { spmv(Exec(), 1, as_batch(a), Two(in.data(), 4, 2), 0, Two(out.data(), 3, 2)); }),
      "ShapeError: lacuna::spmv: x has 2 rows but must have 4: a is [batch 1][row 3][column 4], x "
      "is [batch 4][row 2] and y is [batch 3][row 2]; if the last axis holds features, call "
      "lacuna::spmm");
  // Neither would help.
  EXPECT_EQ(outcome_of([&] { spmv(Exec(), 1, a, Two(in.data(), 5, 2), 0, Two(out.data(), 3, 2)); }),
            "ShapeError: lacuna::spmv: x has 5 rows but must have 4: a is [row 3][column 4], x is "
            "[row 5][head 2] and y is [row 3][head 2]");
  // An extent of one does not turn a batch into rows.
  expect_refusal("ShapeError: lacuna::spmm: op(b) has 1 rows but must have 4", [&] {
    spmm(Exec(), 1, as_batch(a), Three(in.data(), 4, 1, 5), 0, Three(out.data(), 3, 1, 5));
  });
  expect_untouched(out);
}

TEST(DenseProductArguments, AreRefusedBeforeAnythingIsWritten) {
  const auto a = device_csr(random_sparse({2, 3, 4}, 0.9, 1));
  const auto memory = poisoned<float>(200);
  const auto input = poisoned<float>(200);
  using View = Kokkos::View<float****, Kokkos::LayoutRight, Memory>;
  const auto refuses = [&](const char* text, const FloatMatrix& sparse, const View& b,
                           const View& c) {
    expect_refusal(detail::concat("ShapeError: lacuna::spmm: ", text),
                   [&] { spmm(Exec(), 1, sparse, b, 0, c); });
  };
  const View b(input.data(), 2, 4, 1, 5);
  const View c(memory.data(), 2, 3, 1, 5);
  refuses("op(b) has 3 rows but must have 4", a, View(input.data(), 2, 3, 1, 5), c);
  refuses("c has 4 rows but must have 3", a, b, View(memory.data(), 2, 4, 1, 5));
  refuses("c has 6 columns but must have 5", a, b, View(memory.data(), 2, 3, 1, 6));
  refuses("op(a) has 2 members but op(b) has 3", a, View(input.data(), 3, 4, 1, 5), c);
  refuses("c has 1 members but must have 2", a, b, View(memory.data(), 1, 3, 1, 5));
  refuses("c has 1 heads but must have 2", FloatMatrix(Exec(), a.pattern(), 2), b, c);
  expect_refusal("ShapeError: lacuna::spmm: op(a) has 5 columns but must have 3",
                 [&] { spmm(Exec(), 1, b, a, 0, c); });
  expect_refusal("ShapeError: lacuna::spmv: x has 200 rows but must have 4",
                 [&] { spmv(Exec(), 1, a, input, 0, memory); });
  expect_refusal("ArgumentError: lacuna::spmv: y must not overlap x",
                 [&] { spmv(Exec(), 1, triangle(), slice(memory, 0, 2), 0, slice(memory, 1, 2)); });
  expect_refusal("ArgumentError: lacuna::spmm: c must not overlap op(a)", [&] {
    spmm(Exec(), 1, FloatMatrix(a.pattern(), slice(memory, 9, a.nnz())), b, 0, c);
  });
  const auto into = [&](float* data, std::int64_t stride) {
    spmv(Exec(), 1, a, with_strides<float**>(input.data(), {2, 4, 4, 1}), 0,
         with_strides<float**>(data, {2, stride, 3, 1}));
  };
  expect_refusal("ArgumentError: lacuna::spmv: y has stride 0", [&] { into(memory.data(), 0); });
  expect_refusal("ArgumentError: lacuna::spmv: y may overlap itself",
                 [&] { into(memory.data(), 2); });
  expect_refusal("ArgumentError: lacuna::spmv: y must not overlap the pattern's columns",
                 [&] { into(floats_over(a.pattern().columns(), 0).data(), 3); });
  const Kokkos::View<float**, Memory> square(input.data(), 2, 2);
  expect_refusal("ArgumentError: lacuna::spmv: x cannot be transposed", [&] {
    spmv(Exec(), 1, triangle(), transposed(square), 0, decltype(square)(memory.data(), 2, 2));
  });
  ProductPlan<> plan;
  spmv(Exec(), 1, triangle(), slice(input, 0, 2), 0, slice(input, 2, 2), plan);
  expect_refusal("ArgumentError: lacuna::spmm: plan was made for other inputs",
                 [&] { spmm(Exec(), 1, a, b, 0, c, plan); });
  expect_untouched(memory);
}

}  // namespace
}  // namespace lacuna::test
