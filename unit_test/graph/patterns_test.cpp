// The operators that make one pattern from another.

#include "blas/operands.hpp"
#include "support/gradients.hpp"
#include "support/tensors.hpp"

#include <lacuna/index/gather.hpp>
#include <lacuna/sparse/diagonal.hpp>
#include <lacuna/sparse/keep_entries.hpp>
#include <lacuna/sparse/permute.hpp>
#include <lacuna/sparse/submatrix.hpp>
#include <lacuna/sparse/symmetrize.hpp>

#include <algorithm>
#include <map>

namespace lacuna::test::patterns {

struct IsAbove {
  KOKKOS_FUNCTION bool operator()(EntryPosition at) const { return at.column > at.row + at.member; }
};

struct IsSecondZeroAbove {
  template <class T>
  KOKKOS_FUNCTION bool operator()(EntryPosition at, const T& value) const {
    return at.set == 1 && IsAbove()(at) && value == T(0);
  }
};

namespace {

/// Each row of a result, as pairs of a column and a source.
using Row = std::vector<std::pair<std::int64_t, std::int64_t>>;

struct Expected {
  Csr matrix;
  Indices sources;
};

Expected from_rows(const Csr& a, const Shape& shape,
                   const std::function<Row(std::int64_t)>& row_at) {
  Expected result{{shape, {0}, {}, {}, a.sets}, {}};
  for (std::int64_t row = 0; row < shape.stacked_rows(); ++row) {
    for (const auto& [column, source] : row_at(row)) {
      result.matrix.columns.push_back(column);
      result.sources.push_back(source);
    }
    result.matrix.offsets.push_back(result.matrix.nnz());
  }
  for (int set = 0; set < a.sets; ++set) {
    for (const std::int64_t k : result.sources)
      result.matrix.values.push_back(k < 0 ? 0 : a.values[set * a.nnz() + k]);
  }
  return result;
}

Row row_of(const Csr& a, std::int64_t row) {
  Row entries;
  for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
    entries.emplace_back(a.columns[k], k);
  return entries;
}

Expected filtered(const Csr& a, const std::function<bool(EntryPosition)>& keeps) {
  return from_rows(a, a.shape, [&](std::int64_t row) {
    Row entries;
    for (const auto& [column, k] : row_of(a, row)) {
      if (keeps({row / a.shape.rows(), row % a.shape.rows(), column, k, 0}))
        entries.emplace_back(column, k);
    }
    return entries;
  });
}

/// The lists have `lists` members.
Expected picked(const Csr& a, const Indices& rows, const Indices& columns, std::int64_t lists) {
  const std::int64_t height = size_of(rows) / lists;
  const std::int64_t width = size_of(columns) / lists;
  std::multimap<std::pair<std::int64_t, std::int64_t>, std::int64_t> places;
  for (std::int64_t j = 0; j < size_of(columns); ++j)
    places.emplace(std::pair(j / width, columns[j]), j % width);
  return from_rows(a, detail::with_matrix_extents(a.shape, height, width), [&](std::int64_t row) {
    const std::int64_t list = row / height % lists;
    Row entries;
    for (const auto& [column, k] :
         row_of(a, row / height * a.shape.rows() + rows[list * height + row % height])) {
      const auto [first, end] = places.equal_range({list, column});
      for (auto place = first; place != end; ++place) entries.emplace_back(place->second, k);
    }
    std::sort(entries.begin(), entries.end());
    return entries;
  });
}

Indices every(std::int64_t extent, std::int64_t step = 1) {
  Indices list;
  for (std::int64_t i = 0; i < extent; i += step) list.push_back(i);
  return list;
}

template <class Matrix>
class Patterns : public testing::Test {
 protected:
  void expect(const Matrix& found, const Expected& expected) const {
    expect_equal(host_csr(found), expected.matrix);
    Indices recorded = host_indices(sources);
    for (std::int64_t& k : recorded) {
      if (k == static_cast<std::int64_t>(detail::new_entry<typename Matrix::offset_type>)) k = -1;
    }
    expect_indices(recorded, expected.sources, "sources");
  }

