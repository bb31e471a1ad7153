#pragma once

// One call from Python: its arrays, checked and turned into the tensors that the operators take.

#include <lacuna/blas/product_plan.hpp>
#include <lacuna/column_plan.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/sparse/attention_settings.hpp>

#include <nanobind/ndarray.h>

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "runtime.hpp"

namespace lacuna::python {

using detail::Axes;
using detail::Tensor;

/// A pattern, and all that calls have learnt about it.
struct Analysed {
  CsrPattern<> csr;
  /// Entry `k` of `csr` is the caller's entry `order[k]`. It is empty if the two agree.
  Kokkos::View<int*, Memory> order;
  bool keeps_plans = true;
  /// For each size of number, since a plan is tuned for the type that fills it.
  std::map<std::size_t, AttentionPlan<>> attention;
  ProductPlan<> products;
  ColumnPlan<> columns;
  LuPlan<> lu;
  LastUse last_use;
};

template <class... Parts>
auto type_error(const char* op, const Parts&... parts) {
  return nb::type_error(detail::message(op, parts...).c_str());
}

/// An argument that offers DLPack, or None.
struct Array {
  Array(const char* op, nb::handle object) {
    if (object.is_none()) return;
    if (!nb::try_cast(object, view, false)) {
      throw type_error(op, "an array must hold plain numbers, in this machine's byte order");
    }
    const int type = view.device_type();
    if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) {
      gpu = view.device_id();
    } else if (type != nb::device::cpu::value && type != nb::device::cuda_host::value) {
      throw ArgumentError(detail::message(op, "an array must be on the CPU or on CUDA"));
    }
  }

  /// -1 for the CPU.
  int gpu = -1;
  nb::ndarray<nb::ro> view;
};

using DType = nb::dlpack::dtype;

template <class T>
constexpr DType dtype_of() {
  using Code = nb::dlpack::dtype_code;
  const Code code = std::is_integral_v<T>         ? Code::Int
                    : std::is_same_v<T, bfloat16> ? Code::Bfloat
                    : detail::is_complex<T>       ? Code::Complex
                                                  : Code::Float;
  return {static_cast<std::uint8_t>(code), 8 * sizeof(T), 1};
}

inline std::string name_of(DType type) {
  constexpr std::array codes{"int", "uint", "float", "opaque", "bfloat", "complex", "bool"};
  return detail::concat(type.code < codes.size() ? codes[type.code] : "float", int{type.bits});
}

/// What an operator asks of an array.
struct Form {
  int least_rank;
  int most_rank;
  /// Whether it has the axes `[batch][row][head][feature]`, or those without the last.
  enum { other, vectors, numbers } axes = other;
  /// Whether the pattern's entries are its rows, or its last axis, which must then have no gaps.
  enum { none, in_rows, in_last } entries = none;
};
inline constexpr Form vectors{2, 4, Form::vectors};
inline constexpr Form entry_vectors{2, 4, Form::vectors, Form::in_rows};
constexpr Form values(int most_rank) { return {1, most_rank, Form::other, Form::in_last}; }

/// The place in the caller's array of each element of a packed copy.
template <class T>
struct CallersElement {
  KOKKOS_FUNCTION T& operator[](std::int64_t i) const {
    const auto at = walk(i);
    return data[at[0] + (order ? order[at[1]] : at[1]) * entry_stride];
  }
  KOKKOS_FUNCTION std::remove_const_t<T> operator()(std::int64_t i) const { return (*this)[i]; }
  KOKKOS_FUNCTION void operator()(std::int64_t i, const T& value) const { (*this)[i] = value; }

  T* data;
  /// Gives the offset on the other axes, and the entry.
  detail::Walk<2> walk;
  const int* order;
  std::int64_t entry_stride;
};

class Call {
 public:
  /// `arrays` holds the inputs and then the outputs, in the order in which they are taken.
  Call(const char* name, Analysed* analysed, const std::vector<Array>& arrays,
       std::uintptr_t stream, nb::handle allocate)
      : op(name),
        analysed_(analysed),
        arrays_(arrays),
        gpu_(arrays.at(0).gpu),
        turn_(op, gpu_),
        queue_(op, gpu_, stream, analysed ? &analysed->last_use : nullptr),
        borrowed_([allocate](std::size_t bytes) { return borrow(allocate, bytes); }),
        workspace(allocate.is_none() || crosses() ? nullptr : &borrowed_),
        scratch(exec(), workspace) {}

