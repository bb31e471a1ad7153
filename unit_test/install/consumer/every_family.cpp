// Calls every family from the compiled library, beside kernels that come from the headers.

#include <lacuna/lacuna.hpp>

#include <cstdio>
#include <fstream>

bool check_blas();
bool check_graph();
bool check_index();
bool check_linalg();
bool check_nn();
bool check_sparse();
bool check_other_types();

namespace {

bool check_files() {
  const Kokkos::DefaultExecutionSpace exec;
  std::ofstream("sparse.mtx") << "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 7\n";
  lacuna::write_matrix(exec, "again.mtx", lacuna::read_csr<float>(exec, "sparse.mtx"));
  lacuna::write_matrix(exec, "dense.npy", lacuna::read_dense<float>(exec, "again.mtx"));
  const auto dense = Kokkos::create_mirror_view_and_copy(
      Kokkos::HostSpace(), lacuna::read_dense<float>(exec, "dense.npy"));
  return dense.size() == 2 && dense(0, 0) == 0 && dense(0, 1) == 7;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  int failures = 0;
  const auto check = [&](const char* name, bool is_right) {
    if (is_right) return;
    std::printf("%s: wrong result\n", name);
    ++failures;
  };
  check("blas", check_blas());
  check("files", check_files());
  check("graph", check_graph());
  check("index", check_index());
  check("linalg", check_linalg());
  check("nn", check_nn());
  check("sparse", check_sparse());
  check("other types", check_other_types());
  return failures;
}
