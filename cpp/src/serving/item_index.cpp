#include "serving/item_index.hpp"

#include <bit>

#include "support/checks.hpp"

namespace conbandit {

ItemIndex::ItemIndex(std::span<const Item> items)
    : items_(items), slots_(std::bit_ceil(items.size() + items.size() / 2 + 1)) {
  for (std::uint32_t row = 0; row < items.size(); ++row) {
    const std::string& id = items[row].id;
    const std::uint64_t key = key_of(id);
    Slot& slot = slots_[place_of(id, key)];
    if (slot.row != no_row) refuse("two items have the id ", quote(id));
    slot = {key, row};
  }
}

}  // namespace conbandit
