#include <harness/cases.hpp>

#include <lacuna/index/triangle_indices.hpp>

#include <cstdint>
#include <memory>
#include <string>

namespace lacuna::bench {
namespace triangle {

constexpr std::int64_t side = on_gpu ? 16384 : 4096;
constexpr std::int64_t count = side * (side + 1) / 2;

using Pairs = Kokkos::View<std::int64_t**, Kokkos::LayoutRight, Memory>;

/// The usual square root for each pair, which is exact at this size.
struct ThreadPerPair {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const double root = detail::math::sqrt(8 * static_cast<double>(i) + 1);
    const auto row = static_cast<std::int64_t>((root - 1) / 2);
    pairs(0, i) = row;
    pairs(1, i) = i - row * (row + 1) / 2;
  }
  Pairs pairs;
};

Job lower_triangle(void (*write)(Pairs&)) {
  const auto pairs =
      std::make_shared<Pairs>(detail::allocate_view<Pairs>(Exec(), "bench::pairs", 2, count));
  const auto is_right = [=] {
    const auto host = to_host(*pairs);
    std::int64_t i = 0;
    for (std::int64_t row = 0; row < side; ++row) {
      for (std::int64_t column = 0; column <= row; ++column, ++i) {
        if (host[i] != row || host[count + i] != column) return false;
      }
    }
    return true;
  };
  return {bytes_of(*pairs), static_cast<double>(count), [=] { write(*pairs); }, is_right};
}

void into_given(Pairs& pairs) { tril_indices(Exec(), side, side, 0, pairs); }
void into_new(Pairs& pairs) { pairs = tril_indices(Exec(), side); }
void plainly(Pairs& pairs) {
  detail::for_each_index(Exec(), "bench::plain", count, ThreadPerPair{pairs});
}

void add_all_rows(Rows& rows) {
  const std::string name = detail::concat("tril_indices/", side, "/");
  rows.push_back({name + "lacuna", [] { return lower_triangle(into_given); }});
  rows.push_back({name + "lacuna_allocating", [] { return lower_triangle(into_new); }});
  rows.push_back({name + "parallel_for", [] { return lower_triangle(plainly); }});
}

}  // namespace triangle

void add_triangle_rows(Rows& rows) { triangle::add_all_rows(rows); }

}  // namespace lacuna::bench
