#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "scoring/row_mask.hpp"

namespace conbandit {

// The rows that have each term, or each value of a field.
class RowGroups {
 public:
  // groups_of(row) lists a row's groups, each of them once.
  template <class GroupsOf>
  RowGroups(std::size_t rows, std::size_t groups, const GroupsOf& groups_of) : starts_(groups + 2) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (const std::uint32_t group : groups_of(row)) ++starts_[group + 2];
    }
    for (std::size_t i = 1; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    rows_.resize(starts_.back());
    for (std::uint32_t row = 0; row < rows; ++row) {
      for (const std::uint32_t group : groups_of(row)) rows_[starts_[group + 1]++] = row;
    }
    // From this size on, a mask is smaller than the list, and faster.
    for (std::size_t group = 0; group < groups; ++group) {
      if (32 * of(group).size() > rows) masks_.emplace(group, RowMask(rows, of(group)));
    }
  }

  // In rising order.
  [[nodiscard]] std::span<const std::uint32_t> of(std::size_t group) const {
    return {rows_.data() + starts_[group], rows_.data() + starts_[group + 1]};
  }

  void add_to(RowMask& mask, std::size_t group) const {
    if (32 * of(group).size() > mask.size()) return mask.add(masks_.at(group));
    for (const std::uint32_t row : of(group)) mask.insert(row);
  }

  // The rows of `mask` that are in the group.
  [[nodiscard]] RowMask among(const RowMask& mask, std::size_t group) const {
    if (const auto whole = masks_.find(group); whole != masks_.end()) {
      RowMask found = whole->second;
      found.keep(mask);
      return found;
    }
    RowMask found(mask.size());
    for (const std::uint32_t row : of(group)) {
      if (mask.contains(row)) found.insert(row);
    }
    return found;
  }

 private:
  std::vector<std::size_t> starts_;
  std::vector<std::uint32_t> rows_;
  std::map<std::size_t, RowMask> masks_;
};

}  // namespace conbandit
