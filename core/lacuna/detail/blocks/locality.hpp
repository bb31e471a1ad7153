#pragma once

// An order in which rows with many columns in common are neighbours, from the pattern alone. Random
// points are averaged over the pattern until similar rows have similar ones, and the cloud of
// points is then halved again and again along its widest direction.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/experimental/vector_primitives.hpp>

#include <cmath>
#include <cstdint>

namespace lacuna::detail {

/// Enough that two distant parts of a mesh seldom come close. They fill a cache line.
inline constexpr int point_dimensions = 16;

// Smoothing.

/// In [-1, 1).
struct RandomCoordinate {
  KOKKOS_FUNCTION float operator()(std::int64_t i) const {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    std::uint64_t bits = (static_cast<std::uint64_t>(i) + 1) * golden;
    bits = (bits ^ bits >> 31) * golden;
    bits = (bits ^ bits >> 29) * golden;
    return static_cast<float>(bits >> 40) * 0x1p-23F - 1;
  }
};

/// Moves each row's point to the mean of its columns' points.
template <class Ordinal, class Offset>
struct MeanOfColumns : experimental::Sum<float> {
  struct Source {
    KOKKOS_FUNCTION experimental::WeightedVector<float, float> operator()(
        std::int64_t entry) const {
      return {first + static_cast<std::int64_t>(columns[entry]) * point_dimensions, weight};
    }
    const Ordinal* columns;
    const float* first;
    float weight;
  };

  KOKKOS_FUNCTION Source sources(int /*set*/, std::int64_t row) const {
    const auto length = static_cast<float>(offsets[row + 1] - offsets[row]);
    return {columns, from + rows.quotient(row) * cols * point_dimensions, 1 / max(length, 1.F)};
  }
  KOKKOS_FUNCTION static float add(float sum, float weight, float x) {
    return multiply_add(weight, x, sum);
  }
  KOKKOS_FUNCTION float* target(int /*set*/, std::int64_t row) const {
    return to + row * point_dimensions;
  }
  KOKKOS_FUNCTION static bool reads_target() { return false; }
  KOKKOS_FUNCTION static float result(float sum, float /*old*/) { return sum; }

  const Offset* offsets;
  const Ordinal* columns;
  Divider rows;
  std::int64_t cols;
  const float* from;
  float* to;
};

/// Keeps the new points, and starts the next step further on in their direction.
struct Extrapolate {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const float moved = next[i];
    next[i] = multiply_add(momentum, moved - points[i], moved);
    points[i] = moved;
  }
  float* points;
  float* next;
  float momentum;
};

struct CountsAsMoving {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    // Below this, further steps would smooth the differences down to rounding errors.
    constexpr float least_step = 0x1p-10F;
    const std::int64_t i = row * point_dimensions;
    return math::fabs(next[i] - points[i]) > least_step * math::fabs(points[i]) ? 1 : 0;
  }
  const float* points;
  const float* next;
};

template <class MemorySpace>
struct LocalityPoints {
  Kokkos::View<float*, MemorySpace> of_rows;
  Kokkos::View<float*, MemorySpace> of_columns;
};

/// Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
LocalityPoints<MemorySpace> find_locality_points(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const CsrPattern<Ordinal, Offset, MemorySpace>& transposed) {
  constexpr const char* label = "lacuna::locality::smooth";
  const Shape& shape = pattern.shape();
  const std::int64_t rows = shape.stacked_rows();
  const auto points_for = [&](std::int64_t count) {
    return allocate<float, MemorySpace>(exec, label, count * point_dimensions);
  };
  LocalityPoints<MemorySpace> points{points_for(rows),
                                     points_for(transposed.shape().stacked_rows())};
  const auto next = points_for(rows);
  generate(exec, label, next.data(), extent_of(next), RandomCoordinate{});
  copy(exec, label, points.of_rows.data(), extent_of(next), next.data());

  Workspace<MemorySpace> workspace;
  const auto average = [&](const auto& over, const float* from, auto* to) {
    experimental::reduce_row_vectors(exec, label,
                                     experimental::rows_of(over).for_vectors(point_dimensions),
                                     {point_dimensions, 1, 1, true},
                                     MeanOfColumns<Ordinal, Offset>{{},
                                                                    over.offsets().data(),
                                                                    over.columns().data(),
                                                                    Divider(over.shape().rows()),
                                                                    over.shape().cols(),
                                                                    from,
                                                                    to},
                                     &workspace);
  };
  // With Nesterov's momentum, the distance smoothed over grows with the number of steps, not with
  // its root. It need not pass the width of a cube of so many neighbourhoods.
  const double neighbourhoods = static_cast<double>(shape.rows()) * static_cast<double>(rows) /
                                static_cast<double>(pattern.nnz());
  constexpr int most_steps = runs_on_host<Exec> ? 24 : 96;
  const auto steps = static_cast<int>(min<double>(2 + 2 * std::cbrt(neighbourhoods), most_steps));
  constexpr float damping = 6;
  for (int step = 1; step <= steps; ++step) {
    average(transposed, next.data(), points.of_columns.data());
    average(pattern, points.of_columns.data(), next.data());
    const std::int64_t moving =
        reduce_indices(exec, label, rows, experimental::Sum<std::int64_t>{},
                       CountsAsMoving{points.of_rows.data(), next.data()}, &workspace);
    const auto k = static_cast<float>(step);
    for_each_index(exec, label, extent_of(next),
                   Extrapolate{points.of_rows.data(), next.data(), (k - 1) / (k + damping)});
    if (moving < rows / 8) break;
  }
  fence(exec, label);
  return points;
}

// Bisection.

/// The rows of each member, in `2^level` nearly equal parts made of whole leaves.
struct BisectionParts {
  KOKKOS_FUNCTION std::int64_t begin(std::int64_t part) const {
    const std::int64_t member = part >> level;
    const std::int64_t first_leaf = (part - (member << level)) * leaves >> level;
    return member * rows.divisor() + first_leaf * leaf_rows;
  }
  KOKKOS_FUNCTION std::int64_t part_at(std::int64_t position) const {
    const std::int64_t member = rows.quotient(position);
    const std::int64_t leaf = (position - member * rows.divisor()) / leaf_rows;
    return (member << level) + (((leaf + 1) << level) - 1) / leaves;
  }

  Divider rows;
  int leaf_rows;
  std::int64_t leaves;
  int level;
};

/// A plane through the middle of a part.
struct Bisector {
  KOKKOS_FUNCTION float height_of(const float* point) const {
    float height = 0;
    for (int d = 0; d < point_dimensions; ++d) height += (point[d] - centre[d]) * normal[d];
    return height;
  }
  float centre[point_dimensions];
  float normal[point_dimensions];
};

/// The principal axis of a sample of the part's points, by the power method.
struct FindBisector {
  static constexpr int most_samples = 64;
  static constexpr int iterations = 6;

  KOKKOS_FUNCTION void operator()(std::int64_t part) const {
    const std::int64_t begin = parts.begin(part);
    const std::int64_t size = parts.begin(part + 1) - begin;
    const auto samples = static_cast<int>(min<std::int64_t>(size, most_samples));
    const auto sample = [&](int k) {
      const std::int64_t step = size / samples;
      // Off the even steps, which would meet the period of a grid.
      const auto jitter =
          static_cast<std::int64_t>((RandomCoordinate{}(k) + 1) / 2 * static_cast<float>(step - 1));
      return points + std::int64_t{order[begin + k * size / samples + jitter]} * point_dimensions;
    };
    Bisector plane{};
    for (int k = 0; k < samples; ++k) {
      const float* const point = sample(k);
      for (int d = 0; d < point_dimensions; ++d) plane.centre[d] += point[d];
    }
    for (int d = 0; d < point_dimensions; ++d) {
      plane.centre[d] /= static_cast<float>(max(samples, 1));
      plane.normal[d] = RandomCoordinate{}(d);
    }
    for (int iteration = 0; iteration < iterations; ++iteration) {
      float sums[point_dimensions] = {};
      for (int k = 0; k < samples; ++k) {
        const float* const point = sample(k);
        const float height = plane.height_of(point);
        for (int d = 0; d < point_dimensions; ++d) sums[d] += height * (point[d] - plane.centre[d]);
      }
      float largest = 0x1p-100F;
      for (const float sum : sums) largest = max(largest, math::fabs(sum));
      for (int d = 0; d < point_dimensions; ++d) plane.normal[d] = sums[d] / largest;
    }
    planes[part] = plane;
  }

