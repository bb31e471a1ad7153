#pragma once

// Edge features add `e = W a` to each entry's key and value, and `e` is never formed:
//
//     q . (k + e) = q . k + (transpose(W) q) . a          sum(p (v + e)) = sum(p v) + W sum(p a)
//
// The passes take the small dot products as terms, and record the weights for the small sums.

#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/sparse/detail/attention/arguments.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>
#include <lacuna/sparse/detail/attention/edge_sums.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail::attention_impl {

/// The steps before and after the passes of one call. It takes all its scratch at once.
template <class Exec, class Scalar, class Pattern>
class EdgeSteps {
  using Real = Accumulator<Scalar>;
  using MemorySpace = typename Pattern::memory_space;
  static constexpr const char* label = "lacuna::attention::edges";

 public:
  /// `count` is the number of sides that have dot products.
  EdgeSteps(const Exec& exec, const Problem<Scalar, Pattern>& problem, int count,
            Scratch<Exec, MemorySpace>& scratch)
      : exec_(exec),
        problem_(problem),
        count_(count),
        projection_{layout_of(problem), Divider(packs_of(problem.q)), nullptr},
        entries_{projection_, Stacking(problem.q.row.extent, problem.q.head.extent), nullptr,
                 problem.pattern.nnz()},
        rows_(experimental::rows_of(problem.pattern).repeated(problem.sets())) {
    const std::int64_t scores = problem.sets() * entries_.entries;
    projection_.matrix = scratch.template take<Quad<Real>>(projection_.matrix_size());
    entries_.features = scratch.template take<Quad<Real>>(entries_.entries * quads());
    for (int side = 0; side < count; ++side)
      coefficients_[side] = scratch.template take<Quad<Real>>(projection_.size());
    terms_ = scratch.template take<Real>(count * scores);
    recorded_ = scratch.template take<Real>(scores);
    pieces_ = scratch.set_aside(
        scratch_bytes<Real>(CutTotals<Real>::count(vector_rows(), quads() * quad_size)));
    if (count == sides)
      parts_ = scratch.template take<Quad<Real>>(runs() * projection_.matrix_size());
  }

  Variation<Real> variation() const { return {1, terms_, count_, recorded_, entries_.entries}; }

  /// From `q`, and going back also from `dout`.
  void find_terms(const Dense<const Scalar> (&own)[sides]) const {
    const auto& given = *problem_.edges;
    for_each_index(exec_, label, projection_.matrix_size(),
                   StageMatrix<Scalar>{projection_, matrix_of(given)}, short_loop);
    generate(
        exec_, label, reinterpret_cast<Real*>(entries_.features),
        entries_.entries * quads() * quad_size,
        StageFeatures<Scalar>{strided(given.features), columns(), Divider(quads() * quad_size)});
    for (int side = 0; side < count_; ++side) {
      const Contract<Scalar> contract{projection_, own[side], coefficients_[side]};
      for_each_index(exec_, "lacuna::attention::edge_contract", contract.count(), contract);
    }
    experimental::for_each_entry(
        exec_, "lacuna::attention::edge_terms", rows_,
        FindTerms<Real>{entries_, {coefficients_[0], coefficients_[1]}, count_, terms_});
  }

  /// After the forward pass, which has recorded the scores.
  void add_to_output(const Dense<RowStatistics<Real>>& statistics, const Dense<Scalar>& out) {
    sum(key_side, recorded_, statistics, problem_.dropout.factor);
    expand(out);
  }

  /// After the backward passes, which have recorded the probabilities.
  void add_gradients(const Dense<const Scalar> (&own)[sides], const Real* dscores,
                     const Dense<Scalar>& dq, const EdgeArrays<Scalar>& wanted) {
    if (wanted.features.data) {
      experimental::for_each_entry(exec_, "lacuna::attention_grad::edge_features",
                                   rows_.repeated(static_cast<int>(quads())),
                                   FeatureGradient<Scalar>{entries_,
                                                           {dscores, recorded_},
                                                           {coefficients_[0], coefficients_[1]},
                                                           problem_.scale,
                                                           static_cast<int>(problem_.copies()),
                                                           strided(wanted.features),
                                                           columns()});
    }
    sum(key_side, dscores, {}, problem_.scale);
    expand(dq);
    if (!wanted.weights.data && !wanted.offset.data) return;
    sum(value_side, recorded_, {}, 1);
    const std::int64_t size = projection_.matrix_size();
    for_each_index(
        exec_, "lacuna::attention_grad::edge_weights", runs() * size / Projection<Scalar>::features,
        SumOuterProducts<Scalar>{
            projection_, {own[0], own[1]}, {coefficients_[0], coefficients_[1]}, run(), parts_});
    for_each_index(exec_, label, size * quad_size,
                   DeliverMatrix<Scalar>{projection_, matrix_of(wanted), parts_, runs()});
  }

 private:
  static Coefficients layout_of(const Problem<Scalar, Pattern>& problem) {
    const auto& q = problem.q;
    return {Divider(problem.edges->features.axes[1].extent / quad_size + 1), Divider(q.head.extent),
            Divider(q.row.extent), q.member.extent * q.row.extent};
  }

  template <class T>
  static Strided<T, 2> strided(const Tensor<T>& tensor) {
    return {tensor.data, {tensor.axes[0].stride, tensor.axes[1].stride}};
  }
  template <class T>
  GivenMatrix<T> matrix_of(const EdgeArrays<T>& arrays) const {
    return {strided(arrays.weights),
            {arrays.offset.data, arrays.offset.axes[0].stride},
            columns(),
            problem_.q.feature.extent,
            static_cast<int>(problem_.group())};
  }

  std::int64_t columns() const { return problem_.edges->features.axes[1].extent; }
  std::int64_t quads() const { return projection_.quads.divisor(); }
  auto vector_rows() const { return rows_.for_vectors(quads() * quad_size); }

  /// The rows in one part of the gradient of `W`. A few hundred parts fill a GPU, and a CPU's
  /// cache holds a short run while all the packs and quads read it.
  std::int64_t run() const {
    return std::clamp<std::int64_t>(projection_.vectors / 256, 128, longest_plain_sum / 2);
  }
  std::int64_t runs() const { return divide_up(projection_.vectors, run()); }

  void sum(int side, const Real* weights, const Dense<RowStatistics<Real>>& statistics,
           Real factor) {
    sum_features(exec_, vector_rows(),
                 SumFeatures<Real>{{}, entries_, weights, statistics, factor, coefficients_[side]},
                 &pieces_);
  }

  void expand(const Dense<Scalar>& x) const {
    const Expand<Scalar> kernel{projection_, x, coefficients_[key_side]};
    for_each_index(exec_, "lacuna::attention::edge_expand", kernel.count(), kernel);
  }

  const Exec& exec_;
  const Problem<Scalar, Pattern>& problem_;
  int count_;
  Projection<Scalar> projection_;
  EntryFeatures<Real> entries_;
  experimental::RowPartition<typename Pattern::offset_type, MemorySpace> rows_;
  Quad<Real>* coefficients_[sides] = {};
  Real* terms_ = nullptr;
  Real* recorded_ = nullptr;
  Quad<Real>* parts_ = nullptr;
  Workspace<MemorySpace> pieces_;
};

}  // namespace lacuna::detail::attention_impl
