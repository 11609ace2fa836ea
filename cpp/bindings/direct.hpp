// Methods that Python calls without pybind11's dispatcher. That looks its types up by name in every
// call, which would be a tenth of a learner's round.
#pragma once

#include <pybind11/pybind11.h>

#include <exception>
#include <utility>

#include "gil.hpp"

namespace conbandit::python {

namespace py = pybind11;

template <class Self, class... Handles>
py::object apply(py::object (*method)(Self&, Handles...), void* self, PyObject* const* arguments,
                 Py_ssize_t count) {
  if (count != sizeof...(Handles)) throw py::type_error("wrong number of arguments");
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    return method(*static_cast<Self*>(self), arguments[i]...);
  }(std::index_sequence_for<Handles...>());
}

template <auto method>
PyObject* call_directly(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) {
  try {
    return apply(method, PyCapsule_GetPointer(capsule, nullptr), arguments, count).release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const std::exception&) {
    py::detail::try_translate_exceptions();
  }
  return nullptr;
}

// `method`, bound to `owner`, which it keeps alive. Binding is slow, so do it once.
template <class Self, auto method>
py::object bind_directly(const py::object& owner) {
  static PyMethodDef definition{
      "method", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_directly<method>)),
      METH_FASTCALL, nullptr};
  const py::capsule capsule(&owner.cast<Self&>(), nullptr, [](PyObject* dying) {
    Py_XDECREF(static_cast<PyObject*>(PyCapsule_GetContext(dying)));
  });
  PyCapsule_SetContext(capsule.ptr(), owner.inc_ref().ptr());
  PyObject* bound = PyCFunction_New(&definition, capsule.ptr());
  if (bound == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(bound);
}

// Picks a learner's method by its policy once, and not in every step.
template <class Self, auto at_fixed_cost, auto otherwise>
py::object bind_step(const py::object& owner) {
  return has_fixed_cost(owner.cast<const Self&>().policy())
             ? bind_directly<Self, at_fixed_cost>(owner)
             : bind_directly<Self, otherwise>(owner);
}

}  // namespace conbandit::python
