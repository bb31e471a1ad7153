#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/sparse/detail/attention/arguments.hpp>
#include <lacuna/sparse/detail/attention/set_up.hpp>
#include <lacuna/workspace.hpp>

#include <cmath>
#include <cstdint>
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

/// The scores of a graph attention network: `leaky_relu(scale * (q[i] + k[j]) + bias)`, where `q`
/// and `k` have one feature.
class AdditiveScores {
 public:
  /// Dot products.
  AdditiveScores() = default;
  /// Throws ArgumentError unless the slope is finite and not negative.
  explicit AdditiveScores(double negative_slope) : negative_slope_(negative_slope) {
    if (!std::isfinite(negative_slope) || std::signbit(negative_slope)) {
      throw ArgumentError(detail::message("AdditiveScores", "the slope is ", negative_slope,
                                          " but must be finite and not negative"));
    }
  }

  const std::optional<double>& negative_slope() const { return negative_slope_; }

 private:
  std::optional<double> negative_slope_;
};

/// Sets each probability to 0 with a chance of `rate`, and divides the others by `1 - rate`. The
/// choice follows from the seed and the entry's member, head, row and column.
class AttentionDropout {
 public:
  AttentionDropout() = default;
  /// Throws ArgumentError unless the rate is from 0 to 1.
  AttentionDropout(double rate, std::uint64_t seed) : rate_(rate), seed_(seed) {
    if (!(rate >= 0 && rate <= 1)) {
      throw ArgumentError(
          detail::message("AttentionDropout", "the rate is ", rate, " but must be from 0 to 1"));
    }
  }

  double rate() const { return rate_; }
  std::uint64_t seed() const { return seed_; }

 private:
  double rate_ = 0;
  std::uint64_t seed_ = 0;
};

namespace detail::attention_impl {

/// The Views of EdgeFeatures, or of their gradients.
template <class T, class MemorySpace>
class EdgeViews {
 public:
  using Matrix = Kokkos::View<T**, Kokkos::LayoutStride, MemorySpace>;
  using Vector = Kokkos::View<T*, Kokkos::LayoutStride, MemorySpace>;

  EdgeViews() = default;
  EdgeViews(std::optional<Matrix> features, std::optional<Matrix> weights,
            std::optional<Vector> offset)
      : features_(std::move(features)), weights_(std::move(weights)), offset_(std::move(offset)) {}

  bool has_features() const { return features_.has_value(); }
  auto arrays() const {
    const auto tensor = [](const auto& view) {
      return view ? tensor_of<T>(*view) : decltype(tensor_of<T>(*view)){};
    };
    using Element = std::remove_pointer_t<decltype(tensor(features_).data)>;
    return EdgeArrays<Element>{tensor(features_), tensor(weights_), tensor(offset_)};
  }

 private:
  std::optional<Matrix> features_;
  std::optional<Matrix> weights_;
  std::optional<Vector> offset_;
};

}  // namespace detail::attention_impl

/// Adds `weights * features[entry] + offset` to each entry's key and value. `features` is
/// `[entry][c]`. `weights` is `[head * feature][c]` and `offset` is `[head * feature]`, with the
/// heads of `k`.
template <class Scalar, class MemorySpace = detail::DefaultMemorySpace>
class EdgeFeatures : public detail::attention_impl::EdgeViews<const Scalar, MemorySpace> {
  using Views = detail::attention_impl::EdgeViews<const Scalar, MemorySpace>;

 public:
  EdgeFeatures() = default;
  EdgeFeatures(const typename Views::Matrix& features, const typename Views::Matrix& weights,
               const std::optional<typename Views::Vector>& offset = std::nullopt)
      : Views(features, weights, offset) {}
};

template <class Features, class... Others>
EdgeFeatures(const Features&, const Others&...)
    -> EdgeFeatures<typename Features::non_const_value_type, typename Features::memory_space>;

/// Receives the gradients of the EdgeFeatures. Those of the features and the offset may be
/// `std::nullopt`.
template <class Scalar, class MemorySpace = detail::DefaultMemorySpace>
class EdgeFeaturesGrad : public detail::attention_impl::EdgeViews<Scalar, MemorySpace> {
  using Views = detail::attention_impl::EdgeViews<Scalar, MemorySpace>;

 public:
  EdgeFeaturesGrad() = default;
  EdgeFeaturesGrad(const std::optional<typename Views::Matrix>& features,
                   const typename Views::Matrix& weights,
                   const std::optional<typename Views::Vector>& offset = std::nullopt)
      : Views(features, weights, offset) {}
};

template <class Features, class Weights, class... Others>
EdgeFeaturesGrad(const Features&, const Weights&, const Others&...)
    -> EdgeFeaturesGrad<typename Weights::value_type, typename Weights::memory_space>;

/// Keeps what both passes learn from a pattern: an order of its rows, their windows, and its
/// transpose. It serves any types, widths and heads, and is tuned for the call that fills it.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AttentionPlan : public detail::attention_impl::SetUpPlan<Ordinal, Offset, MemorySpace> {};

template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct AttentionOptions
    : detail::Options<AttentionScale, AttentionPrecision, AdditiveScores, AttentionDropout,
                      EdgeFeatures<Scalar, MemorySpace>,
                      AttentionBias<Scalar, Ordinal, Offset, MemorySpace>,
                      AttentionPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using AttentionOptions::Options::Options;
};

template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct AttentionGradOptions
    : detail::Options<AttentionScale, AttentionPrecision, AdditiveScores, AttentionDropout,
                      EdgeFeatures<Scalar, MemorySpace>,
                      AttentionBias<Scalar, Ordinal, Offset, MemorySpace>,
                      AttentionBiasGrad<Scalar, Ordinal, Offset, MemorySpace>,
                      EdgeFeaturesGrad<Scalar, MemorySpace>,
                      AttentionPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using AttentionGradOptions::Options::Options;
};

}  // namespace lacuna
