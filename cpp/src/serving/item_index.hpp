#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "conbandit/model.hpp"
#include "support/prefetch.hpp"
#include "support/random.hpp"

namespace conbandit {

// Finds an item's row by its id. A request looks up each of its candidates, and most of that time
// is spent waiting for memory, so this is one flat table that holds short ids whole.
class ItemIndex {
 public:
  // Refuses two items of one id. `items` must outlive this.
  explicit ItemIndex(std::span<const Item> items);

  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view id) const {
    const Slot& slot = slots_[place_of(id, key_of(id))];
    return slot.row != no_row ? std::optional(slot.row) : std::nullopt;
  }
  [[nodiscard]] bool contains(std::string_view id) const { return find(id).has_value(); }
  // Starts to fetch what `find` will need.
  void prefetch(std::string_view id) const { prefetch_line(&slots_[home_of(key_of(id))]); }

 private:
  static constexpr std::uint32_t no_row = ~0U;
  static constexpr std::size_t short_id = 7;  // bytes

  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t row = no_row;
  };

  // A short id's length and bytes, or else a hash with a top bit that no short id has.
  static std::uint64_t key_of(std::string_view id) {
    if (id.size() > short_id) return std::hash<std::string_view>()(id) | (std::uint64_t{1} << 63U);
    std::uint64_t key = id.size();
    for (const unsigned char byte : id) key = (key << 8U) | byte;
    return key;
  }
  [[nodiscard]] std::size_t home_of(std::uint64_t key) const {
    return scramble(key) & (slots_.size() - 1);
  }
  // The slot that holds the id, or the empty one where it would go.
  [[nodiscard]] std::size_t place_of(std::string_view id, std::uint64_t key) const {
    for (std::size_t place = home_of(key);; place = (place + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[place];
      if (slot.row == no_row) return place;
      if (slot.key == key && (id.size() <= short_id || items_[slot.row].id == id)) return place;
    }
  }

  std::span<const Item> items_;
  std::vector<Slot> slots_;  // a power of two of them, at most two thirds in use
};

}  // namespace conbandit
