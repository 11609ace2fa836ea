#include "ids.hpp"

#include <pybind11/numpy.h>

#include <array>
#include <charconv>
#include <optional>

#include "serving/model_contents.hpp"

namespace conbandit::python {
namespace {

std::string digits_of(long long number) {
  std::array<char, 20> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

// The id of a plain integer of 64 bits, which needs no checking. Lists of them are long.
std::optional<std::string> plain_integer_id(py::handle value) {
  if (PyLong_CheckExact(value.ptr()) == 0) return std::nullopt;
  int overflow = 0;
  const long long number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  return overflow == 0 ? std::optional(digits_of(number)) : std::nullopt;
}

}  // namespace

std::string to_id(py::handle value, std::string_view name) {
  std::string id;
  if (py::isinstance<py::str>(value)) {
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
    if (text == nullptr) {
      clear_conversion_error();
      refuse(name, " holds half of a surrogate pair, and so is not Unicode text");
    }
    id.assign(text, static_cast<std::size_t>(size));
  } else if (PyIndex_Check(value.ptr()) != 0 && !py::isinstance<py::bool_>(value)) {
    const auto whole = py::reinterpret_steal<py::object>(PyNumber_Index(value.ptr()));
    if (!whole) {
      clear_conversion_error();
      refuse(name, " must be text or an integer, not an array");
    }
    if (std::optional<std::string> plain = plain_integer_id(whole)) return std::move(*plain);
    // Python itself refuses to write out some integers that are well past the limit.
    if (whole.attr("bit_length")().cast<std::size_t>() > 4 * limits::id_bytes) {
      refuse(name, " must have at most ", limits::id_bytes, " digits");
    }
    id = py::str(whole);
  } else {
    refuse(name, " must be text or an integer, not ", quote(std::string(py::repr(value))));
  }
  check_id(name, id);
  return id;
}

std::vector<std::string> to_ids(py::handle values, std::string_view name) {
  // The tests for other kinds take as long as fifty ids.
  const bool is_plain = PyList_CheckExact(values.ptr()) || PyTuple_CheckExact(values.ptr());
  if (!is_plain && (py::isinstance<py::str>(values) || py::isinstance<py::bytes>(values) ||
                    !py::isinstance<py::iterable>(values))) {
    refuse(name, " must be a list of ids; put a single id in a list");
  }
  // Going through one of these would give the names of its columns, or the columns themselves.
  if (!is_plain && py::hasattr(values, "columns")) {
    refuse(name, " must be a list of ids, not a table; pass the table's column of ids");
  }
  const auto check_size = [&](std::size_t size) {
    if (size > limits::candidates) refuse(name, " may hold at most ", limits::candidates, " ids");
  };
  const std::size_t expected = py::len_hint(values);
  check_size(expected);
  std::vector<std::string> ids;
  ids.reserve(expected);
  // NumPy would make an object of each number. A masked array has gaps, so it is refused below.
  if (!is_plain && py::isinstance<py::array_t<std::int64_t>>(values) &&
      !py::hasattr(values, "mask")) {
    if (const auto array = values.cast<py::array_t<std::int64_t>>(); array.ndim() == 1) {
      const auto numbers = array.unchecked<1>();
      // Reading digits back just after they were written would stall on each id.
      std::vector<std::array<char, 21>> digits(static_cast<std::size_t>(numbers.size()));
      for (py::ssize_t i = 0; auto& own : digits) {
        own[0] = static_cast<char>(std::to_chars(&own[1], own.end(), numbers(i++)).ptr - &own[1]);
      }
      for (const auto& own : digits) ids.emplace_back(&own[1], own[0]);
      return ids;
    }
  }
  const std::string each = "each of " + std::string(name);
  for (const py::handle value : values) {
    std::optional<std::string> plain = plain_integer_id(value);
    ids.push_back(plain ? std::move(*plain) : to_id(value, each));
    check_size(ids.size());
  }
  return ids;
}

py::object from_id(std::string_view id, bool integer) {
  long long number = 0;
  if (integer && std::from_chars(id.data(), id.data() + id.size(), number).ec == std::errc()) {
    return py::int_(number);
  }
  py::str text(id);
  return integer ? py::object(py::int_(text)) : py::object(std::move(text));
}

py::list from_item_ids(const Model& model, const std::vector<std::string>& ids) {
  const ItemTable& table = ModelContents::of(model).items;
  py::list items;
  for (const std::string& id : ids) {
    // One that the model lacks is taken to be like its others.
    items.append(
        from_id(id, is_integer_id(id) && table.has_integer_id(table.find(id).value_or(0))));
  }
  return items;
}

Filter to_filter(py::handle conditions) {
  Filter filter;
  for (const py::handle entry : conditions) {
    auto [field, values, limits, negated] =
        entry.cast<std::tuple<std::string, std::vector<Field>, std::array<Field, 4>, bool>>();
    filter.push_back(
        {std::move(field), std::move(values), limits[0], limits[1], limits[2], limits[3], negated});
  }
  return filter;
}

}  // namespace conbandit::python
