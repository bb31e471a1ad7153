#include "blas/operands.hpp"

#include <lacuna/blas/sddmm.hpp>

namespace lacuna::test {
namespace {

struct SampleCase {
  Csr c;
  std::int64_t width;
  Op a_op = Op::none;
  Op b_op = Op::transpose;
  Layout layout = Layout::right;
  Value beta{-3, 2};
  /// Members and heads of `a`, then of `b`; those of `c` if negative.
  std::array<std::int64_t, 4> extents{-1, -1, -1, -1};
};

template <class Matrix, class Backend = void>
void check_sample(const SampleCase& sample) {
  using Scalar = typename Matrix::value_type;
  const Value alpha = kept<Scalar>(Value(2, -1));
  const Value beta = kept<Scalar>(sample.beta);
  Csr old = kept<Scalar>(sample.c);
  if (beta == 0.0) old.values.assign(old.values.size(), not_a_number);
  const auto extent = [&](int i) {
    return sample.extents[i] >= 0 ? sample.extents[i] : i % 2 == 0 ? old.shape.batch() : old.sets;
  };
  const DenseOperand left =
      kept<Scalar>(random_operand(extent(0), old.shape.rows(), extent(1), sample.width, 1));
  const DenseOperand right =
      kept<Scalar>(random_operand(extent(2), sample.width, extent(3), old.shape.cols(), 2));
  const DeviceOperand<Scalar> a(reference::apply(sample.a_op, left), sample.layout);
  const DeviceOperand<Scalar> b(reference::apply(sample.b_op, right), sample.layout);
  const auto c = device_csr<Matrix>(old);
  if constexpr (std::is_void_v<Backend>) {
    sddmm(Exec(), scalar<Scalar>(alpha), Operand(a.matrices(), sample.a_op),
          Operand(b.matrices(), sample.b_op), scalar<Scalar>(beta), c);
  } else {
    detail::run_sddmm<Backend>(
        Exec(), scalar<Scalar>(alpha), {"a", detail::read_tensor(a.matrices())},
        {"b", detail::read_tensor(b.matrices())}, scalar<Scalar>(beta), c, nullptr, nullptr);
  }
  expect_equal(host_csr(c), reference::sample(alpha, left, right, beta, old));
}

template <class Matrix, class Backend = void>
void check_profiles_and_widths() {
  for (const auto& [name, matrix] : narrow_samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    check_sample<Matrix, Backend>({matrix, matrix.nnz() > 100000 ? 2 : 4});
  }
  const Csr skewed = arrow(700);
  for (const std::int64_t width : {0, 1, 3, 8, 16, 17, 32, 36, 64, 67, 260}) {
    SCOPED_TRACE(width);
    check_sample<Matrix, Backend>({skewed, width});
  }
  // A CPU keeps a long row's vector in registers, and takes each member's entries in groups.
  for (const double density : {0.05, 0.7}) {
    const Csr batch = random_sparse({7, 23, 45}, density, 1, 2);
    for (const std::int64_t width : {7, 9, 63, 64, 65, 72, 143}) {
      SCOPED_TRACE(detail::concat("density ", density, ", width ", width));
      check_sample<Matrix, Backend>({batch, width});
    }
  }
}

template <class Matrix>
class Sddmm : public testing::Test {};
TYPED_TEST_SUITE(Sddmm, BlasMatrices);

TYPED_TEST(Sddmm, MatchesTheReferenceOnEveryProfileAndWidth) {
  check_profiles_and_widths<TypeParam>();
}

TYPED_TEST(Sddmm, TakesEveryOpAndLayout) {
  const Csr c = random_sparse({2, 21, 13}, 0.3, 1, 2);
  for (const Op a_op : every_op) {
    for (const Op b_op : every_op) {
      for (const Layout layout : operand_layouts) {
        check_sample<TypeParam>({c, 20, a_op, b_op, layout, a_op == b_op ? Value() : Value(1, 1)});
      }
    }
  }
}

TYPED_TEST(Sddmm, BroadcastsItsOperandsAndSumsOverWhatTheResultLacks) {
  for (int bits = 0; bits < 64; ++bits) {
    SCOPED_TRACE(bits);
    const auto extent = [&](int bit) { return (bits >> bit & 1) != 0 ? 3 - bit % 2 : 1; };
    SampleCase sample{random_sparse({extent(4), 9, 7}, 0.4, bits, extent(5)), 3};
    sample.extents = {extent(0), extent(1), extent(2), extent(3)};
    check_sample<TypeParam>(sample);
  }
}

TEST(SddmmInLanes, MatchesTheReference) { check_profiles_and_widths<FloatMatrix, SmallTeam<1>>(); }

using RowMajor = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;

TEST(SddmmValues, NeedNoMemoryForTheDenseProduct) {
  constexpr std::int64_t order = 1000000;
  Indices diagonal(order + 1);
  std::iota(diagonal.begin(), diagonal.end(), 0);
  const CsrPattern identity(Exec(), Shape(order, order), to_device<int>(diagonal),
                            slice(to_device<int>(diagonal), 0, order));
  const auto ones = device_values<float>(Values(2 * order, 1.0));
  const RowMajor x(ones.data(), order, 2);
  const auto c = sddmm(Exec(), x, adjoint(x), identity);
  EXPECT_TRUE(c.pattern().is_same_as(identity));
  expect_values(host_values(c.values()), Values(order, 2.0));
}

TEST(SddmmValues, ComeInASetForEachHead) {
  const Csr c = random_sparse({5, 6}, 0.5, 1, 3);
  const DenseOperand a = kept<float>(random_operand(1, 5, 3, 4, 1));
  const DenseOperand b = kept<float>(random_operand(1, 4, 3, 6, 2));
  expect_equal(host_csr(sddmm(Exec(), DeviceOperand<float>(a, Layout::aligned_rows).matrices(),
                              DeviceOperand<float>(b, Layout::aligned_rows).matrices(),
                              device_csr(c).pattern())),
               reference::sample(1, a, b, 0, c));
}

TEST(SddmmValues, TakeAThirdAxisForABatchOnlyIfThePatternHasOne) {
  const auto full = device_csr({{2, 2}, {0, 2, 4}, {0, 1, 0, 1}, Values(4)}).pattern();
  const auto memory = device_values<float>({1, 2, 10, 20});
  const Kokkos::View<float***, Kokkos::LayoutRight, Memory> x(memory.data(), 2, 2, 1);
  expect_equal(host_csr(sddmm(Exec(), x, transposed(x), full)),
               {{2, 2}, {0, 2, 4}, {0, 1, 0, 1}, {1, 10, 10, 100, 4, 40, 40, 400}, 2});
  expect_equal(host_csr(sddmm(Exec(), x, transposed(x), as_batch(full))),
               {{1, 2, 2}, {0, 2, 4}, {0, 1, 0, 1}, {101, 202, 202, 404}});

  const decltype(x) one(memory.data(), 1, 2, 2);
  EXPECT_EQ(outcome_of([&] { (void)sddmm(Exec(), one, transposed(one), full); }),
            "ShapeError: lacuna::sddmm: op(a) has 1 rows but must have 2: a is [row 1][head 2]"
            "[feature 2], b is [row 1][head 2][feature 2] and the pattern is [row 2][column 2]; if "
            "the first axis is a batch, pass the pattern through lacuna::as_batch");
}

TEST(SddmmValues, HaveTheSameBitsAtAnyAlignment) {
  const auto pattern = device_csr(arrow(500)).pattern();
  const auto memory = device_values<float>(random_reals(std::int64_t{500} * 40, 1, 1));
  const auto shifted = misaligned(memory);
  const auto gram = [&](const Array<float>& data) {
    const RowMajor x(data.data(), 500, 40);
    return sddmm(Exec(), x, transposed(x), pattern).values();
  };
  expect_same_bits(gram(memory), gram(shifted));
}

TEST(SddmmArguments, AreRefusedBeforeAnythingIsWritten) {
  const auto c = poisoned_like(device_csr(random_sparse({2, 3, 4}, 1, 1)));
  const auto input = poisoned<float>(100);
  using Batch = Kokkos::View<float***, Kokkos::LayoutRight, Memory>;
  const auto refuses = [&](const char* text, const Batch& a, const Batch& b) {
    expect_refusal(text, [&] { sddmm(Exec(), 1, a, b, 0, c); });
  };
  const Batch a(input.data(), 2, 3, 2);
  const Batch b(input.data(), 2, 2, 4);
  refuses("ShapeError: lacuna::sddmm: op(a) has 2 rows but must have 3", b, b);
  refuses("ShapeError: lacuna::sddmm: op(b) has 2 columns but must have 4", a, a);
  refuses("ShapeError: lacuna::sddmm: op(b) has 5 rows but must have 2", a,
          Batch(input.data(), 2, 5, 4));
  refuses("ShapeError: lacuna::sddmm: op(a) has 2 members but op(b) has 3", a,
          Batch(input.data(), 3, 2, 4));
  refuses("ShapeError: lacuna::sddmm: the product has 3 members but c has 2",
          Batch(input.data(), 1, 3, 2), Batch(input.data(), 3, 2, 4));
  refuses("ArgumentError: lacuna::sddmm: c must not overlap a", Batch(c.values().data(), 2, 3, 2),
          b);
  refuses("ArgumentError: lacuna::sddmm: c must not overlap b", a,
          Batch(c.values().data(), 2, 2, 4));
  expect_refusal("ArgumentError: lacuna::sddmm: c must not overlap the pattern's columns",
                 [&] { sddmm(Exec(), 1, a, b, 0, over_its_columns(c.pattern())); });
  expect_untouched(c.values());
}

}  // namespace
}  // namespace lacuna::test
