#include <harness/cases.hpp>
#include <harness/random.hpp>

#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/row_indices.hpp>
#include <lacuna/sparse/scale.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

namespace lacuna::bench {
namespace shuffling {

/// Steps through an array by a stride that shares no factor with its size.
template <class T>
struct ReadScattered {
  KOKKOS_FUNCTION T operator()(std::int64_t i) const { return from[i * stride % size]; }
  const T* from;
  std::int64_t size;
  std::int64_t stride;
};

template <class View>
Array<typename View::non_const_value_type> scattered(const View& view) {
  using T = typename View::non_const_value_type;
  const std::int64_t size = detail::extent_of(view);
  // The golden ratio keeps neighbours, and neighbours' neighbours, far apart.
  auto stride = static_cast<std::int64_t>(0.6180339887 * static_cast<double>(size));
  while (std::gcd(stride, size) > 1) ++stride;
  auto result = uninitialised<T>(size);
  detail::generate(Exec(), "bench::scatter", result.data(), size,
                   ReadScattered<T>{view.data(), size, stride});
  return result;
}

}  // namespace shuffling

namespace {

std::vector<int> expected_rows(const Matrix& a) {
  const auto offsets = to_host(a.pattern().offsets());
  std::vector<int> rows(a.nnz());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    std::fill(rows.begin() + offsets[row], rows.begin() + offsets[row + 1], row);
  }
  return rows;
}

bool same_contents(const Matrix& a, const Matrix& b) {
  return to_host(a.pattern().offsets()) == to_host(b.pattern().offsets()) &&
         to_host(a.pattern().columns()) == to_host(b.pattern().columns()) &&
         to_host(a.values()) == to_host(b.values());
}

template <class FactorAt>
bool is_scaled(const Matrix& a, const Matrix& b, const FactorAt& factor_at) {
  auto expected = to_host(a.values());
  for (std::size_t k = 0; k < expected.size(); ++k) expected[k] *= factor_at(k);
  return to_host(b.values()) == expected;
}

Job scale_by_scalar(const Matrix& a) {
  const Matrix b(Exec(), a.pattern());
  return {bytes_of(a.values(), b.values()), static_cast<double>(a.nnz()),
          [=] { scale(Exec(), 0.3F, a, b); },
          [=] { return is_scaled(a, b, [](std::size_t /*k*/) { return 0.3F; }); }};
}

Job scale_by_member(const Matrix& a) {
  std::vector<float> factors(a.shape().batch());
  std::iota(factors.begin(), factors.end(), 2);
  const auto alpha = test::to_device<float>(factors);
  const Matrix b(Exec(), a.pattern());
  return {bytes_of(alpha, a.values(), b.values()), static_cast<double>(a.nnz()),
          [=] { scale(Exec(), alpha, a, b); },
          [=] {
            const auto rows = expected_rows(a);
            return is_scaled(a, b,
                             [&](std::size_t k) { return factors[rows[k] / a.shape().rows()]; });
          }};
}

Job csr_to_coo(const Matrix& a) {
  const auto rows = uninitialised<int>(a.nnz());
  return {bytes_of(a.pattern().offsets(), rows), static_cast<double>(a.nnz()),
          [=] { expand_rows(Exec(), a.pattern(), rows); },
          [=] { return to_host(rows) == expected_rows(a); }};
}

Job sorted_coo_to_csr(const Matrix& a) {
  const auto rows = to_coo(Exec(), a).rows();
  const auto offsets = uninitialised<int>(a.shape().stacked_rows() + 1);
  return {bytes_of(rows, offsets), static_cast<double>(a.nnz()),
          [=] { compress_rows(Exec(), rows, offsets, Assume::canonical); },
          [=] { return to_host(offsets) == to_host(a.pattern().offsets()); }};
}

CooMatrix<float> shuffled_coo(const Matrix& a) {
  using shuffling::scattered;
  const auto coo = to_coo(Exec(), a);
  return {a.shape(), scattered(coo.rows()), scattered(coo.columns()), scattered(coo.values())};
}

Job shuffled_coo_to_csr(const Matrix& a) {
  const auto coo = shuffled_coo(a);
  const auto workspace = std::make_shared<Workspace<>>();
  const auto result = std::make_shared<Matrix>();
  return {bytes_of(coo.rows(), a.pattern().offsets()) + 2 * bytes_of(coo.columns(), coo.values()),
          static_cast<double>(a.nnz()), [=] { *result = to_csr(Exec(), coo, *workspace); },
          [=] { return same_contents(*result, a); }};
}

}  // namespace

void add_conversion_rows(Rows& rows, const Cases& cases) {
  const auto add = [&](const char* op, Job (*prepare)(const Matrix&)) {
    for (const Case& matrix : cases) add_row(rows, op, matrix, "lacuna", prepare);
  };
  add("scale", scale_by_scalar);
  add("scale_by_member", scale_by_member);
  add("csr_to_coo", csr_to_coo);
  add("sorted_coo_to_csr", sorted_coo_to_csr);
  add("shuffled_coo_to_csr", shuffled_coo_to_csr);
}

}  // namespace lacuna::bench
