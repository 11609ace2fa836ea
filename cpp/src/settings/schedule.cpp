#include "conbandit/schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "support/checks.hpp"

namespace conbandit {
namespace {

constexpr double most_per_round = 1e6;

// 0.7 * 90 is a hair below 63 in floating point, and must still count as 63.
std::uint64_t whole(double budget) {
  return static_cast<std::uint64_t>(budget * (1 + 1e-15));
}

// floor(ln t). The theory's width wants it in every round, and t's bits leave only two choices.
int whole_log(std::uint64_t t) {
  static const auto powers = [] {
    std::array<double, 46> of_e{};
    for (std::size_t k = 0; k < of_e.size(); ++k) of_e[k] = std::exp(static_cast<double>(k));
    return of_e;
  }();
  const auto least = static_cast<int>(static_cast<int>(std::bit_width(t) - 1) * std::numbers::ln2);
  return least + (static_cast<double>(t) >= powers[least + 1] ? 1 : 0);
}

}  // namespace

Schedule Schedule::cumulative(std::vector<double> values) {
  return {Kind::cumulative, std::move(values)};
}

Schedule::Schedule(Kind kind, std::vector<double> values)
    : kind_(kind), values_(std::move(values)) {
  if (kind > Kind::cumulative) refuse("schedule is of an unknown kind");
  check_count("the number of values in this schedule", values_.size(), 1,
              kind == Kind::cumulative ? limits::rounds : 1);
  double before = 0;
  for (const double value : values_) {
    if (!(value >= 0 && value - before <= most_per_round)) {
      refuse("schedule must ask from 0 to ", most_per_round, " questions a round, not ",
             value < 0 ? value : value - before);
    }
    if (value < before) refuse("schedule must never fall, but ", value, " follows ", before);
    before = value;
  }
}

double Schedule::budget(std::uint64_t round) const {
  if (round == 0) return 0;
  if (kind_ == Kind::log) return values_[0] * whole_log(round);
  if (kind_ == Kind::linear) return values_[0] * static_cast<double>(round);
  return values_[std::min<std::uint64_t>(round, values_.size()) - 1];
}

std::uint64_t Schedule::questions(std::uint64_t round) const {
  return round == 0 ? 0 : whole(budget(round)) - whole(budget(round - 1));
}

}  // namespace conbandit
