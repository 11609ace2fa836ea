// When a call into the core lets other Python threads run.
#pragma once

#include <pybind11/gil_simple.h>

#include <algorithm>
#include <string>
#include <variant>

#include "conbandit/policy.hpp"

namespace conbandit::python {

// Counts the calls that have let go of the GIL. The GIL guards the count.
class Away {
 public:
  Away() { ++count_; }
  ~Away() { --count_; }
  Away(const Away&) = delete;
  Away& operator=(const Away&) = delete;

  static bool anyone() { return count_ > 0; }

 private:
  static inline std::size_t count_ = 0;
};

// The core locks mutexes and may call back into Python, so it is entered without the GIL.
template <class Call>
auto without_gil(Call call) {
  const Away away;
  const pybind11::gil_scoped_release_simple release;
  return call();
}

// A step of microseconds keeps the GIL, because winning it back from a busy thread can take 5 ms.
// That is safe only while no call is away: one might hold the step's mutex, and need the GIL.
template <class IsBrief, class Call>
auto step(IsBrief is_brief, Call call) {
  return !Away::anyone() && is_brief() ? call() : without_gil(call);
}

// Whether the size of a step says how long it takes. Other beliefs train, or grow with their data.
inline bool has_fixed_cost(const Policy& policy) {
  const auto& belief = std::get<std::string>(policy.settings().find("belief")->second);
  return belief == "ridge" || belief == "conucb" || belief == "counts" || belief == "bounded" ||
         belief == "beta" || belief == "gaussian";
}

// A row costs about d^2 operations, and forgetting costs as much as d rows.
inline bool is_small(std::size_t rows, std::size_t dim) {
  const auto d = static_cast<double>(dim);
  return (static_cast<double>(rows) + d) * std::max(d * d, 256.0) <= 500'000;
}

}  // namespace conbandit::python
