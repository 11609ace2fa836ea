// Methods that Python calls without pybind11's dispatcher. That looks its types up by name in every
// call, which would be a tenth of a learner's round.
#pragma once

#include <pybind11/pybind11.h>

#include <exception>

namespace conbandit::python {

namespace py = pybind11;

template <class Self>
using TwoArguments = py::object (*)(Self&, py::handle, py::handle);

template <class Self, TwoArguments<Self> method>
PyObject* call_directly(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) {
  try {
    if (count != 2) throw py::type_error("this method takes two arguments");
    Self& self = *static_cast<Self*>(PyCapsule_GetPointer(capsule, nullptr));
    return method(self, arguments[0], arguments[1]).release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const std::exception&) {
    py::detail::try_translate_exceptions();
  }
  return nullptr;
}

// `method`, bound to `owner`, which it keeps alive. Binding is slow, so do it once.
template <class Self, TwoArguments<Self> method>
py::object bind_directly(const py::object& owner) {
  static PyMethodDef definition{
      "method",
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_directly<Self, method>)),
      METH_FASTCALL, nullptr};
  const py::capsule capsule(&owner.cast<Self&>(), nullptr, [](PyObject* dying) {
    Py_XDECREF(static_cast<PyObject*>(PyCapsule_GetContext(dying)));
  });
  PyCapsule_SetContext(capsule.ptr(), owner.inc_ref().ptr());
  PyObject* bound = PyCFunction_New(&definition, capsule.ptr());
  if (bound == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(bound);
}

}  // namespace conbandit::python
