#pragma once

// Checks on Tpetra's objects.

#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/tpetra/detail/types.hpp>
#include <lacuna/tpetra/detail/versions.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace lacuna::detail::distributed {

template <class Vectors>
std::int64_t width_of(const Vectors& vectors) {
  return static_cast<std::int64_t>(vectors.getNumVectors());
}

/// Collective the first time that a map is asked, and every rank gets the same answer.
template <class Map>
void require_one_owner(const char* op, const char* name, const Map& map) {
  // Tpetra counts a map without indices as replicated.
  if (map.getGlobalNumElements() > 0 && !map.isOneToOne()) {
    throw ArgumentError(message(op, "the ", name, " map overlaps; each index must have one owner"));
  }
}

/// For a matrix or a graph. With gaps in its storage, Tpetra hands out a packed copy.
template <class Sparse>
void require_complete(const char* op, const char* name, const Sparse& sparse) {
  if (!sparse.isFillComplete()) throw ArgumentError(message(op, name, " needs fillComplete"));
  if (local_size(*sparse.getRowMap()) > 0 && !sparse.isStorageOptimized()) {
    throw ArgumentError(message(op, name, " needs fillComplete with \"Optimize Storage\" left on"));
  }
}

/// The View of a subset of columns would show all of them.
template <class Vectors>
void require_constant_stride(const char* op, const char* name, const Vectors& vectors) {
  if (!vectors.isConstantStride()) {
    throw ArgumentError(
        message(op, name, " has no constant stride; take a range of columns, or a deep copy"));
  }
}

/// The rows of a multivector go with the graph's rows, or with its columns.
enum class Side { row, domain };

/// Checks one rank's arguments, inputs first. It keeps their addresses, and none of their Views.
template <class Matrix>
class Checks {
 public:
  using Vectors = VectorsOf<Matrix>;

  Checks(const char* op, const GraphOf<Matrix>& graph) : op_(op), graph_(graph) {}

  void input(const char* name, const Vectors& vectors, Side side, std::int64_t width) {
    require_constant_stride(op_, name, vectors);
    shapes_.emplace_back(name, Shape(local_size(*vectors.getMap()), width_of(vectors)));
    const auto check = [&] {
      require_map(name, *vectors.getMap(), side);
      require_axis(op_, name, "columns", width_of(vectors), width);
    };
    explain_shape_error(check, [&] { return local_shapes(); });
    const auto view = vectors.getLocalViewDevice(Tpetra::Access::ReadOnly);
    seen_.push_back({name, {view.data(), {}, axis_of(view, 0), {}, axis_of(view, 1)}});
  }

  void input(const char* name, const Matrix& matrix) {
    require_complete(op_, name, matrix);
    if (matrix.getCrsGraph().get() != graph_.get()) {
      throw ArgumentError(
          message(op_, name, " must share the graph; build it as CrsMatrix(a.getCrsGraph())"));
    }
    const auto values = matrix.getLocalMatrixDevice().values;
    seen_.push_back({name, {values.data(), {}, axis_of(values, 0), {}, {}}});
  }

  /// The same, for one that must share no element with those before it.
  template <class... Description>
  void output(const char* name, const Description&... description) {
    input(name, description...);
    for (auto other = seen_.begin(); other + 1 != seen_.end(); ++other) {
      require_no_shared_elements(op_, name, seen_.back().second, other->first, other->second);
    }
  }

 private:
  std::string local_shapes() const {
    const Shape graph(local_size(*graph_->getRowMap()), local_size(*graph_->getDomainMap()));
    std::string text = describe_sparse("locally the graph", graph);
    for (const auto& [name, shape] : shapes_) text += concat(", ", describe_sparse(name, shape));
    return text;
  }

  void require_map(const char* name, const typename Matrix::map_type& map, Side side) const {
    const auto wanted = side == Side::row ? graph_->getRowMap() : graph_->getDomainMap();
    const char* which = side == Side::row ? "row" : "domain";
    if (local_size(map) != local_size(*wanted)) {
      throw ShapeError(message(op_, name, " has ", local_size(map), " local rows but the ", which,
                               " map has ", local_size(*wanted)));
    }
    // Tpetra may tell two empty lists of indices apart.
    if (local_size(map) > 0 && !map.locallySameAs(*wanted)) {
      throw ArgumentError(message(op_, name, " has other indices than the ", which, " map"));
    }
  }

  const char* op_;
  const GraphOf<Matrix>& graph_;
  std::vector<std::pair<const char*, Dense<const typename Matrix::impl_scalar_type>>> seen_;
  /// Of the multivectors so far.
  std::vector<std::pair<const char*, Shape>> shapes_;
};

}  // namespace lacuna::detail::distributed