  const Exec& exec() const { return queue_.exec(); }
  bool is_captured() const { return queue_.is_captured(); }

  Analysed& pattern() const {
    if (!analysed_) throw type_error(op, "it needs a Pattern");
    return *analysed_;
  }
  template <class Plan>
  Plan* if_kept(Plan& plan) const {
    return pattern().keeps_plans ? &plan : nullptr;
  }

  /// Calls `body(T{})` with the type of the next array, which must be in the list.
  template <class... T, class Body>
  void with_type(std::tuple<T...> /*types*/, const Body& body) {
    const DType type = arrays_.at(next_).view.dtype();
    if (((type == dtype_of<T>() && (body(T{}), true)) || ...)) return;
    std::string names;
    ((names += (names.empty() ? "" : ", ") + name_of(dtype_of<T>())), ...);
    throw type_error(op, "it takes ", names, " in this build, but not ", name_of(type));
  }

  /// The next array, which is an input if `T` is const. It is copied only if no operator could
  /// reach it where it lies.
  template <class T>
  Tensor<T> take(const char* name, const Form& form) {
    const Array& array = arrays_.at(next_++);
    check(name, array, form, dtype_of<std::remove_const_t<T>>(), alignof(T));
    Tensor<T> tensor{static_cast<T*>(const_cast<void*>(array.view.data())), {}};
    bool runs_backwards = false;
    for (std::size_t i = 0; i < array.view.ndim(); ++i) {
      const auto extent = static_cast<std::int64_t>(array.view.shape(i));
      tensor.axes.push_back({extent, extent > 1 ? array.view.stride(i) : 1});
      runs_backwards |= extent > 1 && array.view.stride(i) < 0;
    }
    const int entry_axis = arrange(name, tensor.axes, form);
    if (tensor.axes.size() == 0) return {nullptr, tensor.axes.numbered()};
    if (crosses()) tensor.data = across(tensor);
    const bool is_reordered = form.entries != Form::none && pattern().order.data();
    const bool has_gaps =
        form.entries == Form::in_last && !tensor.axes.has_offsets_of(tensor.axes.numbered());
    return runs_backwards || is_reordered || has_gaps ? packed(tensor, entry_axis) : tensor;
  }

  template <class T>
  std::optional<Tensor<T>> take_if_given(const char* name, const Form& form) {
    if (arrays_.at(next_).view.is_valid()) return take<T>(name, form);
    ++next_;
    return std::nullopt;
  }

  /// Delivers the outputs that were written to a copy.
  void finish() {
    for (; !deliveries_.empty(); deliveries_.pop_back()) deliveries_.back()();
  }

  const char* const op;
  /// Whether the head axis of the arrays comes before their rows.
  bool heads_first = false;

 private:
  static std::shared_ptr<void> borrow(nb::handle allocate, std::size_t bytes) {
    const nb::gil_scoped_acquire acquire;
    nb::object tensor = allocate(bytes);
    void* const memory = PyLong_AsVoidPtr(tensor.attr("data_ptr")().ptr());
    return {memory, [owner = tensor.release()](void* /*memory*/) {
              const nb::gil_scoped_acquire again;
              owner.dec_ref();
            }};
  }

  /// Whether the arrays are on the CPU and the operators on a GPU.
  bool crosses() const { return !detail::runs_on_host<Exec> && gpu_ < 0; }

