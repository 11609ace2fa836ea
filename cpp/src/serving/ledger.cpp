#include "serving/ledger.hpp"

#include <algorithm>

#include "serving/packing.hpp"

namespace conbandit {
namespace {

constexpr std::string_view format_name = "user state";
using Record = RecordList::Record;

template <class Records>
auto find_last(Records& records, std::string_view Record::* field, std::string_view wanted) {
  const auto found = std::find_if(records.rbegin(), records.rend(),
                                  [&](const Record& record) { return record.*field == wanted; });
  return found != records.rend() ? std::prev(found.base()) : records.end();
}

RecordList::Entry get_entry(Reader& reader) {
  const std::string_view start = reader.unread();
  const Record record{view_bytes(reader), view_bytes(reader), reader.get<double>(),
                      reader.get_flag(), view_bytes(reader)};
  return {record, start.substr(0, start.size() - reader.unread().size()), nullptr};
}

void put_numbers(Writer& writer, const std::vector<double>& numbers) {
  put_varint(writer, numbers.size());
  writer.put_values(numbers);
}

std::vector<double> get_numbers(Reader& reader) {
  std::vector<double> numbers(get_small_count(reader));
  if (!numbers.empty()) reader.get_values(std::span(numbers));
  return numbers;
}

}  // namespace

const Record* RecordList::find(std::string_view id) const {
  const auto found = find_last(records_, &Record::id, id);
  return found != records_.end() ? &*found : nullptr;
}

const Record* RecordList::find_named(std::string_view name) const {
  const auto found = find_last(records_, &Record::name, name);
  return found != records_.end() ? &*found : nullptr;
}

void RecordList::put(const Record& record, std::size_t size) {
  Writer writer;
  put_bytes(writer, record.id);
  put_bytes(writer, record.name);
  writer.put(record.time);
  writer.put(record.finished);
  put_bytes(writer, record.details);
  auto packed = std::make_shared<const std::string>(writer.written());
  Reader reader(format_name, *packed);
  Entry entry = get_entry(reader);
  entry.owner = std::move(packed);

  const bool finished = entry.finished;
  if (const auto known = find_last(records_, &Record::id, entry.id); known != records_.end()) {
    if (known->finished == finished) {
      *known = std::move(entry);
      return;
    }
    finished_ -= known->finished ? 1 : 0;
    records_.erase(known);
  }
  records_.push_back(std::move(entry));
  finished_ += finished ? 1 : 0;
  while ((finished ? finished_ : records_.size() - finished_) > size) {
    records_.erase(std::ranges::find(records_, finished, &Record::finished));
    finished_ -= finished ? 1 : 0;
  }
}

void RecordList::save(Writer& writer) const {
  put_varint(writer, records_.size());
  for (const Entry& entry : records_) writer.put_values(entry.packed);
}

RecordList RecordList::load(Reader& reader, std::optional<IdKind> kind) {
  RecordList list;
  const std::size_t count = get_small_count(reader);
  if (count == 0) return list;
  list.loaded_ = std::make_shared<const std::string>(reader.unread());
  Reader records(format_name, *list.loaded_);
  for (std::size_t left = count; left > 0; --left) {
    const Entry& entry = list.records_.emplace_back(get_entry(records));
    reader.require(kind ? is_key(entry.id, *kind) : is_utf8(entry.id), "an id is of no known form");
    reader.require(is_utf8(entry.name), "an id is not UTF-8");
    list.finished_ += entry.finished ? 1 : 0;
  }
  reader.take(reader.unread().size() - records.unread().size());
  return list;
}

OfferedItem* OfferDetails::find(std::string_view item, const OfferedItem* hint) {
  const auto start = hint != nullptr ? static_cast<std::size_t>(hint - items.data()) : 0;
  for (std::size_t i = start; i < start + items.size(); ++i) {
    OfferedItem& offered = items[i < items.size() ? i : i - items.size()];
    if (offered.id == item) return &offered;
  }
  return nullptr;
}

std::string OfferDetails::pack() const {
  Writer writer;
  put_varint(writer, position);
  put_varint(writer, items.size());
  for (const OfferedItem& item : items) {
    put_bytes(writer, item.id);
    writer.put(static_cast<std::uint8_t>(item.outcome));
    if (item.outcome == OfferedItem::Outcome::rewarded) put_numbers(writer, item.values);
  }
  put_numbers(writer, scores);
  put_numbers(writer, expected);
  put_numbers(writer, probabilities);
  put_varint(writer, reasons.size());
  for (const Reason& reason : reasons) {
    put_bytes(writer, reason.item);
    put_bytes(writer, reason.term);
  }
  return std::string(writer.written());
}

OfferDetails OfferDetails::unpack(std::string_view packed) {
  using Outcome = OfferedItem::Outcome;
  Reader reader(format_name, packed);
  OfferDetails offer{get_varint(reader)};
  offer.items.resize(get_small_count(reader));
  for (OfferedItem& item : offer.items) {
    item = {get_id(reader), static_cast<Outcome>(reader.get<std::uint8_t>())};
    reader.require(item.outcome <= Outcome::in_snapshot, "an offered item has no known outcome");
    if (item.outcome != Outcome::rewarded) continue;
    item.values = get_numbers(reader);
    reader.require(!item.values.empty(), "a rewarded item has no reward");
  }
  offer.scores = get_numbers(reader);
  offer.expected = get_numbers(reader);
  offer.probabilities = get_numbers(reader);
  offer.reasons.resize(get_small_count(reader));
  for (Reason& reason : offer.reasons) reason = {get_id(reader), get_id(reader)};
  reader.finish();
  return offer;
}

std::string QuestionDetails::pack() const {
  Writer writer;
  put_varint(writer, number);
  put_varint(writer, round);
  writer.put(answers);
  return std::string(writer.written());
}

QuestionDetails QuestionDetails::unpack(std::string_view packed) {
  Reader reader(format_name, packed);
  const QuestionDetails question{get_varint(reader), get_varint(reader),
                                 reader.get<std::uint8_t>()};
  reader.finish();
  return question;
}

}  // namespace conbandit