  BisectionParts parts;
  const float* points;
  const std::uint32_t* order;
  Bisector* planes;
};

/// The part, and then the leading bits of the height. Those tell most near 0, where the cut falls.
struct BisectionKey {
  static constexpr int height_bits = 20;

  KOKKOS_FUNCTION std::uint64_t operator()(std::int64_t position) const {
    const std::int64_t part = parts.part_at(position);
    const auto bits = bits_as<std::uint32_t>(
        planes[part].height_of(points + std::int64_t{order[position]} * point_dimensions));
    const std::uint32_t ascending = bits >> 31 != 0 ? ~bits : bits | 1U << 31;
    return static_cast<std::uint64_t>(part) << height_bits | ascending >> (32 - height_bits);
  }

  BisectionParts parts;
  const float* points;
  const std::uint32_t* order;
  const Bisector* planes;
};

/// The stacked rows in an order that keeps the members apart, and in which each `leaf_rows`
/// consecutive rows of a member have points close together. Waits for `exec`.
template <class Exec, class MemorySpace>
Kokkos::View<std::uint32_t*, MemorySpace> order_by_bisection(
    const Exec& exec, const Kokkos::View<float*, MemorySpace>& points, const Shape& shape,
    int leaf_rows) {
  constexpr const char* label = "lacuna::locality::bisect";
  const std::int64_t rows = shape.stacked_rows();
  const auto leaves = divide_up<std::int64_t>(shape.rows(), leaf_rows);
  const auto keys = allocate<std::uint64_t, MemorySpace>(exec, label, 2 * rows);
  const auto order = allocate<std::uint32_t, MemorySpace>(exec, label, rows);
  const auto spare = allocate<std::uint32_t, MemorySpace>(exec, label, rows);
  const auto planes = allocate<Bisector, MemorySpace>(exec, label, shape.batch() * leaves);
  SortBuffers<std::uint64_t, std::uint32_t> buffers{keys.data(), keys.data() + rows, order.data(),
                                                    spare.data(), rows};
  generate(exec, label, buffers.values, rows, Position{});
  Workspace<MemorySpace> workspace;
  for (int level = 0; level < bits_for(leaves); ++level) {
    const BisectionParts parts{Divider(shape.rows()), leaf_rows, leaves, level};
    const std::int64_t count = shape.batch() << level;
    for_each_index(exec, label, count,
                   FindBisector{parts, points.data(), buffers.values, planes.data()});
    generate(exec, label, buffers.keys, rows,
             BisectionKey{parts, points.data(), buffers.values, planes.data()});
    sort_by_key(exec, buffers, BisectionKey::height_bits + bits_for(count), &workspace);
  }
  fence(exec, label);
  return buffers.values == order.data() ? order : spare;
}

#define LACUNA_IMPL_BISECTION() \
  LACUNA_IMPL_ENTRY(order_by_bisection<DefaultExec, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_BISECTION)

#define LACUNA_IMPL_LOCALITY_POINTS(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(find_locality_points<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_LOCALITY_POINTS)

}  // namespace lacuna::detail
