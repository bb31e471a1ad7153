#include "reference/softmax.hpp"

#include "support/matrices.hpp"

#include <lacuna/sparse/softmax.hpp>

#include <cmath>

namespace lacuna::test {
namespace {

using Reals = std::vector<double>;

// For inputs within 4 of 0: x - max is off by 2 epsilon and its exponential by 2 more, in the
// numerator and again in the sum. That leaves 8 for adding and dividing, whatever the row's length.
constexpr double input_bound = 4;
constexpr double most_epsilons = 16;

struct Tolerance {
  double relative;
  double absolute;
};

template <class Scalar>
Tolerance tolerance_for() {
  using Limits = std::numeric_limits<detail::Accumulator<Scalar>>;
  const double arithmetic = most_epsilons * Limits::epsilon();
  // Half precision is computed in float and rounded once.
  return sizeof(Scalar) == 2 ? Tolerance{arithmetic + 0x1p-11, 0x1p-24}
                             : Tolerance{arithmetic, Limits::min()};
}

Reals real_parts(const Values& values) {
  Reals reals;
  for (const Value value : values) reals.push_back(value.real());
  return reals;
}

void expect_close(const Values& actual, const Reals& expected, const Reals& magnitudes,
                  Tolerance tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k) {
    const double value = actual[k].real();
    const double bound = tolerance.relative * magnitudes[k] + tolerance.absolute;
    if (std::isnan(expected[k]) ? !std::isnan(value) : !(std::abs(value - expected[k]) <= bound)) {
      FAIL() << "entry " << k << " is " << value << " but should be " << expected[k] << ": off by "
             << std::abs(value - expected[k]) / bound << " times the bound";
    }
  }
}

void expect_softmax(const Csr& x, const Values& y, Tolerance tolerance) {
  const Reals expected = reference::softmax(reference::offsets_of_sets(x), real_parts(x.values));
  expect_close(y, expected, expected, tolerance);
}

/// `dy - dot` may cancel, so the error is relative to `y * (|dy| + sum(y * |dy|))`.
void expect_gradient(const Csr& output, const Csr& gradient, const Values& dx,
                     Tolerance tolerance) {
  const Indices offsets = reference::offsets_of_sets(output);
  const Reals y = real_parts(output.values);
  const Reals dy = real_parts(reference::values_on_pattern(gradient, output));
  Reals magnitudes(y.size());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    double dot = 0;
    for (auto k = offsets[row]; k < offsets[row + 1]; ++k) dot += y[k] * std::abs(dy[k]);
    for (auto k = offsets[row]; k < offsets[row + 1]; ++k) {
      magnitudes[k] = y[k] * (std::abs(dy[k]) + dot);
    }
  }
  expect_close(dx, reference::softmax_grad(offsets, y, dy), magnitudes, tolerance);
}

Csr with_reals(Csr a, unsigned seed = 1) {
  a.values = random_reals(size_of(a.values), input_bound, seed);
  return a;
}

/// Shares some of the columns of `a`, and has rows that are longer, shorter and empty.
Csr with_another_pattern(const Csr& a) {
  Indices lengths;
  for (std::int64_t row = 0; row < a.shape.stacked_rows(); ++row) {
    const std::int64_t length = a.offsets[row + 1] - a.offsets[row];
    const std::int64_t choices[] = {length + 2, length / 2 + 1, 0};
    lengths.push_back(std::min(choices[row % 3], a.shape.cols()));
  }
  return with_reals(random_matrix(a.shape, lengths, Order::canonical, a.sets), 2);
}

Csr matrix_of_rows(const std::vector<Values>& rows) {
  Indices lengths;
  Values values;
  for (const Values& row : rows) {
    lengths.push_back(size_of(row));
    values.insert(values.end(), row.begin(), row.end());
  }
  Csr a = random_matrix({size_of(rows), size_of(values)}, lengths, Order::canonical);
  a.values = values;
  return a;
}

