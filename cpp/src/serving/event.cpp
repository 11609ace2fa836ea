// Events as JSON. docs/formats/events.md describes them.
#include "conbandit/event.hpp"

#include <algorithm>
#include <array>

#include "conbandit/errors.hpp"
#include "serving/ids.hpp"
#include "serving/json.hpp"
#include "support/checks.hpp"

namespace conbandit {
namespace {

using Kind = Event::Kind;

constexpr std::array<std::string_view, 12> kind_names{
    "question", "answer",  "offer",    "reward", "close", "observation",
    "merge",    "summary", "snapshot", "screen", "pick",  "attributes"};

// Calls visit(name, field) for each field after the time and the kind, until one returns true.
template <class AnyEvent, class Visit>
bool find_field(AnyEvent& e, const Visit& visit) {
  // clang-format off
  return visit("model", e.model) || visit("variant", e.variant) || visit("id", e.id) ||
         visit("item", e.item) || visit("value", e.value) ||
         visit("term", e.term) || visit("answer", e.answer) ||
         visit("items", e.items) || visit("values", e.values) || visit("times", e.times) ||
         visit("corrects", e.corrects) || visit("imported", e.imported) ||
         visit("request_id", e.request_id) || visit("event_id", e.event_id) ||
         visit("scores", e.scores) || visit("expected", e.expected) ||
         visit("probabilities", e.probabilities) || visit("explore", e.explore) ||
         visit("ranking", e.ranking) || visit("eligible", e.eligible) ||
         visit("request", e.request) || visit("names", e.names) || visit("texts", e.texts) ||
         visit("baseline", e.baseline) ||
         visit("repeated", e.repeated) || visit("counts", e.counts) || visit("means", e.means) ||
         visit("reason_items", e.reason_items) || visit("reason_terms", e.reason_terms) ||
         visit("ignored", e.ignored) || visit("rated", e.rated) ||
         visit("yes", e.yes) || visit("no", e.no) || visit("passed", e.passed) ||
         visit("terms", e.terms) || visit("size", e.size) || visit("screens", e.screens) ||
         visit("unpicked_terms", e.unpicked_terms) || visit("unpicked_items", e.unpicked_items) ||
         visit("offers", e.offers) || visit("questions", e.questions) ||
         visit("observations", e.observations) ||
         visit("events", e.events) || visit("digest", e.digest) || visit("belief", e.belief);
  // clang-format on
}

[[noreturn]] void refuse_unknown(std::string_view what, std::string_view name) {
  refuse<FormatError>("an event has the unknown ", what, " ", quote(name),
                      ". It is damaged, or needs a newer conbandit");
}

// The ledger hands these ids out again.
bool has_sound_id(const Event& event) {
  if (event.kind == Kind::offer) return is_key(event.id, IdKind::offer);
  if (event.kind == Kind::question) return is_key(event.id, IdKind::question);
  return event.kind != Kind::screen || is_key(event.id, IdKind::screen);
}

// What `apply` relies on.
bool is_whole(const Event& event) {
  const auto matches_items = [&](const auto& list, bool needed) {
    return list.size() == event.items.size() || (list.empty() && !needed);
  };
  const auto in_range = [](double value) { return std::abs(value) <= limits::reward; };
  const bool is_snapshot = event.kind == Kind::snapshot;
  return matches_items(event.values, event.kind == Kind::observation ||
                                         event.kind == Kind::summary || event.kind == Kind::pick) &&
         matches_items(event.times, false) && matches_items(event.probabilities, false) &&
         event.names.size() == event.texts.size() &&
         matches_items(event.scores, !event.request_id.empty()) &&
         matches_items(event.expected, is_snapshot || !event.request_id.empty()) &&
         matches_items(event.baseline, is_snapshot) && matches_items(event.reason_items, false) &&
         event.reason_terms.size() == event.reason_items.size() &&
         (event.kind != Kind::reward || event.value) && in_range(event.value.value_or(0)) &&
         std::ranges::all_of(event.values, in_range) &&
         std::ranges::all_of(event.means, in_range) &&
         event.counts.size() == event.repeated.size() &&
         event.means.size() == event.repeated.size() &&
         std::ranges::all_of(event.counts,
                             [](std::uint64_t count) { return count <= limits::rounds; });
}

}  // namespace

std::string Event::to_json() const {
  JsonWriter writer;
  writer.open('{');
  writer.field("time", time);
  writer.field("kind", kind_names.at(static_cast<std::size_t>(kind)));
  find_field(*this, [&]<class Field>(std::string_view name, const Field& field) {
    // A skip and an empty offer say so outright.
    const bool is_the_point = (kind == Kind::answer && name == "answer") ||
                              ((kind == Kind::offer || kind == Kind::close) && name == "items");
    if (is_the_point || field != Field{}) writer.field(name, field);
    return false;
  });
  writer.close('}');
  return std::move(writer).finish();
}

Event Event::from_json(std::string_view line) {
  Event event;
  JsonReader reader(line);
  reader.expect(R"({"time":)");
  reader.get(event.time);
  reader.expect(R"(,"kind":)");
  std::string kind;
  reader.get(kind);
  const auto* known = std::ranges::find(kind_names, kind);
  if (known == kind_names.end()) refuse_unknown("kind", kind);
  event.kind = static_cast<Kind>(known - kind_names.begin());
  while (reader.skip(",")) {
    const std::string_view key = reader.key();
    const bool found = find_field(event, [&](std::string_view name, auto& field) {
      if (name.size() != key.size() || name.front() != key.front() || name != key) return false;
      reader.get(field);
      return true;
    });
    if (!found) refuse_unknown("field", key);
  }
  reader.expect("}");
  reader.finish();
  if (!is_whole(event) || !has_sound_id(event))
    refuse<FormatError>("an event is damaged: ", quote(line));
  return event;
}

}  // namespace conbandit
