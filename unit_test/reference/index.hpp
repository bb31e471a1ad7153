#pragma once

// Row-major tensors on the host, and the indexed operators one element after another.

#include "reference/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace lacuna::reference {

inline std::int64_t product(const Indices& shape, std::int64_t begin, std::int64_t end) {
  return std::accumulate(shape.begin() + begin, shape.begin() + end, std::int64_t{1},
                         std::multiplies<>());
}

inline std::int64_t product(const Indices& shape) { return product(shape, 0, size_of(shape)); }

template <class T>
struct TensorOf {
  std::int64_t rank() const { return size_of(shape); }

  Indices shape;
  std::vector<T> elements;
};

using Tensor = TensorOf<Value>;
using IndexTensor = TensorOf<std::int64_t>;
using Join = Value (*)(Value, Value);

inline Value second(Value /*a*/, Value b) { return b; }
inline Value plus(Value a, Value b) { return a + b; }
inline Value minus(Value a, Value b) { return a - b; }
inline Value times(Value a, Value b) { return a * b; }
inline Value maximum(Value a, Value b) {
  return std::isnan(a.real()) || a.real() > b.real() ? a : b;
}
inline Value minimum(Value a, Value b) {
  return std::isnan(a.real()) || a.real() < b.real() ? a : b;
}

/// The slice that each tuple names, or -1.
inline Indices slices_named(const Indices& shape, const IndexTensor& indices, int batch_dims) {
  const std::int64_t depth = indices.shape.back();
  const std::int64_t per_member = product(indices.shape, batch_dims, indices.rank() - 1);
  Indices slices(product(indices.shape, 0, indices.rank() - 1));
  for (std::int64_t tuple = 0; tuple < size_of(slices); ++tuple) {
    std::int64_t slice = tuple / per_member;
    for (std::int64_t level = 0; level < depth && slice >= 0; ++level) {
      const std::int64_t i = indices.elements[tuple * depth + level];
      const std::int64_t extent = shape[batch_dims + level];
      slice = i >= 0 && i < extent ? slice * extent + i : -1;
    }
    slices[tuple] = slice;
  }
  return slices;
}

inline Indices listed_shape(const Indices& shape, const IndexTensor& indices, int batch_dims) {
  Indices listed(indices.shape.begin(), indices.shape.end() - 1);
  listed.insert(listed.end(), shape.begin() + batch_dims + indices.shape.back(), shape.end());
  return listed;
}

/// A bad tuple gives zeros.
inline Tensor gather_nd(const Tensor& params, const IndexTensor& indices, int batch_dims = 0) {
  const std::int64_t width =
      product(params.shape, batch_dims + indices.shape.back(), params.rank());
  Tensor output{listed_shape(params.shape, indices, batch_dims), {}};
  for (const std::int64_t slice : slices_named(params.shape, indices, batch_dims)) {
    for (std::int64_t k = 0; k < width; ++k) {
      output.elements.push_back(slice < 0 ? 0 : params.elements[slice * width + k]);
    }
  }
  return output;
}

/// A bad tuple is skipped.
inline Tensor scatter_nd(const IndexTensor& indices, const Tensor& updates, Tensor target,
                         Join join, int batch_dims = 0) {
  const std::int64_t width =
      product(target.shape, batch_dims + indices.shape.back(), target.rank());
  const Indices slices = slices_named(target.shape, indices, batch_dims);
  for (std::int64_t tuple = 0; tuple < size_of(slices); ++tuple) {
    for (std::int64_t k = 0; k < width && slices[tuple] >= 0; ++k) {
      Value& element = target.elements[slices[tuple] * width + k];
      element = join(element, updates.elements[tuple * width + k]);
    }
  }
  return target;
}

inline Indices reduced_shape(Indices shape, const IndexTensor& slices, int axis) {
  shape[axis] =
      slices.rank() == 2 ? slices.shape[0] : std::max<std::int64_t>(slices.shape[0] - 1, 0);
  return shape;
}

/// Calls `visit(i, s)` for each element `i` of the tensor and each element `s` of the reduced
/// tensor that it takes part in. A negative begin makes an empty slice.
template <class Visit>
void for_each_member(const Indices& shape, const IndexTensor& slices, int axis,
                     const Visit& visit) {
  const std::int64_t count = reduced_shape(shape, slices, axis)[axis];
  const std::int64_t inner = product(shape, axis + 1, size_of(shape));
  for (std::int64_t outer = 0; outer < product(shape, 0, axis); ++outer) {
    for (std::int64_t s = 0; s < count; ++s) {
      const std::int64_t begin = slices.elements[s * slices.rank()];
      const std::int64_t end = std::min(slices.elements[s * slices.rank() + 1], shape[axis]);
      for (std::int64_t i = begin; begin >= 0 && i < end; ++i) {
        for (std::int64_t k = 0; k < inner; ++k) {
          visit((outer * shape[axis] + i) * inner + k, (outer * count + s) * inner + k);
        }
      }
    }
  }
}

inline Tensor reduce_slice(const Tensor& x, const IndexTensor& slices, int axis, Join join,
                           Value identity) {
  Tensor y{reduced_shape(x.shape, slices, axis), {}};
  y.elements.assign(product(y.shape), identity);
  for_each_member(x.shape, slices, axis,
                  [&](auto i, auto s) { y.elements[s] = join(y.elements[s], x.elements[i]); });
  return y;
}

inline Tensor slice_sum_grad(const Indices& shape, const IndexTensor& slices, int axis,
                             const Tensor& dy) {
  Tensor dx{shape, Values(product(shape))};
  for_each_member(shape, slices, axis, [&](auto i, auto s) { dx.elements[i] += dy.elements[s]; });
  return dx;
}

inline bool ties(Value a, Value b) {
  return a == b || (std::isnan(a.real()) && std::isnan(b.real()));
}

/// How many elements of each slice equal its maximum or minimum `y`.
inline Indices count_ties(const Tensor& x, const IndexTensor& slices, int axis, const Tensor& y) {
  Indices counts(y.elements.size());
  for_each_member(x.shape, slices, axis,
                  [&](auto i, auto s) { counts[s] += int{ties(x.elements[i], y.elements[s])}; });
  return counts;
}

inline Tensor slice_extreme_grad(const Tensor& x, const IndexTensor& slices, int axis,
                                 const Tensor& y, const Tensor& dy) {
  const Indices counts = count_ties(x, slices, axis, y);
  Tensor dx{x.shape, Values(x.elements.size())};
  for_each_member(x.shape, slices, axis, [&](auto i, auto s) {
    if (ties(x.elements[i], y.elements[s])) {
      dx.elements[i] += dy.elements[s] / static_cast<double>(counts[s]);
    }
  });
  return dx;
}

/// The cells with `first <= column - row <= last`, in every member.
inline Coo band(const Shape& shape, std::int64_t first, std::int64_t last) {
  Coo cells{shape, {}, {}, {}};
  for (std::int64_t row = 0; row < shape.stacked_rows(); ++row) {
    for (std::int64_t column = 0; column < shape.cols(); ++column) {
      const std::int64_t diagonal = column - row % shape.rows();
      if (diagonal < first || diagonal > last) continue;
      cells.rows.push_back(row);
      cells.columns.push_back(column);
    }
  }
  return cells;
}

}  // namespace lacuna::reference
