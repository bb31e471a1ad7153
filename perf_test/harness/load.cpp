#include <harness/matrices.hpp>

#include <lacuna/io/read.hpp>
#include <lacuna/sparse/batch.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::bench {

Matrix load_matrix(const std::string& path) {
  // Any file can be read as complex, so one instantiation of the reader serves.
  const auto matrix = read_csr<Kokkos::complex<float>>(Exec(), path);
  std::vector<float> real_parts;
  real_parts.reserve(matrix.nnz());
  for (const auto& value : to_host(matrix.values())) real_parts.push_back(value.real());
  return {matrix.pattern(), test::to_device<float>(real_parts)};
}

Matrix load_batch(const std::string& path) {
  const Matrix member = load_matrix(path);
  const std::int64_t entries = on_gpu ? 12800000 : 3200000;
  const std::int64_t size = std::max({member.nnz(), member.shape().rows(), std::int64_t{1}});
  return stack(Exec(), std::vector<Matrix>(std::max<std::int64_t>(entries / size, 2), member));
}

}  // namespace lacuna::bench
