#include "serving/id_list.hpp"

#include "conbandit/limits.hpp"

namespace conbandit {

void IdList::add(std::string_view id, bool marked) {
  static_assert(limits::id_bytes < mark_bit);
  const std::size_t bits = id.size() + (marked ? mark_bit : 0);
  packed_ += {static_cast<char>(bits % 256), static_cast<char>(bits / 256)};
  packed_ += id;
  ++size_;
}

void IdList::mark(const Entry& entry) {
  const std::uint16_t bits = header(&packed_[entry.place]) | mark_bit;
  std::memcpy(&packed_[entry.place], &bits, header_size);
}

std::optional<IdList::Entry> IdList::find(std::string_view id) const {
  for (const Entry entry : *this) {
    if (entry.id == id) return entry;
  }
  return std::nullopt;
}

void IdList::remove(const Entry& entry) {
  packed_.erase(entry.place, header_size + entry.id.size());
  --size_;
}

void IdList::keep_last(std::size_t count) {
  std::size_t place = 0;
  for (; size_ > count; --size_) place += header_size + at(place).id.size();
  packed_.erase(0, place);
}

IdList IdList::load(Reader& reader) {
  IdList list;
  list.packed_ = reader.get_text();
  list.size_ = check(reader, list.packed_);
  return list;
}

}  // namespace conbandit
