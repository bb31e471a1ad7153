#pragma once

// Sparse matrices on the host, in the widest types, and their conversions one entry after another.

#include <lacuna/shape.hpp>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace lacuna::reference {

using Indices = std::vector<std::int64_t>;
using Value = std::complex<double>;
using Values = std::vector<Value>;

template <class T>
std::int64_t size_of(const std::vector<T>& array) {
  return static_cast<std::int64_t>(array.size());
}

struct Csr {
  std::int64_t nnz() const { return size_of(columns); }

  Shape shape;
  Indices offsets{0};
  Indices columns;
  Values values;
  int sets = 1;
};

struct Coo {
  std::int64_t nnz() const { return size_of(columns); }

  Shape shape;
  Indices rows;
  Indices columns;
  Values values;
};

inline Indices expand_rows(const Indices& offsets) {
  Indices rows;
  for (std::int64_t row = 0; row + 1 < size_of(offsets); ++row) rows.resize(offsets[row + 1], row);
  return rows;
}

inline Indices compress_rows(const Indices& rows, std::int64_t row_count) {
  Indices offsets(row_count + 1);
  for (const std::int64_t row : rows) ++offsets[row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

/// The rows of all the value sets, one set after another.
inline Indices offsets_of_sets(const Csr& a) {
  Indices offsets{0};
  for (int set = 0; set < a.sets; ++set) {
    for (std::size_t i = 1; i < a.offsets.size(); ++i) {
      offsets.push_back(set * a.nnz() + a.offsets[i]);
    }
  }
  return offsets;
}

inline Coo to_coo(const Csr& a) { return {a.shape, expand_rows(a.offsets), a.columns, a.values}; }

/// `array` may hold several sets of `order.size()` elements.
template <class T>
std::vector<T> permute(const std::vector<T>& array, const Indices& order) {
  std::vector<T> result;
  for (std::int64_t set = 0; set < size_of(array); set += size_of(order)) {
    for (const std::int64_t k : order) result.push_back(array[set + k]);
  }
  return result;
}

/// By row, then by column; equal entries keep their order.
inline Indices sorted_order(const Indices& rows, const Indices& columns) {
  Indices order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) {
    return std::pair(rows[a], columns[a]) < std::pair(rows[b], columns[b]);
  });
  return order;
}

/// The canonical form. `coo.values` holds `sets` sets.
inline Csr to_csr(const Coo& coo, int sets = 1) {
  const Indices order = sorted_order(coo.rows, coo.columns);
  Indices rows;
  Csr csr{coo.shape, {}, {}, {}, sets};
  for (int set = 0; set < sets; ++set) {
    rows.clear();
    csr.columns.clear();
    for (const std::int64_t k : order) {
      const Value value = coo.values[set * coo.nnz() + k];
      if (!rows.empty() && rows.back() == coo.rows[k] && csr.columns.back() == coo.columns[k]) {
        csr.values.back() += value;
      } else {
        rows.push_back(coo.rows[k]);
        csr.columns.push_back(coo.columns[k]);
        csr.values.push_back(value);
      }
    }
  }
  csr.offsets = compress_rows(rows, coo.shape.stacked_rows());
  return csr;
}

/// The values of `from` at the positions of `onto`, or 0. Differing patterns must be canonical.
inline Values values_on_pattern(const Csr& from, const Csr& onto) {
  if (from.offsets == onto.offsets && from.columns == onto.columns) return from.values;
  Values values(onto.values.size());
  for (std::int64_t row = 0; row < onto.shape.stacked_rows(); ++row) {
    std::int64_t j = from.offsets[row];
    for (auto k = onto.offsets[row]; k < onto.offsets[row + 1]; ++k) {
      while (j < from.offsets[row + 1] && from.columns[j] < onto.columns[k]) ++j;
      if (j == from.offsets[row + 1] || from.columns[j] != onto.columns[k]) continue;
      for (int set = 0; set < onto.sets; ++set) {
        values[set * onto.nnz() + k] = from.values[set * from.nnz() + j];
      }
    }
  }
  return values;
}

/// `[stacked row][column]`.
inline Values to_dense(const Csr& a) {
  Values dense(a.shape.stacked_rows() * a.shape.cols());
  const Indices rows = expand_rows(a.offsets);
  for (std::int64_t k = 0; k < a.nnz(); ++k) {
    dense[rows[k] * a.shape.cols() + a.columns[k]] += a.values[k];
  }
  return dense;
}

inline Csr nonzeros_of(const Shape& shape, const Values& dense) {
  Coo coo{shape, {}, {}, {}};
  for (std::int64_t i = 0; i < size_of(dense); ++i) {
    if (dense[i] == 0.0) continue;
    coo.rows.push_back(i / shape.cols());
    coo.columns.push_back(i % shape.cols());
    coo.values.push_back(dense[i]);
  }
  return {shape, compress_rows(coo.rows, shape.stacked_rows()), coo.columns, coo.values};
}

/// `[entry][axis]`, with as many axes as the shape's rank.
inline Indices to_tuples(const Coo& coo) {
  Indices tuples;
  for (std::int64_t k = 0; k < coo.nnz(); ++k) {
    if (coo.shape.rank() == 3) tuples.push_back(coo.rows[k] / coo.shape.rows());
    tuples.push_back(coo.rows[k] % coo.shape.rows());
    tuples.push_back(coo.columns[k]);
  }
  return tuples;
}

inline Csr batch_member(const Csr& a, std::int64_t index) {
  const std::int64_t rows = a.shape.rows();
  const std::int64_t begin = a.offsets[index * rows];
  const std::int64_t end = a.offsets[(index + 1) * rows];
  Csr member{
      {rows, a.shape.cols()}, {}, {a.columns.begin() + begin, a.columns.begin() + end}, {}, a.sets};
  for (std::int64_t row = 0; row <= rows; ++row) {
    member.offsets.push_back(a.offsets[index * rows + row] - begin);
  }
  for (int set = 0; set < a.sets; ++set) {
    for (auto k = begin; k < end; ++k) member.values.push_back(a.values[set * a.nnz() + k]);
  }
  return member;
}

/// `parts` must not be empty.
inline Csr block_diagonal(const std::vector<Csr>& parts) {
  Csr whole;
  whole.sets = parts.front().sets;
  for (const Csr& part : parts) {
    for (std::int64_t row = 1; row <= part.shape.rows(); ++row) {
      whole.offsets.push_back(whole.nnz() + part.offsets[row]);
    }
    for (const auto column : part.columns) whole.columns.push_back(whole.shape.cols() + column);
    whole.shape = {whole.shape.rows() + part.shape.rows(), whole.shape.cols() + part.shape.cols()};
  }
  for (int set = 0; set < whole.sets; ++set) {
    for (const Csr& part : parts) {
      const auto first = part.values.begin() + set * part.nnz();
      whole.values.insert(whole.values.end(), first, first + part.nnz());
    }
  }
  return whole;
}

}  // namespace lacuna::reference