  void check(const char* name, const Array& array, const Form& form, DType type,
             std::size_t alignment) const {
    const auto& view = array.view;
    if (!view.is_valid() || view.dtype() != type) {
      const std::string given = view.is_valid() ? name_of(view.dtype()) : "None";
      throw type_error(op, name, " is ", given, " but must be ", name_of(type));
    }
    const auto place = [](int gpu) { return gpu < 0 ? "the CPU" : detail::concat("GPU ", gpu); };
    if (array.gpu != gpu_) {
      throw ArgumentError(detail::message(op, name, " is on ", place(array.gpu),
                                          " but the first array is on ", place(gpu_)));
    }
    const int rank = static_cast<int>(view.ndim());
    if (rank < form.least_rank || rank > form.most_rank) {
      throw ShapeError(detail::message(
          op, name, " has ", rank, " axes but must have ", form.least_rank,
          form.most_rank > form.least_rank ? detail::concat(" to ", form.most_rank) : ""));
    }
    if (view.size() == 0) return;
    if (!view.data()) throw ArgumentError(detail::message(op, name, " has no memory of its own"));
    if (reinterpret_cast<std::uintptr_t>(view.data()) % alignment != 0) {
      throw ArgumentError(detail::message(op, name, " is not aligned for its type; copy it"));
    }
  }

  /// Puts the rows before the heads, and returns the axis of the entries, or -1.
  int arrange(const char* name, Axes& axes, const Form& form) const {
    int row = 0;
    if (form.axes != Form::other) {
      const auto rule = detail::axis_rule(pattern().csr.shape(), form.axes == Form::vectors);
      const auto present = rule.axes_at(axes.rank());
      row = present[0] ? 1 : 0;
      if (heads_first && present[2]) std::swap(axes[row], axes[row + 1]);
    }
    if (form.entries == Form::none) return -1;
    const int axis = form.entries == Form::in_rows ? row : axes.rank() - 1;
    if (axes[axis].extent != pattern().csr.nnz()) {
      throw ShapeError(
          detail::message(op, name, " has ", axes[axis].extent,
                          form.entries == Form::in_rows ? " rows" : " on its last axis",
                          " but the pattern has ", pattern().csr.nnz(), " entries"));
    }
    return axis;
  }

  /// A copy on the GPU with the same strides. An output has no gaps.
  template <class T>
  T* across(const Tensor<T>& tensor) {
    std::int64_t first = 0;
    std::int64_t count = 1;
    for (int axis = 0; axis < tensor.axes.rank(); ++axis) {
      const std::int64_t reach = (tensor.axes[axis].extent - 1) * tensor.axes[axis].stride;
      first += detail::min<std::int64_t>(reach, 0);
      count += std::abs(reach);
    }
    auto* const copy = scratch.take<std::remove_const_t<T>>(count);
    T* const host = tensor.data + first;
    if constexpr (std::is_const_v<T>) {
      detail::transfer<Memory, Kokkos::HostSpace>(exec(), copy, host, count * sizeof(T));
    } else {
      deliveries_.emplace_back([this, host, copy, count] {
        detail::transfer<Kokkos::HostSpace, Memory>(exec(), host, copy, count * sizeof(T));
      });
    }
    return copy - first;
  }

  /// A row-major copy, with the entries in the pattern's order.
  template <class T>
  Tensor<T> packed(const Tensor<T>& tensor, int entry_axis) {
    constexpr const char* label = "lacuna::python::pack";
    Axes others = tensor.axes;
    Axes entries = others.scaled(0);
    std::int64_t entry_stride = 0;
    if (entry_axis >= 0) {
      entries[entry_axis].stride = 1;
      entry_stride = std::exchange(others[entry_axis].stride, 0);
    }
    const CallersElement<T> callers{tensor.data, detail::Walk<2>({others, entries}),
                                    entry_axis >= 0 ? pattern().order.data() : nullptr,
                                    entry_stride};
    auto* const copy = scratch.take<std::remove_const_t<T>>(others.size());
    if constexpr (std::is_const_v<T>) {
      detail::generate(exec(), label, copy, others.size(), callers);
    } else {
      deliveries_.emplace_back([this, callers, copy] {
        detail::map_indices(exec(), label, callers.walk.size(), detail::ReadArray<T>{copy},
                            callers);
      });
    }
    return {copy, tensor.axes.numbered()};
  }

  Analysed* analysed_;
  const std::vector<Array>& arrays_;
  std::size_t next_ = 0;
  int gpu_;
  Turn turn_;
  Queue queue_;
  Workspace<> borrowed_;
  std::vector<std::function<void()>> deliveries_;

 public:
  /// Null unless the caller has an allocator.
  Workspace<>* const workspace;
  detail::Scratch<Exec, Memory> scratch;
};

}  // namespace lacuna::python
