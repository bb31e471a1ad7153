#pragma once

// Reference tensors in the default memory space, in any layout.

#include "reference/index.hpp"
#include "support/matrices.hpp"

#include <lacuna/detail/base/tensor.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lacuna::test {

using reference::IndexTensor;
using reference::Tensor;
using Half = Kokkos::Experimental::half_t;

enum class Layout {
  right,
  left,
  /// Row-major, with a gap after each run, from an address that is not aligned.
  padded,
  /// Neither order, and no two elements adjacent.
  scattered,
  /// Row-major, with a gap after each run that keeps the next one aligned. Not in `every_layout`.
  aligned_rows,
};

inline constexpr Layout every_layout[] = {Layout::right, Layout::left, Layout::padded,
                                          Layout::scattered};

/// Calls `check(a, b, c)` on layouts that cover every pair for `a` and `b`.
void for_layouts(const std::function<void(Layout, Layout, Layout)>& check);

/// Where a tensor's elements lie in an array.
struct Placement {
  Placement(const Indices& extents, Layout layout);

  Kokkos::LayoutStride kokkos_layout() const;
  /// The array, with poison in the gaps.
  Values spread(const Values& elements) const;
  Indices spread(const Indices& elements) const;
  /// The elements. Fails the test if a gap has been written.
  Values collect(Values array) const;

  Indices shape;
  Indices strides;
  std::int64_t start = 0;
  std::int64_t span = 1;
  Indices places;
};

/// Exact in every type, a byte too.
inline constexpr double gap_poison = 113;

Tensor poisoned_tensor(const Indices& shape);
Tensor random_tensor(const Indices& shape, unsigned seed);
Tensor real_parts(Tensor tensor);

/// Uniform in `[low, high]`.
Indices random_between(std::int64_t count, std::int64_t low, std::int64_t high, unsigned seed);

/// Good tuples into `extents`, with the axes `tuples` before their own.
IndexTensor random_tuples(Indices tuples, const Indices& extents, unsigned seed);

/// Puts one coordinate of every `period`th tuple out of range, from tuple `first` on.
IndexTensor with_bad_tuples(IndexTensor indices, const Indices& extents, std::int64_t first,
                            std::int64_t period);

/// Fails the test unless `call` runs in its own region, labels its work and, the second time,
/// allocates nothing.
void expect_tidy(const std::string& op, const std::function<void()>& call);

template <class T>
class DeviceTensor {
 public:
  explicit DeviceTensor(const Tensor& tensor, Layout layout = Layout::right)
      : placement_(tensor.shape, layout),
        array_(device_values<T>(placement_.spread(tensor.elements))) {}
  explicit DeviceTensor(const IndexTensor& tensor, Layout layout = Layout::right)
      : placement_(tensor.shape, layout),
        array_(to_device<T>(placement_.spread(tensor.elements))) {}

  template <int Rank>
  auto view() const {
    EXPECT_EQ(size_of(placement_.shape), Rank);
    return Kokkos::View<typename detail::WithRank<T, Rank>::type, Kokkos::LayoutStride, Memory>(
        array_.data() + placement_.start, placement_.kokkos_layout());
  }

  /// With the gaps.
  const Array<T>& memory() const { return array_; }
  /// Fails the test if a gap has been written.
  Values elements() const { return placement_.collect(host_values(array_)); }

 private:
  Placement placement_;
  Array<T> array_;
};

/// What a `Scalar` holds of each element.
template <class Scalar>
Tensor rounded(const Tensor& tensor) {
  return {tensor.shape, host_values(device_values<Scalar>(tensor.elements))};
}

/// A RecordBadIndex whose View starts out as neither a position nor "none".
struct BadIndexRecord {
  RecordBadIndex<> setting() const {
    return RecordBadIndex(Kokkos::View<std::int64_t, Memory>(array.data()));
  }
  std::int64_t position() const { return to_host(array)[0]; }

  Array<std::int64_t> array = to_device<std::int64_t>(Indices{-7});
};

template <class ScalarType, class IndexType>
struct Types {
  using Scalar = ScalarType;
  using Index = IndexType;
};

}  // namespace lacuna::test
