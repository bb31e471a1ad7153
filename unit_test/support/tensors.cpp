#include "support/tensors.hpp"

#include "support/tool_events.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

namespace lacuna::test {
namespace {

/// The axes from the fastest to the slowest.
Indices memory_order(std::int64_t rank, Layout layout) {
  Indices order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (layout != Layout::left) std::reverse(order.begin(), order.end());
  if (layout == Layout::scattered && rank > 1) {
    std::rotate(order.begin(), order.begin() + 1, order.end());
  }
  return order;
}

template <class T>
std::vector<T> spread_over(const Placement& placement, const std::vector<T>& elements) {
  std::vector<T> array(placement.span, static_cast<T>(gap_poison));
  EXPECT_EQ(elements.size(), placement.places.size());
  for (std::size_t i = 0; i < elements.size(); ++i) array[placement.places.at(i)] = elements[i];
  return array;
}

}  // namespace

void for_layouts(const std::function<void(Layout, Layout, Layout)>& check) {
  for (int a = 0; a < 4; ++a) {
    for (int b = 0; b < 4; ++b) {
      SCOPED_TRACE(detail::concat("layouts ", a, " and ", b));
      check(every_layout[a], every_layout[b], every_layout[(2 * a + 3 * b) % 4]);
    }
  }
}

Placement::Placement(const Indices& extents, Layout layout)
    : shape(extents), strides(extents.size()) {
  const bool has_gaps = layout == Layout::padded || layout == Layout::scattered;
  start = int{has_gaps};
  span = layout == Layout::scattered ? 2 : 1;
  std::int64_t gap = has_gaps ? 3 : 0;
  if (layout == Layout::aligned_rows) gap = 4;
  for (const std::int64_t axis : memory_order(size_of(shape), layout)) {
    strides[axis] = span;
    span = span * shape[axis] + std::exchange(gap, 0);
  }
  span += start;

  places = {start};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Indices finer;
    for (const std::int64_t place : places) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) finer.push_back(place + i * strides[axis]);
    }
    places = std::move(finer);
  }
}

Kokkos::LayoutStride Placement::kokkos_layout() const {
  Kokkos::LayoutStride layout;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    layout.dimension[axis] = shape[axis];
    layout.stride[axis] = strides[axis];
  }
  return layout;
}

Values Placement::spread(const Values& elements) const { return spread_over(*this, elements); }
Indices Placement::spread(const Indices& elements) const { return spread_over(*this, elements); }

Values Placement::collect(Values array) const {
  Values elements;
  elements.reserve(places.size());
  for (const std::int64_t place : places)
    elements.push_back(std::exchange(array[place], gap_poison));
  EXPECT_EQ(std::count(array.begin(), array.end(), Value(gap_poison)), span) << "a gap was written";
  return elements;
}

Tensor poisoned_tensor(const Indices& shape) {
  return {shape, Values(reference::product(shape), gap_poison)};
}

Tensor random_tensor(const Indices& shape, unsigned seed) {
  return {shape, random_integers(reference::product(shape), seed)};
}

Tensor real_parts(Tensor tensor) {
  for (Value& element : tensor.elements) element = element.real();
  return tensor;
}

Indices random_between(std::int64_t count, std::int64_t low, std::int64_t high, unsigned seed) {
  std::mt19937_64 random(seed);
  Indices numbers(count);
  for (auto& number : numbers)
    number = low + static_cast<std::int64_t>(random() % (high - low + 1));
  return numbers;
}

IndexTensor random_tuples(Indices tuples, const Indices& extents, unsigned seed) {
  tuples.push_back(size_of(extents));
  Indices elements = random_between(reference::product(tuples), 0, 1 << 30, seed);
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] %= extents[i % extents.size()];
  return {tuples, elements};
}

IndexTensor with_bad_tuples(IndexTensor indices, const Indices& extents, std::int64_t first,
                            std::int64_t period) {
  const std::int64_t depth = size_of(extents);
  std::int64_t turn = 0;
  for (auto tuple = first; tuple * depth < size_of(indices.elements); tuple += period, ++turn) {
    const std::int64_t level = turn / 4 % depth;
    const std::int64_t bad[] = {extents[level], -1, std::numeric_limits<int>::max(),
                                std::numeric_limits<int>::min()};
    indices.elements[tuple * depth + level] = bad[turn % 4];
  }
  return indices;
}

void expect_tidy(const std::string& op, const std::function<void()>& call) {
  SCOPED_TRACE(op);
  const ToolEvents first = events_of(call);
  EXPECT_FALSE(first.kernels.empty());
  for (const auto& labels : {first.kernels, first.allocations, first.regions}) {
    for (const std::string& label : labels) EXPECT_EQ(label.rfind("lacuna::", 0), 0U) << label;
  }
  ASSERT_FALSE(first.regions.empty());
  EXPECT_EQ(first.regions.front(), "lacuna::" + op);
  EXPECT_EQ(first.open_regions, 0);
  EXPECT_EQ(events_of(call).allocations, std::vector<std::string>{});
}

}  // namespace lacuna::test
