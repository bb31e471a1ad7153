#include "support/matrices.hpp"

#include <lacuna/sparse/scale.hpp>

namespace lacuna::test {
namespace {

using Complex = Kokkos::complex<double>;

Values scaled(const Csr& a, const Values& factors) {
  const Indices rows = reference::expand_rows(a.offsets);
  Values values = a.values;
  for (std::int64_t i = 0; i < size_of(values); ++i) {
    values[i] *= factors[rows[i % a.nnz()] / a.shape.rows()];
  }
  return values;
}

Values conjugated(Values values) {
  for (Value& value : values) value = std::conj(value);
  return values;
}

template <class Matrix>
class Scale : public testing::Test {};
#ifdef LACUNA_FULL_TESTS
using ScaledMatrices = WithEveryIndex<float, double, Kokkos::complex<float>, Complex,
                                      Kokkos::Experimental::half_t, int>;
#else
using ScaledMatrices = testing::Types<FloatMatrix, DoubleMatrix, ComplexMatrix, HalfMatrix>;
#endif
TYPED_TEST_SUITE(Scale, ScaledMatrices);

TYPED_TEST(Scale, AndConjugateMatchTheReference) {
  using Scalar = typename TypeParam::value_type;
  const auto one_factor = device_values<Scalar>({Value(-3, 2)});
  for (const auto& [name, matrix] : samples(Order::canonical, 2)) {
    SCOPED_TRACE(name);
    const auto a = device_csr<TypeParam>(matrix);
    const Csr input = host_csr(a);
    const std::int64_t batch = matrix.shape.batch();

    auto b = poisoned_like(a);
    scale(Exec(), to_host(one_factor)[0], a, b);
    expect_values(host_values(b.values()),
                  scaled(input, Values(batch, host_values(one_factor)[0])));

    b = poisoned_like(a);
    const auto factors = device_values<Scalar>(random_integers(batch, 1));
    scale(Exec(), factors, a, b);
    expect_values(host_values(b.values()), scaled(input, host_values(factors)));

    b = poisoned_like(a);
    conjugate(Exec(), a, b);
    expect_values(host_values(b.values()), conjugated(input.values));
  }
}

TEST(ScaleValues, WorksReadOnlyAndInPlaceOnMisalignedMemory) {
  const Csr matrix = uneven_batch(Order::repeated_and_shuffled, 3);
  const ReadOnly<ComplexMatrix> a = device_csr<ComplexMatrix>(matrix);
  const auto b = conjugate(Exec(), scale(Exec(), 2, a));
  EXPECT_TRUE(b.pattern().is_same_as(a.pattern()));
  expect_values(host_values(b.values()), conjugated(scaled(matrix, {2, 2, 2})));
  conjugate(Exec(), b, b);
  expect_values(host_values(b.values()), scaled(matrix, {2, 2, 2}));

  const auto c = misaligned_csr(device_csr(matrix));
  const Csr input = host_csr(c);
  scale(Exec(), 0.5, c, c);
  const auto factors = device_values<float>({2, 99, 4, 99, -6, 99});
  scale(Exec(), strided(factors, 2), c, c);
  expect_values(host_values(c.values()), scaled(input, {1, 2, -3}));
}

TEST(ScaleValues, ByZeroKeepsThePatternAndNan) {
  const auto a = device_csr({{1, 4}, {0, 4}, {0, 1, 2, 3}, {2, 0, not_a_number, inf}});
  expect_equal(host_csr(scale(Exec(), 0, a)),
               {{1, 4}, {0, 4}, {0, 1, 2, 3}, {0, 0, not_a_number, not_a_number}});
}

TEST(ScaleValues, ByARealFactorKeepsAnInfinitePartOutOfTheOther) {
  const auto a = device_csr<ComplexMatrix>({{1, 1}, {0, 1}, {0}, {Value(inf, 1)}});
  expect_values(host_values(scale(Exec(), 2.0F, a).values()), {Value(inf, 2)});
  expect_values(host_values(scale(Exec(), device_values<double>({2}), a).values()),
                {Value(inf, 2)});
}

TEST(ScaleValues, TakesAComplexFactorOfAnotherType) {
  const auto a = device_csr<ComplexMatrix>({{1, 1}, {0, 1}, {0}, {Value(1, 2)}});
  expect_values(host_values(scale(Exec(), Kokkos::complex<float>(0, 1), a).values()),
                {Value(-2, 1)});
  expect_values(host_values(scale(Exec(), Value(0, 1), a).values()), {Value(-2, 1)});
}

TEST(ScaleValues, ReachesMoreMembersThanAGridHasRows) {
  constexpr std::int64_t batch = 70000;
  Csr halves = random_matrix({batch, 1, 2}, Indices(batch, 2), Order::canonical);
  halves.values.assign(2 * batch, 0.5);
  Values factors(batch);
  std::iota(factors.begin(), factors.end(), 0.0);
  const auto b = scale(Exec(), device_values<float>(factors), device_csr(halves));
  expect_values(host_values(b.values()), scaled(halves, factors));
}

/// A GPU's kernel, on small teams with tiles to match.
template <int HostThreads>
void check_members_in_teams() {
  constexpr bool on_host = detail::runs_on_host<Exec>;
  if (on_host && Exec().concurrency() < HostThreads) GTEST_SKIP() << "too few threads for a team";
  using Team = detail::PortableTeam<Exec, on_host ? HostThreads : detail::device_team_size>;
  constexpr detail::TileGeometry tiles{detail::device_items_per_thread * Team::size, 2};
  // Members that are empty, that share a tile, and that span several.
  const Indices lengths{0, 0, 1, 2, 0, 0, 3, 0, 5 * tiles.capacity, 7, 0, 1, 0, 0, 2, 2, 0, 0};
  const auto a =
      device_csr(random_matrix({9, 2, 5 * tiles.capacity}, lengths, Order::canonical, 2));
  const auto b = poisoned_like(a);
  const auto factors = device_values<float>({2, 3, 4, 5, 6, 7, 8, 9, 10});
  const experimental::RowPartition<int, Memory> rows(Exec(), a.pattern().offsets(), a.nnz(),
                                                     a.nnz(), tiles);
  detail::map_members<Team>(Exec(), "test::members", rows.repeated(2), 2,
                            detail::ReadValues<float>{a.values().data()},
                            detail::Strided<const float>{factors.data(), 1},
                            detail::WriteScaledByMember<float, float>{{b.values().data()}});
  expect_values(host_values(b.values()), scaled(host_csr(a), host_values(factors)));
}

TEST(ScaleValues, FindsTheMembersInTeamsOfOne) { check_members_in_teams<1>(); }
TEST(ScaleValues, FindsTheMembersInTeamsOfThree) { check_members_in_teams<3>(); }

TEST(ScaleValues, TakesADefaultConstructedMatrix) {
  expect_equal(host_csr(scale(Exec(), 2.0F, FloatMatrix())), {});
  expect_equal(host_csr(scale(Exec(), device_values<float>({2}), FloatMatrix())), {});
  expect_equal(host_csr(conjugate(Exec(), FloatMatrix())), {});
}

TEST(Conjugate, ChangesOnlyTheSignOfTheImaginaryPart) {
  const auto a =
      device_csr<ComplexMatrix>({{1, 2}, {0, 2}, {0, 1}, {Value(-0.0, 0.0), Value(inf, -inf)}});
  expect_same_bits(conjugate(Exec(), a).values(),
                   device_values<Complex>({Value(-0.0, -0.0), Value(inf, inf)}));
}

TEST(ScaleArguments, AreRefusedBeforeAnythingIsWritten) {
  const Csr matrix{{2, 1, 3}, {0, 1, 2}, {0, 1}, {1, 2}};
  const auto a = device_csr(matrix);
  const auto memory = poisoned<float>(4);
  const FloatMatrix b(a.pattern(), slice(memory, 0, 2));
  const auto both_refuse = [](const char* type, const char* text, const FloatMatrix& input,
                              const FloatMatrix& output) {
    expect_refusal(detail::concat(type, ": lacuna::scale: ", text),
                   [&] { scale(Exec(), 2.0F, input, output); });
    expect_refusal(detail::concat(type, ": lacuna::conjugate: ", text),
                   [&] { conjugate(Exec(), input, output); });
  };
  both_refuse("ShapeError", "b is 2 x 1 x 3 but a is 0 x 0", {}, b);
  both_refuse("ShapeError", "b has 2 value sets but a has 1", a, {a.pattern(), memory, 2});
  both_refuse("ArgumentError", "b must share the pattern of a", device_csr(matrix), b);
  both_refuse("ArgumentError", "b partly overlaps a", {a.pattern(), slice(memory, 1, 2)}, b);
  both_refuse("ArgumentError", "b must not overlap the pattern's columns", a,
              over_its_columns(a.pattern()));
  expect_refusal("ShapeError: lacuna::scale: alpha has extent 1 but must have 2",
                 [&] { scale(Exec(), device_values<float>({2}), a, b); });
  expect_refusal("ArgumentError: lacuna::scale: b must not overlap alpha",
                 [&] { scale(Exec(), b.values(), a, b); });
  expect_refusal("ArgumentError: lacuna::scale: b must not overlap alpha", [&] {
    scale(Exec(), with_strides<float*>(memory.data(), {2, 0}), a, b);
  });
  expect_untouched(memory);
}

}  // namespace
}  // namespace lacuna::test
