// Python's values to the core's and back. Whatever does not convert is a ValueError that names it.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <string_view>

#include "conbandit/policy.hpp"
#include "conbandit/rows.hpp"
#include "gil.hpp"
#include "support/parallel.hpp"

namespace conbandit::python {

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

// Clears the error of a failed conversion. Ctrl-C and a lack of memory are no fault of the value's,
// and are thrown on.
void clear_conversion_error();
// Null if NumPy cannot make such an array of the values.
template <class Array>
Array try_array(py::handle values) {
  try {
    return Array(py::reinterpret_borrow<py::object>(values));
  } catch (py::error_already_set& error) {
    error.restore();
    clear_conversion_error();
    return py::reinterpret_steal<Array>(py::handle());
  }
}

// Copies only if `values` is not already C-ordered float64.
Doubles to_doubles(py::handle values, std::string_view name);
double to_double(py::handle value, std::string_view name);
// A whole number from 0 to 2^64 - 1.
std::uint64_t to_count(py::handle value, std::string_view name);
// None is the default, which the core calls 0.
std::size_t to_threads(py::handle value);

// Rows that keep their array alive. None and [] have no rows.
struct HeldRows {
  Doubles array;
  Rows rows;
};
HeldRows to_rows(py::handle values, std::string_view name, bool allow_one_vector = false);

// A number or a vector of them.
struct HeldValues {
  Doubles array;
  std::span<const double> values;
};
HeldValues to_values(py::handle values, std::string_view name);

Doubles from_values(std::span<const double> values);
Doubles from_rows(const Rows& rows);
py::array_t<std::int64_t> from_positions(std::span<const std::size_t> positions);

// A Python object that the core may copy and drop without holding the GIL.
std::shared_ptr<py::object> share(py::object object);

QuestionFunction to_question_function(py::object function);

// Raises KeyboardInterrupt after Ctrl-C, and tells `progress`, unless it is None, the steps done.
Monitor to_monitor(py::object progress);

}  // namespace conbandit::python
