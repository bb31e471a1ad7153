#pragma once

#include <lacuna/detail/base/plan.hpp>
#include <lacuna/tpetra/detail/set_up.hpp>

#include <cstdint>
#include <memory>

namespace lacuna::tpetra {

/// Keeps, for every operator on one graph, its checked local pattern, that pattern's transpose and
/// windows, the halo's multivectors, and the scratch of calls that have no workspace.
///
/// It keeps the graph alive, whose indices must not change, and holds none of Tpetra's Views. It
/// can be moved but not copied.
template <class Matrix = Tpetra::CrsMatrix<>>
class Plan : public detail::Plan<detail::distributed::GraphState<Matrix>,
                                 std::unique_ptr<detail::distributed::SetUp<Matrix>>> {};

/// A call adds to it the bytes of multivector rows that this rank exchanges with the others.
struct Traffic {
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_received = 0;
};

/// How many heads share attention's multivectors. Each has an equal block of columns.
class Heads {
 public:
  Heads() = default;
  explicit Heads(int count) : count_(count) {}

  int count() const { return count_; }

 private:
  int count_ = 1;
};

/// Refers to a matrix on the graph whose values are added to every head's scores.
template <class Matrix>
class AttentionBias {
 public:
  AttentionBias() = default;
  explicit AttentionBias(const Matrix& bias) : matrix_(&bias) {}

  const Matrix* matrix() const { return matrix_; }

 private:
  const Matrix* matrix_ = nullptr;
};

/// Refers to a matrix on the graph that receives the gradient of the bias, summed over the heads.
template <class Matrix>
class AttentionBiasGrad {
 public:
  AttentionBiasGrad() = default;
  explicit AttentionBiasGrad(Matrix& gradient) : matrix_(&gradient) {}

  Matrix* matrix() const { return matrix_; }

 private:
  Matrix* matrix_ = nullptr;
};

}  // namespace lacuna::tpetra
