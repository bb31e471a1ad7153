#pragma once

// What gather_nd, scatter_nd and reduce_slice share.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <any>
#include <cstdint>
#include <typeindex>
#include <utility>

namespace lacuna::detail {

inline constexpr std::int64_t no_bad_index = RecordBadIndex<>::none;

/// The offset of a slice that has a bad index.
inline constexpr std::int64_t nowhere = -1;

/// The bits of the strides together: a power of two divides this if it divides every offset.
[[gnu::noinline]] inline std::uint64_t stride_bits(const Axes& axes) {
  std::uint64_t bits = 0;
  for (int axis = 0; axis < axes.rank(); ++axis) {
    if (axes[axis].extent > 1) bits |= axes[axis].stride;
  }
  return bits;
}

template <class MemorySpace>
using IndexOptions = Options<BadIndex, RecordBadIndex<MemorySpace>, Workspace<MemorySpace>&>;

template <class MemorySpace, class Given>
IndexOptions<MemorySpace> index_options(const Given& given) {
  return {given.template get<BadIndex>(), given.template get<RecordBadIndex<MemorySpace>>(),
          given.template get<Workspace<MemorySpace>>()};
}

template <class MemorySpace>
bool throws_on_bad_index(const IndexOptions<MemorySpace>& options) {
  return !options.template get<RecordBadIndex<MemorySpace>>().position().data() &&
         options.template get<BadIndex>() == BadIndex::error;
}

/// Records a position that the host knows, if the options ask for that. Returns whether they ask
/// for an error instead.
template <class Exec, class MemorySpace>
bool report_bad_index(const Exec& exec, const IndexOptions<MemorySpace>& options,
                      std::int64_t position) {
  if (auto* record = options.template get<RecordBadIndex<MemorySpace>>().position().data()) {
    fill(exec, "lacuna::index_check::record", record, 1, position);
  }
  return position != no_bad_index && throws_on_bad_index(options);
}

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
