#pragma once

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/walk.hpp>

#include <cstdint>

namespace lacuna::detail {

struct Overwrite {
  template <class T>
  KOKKOS_FUNCTION void operator()(const T& element, T& target) const {
    target = element;
  }
};

template <class Element>
struct LoadWalked {
  struct Item {
    Element element;
    std::int64_t target;
  };
  KOKKOS_FUNCTION Item operator()(std::int64_t i) const {
    const Offsets<2> offsets = walk(i);
    return {from[offsets[0]], offsets[1]};
  }
  const Element* from;
  Walk<2> walk;
};

template <class Target, class Update>
struct StoreWalked {
  template <class Item>
  KOKKOS_FUNCTION void operator()(std::int64_t /*i*/, const Item& item) const {
    update(item.element, to[item.target]);
  }
  Target* to;
  Update update;
};

/// Calls `update(element, target)` for each pair of elements of two tensors of one shape.
template <class Exec, class Element, class Target, class Update>
void map_tensor(const Exec& exec, const char* label, const Tensor<const Element>& from,
                const Tensor<Target>& to, const Update& update) {
  const Walk<2> walk(in_memory_order(SharedAxes<2>{from.axes, to.axes}, 1));
  map_indices(exec, label, walk.size(), LoadWalked<Element>{from.data, walk},
              StoreWalked<Target, Update>{to.data, update});
}

}  // namespace lacuna::detail
