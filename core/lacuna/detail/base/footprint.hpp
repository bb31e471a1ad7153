#pragma once

// The memory that an argument takes up, and the checks that keep an output apart from the rest.

#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/error.hpp>

#include <cstdint>

namespace lacuna::detail {

/// The bytes from the first element of a View or tensor to its last.
class Footprint {
 public:
  template <class T>
  [[gnu::noinline]] Footprint(const Tensor<T>& tensor)
      : begin_(reinterpret_cast<std::uintptr_t>(tensor.data)),
        end_(begin_ + tensor.axes.span() * sizeof(T)),
        has_zero_stride_(tensor.axes.least_stride() == 0),
        is_nested_(tensor.axes.is_nested()) {}

  template <class... Properties>
  Footprint(const Kokkos::View<Properties...>& view) : Footprint(read_tensor(view)) {}

  bool overlaps(const Footprint& other) const {
    return max(begin_, other.begin_) < min(end_, other.end_);
  }
  bool begins_with(const Footprint& other) const { return begin_ == other.begin_; }

  /// A View of rank 0, or of static extents, has elements even if it was never allocated.
  void require_memory(const char* op, const char* name) const {
    if (begin_ == 0 && end_ != 0) throw ArgumentError(message(op, name, " is not allocated"));
  }

  void require_writable(const char* op, const char* name) const {
    require_memory(op, name);
    if (is_nested_) return;
    throw ArgumentError(message(op, name,
                                has_zero_stride_
                                    ? " has stride 0, so it overlaps itself"
                                    : " may overlap itself: each stride must step over the axes of "
                                      "shorter stride"));
  }

 private:
  std::uintptr_t begin_;
  std::uintptr_t end_;
  bool has_zero_stride_;
  bool is_nested_;
};

inline void require_apart(const char* op, const char* output_name, const Footprint& output,
                          const char* input_name, const Footprint& input) {
  output.require_writable(op, output_name);
  input.require_memory(op, input_name);
  if (output.overlaps(input)) {
    throw ArgumentError(message(op, output_name, " must not overlap ", input_name));
  }
}

/// For contiguous arrays, in operators that work in place but not on shifted memory.
inline void require_same_or_apart(const char* op, const char* output_name, const Footprint& output,
                                  const char* input_name, const Footprint& input) {
  if (output.overlaps(input) && !output.begins_with(input)) {
    throw ArgumentError(message(op, output_name, " partly overlaps ", input_name,
                                "; they must be the same memory or none of it"));
  }
}

/// Every later call trusts a pattern's arrays, so none may write to them.
template <class... Patterns>
void require_off_patterns(const char* op, const char* output_name, const Footprint& output,
                          const Patterns&... patterns) {
  (require_apart(op, output_name, output, "the pattern's offsets", patterns.offsets()), ...);
  (require_apart(op, output_name, output, "the pattern's columns", patterns.columns()), ...);
}

}  // namespace lacuna::detail
