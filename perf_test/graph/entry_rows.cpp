// The operators on a matrix's values and on its pattern.

#include <graph/graphs.hpp>

#include <lacuna/blas/spgemm.hpp>
#include <lacuna/sparse/diagonal.hpp>
#include <lacuna/sparse/keep_entries.hpp>
#include <lacuna/sparse/permute.hpp>
#include <lacuna/sparse/reduce_values.hpp>
#include <lacuna/sparse/scale_lines.hpp>
#include <lacuna/sparse/submatrix.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <utility>

namespace lacuna::bench::graphs {

struct Squared {
  KOKKOS_FUNCTION float operator()(float value) const { return value * value; }
};

struct IsPositive {
  KOKKOS_FUNCTION bool operator()(float value) const { return value > 0; }
};

namespace {

struct HostMatrix : HostPattern {
  explicit HostMatrix(const Matrix& a) : HostPattern(a.pattern()), values(to_host(a.values())) {}

  /// `change(column, value)` gives an entry's new column, or -1, and its new value.
  template <class Change>
  std::vector<std::pair<int, float>> changed_row(int row, const Change& change) const {
    std::vector<std::pair<int, float>> entries;
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
      if (const auto entry = change(columns[k], values[k]); entry.first >= 0)
        entries.push_back(entry);
    }
    std::sort(entries.begin(), entries.end());
    return entries;
  }

  std::vector<float> values;
};

using NewEntry = std::pair<int, float>;

/// Whether row `i` of `b` is row `rows[i]` of `a`, with `change(i, column, value)` in each entry.
bool follows(const Matrix& a, const Matrix& b, const std::vector<int>& rows,
             const std::function<NewEntry(int, int, float)>& change) {
  const HostMatrix from(a);
  const HostMatrix to(b);
  return to.all_sampled([&](int row) {
    const auto found =
        to.changed_row(row, [](int column, float value) { return NewEntry(column, value); });
    const auto exact =
        from.changed_row(rows.empty() ? row : rows[row],
                         [&](int column, float value) { return change(row, column, value); });
    return std::equal(
        found.begin(), found.end(), exact.begin(), exact.end(),
        [](NewEntry x, NewEntry y) { return x.first == y.first && is_near(x.second, y.second); });
  });
}

double entries_of(const Matrix& a) { return static_cast<double>(a.nnz()); }
double whole_bytes(const Matrix& a) {
  return bytes_of(a.pattern().offsets(), a.pattern().columns(), a.values());
}

Job map_job(const Matrix& a) {
  const Matrix b(Exec(), a.pattern());
  return {2 * bytes_of(a.values()), entries_of(a), [=] { map_values(Exec(), a, Squared{}, b); },
          [=] {
            return follows(
                a, b, {}, [](int /*row*/, int column, float x) { return NewEntry(column, x * x); });
          }};
}

/// Or as two products with a diagonal matrix.
template <bool IsComposed>
Job scaling_job(const Matrix& a) {
  const Matrix d = with_random_values<float>(identity<float>(Exec(), a.shape()).pattern(), 2);
  struct State {
    Workspace<> workspace;
    SpgemmPlan<> plans[2];
    Matrix left, b;
  };
  const auto kept = std::make_shared<State>();
  kept->left = IsComposed ? spgemm(Exec(), d, a, kept->plans[0]) : Matrix();
  kept->b =
      IsComposed ? spgemm(Exec(), kept->left, d, kept->plans[1]) : Matrix(Exec(), a.pattern());
  const auto run = [=] {
    if (!IsComposed) return scale_rows_and_columns(Exec(), d.values(), a, d.values(), kept->b);
    spgemm(Exec(), d, a, kept->left, {kept->plans[0], kept->workspace});
    spgemm(Exec(), kept->left, d, kept->b, {kept->plans[1], kept->workspace});
  };
  return {whole_bytes(a) + bytes_of(a.values(), d.values()), entries_of(a), run, [=] {
            const auto factors = to_host(d.values());
            return follows(a, kept->b, {}, [&](int row, int column, float x) {
              return NewEntry(column, factors[row] * x * factors[column]);
            });
          }};
}

/// The diagonal, or else the largest value of each row.
template <bool IsDiagonal>
Job line_job(const Matrix& a) {
  const auto y = uninitialised<float>(a.shape().rows());
  const auto workspace = std::make_shared<Workspace<>>();
  const auto run = [=] {
    IsDiagonal ? diagonal(Exec(), a, y, *workspace)
               : reduce_values(Exec(), Reduction::max, Each::row, a, y, *workspace);
  };
  // A search need not read all the columns.
  const double read = IsDiagonal ? 2 * bytes_of(y) : bytes_of(a.values());
  return {read + bytes_of(a.pattern().offsets(), y), entries_of(a), run, [=] {
            const HostMatrix given(a);
            const auto found = to_host(y);
            return given.all_sampled([&](int row) {
              const auto values = given.changed_row(row, [&](int column, float value) {
                return NewEntry(IsDiagonal && column != row ? -1 : 0, value);
              });
              return found[row] == (values.empty() ? 0 : values.back().second);
            });
          }};
}

Job allocating_job(const Matrix& a, const std::function<Matrix(Workspace<>&)>& make,
                   const std::function<bool(const Matrix&)>& is_right) {
  const auto workspace = std::make_shared<Workspace<>>();
  const double result = whole_bytes(make(*workspace));
  return {whole_bytes(a) + result, entries_of(a), [=] { make(*workspace); },
          [=] { return is_right(make(*workspace)); }, result};
}

Job filter_job(const Matrix& a) {
  return allocating_job(
      a, [=](Workspace<>& workspace) { return keep_entries(Exec(), a, IsPositive{}, workspace); },
      [=](const Matrix& b) {
        return follows(a, b, {}, [](int /*row*/, int column, float x) {
          return NewEntry(x > 0 ? column : -1, x);
        });
      });
}

/// All the nodes in a random order, or else a random half of them in their own.
template <bool Permutes>
Job picking_job(const Matrix& a) {
  std::vector<int> nodes(a.shape().rows());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::shuffle(nodes.begin(), nodes.end(), std::mt19937(1));
  std::vector<int> places(nodes.size(), -1);
  if (!Permutes) {
    nodes.resize(nodes.size() / 2);
    std::sort(nodes.begin(), nodes.end());
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) places[nodes[i]] = static_cast<int>(i);
  const auto list = test::to_device<int>(nodes);
  return allocating_job(
      a,
      [=](Workspace<>& workspace) {
        return Permutes ? permute(Exec(), a, list, workspace)
                        : subgraph(Exec(), a, list, workspace);
      },
      [=](const Matrix& b) {
        return follows(a, b, nodes, [&](int /*row*/, int column, float x) {
          return NewEntry(places[column], x);
        });
      });
}

}  // namespace

void add_entry_rows(Rows& rows, const Case& graph) {
  add_row(rows, "map_values", graph, "lacuna", map_job);
  add_row(rows, "normalise", graph, "lacuna", scaling_job<false>);
  add_row(rows, "normalise", graph, "lacuna_composed", scaling_job<true>);
  add_row(rows, "diagonal", graph, "lacuna", line_job<true>);
  add_row(rows, "row_max", graph, "lacuna", line_job<false>);
  add_row(rows, "keep_entries", graph, "lacuna", filter_job);
  add_row(rows, "subgraph", graph, "lacuna", picking_job<false>);
  add_row(rows, "permute", graph, "lacuna", picking_job<true>);
}

}  // namespace lacuna::bench::graphs
