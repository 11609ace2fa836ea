#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/bytes.hpp"

namespace conbandit {

struct ShownItem {
  std::uint32_t item;     // its row in the model
  std::uint32_t ignored;  // how often it was seen and passed over
  double time;            // of its latest offer
};

// The latest limits::remembered_items items that a user was offered, oldest first.
class ShownItems {
 public:
  [[nodiscard]] std::span<const ShownItem> all() const {
    return std::span(items_).subspan(dropped_);
  }

  // Moves these items, which must differ, to the end. `ignored` is added to their counts.
  void add(std::span<const std::uint32_t> items, double time, std::uint32_t ignored = 0);
  // Counts one more time that an item of an offer of this time was passed over, or one fewer.
  void count_ignored(std::uint32_t item, double time);
  void uncount_ignored(std::uint32_t item);
  // Forgets an offer at this time that the user never got to see.
  void take_back(std::uint32_t item, double time);
  // A rated item needs no rest, so it makes room for others unless it was also passed over.
  void note_rated(std::uint32_t item);

  void save(Writer& writer) const;
  // Every item's row must be below `items`.
  static ShownItems load(Reader& reader, std::size_t items);

 private:
  // Searches from the end, where the items of open offers are.
  ShownItem* find(std::uint32_t item);
  void hold(std::uint32_t item);
  void remove(const ShownItem* shown);

  std::vector<ShownItem> items_;
  std::size_t dropped_ = 0;  // from its front, which is cut off only now and then
  std::vector<bool> holds_;  // by item's row; made by the first search
};

}  // namespace conbandit
