#include <harness/matrices.hpp>

#include <lacuna/io/detail/load.hpp>

#include <string>
#include <vector>

namespace lacuna::bench {

Matrix load_matrix(const std::string& path) {
  // Any file can be read as complex. Only the real parts are assembled, with compiled kernels.
  using Complex = Kokkos::complex<float>;
  const auto file = detail::open_matrix(path, {{}, detail::host_parallel_for<>, Storage::sparse});
  detail::require_csr_fits<Complex, int, int>(file->header());
  const auto coo = detail::load_coo<Complex, int>(Exec(), *file);
  std::vector<float> real_parts;
  real_parts.reserve(coo.nnz());
  for (const Complex& value : to_host(coo.values())) real_parts.push_back(value.real());
  return to_csr(Exec(), CooMatrix(coo.shape(), coo.rows(), coo.columns(),
                                  test::to_device<float>(real_parts)));
}

}  // namespace lacuna::bench