  static void for_each_sample(Order order,
                              const std::function<void(const Csr&, const Matrix&)>& check) {
    auto all = narrow_samples(order, 2);
    all.push_back({"dense members", random_matrix({3, 7, 9}, Indices(21, 5), order, 2)});
    for (const auto& [name, given] : all) {
      SCOPED_TRACE(name);
      const Csr a = kept<typename Matrix::value_type>(given);
      check(a, device_csr<Matrix>(a));
    }
  }

  Array<typename Matrix::offset_type> sources;
};
TYPED_TEST_SUITE(Patterns, Matrices);

TYPED_TEST(Patterns, KeepTheEntriesOfAMaskOrAPredicate) {
  this->for_each_sample(Order::repeated_and_shuffled, [&](const Csr& a, const TypeParam& given) {
    const RecordSources record(this->sources);
    const Indices mask = random_between(2 * a.nnz(), 0, 2, 1);
    const auto flags = to_device<int>(mask);
    this->expect(keep_entries(Exec(), given, strided(flags, 2), record),
                 filtered(a, [&](EntryPosition at) { return mask[2 * at.entry] != 0; }));
    const auto second = [&](EntryPosition at) { return a.values[a.nnz() + at.entry]; };
    this->expect(drop_zeros(Exec(), given, record), filtered(a, [&](EntryPosition at) {
                   return a.values[at.entry] != 0.0 || second(at) != 0.0;
                 }));
    this->expect(keep_entries(Exec(), given, IsSecondZeroAbove{}, record),
                 filtered(a, [&](EntryPosition at) { return IsAbove()(at) && second(at) == 0.0; }));
    this->expect(keep_entries(Exec(), given, IsAbove{}, record), filtered(a, IsAbove{}));
    expect_indices(host_indices(keep_entries(Exec(), given.pattern(), IsAbove{}).columns()),
                   filtered(a, IsAbove{}).matrix.columns);
  });
}

TYPED_TEST(Patterns, PickRowsAndColumnsInAnyOrderAndWithRepeats) {
  using Ordinal = typename TypeParam::ordinal_type;
  for (const Order order : {Order::canonical, Order::repeated_and_shuffled}) {
    this->for_each_sample(order, [&](const Csr& a, const TypeParam& given) {
      const RecordSources record(this->sources);
      const std::int64_t cols = a.shape.cols();
      // The reference is slow, and the scalar plays no part in finding the entries.
      if (cols + a.nnz() > (std::is_same_v<TypeParam, FloatMatrix> ? 100000 : 5000)) return;
      Indices backwards = every(cols, 2);
      std::reverse(backwards.begin(), backwards.end());
      const auto drawn = [](std::int64_t extent, std::int64_t count) {
        return extent == 0 ? Indices() : random_between(count, 0, extent - 1, 2);
      };
      const Indices rows = drawn(a.shape.rows(), a.shape.rows() / 2 + 2);
      for (const Indices& columns :
           {every(cols), every(cols, 3), backwards, drawn(cols, cols / 2 + 2), Indices()}) {
        this->expect(
            submatrix(Exec(), given, to_device<Ordinal>(rows), to_device<Ordinal>(columns), record),
            picked(a, rows, columns, 1));
      }
      this->expect(submatrix(Exec(), given, Kokkos::ALL, to_device<Ordinal>(backwards), record),
                   picked(a, every(a.shape.rows()), backwards, 1));
      this->expect(submatrix(Exec(), given, Kokkos::ALL, Kokkos::ALL, record),
                   filtered(a, [](EntryPosition /*at*/) { return true; }));
    });
  }
}

TYPED_TEST(Patterns, PickASubgraphOfEachMember) {
  using Ordinal = typename TypeParam::ordinal_type;
  const Csr a = kept<typename TypeParam::value_type>(random_sparse({2, 6, 6}, 0.6, 1));
  const auto given = device_csr<TypeParam>(a);
  const RecordSources record(this->sources);
  for (const Indices& nodes :
       {Indices{0, 2, 5, 1, 3, 4}, Indices{4, 0, 2, 5, 1, 3}, Indices{1, 2, 3, 4, 0, 4}}) {
    const DeviceTensor<Ordinal> lists(IndexTensor{{2, 3}, nodes}, Layout::left);
    this->expect(subgraph(Exec(), given, lists.template view<2>(), record),
                 picked(a, nodes, nodes, 2));
  }
  const Indices order{4, 0, 2, 5, 1, 3};
  this->expect(permute(Exec(), given, to_device<Ordinal>(order), record),
               picked(a, order, order, 1));
}

TYPED_TEST(Patterns, GainTheDiagonalEntriesThatTheyLack) {
  for (const Order order : {Order::canonical, Order::repeated, Order::shuffled}) {
    this->for_each_sample(order, [&](const Csr& a, const TypeParam& given) {
      const Expected expected = from_rows(a, a.shape, [&](std::int64_t row) {
        const std::int64_t own = row % a.shape.rows();
        Row entries = row_of(a, row);
        const auto is_on = [&](const auto& entry) { return entry.first == own; };
        if (own < a.shape.cols() && std::none_of(entries.begin(), entries.end(), is_on))
          entries.emplace_back(own, -1);
        if (given.pattern().is_sorted()) std::sort(entries.begin(), entries.end());
        return entries;
      });
      const TypeParam found = with_diagonal(Exec(), given, RecordSources(this->sources));
      this->expect(found, expected);
      EXPECT_TRUE(with_diagonal(Exec(), found.pattern()).is_same_as(found.pattern()));
    });
  }
}

TEST(WithDiagonal, KeepsTheOrderOfAPatternThatWasNotChecked) {
  const CsrPattern<> a(Exec(), Shape(2, 2), to_device<int>(Indices{0, 1, 1}),
                       to_device<int>(Indices{1}), Assume::valid);
  expect_indices(host_indices(with_diagonal(Exec(), a).columns()), {0, 1, 1});
}

Expected symmetric(Reduction reduction, const Csr& a) {
  const std::int64_t order = a.shape.rows();
  std::vector<std::map<std::int64_t, Indices>> places(a.shape.stacked_rows());
  const Indices rows = reference::expand_rows(a.offsets);
  for (std::int64_t k = 0; k < a.nnz(); ++k) places[rows[k]][a.columns[k]].push_back(k);
  for (std::int64_t k = 0; k < a.nnz(); ++k)
    places[rows[k] / order * order + a.columns[k]][rows[k] % order].push_back(k);
  Indices mirrors;
  Expected result = from_rows(a, a.shape, [&](std::int64_t row) {
    Row entries;
    for (const auto& [column, both] : places[row]) {
      entries.emplace_back(column, both.front());
      mirrors.push_back(both.size() > 1 ? both.back() : -1);
    }
    return entries;
  });
  for (std::int64_t i = 0; i < size_of(result.matrix.values); ++i) {
    const std::int64_t k = mirrors[i % size_of(mirrors)];
    if (k < 0) continue;
    Value& own = result.matrix.values[i];
    const Value other = a.values[i / size_of(mirrors) * a.nnz() + k];
    own = reduction == Reduction::max ? std::max(own.real(), other.real())
          : reduction == Reduction::min
              ? std::min(own.real(), other.real())
              : (own + other) / (reduction == Reduction::mean ? 2.0 : 1.0);
  }
  return result;
}

TYPED_TEST(Patterns, BecomeSymmetric) {
  using Scalar = typename TypeParam::value_type;
  Indices lengths(3000, 2);
  lengths[7] = 2500;
  for (const Csr& given :
       {random_sparse({3, 30, 30}, 0.3, 1, 2), arrow(40), Csr{{0, 0}, {0}, {}, {}},
        random_matrix({3000, 3000}, lengths, Order::canonical)}) {
    const Csr a = kept<Scalar>(given);
    for (const Reduction reduction :
         {Reduction::sum, Reduction::mean, Reduction::max, Reduction::min}) {
      if (detail::is_complex<Scalar> && detail::Reducing("", reduction).is_extreme) continue;
      this->expect(symmetrize(Exec(), reduction, device_csr<TypeParam>(a, Assume::valid),
                              RecordSources(this->sources)),
                   symmetric(reduction, a));
    }
  }
}

TEST(PatternGradients, MatchFiniteDifferences) {
  Csr a = random_sparse({2, 5, 5}, 0.5, 1);
  a.values = random_reals(a.nnz(), 1, 1);
  for (const Reduction reduction :
       {Reduction::sum, Reduction::mean, Reduction::max, Reduction::min}) {
    const auto b = [&] { return symmetrize(Exec(), reduction, device_csr<DoubleMatrix>(a)); };
    const auto matrix = device_csr<DoubleMatrix>(a);
    const auto da = poisoned_like(matrix);
    const Values db = host_values(device_values<double>(random_reals(b().nnz(), 1, 2)));
    symmetrize_grad(Exec(), reduction, matrix,
                    DoubleMatrix(b().pattern(), device_values<double>(db)), da);
    expect_gradient(
        a.values, host_values(da.values()), [&] { return host_values(b().values()); }, db);
  }

  // That of any other is a scatter along the sources.
  const auto nodes = to_device<int>(Indices{3, 1, 3, 0});
  Array<int> sources;
  const auto b = [&] {
    return host_values(
        subgraph(Exec(), device_csr<DoubleMatrix>(a), nodes, RecordSources(sources)).values());
  };
  const auto db = device_values<double>(random_reals(size_of(b()), 1, 3));
  expect_gradient(a.values, host_values(scatter(Exec(), sources, db, 0, a.nnz())), b,
                  host_values(db));
}

TEST(PatternOperators, RefuseBadArguments) {
  const auto a = device_csr(random_sparse({2, 3, 4}, 0.6, 1));
  const auto list = [](const Indices& numbers) { return to_device<int>(numbers); };
  const Exec exec;
  expect_refusal("IndexError at 1: lacuna::submatrix: rows[1] is 3 but must be in [0, 3)", [&] {
    (void)submatrix(exec, a, list({0, 3}), Kokkos::ALL);
  });
  expect_refusal("IndexError at 2: lacuna::submatrix: columns[2] is -1 but must be in [0, 4)", [&] {
    (void)submatrix(exec, a, list({0}), list({3, 3, -1}));
  });
  expect_refusal("ShapeError: lacuna::submatrix: rows has 3 members but must have 2", [&] {
    (void)submatrix(exec, a, Kokkos::View<int**, Memory>("rows", 3, 1), Kokkos::ALL);
  });
  expect_refusal("ShapeError: lacuna::subgraph: a is 2 x 3 x 4, which is not square",
                 [&] { (void)subgraph(exec, a, list({0})); });
  expect_refusal("ShapeError: lacuna::symmetrize: a is 2 x 3 x 4, which is not square",
                 [&] { (void)symmetrize(exec, a.pattern()); });
  expect_refusal(
      "ArgumentError: lacuna::symmetrize: a must have sorted rows without duplicates", [&] {
        (void)symmetrize(exec, device_csr(Csr{{2, 2}, {0, 2, 2}, {1, 1}, {1, 1}}).pattern());
      });
  expect_refusal("ShapeError: lacuna::keep_entries: the mask has extent 1 but must have",
                 [&] { (void)keep_entries(exec, a, list({1})); });
  // One row of 2^16 entries, taken 2^16 times.
  const auto row = device_csr(random_matrix({1, 1 << 16}, {1 << 16}, Order::canonical));
  expect_refusal("OverflowError: lacuna::submatrix: 4294967296 entries do not fit",
                 [&] { (void)submatrix(exec, row, Array<int>("zeros", 1 << 16), Kokkos::ALL); });
}

}  // namespace
}  // namespace lacuna::test::patterns
