#include "serving/ledger.hpp"

#include <algorithm>

#include "conbandit/limits.hpp"

namespace conbandit {
namespace {

template <class Record>
void add_last(std::vector<Record>& records, Record record, std::size_t size) {
  records.push_back(std::move(record));
  if (records.size() <= size) return;
  records.erase(records.begin(), records.end() - static_cast<std::ptrdiff_t>(size));
}

}  // namespace

void Ledger::expire(double time) {
  offers.remove_if([&](const OfferList::Entry& offer) {
    if (offer.time < time) last_offer_lost = std::max(last_offer_lost, offer.number);
    return offer.time < time;
  });
  std::erase_if(events, [&](const EventRecord& event) { return event.time < time; });
}

void Ledger::add(const OfferRecord& offer, std::size_t size) {
  const std::span entries = offers.entries();
  const std::size_t excess = entries.size() - std::min(entries.size(), size - 1);
  const auto finished =
      static_cast<std::size_t>(std::ranges::count(entries, true, &OfferList::Entry::finished));
  std::size_t finished_to_drop = std::min(excess, finished);
  std::size_t open_to_drop = excess - finished_to_drop;
  offers.remove_if([&](const OfferList::Entry& old) {
    std::size_t& to_drop = old.finished ? finished_to_drop : open_to_drop;
    if (to_drop == 0) return false;
    --to_drop;
    const OfferRecord dropped = offers.unpack(old);
    for (const IdList::Entry item : dropped.items) {
      if (!item.marked) last_offer_lost = std::max(last_offer_lost, old.number);
    }
    return true;
  });
  offers.add(offer);
  offers_made = offer.number;
}

void Ledger::add(AnswerRecord answer, std::size_t size) {
  answers_counted += answer.yes ? 1 : 0;
  add_last(answers, answer, size);
}

void Ledger::add(EventRecord event, std::size_t size) {
  add_last(events, std::move(event), size);
}

void Ledger::see(std::string_view item, bool surely) {
  const std::optional<IdList::Entry> earlier = seen.find(item);
  if (earlier) seen.remove(*earlier);
  seen.add(item, surely || (earlier && earlier->marked));
  seen.keep_last(limits::remembered_items);
}

void Ledger::take_back(std::string_view item) {
  if (const auto entry = seen.find(item); entry && !entry->marked) seen.remove(*entry);
}

void Ledger::save(Writer& writer) const {
  writer.put(offers_made);
  writer.put(answers_counted);
  writer.put(last_offer_lost);
  writer.put(question_time);
  offers.save(writer);
  writer.put<std::uint64_t>(answers.size());
  for (const AnswerRecord& answer : answers) {
    writer.put(answer.number);
    writer.put(answer.term);
    writer.put(answer.yes.has_value());
    writer.put(answer.yes.value_or(false));
  }
  writer.put<std::uint64_t>(events.size());
  for (const EventRecord& event : events) {
    writer.put_text(event.id);
    writer.put(event.time);
  }
  seen.save(writer);
}

Ledger Ledger::load(Reader& reader) {
  constexpr std::size_t least_record = 16;
  Ledger ledger;
  ledger.offers_made = reader.get<std::uint64_t>();
  ledger.answers_counted = reader.get<std::uint64_t>();
  ledger.last_offer_lost = reader.get<std::uint64_t>();
  ledger.question_time = reader.get<double>();
  ledger.offers = OfferList::load(reader, ledger.offers_made);
  ledger.answers.resize(reader.get_count(least_record));
  for (AnswerRecord& answer : ledger.answers) {
    answer.number = reader.get<std::uint64_t>();
    answer.term = reader.get<std::uint64_t>();
    const bool given = reader.get_flag();
    const bool yes = reader.get_flag();
    if (given) answer.yes = yes;
  }
  ledger.events.resize(reader.get_count(least_record));
  for (EventRecord& event : ledger.events) {
    event = {std::string(view_id(reader)), reader.get<double>()};
  }
  ledger.seen = IdList::load(reader);
  return ledger;
}

}  // namespace conbandit
