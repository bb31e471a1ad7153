#pragma once

// The shapes that gather_nd and scatter_nd share:
//
//     indexed   [batch..., coordinates..., slice...]    params, or the target
//     indices   [batch..., tuples..., depth]
//     listed    [batch..., tuples..., slice...]         the result, or the updates

#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/error.hpp>
#include <lacuna/index/batch_dims.hpp>

#include <cstdint>

namespace lacuna::detail {

class Indexing {
 public:
  /// Throws ShapeError, ArgumentError.
  Indexing(const char* op, const char* name, const Axes& indexed, const Axes& indices,
           BatchDims batch_dims)
      : op_(op),
        indexed_(indexed),
        tuples_(indices.first(indices.rank() - 1)),
        coordinates_(indices[indices.rank() - 1]),
        batch_(batch_dims.count()) {
    if (batch_ < 0 || batch_ > min(tuples_.rank(), indexed.rank())) {
      throw ArgumentError(message(op, "BatchDims is ", batch_, " but ", name, " is ",
                                  indexed.to_string(), " and indices is ", indices.to_string()));
    }
    require_extents(op, "the batch of indices", tuples_.first(batch_), indexed.first(batch_), name);
    if (coordinates_.extent > indexed.rank() - batch_) {
      throw ShapeError(message(op, "indices has tuples of depth ", coordinates_.extent, " but ",
                               name, " has ", indexed.rank() - batch_, " axes to index"));
    }
    if (count() > 0 && indexed.size() == 0) {
      throw ShapeError(message(op, name, " is ", indexed.to_string(),
                               ", which is empty, but indices is ", indices.to_string()));
    }
  }

  const char* op() const { return op_; }
  int batch() const { return batch_; }
  int depth() const { return static_cast<int>(coordinates_.extent); }
  std::int64_t count() const { return tuples_.size(); }

  /// The axes of the indices: all but the last, and the stride of that.
  const Axes& tuples() const { return tuples_; }
  std::int64_t coordinate_stride() const { return coordinates_.stride; }

  /// The axes of the indexed tensor that pick a slice, and those within one.
  Axes picking() const { return indexed_.first(batch_ + depth()); }
  Axes slice() const { return indexed_.from(batch_ + depth()); }

  Axes listed_shape() const { return tuples_ + slice(); }

  void require_listed(const char* name, const Axes& listed) const {
    require_extents(op_, name, listed, listed_shape(), "a slice for each tuple");
  }

 private:
  const char* op_;
  Axes indexed_;
  Axes tuples_;
  Axis coordinates_;
  int batch_;
};

}  // namespace lacuna::detail
