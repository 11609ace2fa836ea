#include "serving/shown_items.hpp"

#include <algorithm>

#include "conbandit/limits.hpp"
#include "serving/packing.hpp"

namespace conbandit {
namespace {

// The low two bits of a stored item. The others are its number.
constexpr std::uint64_t count_follows = 1;
constexpr std::uint64_t time_follows = 2;

}  // namespace

ShownItem* ShownItems::find(std::uint32_t item) {
  if (holds_.empty()) {
    for (const ShownItem& shown : all()) hold(shown.item);
  }
  if (item >= holds_.size() || !holds_[item]) return nullptr;
  return &*std::find_if(items_.rbegin(), items_.rend(),
                        [&](auto& one) { return one.item == item; });
}

void ShownItems::hold(std::uint32_t item) {
  if (item >= holds_.size()) holds_.resize(2 * std::size_t{item} + 1);
  holds_[item] = true;
}

void ShownItems::remove(const ShownItem* shown) {
  holds_[shown->item] = false;
  items_.erase(items_.begin() + (shown - items_.data()));
}

void ShownItems::add(std::span<const std::uint32_t> items, double time, std::uint32_t ignored) {
  for (const std::uint32_t item : items.last(std::min(items.size(), limits::remembered_items))) {
    ShownItem shown{item, ignored, time};
    if (const ShownItem* old = find(item)) {
      shown.ignored += old->ignored;
      remove(old);
    }
    hold(item);
    items_.push_back(shown);
  }
  while (all().size() > limits::remembered_items) holds_[items_[dropped_++].item] = false;
  if (dropped_ < limits::remembered_items) return;
  items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(dropped_));
  dropped_ = 0;
}

void ShownItems::count_ignored(std::uint32_t item, double time) {
  ShownItem* shown = find(item);
  if (shown == nullptr) return add({&item, 1}, time, 1);
  *shown = {item, shown->ignored + 1, std::max(shown->time, time)};
}

void ShownItems::uncount_ignored(std::uint32_t item) {
  if (ShownItem* shown = find(item); shown != nullptr && shown->ignored > 0) --shown->ignored;
}

void ShownItems::take_back(std::uint32_t item, double time) {
  ShownItem* shown = find(item);
  if (shown == nullptr || shown->time != time) return;
  shown->time = 0;  // any earlier rest was over, or it would not have been offered
  if (shown->ignored == 0) remove(shown);
}

void ShownItems::note_rated(std::uint32_t item) {
  if (const ShownItem* shown = find(item); shown != nullptr && shown->ignored == 0) remove(shown);
}

// Most items have the count and the time of the one before.
void ShownItems::save(Writer& writer) const {
  put_varint(writer, all().size());
  ShownItem last{};
  for (const ShownItem& shown : all()) {
    const bool new_count = shown.ignored != last.ignored;
    const bool new_time = shown.time != last.time;
    put_varint(writer, std::uint64_t{shown.item} * 4 + (new_count ? count_follows : 0) +
                           (new_time ? time_follows : 0));
    if (new_count) put_varint(writer, shown.ignored);
    if (new_time) writer.put(shown.time);
    last = shown;
  }
}

ShownItems ShownItems::load(Reader& reader, std::size_t items) {
  ShownItems list;
  const std::size_t count = get_small_count(reader);
  reader.require(count <= limits::remembered_items, "it has too many offered items");
  list.items_.reserve(count + 32);
  ShownItem last{};
  while (list.items_.size() < count) {
    const std::uint64_t bits = get_varint(reader);
    reader.require(bits / 4 < items, "an offered item is out of range");
    last.item = static_cast<std::uint32_t>(bits / 4);
    if ((bits & count_follows) != 0) last.ignored = static_cast<std::uint32_t>(get_varint(reader));
    if ((bits & time_follows) != 0) last.time = reader.get<double>();
    list.items_.push_back(last);
  }
  return list;
}

}  // namespace conbandit
