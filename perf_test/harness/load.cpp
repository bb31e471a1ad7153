#include <harness/matrices.hpp>

#include <lacuna/io/read.hpp>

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

}  // namespace lacuna::bench
