#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/detail/attention/set_up.hpp>
#include <lacuna/workspace.hpp>

#include <optional>
#include <type_traits>

namespace lacuna {

/// What `q . k` is multiplied by. By default one over the root of the key width.
class AttentionScale {
 public:
  AttentionScale() = default;
  explicit AttentionScale(double factor) : factor_(factor) {}

  const std::optional<double>& factor() const { return factor_; }

 private:
  std::optional<double> factor_;
};

/// How floats may be multiplied. `tf32` lets a GPU's tensor cores round them to 11 bits first.
enum class AttentionPrecision { full, tf32 };

/// A matrix on the pattern whose values are added to the scores. It has one value set, or one for
/// each head. Minus infinity masks an entry.
template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AttentionBias {
 public:
  using Matrix = CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>;

  AttentionBias() = default;
  explicit AttentionBias(const Matrix& bias) : matrix_(bias) {}

  const std::optional<Matrix>& matrix() const { return matrix_; }

 private:
  std::optional<Matrix> matrix_;
};

template <class Scalar, class... Types>
AttentionBias(const CsrMatrix<Scalar, Types...>&)
    -> AttentionBias<std::remove_const_t<Scalar>, Types...>;

/// A matrix on the pattern that receives the gradient of the bias, which is that of the scores. It
/// is summed over the heads if it has one value set, and over the members that share the pattern.
template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AttentionBiasGrad {
 public:
  AttentionBiasGrad() = default;
  explicit AttentionBiasGrad(const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& gradient)
      : matrix_(gradient) {}

  const std::optional<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>& matrix() const {
    return matrix_;
  }

 private:
  std::optional<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>> matrix_;
};

/// Keeps what both passes learn from a pattern: an order of its rows, their windows, and its
/// transpose. It serves any types, widths and heads, and is tuned for the call that fills it.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AttentionPlan : public detail::attention_impl::SetUpPlan<Ordinal, Offset, MemorySpace> {};

template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct AttentionOptions
    : detail::Options<AttentionScale, AttentionPrecision,
                      AttentionBias<Scalar, Ordinal, Offset, MemorySpace>,
                      AttentionPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using AttentionOptions::Options::Options;
};

template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct AttentionGradOptions
    : detail::Options<AttentionScale, AttentionPrecision,
                      AttentionBias<Scalar, Ordinal, Offset, MemorySpace>,
                      AttentionBiasGrad<Scalar, Ordinal, Offset, MemorySpace>,
                      AttentionPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using AttentionGradOptions::Options::Options;
};

}  // namespace lacuna
