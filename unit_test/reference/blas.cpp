#include "reference/blas.hpp"

#include <algorithm>
#include <complex>
#include <map>

namespace lacuna::reference {
namespace {

using Row = std::map<std::int64_t, Value>;

bool flips(Op op) { return op == Op::transpose || op == Op::adjoint; }

Values apply(Op op, Values values) {
  if (op == Op::conjugate || op == Op::adjoint) {
    for (Value& value : values) value = std::conj(value);
  }
  return values;
}

/// Calls `visit(k, column)` for a row's entries. A batch of one takes any member.
template <class Visit>
void for_row(const Csr& a, std::int64_t member, std::int64_t row, const Visit& visit) {
  const std::int64_t stacked = member % a.shape.batch() * a.shape.rows() + row;
  for (auto k = a.offsets[stacked]; k < a.offsets[stacked + 1]; ++k) visit(k, a.columns[k]);
}

/// A canonical matrix whose rows `fill(set, member, row, entries)` gives.
template <class Fill>
Csr from_rows(const Csr& a, const Csr& b, std::int64_t cols, const Fill& fill) {
  const std::int64_t batch = a.shape.batch() == 1 ? b.shape.batch() : a.shape.batch();
  const std::int64_t rows = a.shape.rows();
  const bool single = a.shape.rank() == 2 && b.shape.rank() == 2;
  Csr c{single ? Shape(rows, cols) : Shape(batch, rows, cols), {0}, {}, {}, a.sets};
  for (int set = 0; set < c.sets; ++set) {
    for (std::int64_t stacked = 0; stacked < batch * rows; ++stacked) {
      Row entries;
      fill(set, stacked / rows, stacked % rows, entries);
      for (const auto& [column, value] : entries) {
        if (set == 0) c.columns.push_back(column);
        c.values.push_back(value);
      }
      if (set == 0) c.offsets.push_back(c.nnz());
    }
  }
  return c;
}

}  // namespace

DenseOperand apply(Op op, const DenseOperand& x) {
  DenseOperand y = x;
  if (flips(op)) {
    std::swap(y.rows, y.features);
    x.for_each([&](auto member, auto i, auto head, auto j) {
      y.values[y.index(member, j, head, i)] = x.values[x.index(member, i, head, j)];
    });
  }
  y.values = apply(op, y.values);
  return y;
}

Csr apply(Op op, const Csr& a) {
  if (!flips(op)) return {a.shape, a.offsets, a.columns, apply(op, a.values), a.sets};
  const Shape& from = a.shape;
  const Shape shape = from.rank() == 2 ? Shape(from.cols(), from.rows())
                                       : Shape(from.batch(), from.cols(), from.rows());
  Indices rows = a.columns;
  Indices columns = expand_rows(a.offsets);
  for (std::int64_t k = 0; k < a.nnz(); ++k) {
    rows[k] += columns[k] / from.rows() * from.cols();
    columns[k] %= from.rows();
  }
  const Indices order = sorted_order(rows, columns);
  return {shape, compress_rows(rows, shape.stacked_rows()), permute(columns, order),
          apply(op, permute(a.values, order)), a.sets};
}

DenseOperand multiply(Value alpha, const Csr& a, const DenseOperand& x, Value beta,
                      DenseOperand y) {
  y.for_each([&](auto member, auto row, auto head, auto feature) {
    Value sum;
    for_row(a, member, row, [&](auto k, auto column) {
      sum +=
          a.values[head % a.sets * a.nnz() + k] * x.values[x.index(member, column, head, feature)];
    });
    Value& element = y.values[y.index(member, row, head, feature)];
    element = alpha * sum + (beta == 0.0 ? 0.0 : beta * element);
  });
  return y;
}

Csr sample(Value alpha, const DenseOperand& a, const DenseOperand& b, Value beta, Csr c) {
  for (Value& value : c.values) value = beta == 0.0 ? 0.0 : beta * value;
  if (c.nnz() == 0) return c;
  const DenseOperand terms{std::max({a.members, b.members, c.shape.batch()}),
                           a.rows,
                           std::max<std::int64_t>({a.heads, b.heads, c.sets}),
                           a.features,
                           {}};
  terms.for_each([&](auto member, auto row, auto head, auto inner) {
    for_row(c, member, row, [&](auto k, auto column) {
      c.values[head % c.sets * c.nnz() + k] += alpha * a.values[a.index(member, row, head, inner)] *
                                               b.values[b.index(member, inner, head, column)];
    });
  });
  return c;
}

Csr add(Value alpha, const Csr& a, Value beta, const Csr& b) {
  return from_rows(a, b, a.shape.cols(), [&](int set, auto member, auto row, Row& entries) {
    for_row(a, member, row,
            [&](auto k, auto j) { entries[j] += alpha * a.values[set * a.nnz() + k]; });
    for_row(b, member, row,
            [&](auto k, auto j) { entries[j] += beta * b.values[set * b.nnz() + k]; });
  });
}

Csr multiply(const Csr& a, const Csr& b) {
  return from_rows(a, b, b.shape.cols(), [&](int /*set*/, auto member, auto row, Row& entries) {
    for_row(a, member, row, [&](auto left, auto inner) {
      for_row(b, member, inner, [&](auto right, auto column) {
        entries[column] += a.values[left] * b.values[right];
      });
    });
  });
}

Csr restrict_to(const Csr& a, Csr onto) {
  onto.sets = a.sets;
  onto.values.assign(a.sets * onto.nnz(), 0.0);
  const std::int64_t members = onto.shape.batch() == 1 ? a.shape.batch() : onto.shape.batch();
  const std::int64_t rows = a.shape.rows();
  for (std::int64_t stacked = 0; stacked < members * rows; ++stacked) {
    std::map<std::int64_t, std::int64_t> found;
    for_row(a, stacked / rows, stacked % rows, [&](auto k, auto column) { found[column] = k; });
    for_row(onto, stacked / rows, stacked % rows, [&](auto k, auto column) {
      for (int set = 0; set < a.sets && found.count(column) > 0; ++set) {
        onto.values[set * onto.nnz() + k] += a.values[set * a.nnz() + found[column]];
      }
    });
  }
  return onto;
}

}  // namespace lacuna::reference
