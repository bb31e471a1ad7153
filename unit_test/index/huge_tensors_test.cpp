// Tensors of more than 2^31 elements, made and checked where they are. They take up to 18 GB.

#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/reduce_slice.hpp>
#include <lacuna/index/scatter_nd.hpp>
#include <lacuna/index/triangle_indices.hpp>

#include "support/differences.hpp"
#include "support/tensors.hpp"

#include <cstdint>

namespace lacuna::test::huge {

template <class T>
using Table = Kokkos::View<T**, Kokkos::LayoutRight, Memory>;

constexpr std::int64_t rows = 65537;
constexpr std::int64_t cols = 32768;
constexpr std::int64_t size = rows * cols;

/// Has a period that no power of two is a multiple of.
struct Sawtooth {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return static_cast<int>(i % 101); }
  static std::int64_t sum_below(std::int64_t end) {
    return end / 101 * 5050 + end % 101 * (end % 101 - 1) / 2;
  }
};

struct Mirrored {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const { return rows - 1 - row; }
};

struct MirroredSawtooth {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    return factor * Sawtooth{}(Mirrored{}(i / cols) * cols + i % cols);
  }
  int factor;
};

template <class T, class ValueAt>
Table<T> table(std::int64_t height, std::int64_t width, const ValueAt& value_at) {
  auto view = detail::allocate_view<Table<T>>(Exec(), "test::table", height, width);
  detail::generate(Exec(), "test::fill", view.data(), height * width, value_at);
  return view;
}

TEST(HugeTensors, AreGathered) {
  const auto output = gather_nd<2>(Exec(), table<std::int8_t>(rows, cols, Sawtooth{}),
                                   table<int>(rows, 1, Mirrored{}));
  EXPECT_EQ(differences(output.data(), size, MirroredSawtooth{1}), 0);
}

TEST(HugeTensors, AreGatheredByAsManyTuples) {
  const auto output =
      gather_nd<2>(Exec(), table<std::int8_t>(101, 1, Sawtooth{}), table<int>(size, 1, Sawtooth{}));
  EXPECT_EQ(differences(output.data(), size, Sawtooth{}), 0);
}

TEST(HugeTensors, AreScattered) {
  const auto updates = table<int>(rows, cols, Sawtooth{});
  const auto indices = table<int>(rows, 1, Mirrored{});
  const auto target = scatter_nd(Exec(), indices, updates, {rows, cols});
  EXPECT_EQ(differences(target.data(), size, MirroredSawtooth{1}), 0);
  scatter_nd(Exec(), indices, updates, target, Combine::add, SumOrder::any);
  EXPECT_EQ(differences(target.data(), size, MirroredSawtooth{2}), 0);
  scatter_nd(Exec(), indices, updates, target, Combine::update);
  EXPECT_EQ(differences(target.data(), size, MirroredSawtooth{1}), 0);
}

struct Step {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return i < at ? 1 : 2; }
  std::int64_t at;
};

TEST(HugeTensors, AreReducedAlongEitherAxisAndAlongAll) {
  const auto x = table<int>(rows, cols, Sawtooth{});
  const auto sum = [](std::int64_t begin, std::int64_t end) {
    return static_cast<int>(Sawtooth::sum_below(end) - Sawtooth::sum_below(begin));
  };
  const auto sums = [](const auto& input, const Indices& boundaries, int axis) {
    return to_host(
        reduce_slice<Reduction::sum>(Exec(), input, to_device<std::int64_t>(boundaries), axis));
  };
  EXPECT_EQ(sums(x, {0, cols}, 1).back(), sum(size - cols, size));
  EXPECT_EQ(sums(x, {0, rows - 2, rows}, 0).back(),
            Sawtooth{}(size - 1) + Sawtooth{}(size - 1 - cols));
  const Array<int> flat(x.data(), size);
  for (const std::int64_t first : {0, 3}) {
    EXPECT_EQ(sums(flat, {first, size - 9, size}, 0),
              (std::vector{sum(first, size - 9), sum(size - 9, size)}));
  }

  reduce_slice_grad<Reduction::sum>(Exec(), flat,
                                    to_device<std::int64_t>(Indices{0, size - 9, size}), 0,
                                    to_device<int>(Indices{1, 2}), flat);
  EXPECT_EQ(differences(flat.data(), size, Step{size - 9}), 0);
}

struct IsMisplaced {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const std::int64_t row = pairs(0, i);
    const std::int64_t column = pairs(1, i);
    return column < 0 || column > row || row * (row + 1) / 2 + column != i;
  }
  Table<int> pairs;
};

TEST(HugeTensors, ListTheCellsOfATriangle) {
  const Table<int> pairs = tril_indices<int>(Exec(), 65536);
  ASSERT_EQ(pairs.extent(1), 2147516416U);
  EXPECT_EQ(detail::reduce_indices<Memory>(Exec(), "test::compare", detail::extent_of(pairs, 1),
                                           experimental::Sum<std::int64_t>{}, IsMisplaced{pairs}),
            0);
}

}  // namespace lacuna::test::huge
