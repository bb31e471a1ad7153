#pragma once

namespace lacuna {

/// The matrices `alpha I + beta A`, which a solver forms only as it reads them.
template <class Alpha, class Beta, class Matrix>
struct Shifted {
  Alpha alpha;
  Beta beta;
  Matrix matrix;
};

/// Each of `alpha` and `beta` is a number, or a rank-1 View with one for each member. `a` is a
/// CsrMatrix or a dense View. If it has only one member, a View gives it several.
template <class Alpha, class Beta, class Matrix>
[[nodiscard]] Shifted<Alpha, Beta, Matrix> shifted(const Alpha& alpha, const Beta& beta,
                                                   const Matrix& a) {
  return {alpha, beta, a};
}

}  // namespace lacuna
