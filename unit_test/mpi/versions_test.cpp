// Both sides of each shim, on stand-ins, since one Tpetra reaches only one side.

#include <lacuna/tpetra/detail/versions.hpp>

#include <gtest/gtest.h>

#include <cstddef>

namespace lacuna::test {
namespace {

// NOLINTBEGIN(readability-identifier-naming): these are Tpetra's names.
struct MapOf13 {
  static std::size_t getNodeNumElements() { return 13; }
};

struct MapOf16 {
  static std::size_t getLocalNumElements() { return 16; }
};

class MatrixOf13 {
 public:
  double cached_norm() const { return frobNorm_; }

 protected:
  mutable double frobNorm_ = 2;
};

struct MatrixOf16 {};
// NOLINTEND(readability-identifier-naming)

TEST(TpetraVersions, LocalSizeTakesEitherName) {
  EXPECT_EQ(detail::distributed::local_size(MapOf13()), 13);
  EXPECT_EQ(detail::distributed::local_size(MapOf16()), 16);
}

TEST(TpetraVersions, ANormIsForgottenOnlyWhereOneIsKept) {
  const MatrixOf13 matrix;
  detail::distributed::forget_norm(matrix);
  EXPECT_EQ(matrix.cached_norm(), -1);
  // This need only compile.
  detail::distributed::forget_norm(MatrixOf16());
}

}  // namespace
}  // namespace lacuna::test
