// The operators that change or reduce a matrix's values.

#include "blas/operands.hpp"
#include "reference/graph.hpp"
#include "support/gradients.hpp"
#include "support/tensors.hpp"

#include <lacuna/sparse/diagonal.hpp>
#include <lacuna/sparse/map_values.hpp>
#include <lacuna/sparse/multiply.hpp>
#include <lacuna/sparse/reduce_values.hpp>
#include <lacuna/sparse/scale_lines.hpp>

namespace lacuna::test::values {

struct Square {
  template <class T>
  KOKKOS_FUNCTION T operator()(const T& x) const {
    return x * x;
  }
};

struct AddPosition {
  template <class T>
  KOKKOS_FUNCTION T operator()(EntryPosition at, const T& x) const {
    return x + T(shift(at));
  }
  KOKKOS_FUNCTION static float shift(EntryPosition at) {
    return static_cast<float>((at.member + 2 * at.row + 3 * at.column + 5 * at.entry) % 64 +
                              at.set);
  }
};

namespace {

/// Calls `visit(position, place among the values)`.
void for_each_value(const Csr& a, const std::function<void(EntryPosition, std::int64_t)>& visit) {
  const Indices rows = reference::expand_rows(a.offsets);
  for (std::int64_t i = 0; i < a.sets * a.nnz(); ++i) {
    const std::int64_t k = i % a.nnz();
    visit({rows[k] / a.shape.rows(), rows[k] % a.shape.rows(), a.columns[k], k,
           static_cast<int>(i / a.nnz())},
          i);
  }
}

Csr changed(Csr a, const std::function<Value(EntryPosition, Value)>& change) {
  for_each_value(a,
                 [&](EntryPosition at, std::int64_t i) { a.values[i] = change(at, a.values[i]); });
  return a;
}

Value& element(DenseOperand& x, EntryPosition at, std::int64_t line) {
  return x.values[x.index(at.member, line, at.set, 0)];
}

DenseOperand lines_like(const Csr& a, std::int64_t lines, Value value) {
  return {a.shape.batch(), lines, a.sets, 1, Values(a.shape.batch() * lines * a.sets, value)};
}

template <class Matrix>
class MatrixValues : public testing::Test {
 protected:
  /// Calls `check(on the host, on the device)`.
  static void for_each_sample(Order order,
                              const std::function<void(const Csr&, const Matrix&)>& check) {
    auto all = narrow_samples(order, 2);
    all.push_back({"arrow", arrow(5000)});
    all.push_back({"dense members", random_matrix({3, 7, 5}, Indices(21, 4), order, 2)});
    for (const auto& [name, given] : all) {
      SCOPED_TRACE(name);
      const Csr a = kept<typename Matrix::value_type>(given);
      check(a, device_csr<Matrix>(a));
    }
  }
};
TYPED_TEST_SUITE(MatrixValues, Matrices);

TYPED_TEST(MatrixValues, AreMappedWithOrWithoutTheirPositions) {
  this->for_each_sample(Order::repeated_and_shuffled, [](const Csr& a, const TypeParam& given) {
    expect_equal(host_csr(map_values(Exec(), given, Square{})),
                 changed(a, [](EntryPosition /*at*/, Value x) { return x * x; }));
    map_values(Exec(), given, AddPosition{}, given);
    expect_equal(host_csr(given), changed(a, [](EntryPosition at, reference::Value x) {
                   return x + reference::Value(AddPosition::shift(at));
                 }));
  });
}

TYPED_TEST(MatrixValues, AreMultipliedOnTheSamePatternOrAnother) {
  this->for_each_sample(Order::canonical, [](const Csr& a, const TypeParam& given) {
    expect_equal(host_csr(multiply(Exec(), given, given.value_set(0))),
                 changed(a, [&](EntryPosition at, Value x) { return x * a.values[at.entry]; }));
    const Csr squares = changed(a, [](EntryPosition /*at*/, Value x) { return x * x; });
    multiply(Exec(), given, device_csr<TypeParam>(a), given);
    expect_equal(host_csr(given), squares);
  });
  using Scalar = typename TypeParam::value_type;
  const Csr a = kept<Scalar>(random_sparse({3, 20, 30}, 0.4, 1));
  for (const Shape& shape : {a.shape, Shape(20, 30)}) {
    const Csr b = kept<Scalar>(random_sparse(shape, 0.5, 2));
    const Csr found = reference::restrict_to(b, a);
    expect_equal(host_csr(multiply(Exec(), device_csr<TypeParam>(a), device_csr<TypeParam>(b))),
                 changed(a, [&](EntryPosition at, Value x) { return x * found.values[at.entry]; }));
  }
}

TYPED_TEST(MatrixValues, AreScaledByRowsColumnsOrBoth) {
  using Scalar = typename TypeParam::value_type;
  int turn = 0;
  this->for_each_sample(Order::repeated_and_shuffled, [&](const Csr& a, const TypeParam& given) {
    const auto factors = [&](std::int64_t lines, bool is_shared) {
      const int sets = ++turn % 3 == 0 ? 1 : a.sets;
      return kept<Scalar>(random_operand(is_shared ? 1 : a.shape.batch(), lines, sets, 1, turn));
    };
    for (const bool shares_columns : {false, true}) {
      DenseOperand r = factors(a.shape.rows(), !shares_columns);
      DenseOperand c = factors(a.shape.cols(), shares_columns);
      const DeviceOperand<Scalar> of_rows(r, operand_layouts[turn % 4]);
      const DeviceOperand<Scalar> of_columns(c, Layout::scattered);
      const Csr expected = changed(a, [&](EntryPosition at, Value x) {
        return element(r, at, at.row) * x * element(c, at, at.column);
      });
      const auto b = poisoned_like(given);
      scale_rows_and_columns(Exec(), of_rows.vectors(), given, of_columns.vectors(), b);
      expect_equal(host_csr(b), expected);
      scale_rows(Exec(), of_rows.vectors(), given, b);
      scale_columns(Exec(), b, of_columns.vectors(), b);
      expect_equal(host_csr(b), expected);
    }
  });
}

/// By the reference of aggregate: each value is a message.
Values reduced(Reduction reduction, Each line, const Csr& given) {
  const Csr a = line == Each::row ? given : reference::apply(Op::transpose, given);
  const DenseOperand ones{a.shape.batch(), a.shape.cols(), a.sets, 1,
                          Values(a.shape.batch() * a.shape.cols() * a.sets, 1)};
  Values y =
      reference::aggregate({reduction, a, true, false, ones, {}, lines_like(a, a.shape.rows(), 0)})
          .y;
  for (Value& value : y) value = value.real();
  return y;
}

TYPED_TEST(MatrixValues, AreReducedAlongRowsAndColumns) {
  using Scalar = typename TypeParam::value_type;
  this->for_each_sample(Order::repeated_and_shuffled, [](const Csr& a, const TypeParam& /*given*/) {
    const auto real = device_csr<TypeParam>(kept<double>(a));
    ColumnPlan<typename TypeParam::ordinal_type, typename TypeParam::offset_type> plan;
    for (const Reduction reduction :
         {Reduction::sum, Reduction::mean, Reduction::max, Reduction::min}) {
      if (detail::is_complex<Scalar> && detail::Reducing("", reduction).is_extreme) continue;
      for (const Each line : {Each::row, Each::column}) {
        expect_values(host_values(reduce_values<3>(Exec(), reduction, line, real, plan)),
                      host_values(device_values<Scalar>(reduced(reduction, line, a))));
      }
    }
  });
}

TYPED_TEST(MatrixValues, OnTheDiagonalAreReadSetAndAddedTo) {
  using Scalar = typename TypeParam::value_type;
  for (const Order order : {Order::canonical, Order::repeated, Order::repeated_and_shuffled}) {
    this->for_each_sample(order, [](const Csr& a, const TypeParam& given) {
      const std::int64_t length = std::min(a.shape.rows(), a.shape.cols());
      DenseOperand sums = lines_like(a, length, 0);
      for_each_value(a, [&](EntryPosition at, std::int64_t i) {
        if (at.row == at.column) element(sums, at, at.row) += a.values[i];
      });
      expect_values(host_values(diagonal<3>(Exec(), given)), sums.values);

      const TypeParam full = with_diagonal(Exec(), given);
      add_diagonal(Exec(), 2, full);
      for (Value& sum : sums.values) sum += 2;
      expect_values(host_values(diagonal<3>(Exec(), full)), sums.values);

      const DenseOperand d = kept<Scalar>(random_operand(a.shape.batch(), length, a.sets, 1, 4));
      const auto off_diagonal = [](EntryPosition at, Value x) {
        return at.row == at.column ? 0 : x;
      };
      const Csr before = changed(host_csr(full), off_diagonal);
      set_diagonal(Exec(), DeviceOperand<Scalar>(d, Layout::left).vectors(), full);
      expect_values(host_values(diagonal<3>(Exec(), full)), d.values);
      expect_equal(changed(host_csr(full), off_diagonal), before);
    });
  }
}

TEST(Identity, HasOnesOnTheDiagonalOfEachMember) {
  expect_equal(host_csr(identity<float>(Exec(), {2, 3, 2})),
               Csr{{2, 3, 2}, {0, 1, 2, 2, 3, 4, 4}, {0, 1, 0, 1}, {1, 1, 1, 1}});
  expect_equal(host_csr(identity<double>(Exec(), {1, 4})), Csr{{1, 4}, {0, 1}, {0}, {1}});
  EXPECT_EQ(identity<float>(Exec(), {3, 0, 5}).nnz(), 0);
  expect_refusal("OverflowError: lacuna::identity:", [] {
    (void)identity<float>(Exec(), {1 << 16, 1 << 16, 2});
  });
}

TEST(MatrixValuesInFloat, KeepNaNInfinityAndAbsentEntriesApart) {
  const auto a = device_csr(Csr{{3, 3}, {0, 2, 2, 4}, {0, 1, 0, 2}, {-inf, -inf, not_a_number, 1}});
  expect_values(host_values(reduce_values(Exec(), Reduction::max, Each::row, a)),
                {-inf, 0, not_a_number});
  expect_values(host_values(reduce_values(Exec(), Reduction::min, Each::column, a)),
                {not_a_number, -inf, 1});
  expect_values(host_values(multiply(Exec(), a, identity<float>(Exec(), {3, 3})).values()),
                {-inf, 0, 0, 1});
  const auto y = reduce_values(Exec(), Reduction::max, Each::row, a);
  reduce_values_grad(Exec(), Reduction::max, Each::row, a, y, device_values<float>({4, 5, 6}), a);
  expect_values(host_values(a.values()), {2, 2, 6, 0});
}

TEST(MatrixValuesInFloat, RefuseBadArgumentsAndLeaveTheOutputsAlone) {
  const Csr given{{2, 2, 3}, {0, 1, 2, 3, 5}, {0, 1, 0, 2, 0}, Values(5, double{poison})};
  const auto a = device_csr(given);
  const auto y = poisoned<float>(2);
  const Exec exec;
  expect_refusal(
      "IndexError at 3: lacuna::add_diagonal: a has no entry at (1, 1) of member 1; "
      "lacuna::with_diagonal",
      [&] { add_diagonal(exec, 1, a); });
  expect_refusal("ShapeError: lacuna::reduce_values: y has 1 members but must have 2",
                 [&] { reduce_values(exec, Reduction::sum, Each::row, a, y); });
  expect_refusal("ShapeError: lacuna::scale_columns: c has 2 rows but must have 3",
                 [&] { scale_columns(exec, a, y, a); });
  expect_refusal("ArgumentError: lacuna::scale_rows: b must not overlap r",
                 [&] { scale_rows(exec, slice(a.values(), 1, 2), a, a); });
  expect_refusal("ArgumentError: lacuna::multiply: b must have sorted rows",
                 [&] { multiply(exec, a, device_csr(given), a); });
  expect_refusal("ShapeError: lacuna::multiply: b is 3 x 3 but a is 2 x 2 x 3", [&] {
    multiply(exec, a, identity<float>(exec, {3, 3}), a);
  });
  expect_refusal("ArgumentError: lacuna::map_values: b must share the pattern of a",
                 [&] { map_values(exec, device_csr(given), Square{}, a); });
  expect_refusal("ArgumentError: lacuna::reduce_values: the reduction is max or min", [&] {
    (void)reduce_values<2>(exec, Reduction::max, Each::row, device_csr<ComplexMatrix>(given));
  });
  expect_untouched(a.values());
  expect_untouched(y);

  const BadIndexRecord record;
  set_diagonal(exec, 1, a, record.setting());
  EXPECT_EQ(record.position(), 3);
  expect_values(host_values(a.values()), {1, 1, 1, double{poison}, double{poison}});
}

Csr with_real_values(Csr a, unsigned seed) {
  a.values = random_reals(a.sets * a.nnz(), 1, seed);
  return kept<double>(a);
}

TEST(ReduceValuesGrad, MatchesFiniteDifferences) {
  Csr a = with_real_values(random_sparse({2, 4, 5}, 0.5, 1, 2), 1);
  for (const Reduction reduction :
       {Reduction::sum, Reduction::mean, Reduction::max, Reduction::min}) {
    for (const Each line : {Each::row, Each::column}) {
      const auto y = [&] {
        return reduce_values<3>(Exec(), reduction, line, device_csr<DoubleMatrix>(a));
      };
      const DenseOperand dy = random_operand(2, line == Each::row ? 4 : 5, 2, 1, 2);
      const auto da = device_csr<DoubleMatrix>(a);
      reduce_values_grad(Exec(), reduction, line, da, y(),
                         DeviceOperand<double>(dy, Layout::left).vectors(), da);
      expect_gradient(
          a.values, host_values(da.values()), [&] { return host_values(y()); }, dy.values);
    }
  }
}

TEST(ScaleRowsAndColumnsGrad, MatchesFiniteDifferences) {
  Csr a = with_real_values(random_sparse({2, 4, 5}, 0.5, 1, 2), 1);
  DenseOperand r = random_operand(2, 4, 2, 1, 2);
  DenseOperand c = random_operand(2, 5, 2, 1, 3);
  const auto on_device = [](const DenseOperand& x) {
    return DeviceOperand<double>(x, Layout::right);
  };
  const auto scaled = [&](const Csr& given) {
    const auto b = device_csr<DoubleMatrix>(given);
    scale_rows_and_columns(Exec(), on_device(r).vectors(), b, on_device(c).vectors(), b);
    return host_values(b.values());
  };
  const Csr db = with_real_values(a, 4);
  const auto matrix = device_csr<DoubleMatrix>(a);
  const auto dr = on_device(r);
  const auto dc = on_device(c);
  scale_rows_and_columns_grad(Exec(), on_device(r).vectors(), matrix, on_device(c).vectors(),
                              DoubleMatrix(matrix.pattern(), device_values<double>(db.values), 2),
                              dr.vectors(), dc.vectors());
  const auto b = [&] { return scaled(a); };
  expect_gradient(r.values, dr.elements(), b, db.values);
  expect_gradient(c.values, dc.elements(), b, db.values);
  expect_gradient(a.values, scaled(db), b, db.values);
}

}  // namespace
}  // namespace lacuna::test::values
