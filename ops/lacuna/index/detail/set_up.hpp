#pragma once

// What lets one set-up phase serve both a single call and a plan.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/base/tensor.hpp>

#include <any>
#include <cstdint>
#include <typeindex>
#include <utility>
#include <vector>

namespace lacuna::detail {

/// What a plan was made for: a View of indices, of any rank and type, and what they index.
class IndexInputs {
 public:
  /// `view` holds the View that `indices` was made from.
  template <class Index>
  IndexInputs(std::any view, const Tensor<const Index>& indices, const Axes& indexed)
      : owner_(std::move(view)),
        type_(typeid(Index)),
        data_(indices.data),
        axes_(indices.axes),
        indexed_(indexed) {}

  bool is_same_as(const IndexInputs& other) const {
    return type_ == other.type_ && data_ == other.data_ && axes_ == other.axes_ &&
           indexed_.has_extents_of(other.indexed_);
  }

 private:
  std::any owner_;
  std::type_index type_;
  const void* data_;
  Axes axes_;
  Axes indexed_;
};

}  // namespace lacuna::detail