template <class Matrix>
class Softmax : public testing::Test {};
#ifdef LACUNA_FULL_TESTS
using RealMatrices = WithEveryIndex<float, double, Kokkos::Experimental::half_t>;
#else
using RealMatrices = testing::Types<FloatMatrix, DoubleMatrix, HalfMatrix, CsrMatrix<half>>;
#endif
TYPED_TEST_SUITE(Softmax, RealMatrices);

TEST(SoftmaxOfBfloat16, SumsInFloat) {
  // A sum in bfloat16 would stop at 256.
  constexpr int length = 4096;
  Csr row = random_matrix({1, length}, {length}, Order::canonical);
  row.values.assign(length, 3);
  const auto x = device_csr<CsrMatrix<bfloat16>>(row);
  const auto y = softmax(Exec(), x);
  expect_values(host_values(y.values()), Values(length, 1.0 / length));
  expect_values(host_values(softmax_grad(Exec(), y, x).values()), Values(length, 0));
}

TYPED_TEST(Softmax, AndBothGradientsAreWithinTheBoundOfTheReference) {
  const Tolerance tolerance = tolerance_for<typename TypeParam::value_type>();
  for (const auto& [name, matrix] : samples(Order::canonical, 2)) {
    SCOPED_TRACE(name);
    const auto x = device_csr<TypeParam>(with_reals(matrix));
    const auto y = poisoned_like(x);
    softmax(Exec(), x, y);
    const Csr output = host_csr(y);
    expect_softmax(host_csr(x), output.values, tolerance);

    for (const auto& dy : {x, device_csr<TypeParam>(with_another_pattern(matrix))}) {
      const auto dx = poisoned_like(x);
      softmax_grad(Exec(), y, dy, dx);
      expect_gradient(output, host_csr(dy), host_values(dx.values()), tolerance);
    }
  }
}

TYPED_TEST(Softmax, HandlesInfinitiesAndNanAnywhereInShortAndLongRows) {
  for (const int length : {3, 40, 15000}) {
    SCOPED_TRACE(length);
    std::vector<Values> rows;
    for (const double others : {0.0, -inf}) {
      for (const double odd_one : {not_a_number, inf, -inf, -1000.0, 1000.0}) {
        for (const int position : {0, length / 2, length - 1}) {
          rows.emplace_back(length, others)[position] = odd_one;
        }
      }
    }
    const auto x = device_csr<TypeParam>(matrix_of_rows(rows));
    const auto y = poisoned_like(x);
    softmax(Exec(), x, y);
    Values expected = host_values(y.values());
    expect_softmax(host_csr(x), expected, tolerance_for<typename TypeParam::value_type>());

    for (std::int64_t row = 0; row < size_of(rows); ++row) {
      if (rows[row] == Values(length, -inf)) std::fill_n(&expected[row * length], length, 0.0);
    }
    softmax(Exec(), x, y, MaskedRows::zeros);
    expect_values(host_values(y.values()), expected);
  }
}

TEST(SoftmaxRows, GiveTheKnownAnswers) {
  const double huge = std::numeric_limits<float>::max();
  const auto x = device_csr(matrix_of_rows(
      {{-inf, 0}, {1000, 1000}, {}, {not_a_number, -inf}, {-huge, -huge}, {huge, -huge}, {0}}));
  const auto y = softmax(Exec(), x);
  EXPECT_TRUE(y.pattern().is_same_as(x.pattern()));
  expect_values(host_values(y.values()),
                {0, 1, .5, .5, not_a_number, not_a_number, .5, .5, 1, 0, 1});
}

TEST(SoftmaxRows, MayLieInMoreMembersThanAGridHasRows) {
  constexpr std::int64_t batch = 70000;
  Csr x = random_matrix({batch, 1, 2}, Indices(batch, 2), Order::canonical);
  x.values.assign(2 * batch, 0.0);
  expect_values(host_values(softmax(Exec(), device_csr(x)).values()), Values(2 * batch, 0.5));
}

