#pragma once

#include <lacuna/detail/arguments.hpp>

#include <Kokkos_Core.hpp>

#include <type_traits>

namespace lacuna::detail {

/// Columns that Lacuna only reads. If they came as a non-const View it keeps that as well, because
/// a KokkosSparse::CrsMatrix can share the ownership of no other kind.
template <class Ordinal, class MemorySpace>
class SharedColumns {
 public:
  using View = Kokkos::View<const Ordinal*, MemorySpace>;
  using Writable = Kokkos::View<Ordinal*, MemorySpace>;
  using non_const_value_type = Ordinal;

  SharedColumns() = default;

  template <class... Properties>
  SharedColumns(const char* op, const Kokkos::View<Properties...>& columns)
      : view_(contiguous<View>(op, "columns", columns)) {
    if constexpr (!std::is_const_v<typename Kokkos::View<Properties...>::value_type>) {
      writable_ = contiguous<Writable>(op, "columns", columns);
    }
  }
  SharedColumns(const char* /*op*/, const SharedColumns& other) : SharedColumns(other) {}

  const View& view() const { return view_; }

  /// Unmanaged if the columns came as const.
  Writable writable() const {
    return writable_.data() ? writable_
                            : Writable(const_cast<Ordinal*>(view_.data()), view_.size());
  }

 private:
  View view_;
  Writable writable_;
};

/// Lets operators pass a container's columns on to another container.
struct ColumnAccess {
  template <class Container>
  static const auto& shared(const Container& container) {
    return container.columns_;
  }
};

}  // namespace lacuna::detail
