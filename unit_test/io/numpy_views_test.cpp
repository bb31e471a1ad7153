#include <io/matrices.hpp>
#include <io/npy_bytes.hpp>

#include <lacuna/io/write.hpp>

#include <numeric>

namespace lacuna::test {
namespace {

using Extents = std::vector<std::int64_t>;

std::vector<int> counting(int size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Whether element (i, j, k) is `i * steps[0] + j * steps[1] + k * steps[2]`.
template <class View>
bool counts_in_steps(const View& view, const Extents& steps) {
  const auto memory = to_host(view);
  const Extents extents = detail::all_extents(view);
  const Extents strides = detail::all_strides(view);
  bool same = !memory.empty();
  for (std::int64_t i = 0; i < extents[0]; ++i) {
    for (std::int64_t j = 0; j < extents[1]; ++j) {
      for (std::int64_t k = 0; k < extents[2]; ++k) {
        same &= memory[i * strides[0] + j * strides[1] + k * strides[2]] ==
                i * steps[0] + j * steps[1] + k * steps[2];
      }
    }
  }
  return same;
}

class NumpyFiles : public testing::Test {
 protected:
  /// The path of a file that holds `data`.
  template <class Data>
  std::string written(const char* name, const Data& data, const WriteOptions& options = {}) const {
    write_matrix(Exec(), scratch_.path(name), data, options);
    return scratch_.path(name);
  }

  std::string file(const std::string& bytes) const { return scratch_.file(bytes, "in.npy"); }
  bool wrote_nothing() const { return scratch_.names().empty(); }

 private:
  Scratch scratch_;
};

TEST_F(NumpyFiles, EitherOrderFillsAView) {
  // More than one block of the reader.
  const std::string data = packed(counting(70 * 61 * 67));
  const auto c_order = read_dense<int, 3>(Exec(), file(npy("<i4", "70, 61, 67", data)));
  EXPECT_EQ(detail::all_extents(c_order), (Extents{70, 61, 67}));
  EXPECT_TRUE(counts_in_steps(c_order, {61 * 67, 67, 1}));
  const auto fortran = read_dense<int, 3>(Exec(), file(npy("<i4", "70, 61, 67", data, "True")));
  EXPECT_TRUE(counts_in_steps(fortran, {1, 70, 70 * 61}));
}

TEST_F(NumpyFiles, TheRankMustMatchButForVectorsAndColumns) {
  const std::string data = packed(counting(4));
  EXPECT_EQ(to_host(read_dense<int, 1>(Exec(), file(npy("<i4", "4, 1", data)))), counting(4));
  const auto column = read_dense<int>(Exec(), file(npy("<i4", "4,", data)));
  EXPECT_EQ(detail::all_extents(column), (Extents{4, 1}));
  const auto sparse =
      read_dense<int, 1>(Exec(), file(mtx("coordinate integer general", "3 1 2\n3 1 2\n2 1 1\n")));
  EXPECT_EQ(to_host(sparse), counting(3));
  EXPECT_TRUE(
      refuses<ShapeError>([&] { (void)read_dense<int, 1>(Exec(), file(npy("<i4", "2, 2", data))); },
                          "is 2 x 2, which has rank 2, but rank 1 is needed"));
  EXPECT_TRUE(
      refuses<ShapeError>([&] { (void)read_dense<int>(Exec(), file(npy("<i4", "1, 2, 2", data))); },
                          "which has rank 3"));
}

TEST_F(NumpyFiles, LeadingAxesMakeABatch) {
  const auto batch = read_csr<int>(Exec(), file(npy("<i4", "2, 2, 1, 1", packed(counting(4)))));
  EXPECT_EQ(batch.shape(), Shape(4, 1, 1));
  EXPECT_EQ(to_host(batch.values()), counting(4));
}

TEST_F(NumpyFiles, AViewIsWrittenAsNumpyWouldWriteIt) {
  std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': (3,), }";
  header.resize(117, ' ');
  EXPECT_EQ(contents(written("out.npy", to_device<int>(counting(3)))),
            npy_with_header(header + "\n", packed(counting(3))));
}

TEST_F(NumpyFiles, EveryLayoutAndRankReadsBack) {
  const auto data = to_device<int>(counting(20 * 30 * 40));
  const Kokkos::View<const int***, Kokkos::LayoutLeft, Memory> left(data.data(), 20, 30, 40);
  const Kokkos::View<const int***, Kokkos::LayoutRight, Memory> right(data.data(), 20, 30, 40);
  const auto again = [&](const auto& view) {
    return read_dense<int, 3>(Exec(), written("out.npy", view));
  };
  EXPECT_TRUE(counts_in_steps(again(left), {1, 20, 600}));
  EXPECT_TRUE(counts_in_steps(again(right), {1200, 40, 1}));
  const auto part = again(Kokkos::subview(right, Kokkos::ALL, std::pair(0, 29), std::pair(0, 33)));
  EXPECT_EQ(detail::all_extents(part), (Extents{20, 29, 33}));
  EXPECT_TRUE(counts_in_steps(part, {1200, 40, 1}));

  const Kokkos::View<const int, Memory> scalar(data.data() + 7);
  EXPECT_EQ(to_host(read_dense<int, 0>(Exec(), written("out.npy", scalar))), std::vector<int>{7});
  const Kokkos::View<const int**, Memory> empty(data.data(), 0, 5);
  EXPECT_EQ(read_info(written("out.npy", empty)).extents, (Extents{0, 5}));
}

TEST_F(NumpyFiles, AViewThatWasNeverAllocatedIsRefused) {
  EXPECT_TRUE(refuses<ArgumentError>([&] { written("out.npy", Kokkos::View<double[3]>()); },
                                     "matrix is not allocated"));
}

TEST_F(NumpyFiles, AFieldChangesTheTypeIfNothingIsLost) {
  const auto numbers = to_device<int>(counting(3));
  const std::string path = written("out.npy", numbers, Field::real);
  EXPECT_TRUE(contains(contents(path), "f8'"));
  EXPECT_EQ(to_host(read_dense<int, 1>(Exec(), path)), counting(3));
  const auto half = to_device<float>(std::vector<float>{0.5F});
  EXPECT_TRUE(refuses<ArgumentError>([&] { written("out.npy", half, Field::integer); }, "0.5"));
}

Matrix<int> batch_of_two() {
  const auto array = [](const std::vector<int>& numbers) { return to_device<int>(numbers); };
  const CsrPattern pattern(Exec(), Shape(2, 2, 3), array({0, 2, 2, 2, 3}), array({0, 2, 1}));
  return {pattern, array({5, 0, 7})};
}

TEST_F(NumpyFiles, WhatAFormatCannotHoldIsRefused) {
  const auto dense = to_device<int>(counting(1));
  const Matrix<int> sparse;
  const Kokkos::View<const int***, Memory> cube(dense.data(), 1, 1, 1);
  EXPECT_TRUE(refuses<ArgumentError>([&] { written("a.npy", sparse); }, "an .npy file is dense"));
  EXPECT_TRUE(refuses<ArgumentError>([&] { written("a.npz", dense); }, "an .npz file is sparse"));
  EXPECT_TRUE(refuses<ArgumentError>([&] { written("a.npy", dense, Symmetry::symmetric); },
                                     "only a Matrix Market"));
  EXPECT_TRUE(
      refuses<ArgumentError>([&] { written("a.mtx", sparse, SparseFormat::csc); }, "only an .npz"));
  EXPECT_TRUE(refuses<ShapeError>([&] { written("a.mtx", cube); }, "write an .npy file"));
  EXPECT_TRUE(refuses<ShapeError>([&] { written("a.npz", batch_of_two(), SparseFormat::csr); },
                                  "a batch of 2"));
  EXPECT_TRUE(refuses([&] { written("a.h5", sparse); }, "does not write .h5 files"));
  EXPECT_TRUE(refuses([&] { written("a.npz.gz", sparse); }, "compressed already"));
  EXPECT_TRUE(wrote_nothing());
}

#ifdef LACUNA_ENABLE_LIBARCHIVE

TEST_F(NumpyFiles, EverySparseFormatReadsBack) {
  // More than one block of the reader.
  const auto large =
      read_csr<int>(Exec(), file(npy("<i4", "700, 401", packed(counting(700 * 401)))));
  const auto gappy =
      csr_from<int>(mtx("coordinate integer general", "4 5 3\n2 4 1\n2 1 0\n3 1 -2\n"));
  for (const Matrix<int>& matrix : {large, gappy, Matrix<int>()}) {
    for (const SparseFormat format : {SparseFormat::csr, SparseFormat::csc, SparseFormat::coo}) {
      const auto again = read_csr<int>(Exec(), written("out.npz", matrix, format));
      EXPECT_EQ(again.shape(), matrix.shape());
      EXPECT_TRUE(triplets(again) == triplets(matrix));
    }
  }
}

TEST_F(NumpyFiles, ABatchReadsBack) {
  const std::string path = written("out.npz", batch_of_two());
  const auto again = read_csr<int>(Exec(), path);
  EXPECT_EQ(again.shape(), Shape(2, 2, 3));
  EXPECT_EQ(triplets(again), (Triplets<int>{{0, 0, 5}, {0, 2, 0}, {3, 1, 7}}));
  const auto dense = read_dense<int, 3>(Exec(), path);
  EXPECT_EQ(to_host(read_csr<int>(Exec(), written("out.npy", dense)).values()),
            (std::vector<int>{5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 0}));
}

#endif

}  // namespace
}  // namespace lacuna::test
