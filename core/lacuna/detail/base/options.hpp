#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

/// Whether two types are one template with different arguments.
template <class A, class B>
inline constexpr bool differ_in_arguments = false;
template <template <class...> class Template, class... A, class... B>
inline constexpr bool differ_in_arguments<Template<A...>, Template<B...>> =
    !std::is_same_v<Template<A...>, Template<B...>>;

template <class T, class = void>
inline constexpr bool is_plan = false;
template <class T>
inline constexpr bool is_plan<T, std::void_t<decltype(std::declval<T&>().is_ready())>> = true;

/// The last argument of an operator: any of its `Settings`, in any order.
///
/// A setting is a small value whose default is `Setting{}`, or a reference to something the caller
/// keeps between calls (a workspace, a plan), which may also be given as a pointer and defaults to
/// none. One that is only read is a const reference. A value may also be given as an empty tag that
/// converts to it.
///
/// Each operator derives a type of its own from this, so that it can gain a setting alone.
template <class... Settings>
class Options {
  template <class Setting>
  using Stored =
      std::conditional_t<std::is_reference_v<Setting>, std::remove_reference_t<Setting>*, Setting>;

  /// A temporary has no address to keep.
  template <class Given>
  using Address = std::conditional_t<std::is_lvalue_reference_v<Given> &&
                                         !std::is_pointer_v<std::decay_t<Given>>,
                                     std::remove_reference_t<Given>*, std::decay_t<Given>>;
  template <class Given, class Setting>
  static constexpr bool keeps = std::is_reference_v<Setting> &&
                                (std::is_same_v<Address<Given>, Stored<Setting>> ||
                                 std::is_same_v<Address<Given>, std::decay_t<Setting>*>);
  template <class Given, class Setting>
  static constexpr bool gives =
      std::is_same_v<std::decay_t<Given>, Setting> ||
      std::conjunction_v<std::is_empty<std::decay_t<Given>>, std::is_convertible<Given, Setting>>;
  template <class Given>
  static constexpr bool is_value = (gives<Given, Settings> || ...);

  template <class Given, class Setting>
  static constexpr bool names = gives<Given, Setting> || keeps<Given, Setting>;
  template <class Given>
  static constexpr bool is_setting = (names<Given, Settings> || ...);
  /// A plan or workspace of the wrong type is let in, so that its error is one line and no list of
  /// candidates.
  template <class Given, class Kept = std::remove_cv_t<std::remove_pointer_t<std::decay_t<Given>>>>
  static constexpr bool is_misplaced =
      is_plan<Kept> ||
      ((std::is_reference_v<Settings> && differ_in_arguments<Kept, std::decay_t<Settings>>) || ...);
  template <class Setting, class... Given>
  static constexpr int occurrences = (0 + ... + int{names<Given, Setting>});

 public:
  template <class... Given,
            std::enable_if_t<((is_setting<Given> || is_misplaced<Given>)&&...), int> = 0>
  Options(Given&&... given) {  // NOLINT(bugprone-forwarding-reference-overload)
    static_assert(
        (is_setting<Given> && ...),
        "lacuna: a plan or workspace must be a variable of the type that this operator takes. A "
        "plan is named after its operator, or is a ProductPlan for spmv, spmm and sddmm. Give it "
        "the matrix's index types, as in SpgemmPlan<int, std::size_t>");
    static_assert(((occurrences<Settings, Given...> <= 1) && ...),
                  "lacuna: a setting is given twice");
    (set<Given>(given), ...);
  }

  /// The value of a setting, or a pointer (null if not given) for a kept one.
  template <class Setting>
  auto get() const {
    return std::get<Stored<std::conditional_t<is_value<Setting>, Setting, Setting&>>>(settings_);
  }

 private:
  template <class Given>
  void set(Given& given) {
    (set_one<Settings, Given>(given), ...);
  }

  template <class Setting, class Given>
  void set_one([[maybe_unused]] Given& given) {
    [[maybe_unused]] auto& stored = std::get<Stored<Setting>>(settings_);
    if constexpr (keeps<Given, Setting> && !std::is_pointer_v<std::decay_t<Given>>) {
      stored = &given;
    } else if constexpr (names<Given, Setting>) {
      stored = given;
    }
  }

  std::tuple<Stored<Settings>...> settings_{};
};

template <class T>
struct TypeIdentity {
  using type = T;
};

/// Keeps a parameter out of template deduction, so that its argument may convert.
template <class T>
using NonDeduced = typename TypeIdentity<T>::type;

}  // namespace lacuna::detail
