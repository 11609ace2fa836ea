#include "serving/ratings.hpp"

#include <algorithm>
#include <cmath>

#include "serving/packing.hpp"

namespace conbandit {
namespace {

// The low two bits of a stored rating. The others are the step from the item before.
enum Code : std::uint8_t { zero, one, no_value, float_follows };

// Likes and dislikes come in no order, so a branch between those two would often be missed.
Code code_of(float value) {
  if (value * (1 - value) == 0) return static_cast<Code>(value);
  return std::isnan(value) ? no_value : float_follows;
}

}  // namespace

const Rating* Ratings::find(std::uint32_t item) const {
  const auto found = std::ranges::lower_bound(ratings_, item, {}, &Rating::item);
  return found != ratings_.end() && found->item == item ? &*found : nullptr;
}

void Ratings::put_one(Rating rating) {
  loaded_.clear();
  const auto place = std::ranges::lower_bound(ratings_, rating.item, {}, &Rating::item);
  if (place != ratings_.end() && place->item == rating.item) {
    *place = rating;
  } else {
    ratings_.insert(place, rating);
  }
}

void Ratings::put(std::vector<Rating> more) {
  loaded_.clear();
  std::ranges::stable_sort(more, {}, &Rating::item);
  std::vector<Rating> fresh;
  for (const Rating& rating : more) {
    if (const Rating* known = find(rating.item)) {
      ratings_[static_cast<std::size_t>(known - ratings_.data())] = rating;
    } else if (!fresh.empty() && fresh.back().item == rating.item) {
      fresh.back() = rating;
    } else {
      fresh.push_back(rating);
    }
  }
  const auto middle = ratings_.insert(ratings_.end(), fresh.begin(), fresh.end());
  std::ranges::inplace_merge(ratings_, middle, {}, &Rating::item);
}

void Ratings::save(Writer& writer) const {
  if (!loaded_.empty()) return writer.put_values(loaded_);
  put_varint(writer, ratings_.size());
  std::uint64_t next = 0;
  for (const Rating& rating : ratings_) {
    const Code code = code_of(rating.value);
    put_varint(writer, (rating.item - next) * 4 + code);
    if (code == float_follows) writer.put(rating.value);
    next = rating.item + 1;
  }
}

Ratings Ratings::load(Reader& reader, std::size_t items) {
  constexpr float values[] = {0, 1, Rating::unknown};
  const std::string_view start = reader.unread();
  Ratings list;
  const std::size_t count = get_small_count(reader);
  list.ratings_.reserve(count + 1);
  list.ratings_.resize(count);
  std::uint64_t next = 0;
  for (Rating& rating : list.ratings_) {
    const std::uint64_t bits = get_varint(reader);
    next += bits / 4;
    reader.require(next < items, "a rated item is out of range");
    rating.item = static_cast<std::uint32_t>(next++);
    if (bits % 4 != float_follows) {
      rating.value = values[bits % 4];
      continue;
    }
    rating.value = reader.get<float>();
    reader.require(!(rating.value < 0 || rating.value > 1), "a rating is out of range");
  }
  list.loaded_ = start.substr(0, start.size() - reader.unread().size());
  return list;
}

}  // namespace conbandit