#ifdef LACUNA_FULL_TESTS
TEST(SoftmaxRows, MayHoldAMillionEntriesBesideAMillionShortRows) {
  Indices arrow(1000000, 1);
  arrow.front() = size_of(arrow);
  const auto x = device_csr(
      with_reals(random_matrix({size_of(arrow), size_of(arrow)}, arrow, Order::canonical)));
  expect_softmax(host_csr(x), host_values(softmax(Exec(), x).values()), tolerance_for<float>());
}
#endif

TEST(SoftmaxRows, MayBeUnsortedRepeatColumnsAndGoUnchecked) {
  const auto x =
      device_csr(with_reals(uneven_batch(Order::repeated_and_shuffled, 3)), Assume::valid);
  const auto y = softmax(Exec(), x);
  expect_softmax(host_csr(x), host_values(y.values()), tolerance_for<float>());
  expect_gradient(host_csr(y), host_csr(x), host_values(softmax_grad(Exec(), y, x).values()),
                  tolerance_for<float>());
}

TEST(SoftmaxRows, GiveTheSameBitsAgainMisalignedReadOnlyAndInPlace) {
  const auto x = device_csr(with_reals(uneven_batch(Order::canonical, 2)));
  const auto y = softmax(Exec(), x);
  Workspace<> workspace;
  expect_same_bits(softmax(Exec(), ReadOnly<FloatMatrix>(x), workspace).values(), y.values());
  const auto copy = misaligned_csr(x);
  softmax(Exec(), copy, copy, workspace);
  expect_same_bits(copy.values(), y.values());
}

TEST(SoftmaxRows, MayBelongToDefaultConstructedMatrices) {
  expect_equal(host_csr(softmax(Exec(), FloatMatrix())), {});
  expect_equal(host_csr(softmax_grad(Exec(), FloatMatrix(), FloatMatrix())), {});
}

TEST(SoftmaxGrad, CountsAnAbsentEntryAsZeroAndDropsAnExtraOne) {
  const auto y = device_csr({{1, 3}, {0, 2}, {0, 1}, {.25, .75}});
  const auto gradient = [&](const Csr& dy) {
    return host_values(softmax_grad(Exec(), y, device_csr(dy)).values());
  };
  expect_values(gradient({{1, 3}, {0, 1}, {0}, {1}}), {.1875, -.1875});
  expect_values(gradient({{1, 3}, {0, 2}, {0, 2}, {1, not_a_number}}), {.1875, -.1875});
  expect_values(gradient({{1, 3}, {0, 0}, {}, {}}), {0, 0});
  expect_values(gradient({{1, 3}, {0, 1}, {1}, {not_a_number}}), {not_a_number, not_a_number});
}

TEST(SoftmaxGrad, FindsOutThatUncheckedPatternsAreCanonical) {
  const auto y = device_csr({{1, 3}, {0, 2}, {0, 1}, {.25, .75}}, Assume::valid);
  const auto dy = device_csr({{1, 3}, {0, 2}, {0, 2}, {1, 7}}, Assume::valid);
  expect_values(host_values(softmax_grad(Exec(), y, dy).values()), {.1875, -.1875});
}

TEST(SoftmaxGrad, MatchesFiniteDifferences) {
  // Central differences are off by about step^2 + epsilon / step.
  constexpr double step = 1e-5;
  const Csr x = with_reals(random_matrix({2, 2, 8}, {5, 1, 3, 8}, Order::canonical));
  const auto input = device_csr<DoubleMatrix>(x);
  for (const auto& dy : {input, device_csr<DoubleMatrix>(with_another_pattern(x))}) {
    const Reals weights = real_parts(reference::values_on_pattern(host_csr(dy), x));
    const auto loss = [&](std::int64_t k, double change) {
      Csr moved = x;
      moved.values[k] += change;
      const auto y = to_host(softmax(Exec(), device_csr<DoubleMatrix>(moved)).values());
      return std::inner_product(y.begin(), y.end(), weights.begin(), 0.0);
    };
    const auto dx = to_host(softmax_grad(Exec(), softmax(Exec(), input), dy).values());
    for (std::int64_t k = 0; k < x.nnz(); ++k) {
      EXPECT_NEAR(dx[k], (loss(k, step) - loss(k, -step)) / (2 * step), 1e-9) << "entry " << k;
    }
  }
}

