#include "serving/offer_list.hpp"

#include <algorithm>

namespace conbandit {
namespace {

constexpr std::string_view format_name = "offer";
constexpr std::size_t least_offer = 33;  // in bytes, with no items and no request id
constexpr std::size_t spare_bytes = 1024;

Writer pack(const OfferRecord& offer) {
  Writer writer;
  writer.put(offer.number);
  writer.put(offer.time);
  offer.items.save(writer);
  writer.put(offer.finished);
  writer.put_text(offer.request_id);
  writer.put_values(offer.scores);
  writer.put_values(offer.expected);
  return writer;
}

// Reads past the offer at `place`, checking all of it and copying nothing.
OfferList::Entry scan(Reader& reader, std::size_t place) {
  const std::size_t unread = reader.unread().size();
  const auto offset = [&] { return unread - reader.unread().size(); };
  const auto number = reader.get<std::uint64_t>();
  const auto time = reader.get<double>();
  const std::size_t items = IdList::check(reader, reader.view_text());
  const bool finished = reader.get_flag();
  const std::string_view request_id = view_id(reader);
  const std::size_t request_id_offset = offset() - request_id.size();
  if (!request_id.empty()) {
    for (std::size_t i = 0; i < 2 * items; ++i) reader.get<double>();
  }
  return {number, time, finished, place, offset(), request_id_offset, request_id.size()};
}

}  // namespace

const OfferList::Entry* OfferList::find(std::uint64_t number) const {
  const auto found = std::ranges::lower_bound(entries_, number, {}, &Entry::number);
  return found != entries_.end() && found->number == number ? &*found : nullptr;
}

OfferRecord OfferList::unpack(const Entry& entry) const {
  Reader reader(format_name, bytes_of(entry));
  OfferRecord offer;
  offer.number = reader.get<std::uint64_t>();
  offer.time = reader.get<double>();
  offer.items = IdList::load(reader);
  offer.finished = reader.get_flag();
  offer.request_id = reader.get_text();
  if (offer.request_id.empty()) return offer;
  for (std::vector<double>* values : {&offer.scores, &offer.expected}) {
    values->resize(offer.items.size());
    reader.get_values(std::span(*values));
  }
  return offer;
}

void OfferList::add(const OfferRecord& offer) {
  const Writer writer = pack(offer);
  Reader reader(format_name, writer.written());
  const Entry entry = scan(reader, packed_.size());
  packed_ += writer.written();
  entries_.push_back(entry);
}

void OfferList::update(const OfferRecord& offer) {
  Entry& entry = *std::ranges::lower_bound(entries_, offer.number, {}, &Entry::number);
  packed_.replace(entry.place, entry.size, pack(offer).written());
  entry.finished = offer.finished;
}

void OfferList::save(Writer& writer) const {
  writer.put<std::uint64_t>(entries_.size());
  writer.put_values(packed_);
}

OfferList OfferList::load(Reader& reader, std::uint64_t offers_made) {
  const std::size_t count = reader.get_count(least_offer);
  const std::string_view bytes = reader.unread();
  OfferList list;
  list.entries_.reserve(count + 1);
  std::size_t end = 0;
  for (std::uint64_t previous = 0; list.entries_.size() < count;) {
    const Entry& entry = list.entries_.emplace_back(scan(reader, end));
    reader.require(previous < entry.number && entry.number <= offers_made,
                   "its offers are out of order");
    previous = entry.number;
    end += entry.size;
  }
  list.packed_.reserve(end + spare_bytes);  // so that one more offer seldom moves the rest
  list.packed_ = bytes.substr(0, end);
  return list;
}

}  // namespace conbandit
