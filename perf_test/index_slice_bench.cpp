// reduce_slice, with the offsets of a matrix as the boundaries.

#include <harness/cases.hpp>
#include <harness/random.hpp>

#include <lacuna/index/reduce_slice.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/cub.hpp>

#include <cub/device/device_segmented_reduce.cuh>
#endif

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace slices {

using Dense = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;
using Boundaries = Kokkos::View<const int*, Memory>;

/// Sums of these are exact in any order.
KOKKOS_INLINE_FUNCTION float element(std::int64_t i) {
  return static_cast<float>(random_bits(i) % 7 - 3);
}

struct Element {
  KOKKOS_FUNCTION float operator()(std::int64_t i) const { return element(i); }
};

/// Wide inputs take only the first `1 / width` of the rows.
struct Arguments {
  Arguments(const Matrix& matrix, std::int64_t columns) : width(columns) {
    const auto& all = matrix.pattern().offsets();
    boundaries =
        Kokkos::subview(all, std::pair<std::size_t, std::size_t>(0, (all.size() - 1) / width + 1));
    offsets = to_host(boundaries);
    x = detail::allocate_view<Dense>(Exec(), "bench::x", offsets.back(), width);
    y = detail::allocate_view<Dense>(Exec(), "bench::y", offsets.size() - 1, width);
    detail::generate(Exec(), "bench::random", x.data(), detail::extent_of(x) * width, Element{});
    detail::generate(Exec(), "bench::random", y.data(), detail::extent_of(y) * width, Element{});
  }

  /// Whether `check(i, first, end)` holds for each element of `y` and the elements of its slice.
  template <class Check>
  bool all_slices(const Check& check) const {
    for (std::int64_t i = 0; i < static_cast<std::int64_t>(y.size()); ++i) {
      const std::int64_t slice = i / width;
      if (!check(i, offsets[slice] * width + i % width, offsets[slice + 1] * width)) return false;
    }
    return true;
  }

  std::int64_t width;
  Boundaries boundaries;
  std::vector<int> offsets;
  Dense x;
  Dense y;
  Workspace<> workspace;
  SlicePlan<> plan;
};

struct ThreadPerResult {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t slice = i / width;
    const std::int64_t k = i % width;
    float sum = 0;
    for (int j = boundaries[slice]; j < boundaries[slice + 1]; ++j) sum += x(j, k);
    y(slice, k) = sum;
  }
  Boundaries boundaries;
  Dense x;
  Dense y;
  std::int64_t width;
};

void sum_by_cub([[maybe_unused]] Arguments& a) {
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
  const int* offsets = a.boundaries.data();
  detail::run_cub(Exec(), "bench::cub", &a.workspace,
                  [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
                    return cub::DeviceSegmentedReduce::Sum(storage, bytes, a.x.data(), a.y.data(),
                                                           detail::extent_of(a.y), offsets,
                                                           offsets + 1, stream);
                  });
#endif
}

enum class Method { lacuna, planned, parallel_for, cub };

template <int Width, Method Chosen>
Job sums(const Matrix& matrix) {
  const auto a = std::make_shared<Arguments>(matrix, Width);
  const auto run = [=] {
    if (Chosen == Method::cub) return sum_by_cub(*a);
    if (Chosen == Method::parallel_for) {
      return detail::for_each_index(Exec(), "bench::plain", detail::extent_of(a->y) * Width,
                                    ThreadPerResult{a->boundaries, a->x, a->y, Width});
    }
    reduce_slice<Reduction::sum>(Exec(), a->x, a->boundaries, 0, a->y,
                                 {a->workspace, Chosen == Method::planned ? &a->plan : nullptr});
  };
  const auto is_right = [=] {
    const auto y = to_host(a->y);
    return a->all_slices([&](std::int64_t i, std::int64_t first, std::int64_t end) {
      float sum = 0;
      for (std::int64_t j = first; j < end; j += Width) sum += element(j);
      return y[i] == sum;
    });
  };
  return {bytes_of(a->boundaries, a->x, a->y), static_cast<double>(a->x.size()), run, is_right};
}

template <int Width, Reduction Kind>
Job gradients(const Matrix& matrix) {
  const auto a = std::make_shared<Arguments>(matrix, Width);
  const auto dx = detail::allocate_view<Dense>(Exec(), "bench::dx", a->x.extent(0), Width);
  const auto run = [=] {
    reduce_slice_grad<Kind>(Exec(), a->x, a->boundaries, 0, a->y, dx, {a->workspace, a->plan});
  };
  const auto is_right = [=] {
    const auto x = to_host(a->x);
    const auto actual = to_host(dx);
    return a->all_slices([&](std::int64_t i, std::int64_t first, std::int64_t end) {
      float peak = -value_bound;
      for (std::int64_t j = first; j < end; j += Width) peak = std::max(peak, x[j]);
      float ties = 0;
      for (std::int64_t j = first; j < end; j += Width) ties += x[j] == peak ? 1 : 0;
      for (std::int64_t j = first; j < end; j += Width) {
        const float share = x[j] == peak ? element(i) / ties : 0;
        if (actual[j] != (Kind == Reduction::sum ? element(i) : share)) return false;
      }
      return true;
    });
  };
  return {bytes_of(a->boundaries, a->y, dx) + (Kind == Reduction::sum ? 0 : bytes_of(a->x)),
          static_cast<double>(dx.size()), run, is_right};
}

template <int Width>
void add_rows(Rows& rows, const Case& matrix, const std::string& suffix) {
  const std::string op = "slice_sum" + suffix;
  add_row(rows, op, matrix, "lacuna", sums<Width, Method::lacuna>);
  add_row(rows, op, matrix, "lacuna_planned", sums<Width, Method::planned>);
  add_row(rows, op, matrix, "parallel_for", sums<Width, Method::parallel_for>);
  if (Width == 1 && detail::uses_cuda_schedule<Exec>) {
    add_row(rows, op, matrix, "cub", sums<1, Method::cub>);
  }
  add_row(rows, "slice_sum_grad" + suffix, matrix, "lacuna_planned",
          gradients<Width, Reduction::sum>);
  add_row(rows, "slice_max_grad" + suffix, matrix, "lacuna_planned",
          gradients<Width, Reduction::max>);
}

}  // namespace slices

void add_reduce_slice_rows(Rows& rows, const Cases& cases) {
  for (const Case& matrix : cases) {
    slices::add_rows<1>(rows, matrix, "");
    slices::add_rows<64>(rows, matrix, "64");
  }
}

}  // namespace lacuna::bench
