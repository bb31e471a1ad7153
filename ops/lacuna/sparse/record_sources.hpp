#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/workspace.hpp>

namespace lacuna {

/// Names a View that an operator replaces by a new one: entry `k` of its result was entry
/// `sources[k]` of its argument, or is new if that is -1.
template <class Offset = int, class MemorySpace = detail::DefaultMemorySpace>
class RecordSources {
 public:
  using Sources = Kokkos::View<Offset*, MemorySpace>;

  RecordSources() = default;
  /// The variable must outlive the call.
  template <class... Properties>
  explicit RecordSources(Kokkos::View<Properties...>& sources)
      : variable_(&sources), assign_([](void* variable, const Sources& found) {
          *static_cast<Kokkos::View<Properties...>*>(variable) = found;
        }) {}

  bool is_given() const { return variable_ != nullptr; }
  void operator()(const Sources& found) const {
    if (variable_) assign_(variable_, found);
  }

 private:
  void* variable_ = nullptr;
  void (*assign_)(void*, const Sources&) = nullptr;
};

template <class... Properties>
RecordSources(Kokkos::View<Properties...>&)
    -> RecordSources<typename Kokkos::View<Properties...>::value_type,
                     typename Kokkos::View<Properties...>::memory_space>;

/// The settings of the operators that make one pattern from another.
template <class Offset = int, class MemorySpace = detail::DefaultMemorySpace>
struct SourcesOptions
    : detail::Options<RecordSources<Offset, MemorySpace>, Workspace<MemorySpace>&> {
  using SourcesOptions::Options::Options;
};

}  // namespace lacuna
