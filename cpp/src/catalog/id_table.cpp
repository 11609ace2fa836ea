#include "catalog/id_table.hpp"

#include <algorithm>
#include <bit>

#include "support/checks.hpp"

namespace conbandit {
namespace {

constexpr std::size_t short_id = 7;  // bytes
constexpr std::size_t rows_per_later_one = 64;

std::size_t home_of(std::uint64_t key, std::size_t slots) {
  return scramble(key) & (slots - 1);
}

}  // namespace

// A short id's length and bytes, or else a hash with a top bit that no short id has.
std::uint64_t IdTable::key_of(std::string_view id) {
  std::uint64_t key = id.size();
  if (id.size() <= short_id) {
    for (const unsigned char byte : id) key = (key << 8U) | byte;
    return key;
  }
  for (std::size_t start = 0; start < id.size(); start += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, id.data() + std::min(start, id.size() - 8), 8);
    key = scramble(key ^ word) + golden_step;
  }
  return key | (std::uint64_t{1} << 63U);
}

std::size_t IdTable::place_of(std::span<const Slot> slots, std::string_view id,
                              std::uint64_t key) const {
  for (std::size_t place = home_of(key, slots.size());; place = (place + 1) & (slots.size() - 1)) {
    const Slot& slot = slots[place];
    if (slot.row == no_row) return place;
    if (slot.key == key && (id.size() <= short_id || (*this)[slot.row] == id)) return place;
  }
}

std::uint32_t IdTable::row_of(std::string_view id, std::uint64_t key) const {
  const std::uint64_t row = slots_[place_of(slots_.all(), id, key)].row;
  if (row != no_row) return static_cast<std::uint32_t>(row);
  const auto found = later_.find(id);
  return found != later_.end() ? found->second : no_row;
}

std::vector<std::uint32_t> IdTable::find_all(std::span<const std::string> ids) const {
  constexpr std::size_t ahead = 32;
  std::array<std::uint64_t, ahead> keys{};
  std::vector<std::uint32_t> rows(ids.size());
  for (std::size_t i = 0; i < ids.size() + ahead; ++i) {
    std::uint64_t& key = keys[i % ahead];
    if (i >= ahead) rows[i - ahead] = row_of(ids[i - ahead], key);
    if (i >= ids.size()) continue;
    key = key_of(ids[i]);
    prefetch_line(&slots_[home_of(key, slots_.size())]);
  }
  return rows;
}

void IdTable::add_later(std::size_t first) {
  for (auto row = static_cast<std::uint32_t>(first); row < size(); ++row) {
    if (find((*this)[row])) refuse("two items have the id ", quote((*this)[row]));
    later_.emplace((*this)[row], row);
  }
}

void IdTable::append(std::span<const std::string_view> ids) {
  const std::size_t had = size();
  ids_.append(ids.size(), [&](std::size_t i) { return ids[i]; });
  if ((later_.size() + ids.size()) * rows_per_later_one < had) return add_later(had);

  const std::size_t count = std::bit_ceil(size() + size() / 2 + 1);
  std::vector<Slot> slots;
  reserve_column(slots, count);
  slots.resize(count);
  for (std::size_t row = 0; row < size(); ++row) {
    const std::string_view id = (*this)[row];
    const std::uint64_t key = key_of(id);
    Slot& slot = slots[place_of(slots, id, key)];
    if (slot.row != no_row) refuse("two items have the id ", quote(id));
    slot = {key, row};
  }
  slots_ = Column(std::move(slots));
  later_.clear();
}

void IdTable::save(Writer& writer) const {
  ids_.save(writer);
  slots_.save(writer);
}

void IdTable::load(Reader& reader, const FileBytes& file, std::size_t rows) {
  ids_.load(reader, file, rows);
  slots_.load(reader, file);
  std::size_t used = 0;
  std::uint64_t end = 0;
  for (const Slot& slot : slots_.all()) {
    used += slot.row != no_row ? 1 : 0;
    end = std::max(end, slot.row != no_row ? std::min<std::uint64_t>(slot.row, rows) + 1 : 0);
  }
  reader.require(
      std::has_single_bit(slots_.size()) && used < slots_.size() && used <= rows && end == used,
      "its table of ids does not fit its items");
  add_later(used);
}

}  // namespace conbandit
