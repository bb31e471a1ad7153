#pragma once

#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/error.hpp>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace lacuna::detail {

/// The base of every plan: the `State` that an operator's set-up phase made for certain `Inputs`.
///
/// `Inputs` holds the Views that the state depends on, so their addresses cannot be reused for
/// other data, and has `is_same_as`.
template <class Inputs, class State>
class Plan {
 public:
  Plan() = default;
  /// Leaves `other` empty. There is no copy, since a later call may add to the state.
  Plan(Plan&& other) noexcept : contents_(std::exchange(other.contents_, std::nullopt)) {}
  Plan& operator=(Plan&& other) noexcept {
    contents_ = std::exchange(other.contents_, std::nullopt);
    return *this;
  }

  /// Whether a call has filled it.
  bool is_ready() const { return contents_.has_value(); }

  /// Frees it for other inputs. The work queued with it must have finished.
  void reset() { contents_.reset(); }

 private:
  friend struct PlanAccess;

  struct Contents {
    Inputs inputs;
    State state;
  };
  std::optional<Contents> contents_;
};

struct PlanAccess {
  /// The state of a filled plan. Throws ArgumentError if it is empty or was made for other inputs.
  template <class Inputs, class State>
  static const State& reuse(const char* op, const Plan<Inputs, State>& plan,
                            const NonDeduced<Inputs>& inputs) {
    if (!plan.contents_) {
      throw ArgumentError(
          message(op, "plan is empty; pass it to the form that returns the result"));
    }
    if (!plan.contents_->inputs.is_same_as(inputs)) {
      throw ArgumentError(message(op, "plan was made for other inputs; reset it or use another"));
    }
    return plan.contents_->state;
  }

  /// The same, but fills an empty plan with `make()` first.
  template <class Inputs, class State, class Make>
  static const State& prepare(const char* op, Plan<Inputs, State>& plan,
                              const NonDeduced<Inputs>& inputs, Make make) {
    if (!plan.contents_) plan.contents_ = {inputs, make()};
    return reuse(op, plan, inputs);
  }
};

/// For a call that redoes only the values of `output`.
template <class Plan>
const Plan& required_plan(const char* op, const char* output, const Plan* plan) {
  if (!plan) throw ArgumentError(message(op, "the settings must have the plan that made ", output));
  return *plan;
}

template <class MemorySpace>
using Blocks = std::vector<Kokkos::View<char*, MemorySpace>>;

/// A call's scratch, and memory for what its set-up phase finds: a plan's blocks, or more scratch.
template <class Exec, class MemorySpace>
class Arena {
 public:
  Arena(const Exec& exec, Workspace<MemorySpace>* workspace)
      : exec_(exec), workspace_(workspace), scratch_(exec, workspace) {}

  const Exec& exec() const { return exec_; }
  Workspace<MemorySpace>* workspace() const { return workspace_; }
  Scratch<Exec, MemorySpace>& scratch() { return scratch_; }

  void keep_in(Blocks<MemorySpace>& blocks) { blocks_ = &blocks; }

  template <class T>
  T* temporary(std::int64_t count) {
    return scratch_.template take<T>(count);
  }

  template <class T>
  T* persistent(std::int64_t count, const char* label = "lacuna::plan::block") {
    if (!blocks_) return temporary<T>(count);
    blocks_->push_back(
        allocate_view<Kokkos::View<char*, MemorySpace>>(exec_, label, scratch_bytes<T>(count)));
    return static_cast<T*>(static_cast<void*>(blocks_->back().data()));
  }

  /// A persistent array with the contents of a temporary one.
  template <class T>
  const T* kept(const T* array, std::int64_t count) {
    if (!blocks_) return array;
    T* result = persistent<T>(count);
    copy(exec_, "lacuna::plan::keep", result, count, array);
    return result;
  }

 private:
  const Exec& exec_;
  Workspace<MemorySpace>* workspace_;
  Scratch<Exec, MemorySpace> scratch_;
  Blocks<MemorySpace>* blocks_ = nullptr;
};

/// The caller's plan, or one that lasts for the call and waits for its work before it goes.
template <class Exec, class Plan>
class PlanForCall {
 public:
  PlanForCall(const Exec& exec, Plan* given) : exec_(exec), plan_(given ? *given : own_) {}
  ~PlanForCall() {
    if (own_.is_ready()) fence(exec_, "lacuna::plan::free");
  }
  PlanForCall(const PlanForCall&) = delete;
  PlanForCall& operator=(const PlanForCall&) = delete;

  Plan& operator*() const { return plan_; }

 private:
  const Exec& exec_;
  Plan own_;
  Plan& plan_;
};

}  // namespace lacuna::detail
