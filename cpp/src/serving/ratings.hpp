#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "support/bytes.hpp"

namespace conbandit {

struct Rating {
  static constexpr float unknown = std::numeric_limits<float>::quiet_NaN();

  std::uint32_t item;  // its row in the model
  float value;         // from 0 to 1, or `unknown`
};

// Every item that a user rewarded or was observed with, and its latest value. A like or a dislike
// takes one or two bytes of their state.
class Ratings {
 public:
  // In the order of their items.
  [[nodiscard]] std::span<const Rating> all() const { return ratings_; }
  [[nodiscard]] const Rating* find(std::uint32_t item) const;

  // Of two ratings of one item, the later is kept.
  void put_one(Rating rating);
  void put(std::vector<Rating> more);

  void save(Writer& writer) const;
  // Every item's row must be below `items`.
  static Ratings load(Reader& reader, std::size_t items);

 private:
  std::vector<Rating> ratings_;
  std::string loaded_;  // their stored bytes, until they change
};

}  // namespace conbandit
