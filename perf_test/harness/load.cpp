#include <harness/matrices.hpp>

#include <lacuna/io/detail/load.hpp>

#include <string>
#include <vector>

#include <fstream>

namespace lacuna::bench {

Matrix load_matrix(const std::string& path) {
  // Any file can be read as complex. Only the real parts are assembled, with compiled kernels.
  using Complex = Kokkos::complex<float>;
  const auto file = detail::open_matrix(path, {{}, detail::host_parallel_for<>, Storage::sparse});
  detail::require_csr_fits<Complex, int, int>(file->header());
  const auto entries = detail::load_entries<Complex, int>(*file);
  std::vector<float> real_parts(entries.count);
  for (std::int64_t k = 0; k < entries.count; ++k) real_parts[k] = entries.values(k).real();
  const auto send = [&](const auto& indices) {
    return detail::send_from_host(Exec(), "bench::indices", indices, entries.count);
  };
  return to_csr(Exec(), CooMatrix(detail::shape_in(file->header()), send(entries.rows),
                                  send(entries.columns), test::to_device<float>(real_parts)));
}

void export_numbers(const std::string& path, const std::vector<int>& numbers) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(numbers.data()),
             static_cast<std::streamsize>(numbers.size() * sizeof(int)));
  file.close();
}

void export_pattern(const std::string& stem, const CsrPattern<>& pattern) {
  export_numbers(stem + ".offsets", to_host(pattern.offsets()));
  export_numbers(stem + ".columns", to_host(pattern.columns()));
}

}  // namespace lacuna::bench
