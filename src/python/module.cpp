// lacuna._core. The package around it allocates the outputs, and is what users call.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <string>
#include <vector>

#include "operators.hpp"

namespace lacuna::python {
namespace {

std::vector<Array> arrays_of(const char* op, const nb::list& objects) {
  std::vector<Array> arrays;
  arrays.reserve(objects.size());
  for (const nb::handle object : objects) arrays.emplace_back(op, object);
  return arrays;
}

/// Binds `name(pattern, arrays, stream, allocate, options)`.
template <class... Options>
void bind(nb::module_& core, const char* name, void (*run)(Call&, Options...)) {
  const auto bound = [name, run](const Pattern* pattern, const nb::list& objects,
                                 std::uintptr_t stream, nb::handle allocate, nb::handle given) {
    std::tuple<std::decay_t<Options>...> options;
    if (!nb::try_cast(given, options)) {
      throw type_error(name, "an option has the wrong type or size in ", nb::repr(given).c_str());
    }
    const auto arrays = arrays_of(name, objects);
    Call call(name, pattern ? pattern->analysed() : nullptr, arrays, stream, allocate);
    std::apply([&](const auto&... each) { run(call, each...); }, options);
    call.finish();
  };
  core.def(name, bound, nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

void construct(Pattern* self, const std::vector<std::int64_t>& shape, const nb::list& indices,
               bool has_offsets, std::uintptr_t stream, bool keeps_plans) {
  const auto arrays = arrays_of("Pattern", indices);
  std::unique_ptr<Analysed> analysed;
  {
    Call call("Pattern", nullptr, arrays, stream, nb::none());
    analysed = make_pattern(call, shape, has_offsets);
    // Later calls may be on any stream.
    detail::fence(call.exec(), "lacuna::python::pattern");
  }
  analysed->keeps_plans = keeps_plans;
  new (self) Pattern(std::move(analysed));
}

/// Sets Python's error, with `advice` in place of what the message says from `for_cpp` on.
void raise(PyObject* type, std::string text, const char* for_cpp, const char* advice) {
  if (const auto at = text.find(for_cpp); at != std::string::npos)
    text = text.substr(0, at) + advice;
  PyErr_SetString(type, text.c_str());
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const ShapeError& error) {
    raise(PyExc_ValueError, error.what(), "pass the ", "give the arrays a head axis too");
  } catch (const ArgumentError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const IndexError& error) {
    PyErr_SetString(PyExc_IndexError, error.what());
  } catch (const OverflowError& error) {
    raise(PyExc_OverflowError, error.what(), "; choose a 64-bit", "");
  } catch (const MemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const Unsolved& error) {
    PyErr_SetString(nb::module_::import_("numpy.linalg").attr("LinAlgError").ptr(), error.what());
  }
}

void define(nb::module_& core) {
  // Patterns that are alive at exit are emptied, which nanobind cannot know.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(Turn::stop));
  core.attr("version") = LACUNA_VERSION_STRING;
  core.attr("backend") = Exec::name();

  nb::class_<Pattern>(core, "Pattern")
      .def("__init__", construct)
      .def_static("find", Pattern::find, nb::rv_policy::reference)
      // The array keeps the pattern alive.
      .def_prop_ro("key", [](Pattern& self) {
        return nb::ndarray<nb::numpy, std::int64_t>(&self.key, {1});
      });

  bind(core, "attention", &attention<>);
  bind(core, "attention_grad", &attention<nb::handle>);
  bind(core, "spmm", spmm);
  bind(core, "sddmm", sddmm);
  bind(core, "softmax", softmax);
  bind(core, "softmax_grad", softmax_grad);
  bind(core, "aggregate", &aggregate<>);
  bind(core, "aggregate_grad", &aggregate<nb::handle>);
  bind(core, "solve", solve);
  bind(core, "solve_dense", solve_dense);
  bind(core, "tridiagonal_solve", tridiagonal_solve);
}

}  // namespace
}  // namespace lacuna::python

NB_MODULE(_core, core) { lacuna::python::define(core); }