TEST(SoftmaxGrad, GivesTheSameBitsAgainMisalignedReadOnlyAndInPlace) {
  const Csr matrix = with_reals(uneven_batch(Order::canonical, 2));
  const auto x = device_csr(matrix);
  const auto y = softmax(Exec(), x);
  for (const auto& dy : {x, device_csr(with_another_pattern(matrix))}) {
    const auto dx = softmax_grad(Exec(), y, dy);
    const ReadOnly<FloatMatrix> read_only[] = {y, dy};
    expect_same_bits(softmax_grad(Exec(), read_only[0], read_only[1]).values(), dx.values());
    const FloatMatrix copy(y.pattern(), misaligned(y.values()), 2);
    softmax_grad(Exec(), copy, dy, copy);
    expect_same_bits(copy.values(), dx.values());
  }
  const FloatMatrix dy(x.pattern(), misaligned(x.values()), 2);
  softmax_grad(Exec(), y, dy, dy);
  expect_same_bits(dy.values(), softmax_grad(Exec(), y, x).values());
}

TEST(SoftmaxArguments, AreRefusedBeforeAnythingIsWritten) {
  const Csr matrix{{1, 3}, {0, 2}, {0, 1}, {1, 2}};
  const auto x = device_csr(matrix);
  const auto memory = poisoned<float>(4);
  const FloatMatrix out(x.pattern(), slice(memory, 0, 2));
  const FloatMatrix shifted(x.pattern(), slice(memory, 1, 2));
  const FloatMatrix two_sets(x.pattern(), memory, 2);
  const FloatMatrix twin(device_csr(matrix).pattern(), out.values());
  const auto wider = device_csr({{1, 4}, {0, 2}, {0, 1}, {1, 2}});
  const auto unsorted = poisoned_like(device_csr({{1, 3}, {0, 2}, {1, 0}, {1, 2}}));
  const auto repeated = device_csr({{1, 3}, {0, 2}, {1, 1}, {1, 2}});

  expect_refusal("ShapeError: lacuna::softmax: y is 1 x 3 but x is 1 x 4",
                 [&] { softmax(Exec(), wider, out); });
  expect_refusal("ShapeError: lacuna::softmax: y has 2 value sets but x has 1",
                 [&] { softmax(Exec(), x, two_sets); });
  expect_refusal("ArgumentError: lacuna::softmax: y must share the pattern of x",
                 [&] { softmax(Exec(), x, twin); });
  expect_refusal("ArgumentError: lacuna::softmax: y partly overlaps x",
                 [&] { softmax(Exec(), shifted, out); });

  const auto refuses = [](const char* type, const char* text, const FloatMatrix& y,
                          const FloatMatrix& dy, const FloatMatrix& dx) {
    expect_refusal(detail::concat(type, ": lacuna::softmax_grad: ", text),
                   [&] { softmax_grad(Exec(), y, dy, dx); });
  };
  refuses("ShapeError", "dy is 1 x 4 but y is 1 x 3", x, wider, out);
  refuses("ShapeError", "dy has 2 value sets but y has 1", x, two_sets, out);
  refuses("ShapeError", "dx is 1 x 3 but y is 1 x 4", wider, wider, out);
  refuses("ArgumentError", "dx must share the pattern of y", x, x, twin);
  refuses("ArgumentError", "dx partly overlaps y", shifted, x, out);
  refuses("ArgumentError", "dx partly overlaps dy", x, shifted, out);
  refuses("ArgumentError", "dx must not overlap a dy", x, twin, out);
  refuses("ArgumentError", "dy must have sorted rows", x, unsorted, out);
  refuses("ArgumentError", "dy must have sorted rows without duplicates", x, repeated, out);
  refuses("ArgumentError", "y must have sorted rows", unsorted, x, unsorted);
  expect_untouched(memory);
  expect_untouched(unsorted.values());
}

}  // namespace
}  // namespace lacuna::test
