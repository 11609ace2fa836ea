#include "conbandit/schedule.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace conbandit::tests {

TEST_CASE("the logarithmic schedule steps at each power of e, and at no power of two") {
  const Schedule schedule = Schedule::log(5);
  for (int k = 1; k < 30; ++k) {
    const auto step = static_cast<std::uint64_t>(std::ceil(std::exp(k)));
    CHECK(schedule.budget(step - 1) == 5 * (k - 1));
    CHECK(schedule.budget(step) == 5 * k);
    CHECK(schedule.questions(step - 1) == 0);
    CHECK(schedule.questions(step) == 5);
  }
  for (std::uint64_t power = 2; power != 0; power *= 2) {
    for (const std::uint64_t round : {power - 1, power, 2 * power - 1}) {
      CHECK(schedule.budget(round) == 5 * std::floor(std::log(static_cast<double>(round))));
    }
  }
}

}  // namespace conbandit::tests
