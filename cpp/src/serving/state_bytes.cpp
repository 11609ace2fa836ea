#include "serving/state_bytes.hpp"

#include "serving/packing.hpp"

namespace conbandit {
namespace {

Ledger load_ledger(Reader& reader) {
  return {RecordList::load(reader, IdKind::offer), RecordList::load(reader, IdKind::question),
          RecordList::load(reader), RecordList::load(reader, IdKind::screen)};
}

}  // namespace

std::string save_state(const UserState& state) {
  Writer writer(state_format);
  writer.reserve(8 * 1024);
  const Provenance& from = state.provenance;
  writer.put_text(from.user);
  writer.put_text(from.model);
  writer.put(from.belief_settings);
  writer.put(from.events);
  writer.put(from.digest);
  writer.put(from.has_unknowns);

  state.ledger.offers.save(writer);
  state.ledger.questions.save(writer);
  state.ledger.event_ids.save(writer);
  state.ledger.screens.save(writer);
  for (const std::uint64_t count :
       {state.offers, state.observations, state.questions, state.asked, state.commuting_since}) {
    writer.put(count);
  }
  writer.put(state.took_back);
  writer.put(state.latest_time);
  writer.put(state.uncompacted_since);
  writer.put_list(state.opening_mean);
  state.ratings.save(writer);
  state.shown.save(writer);
  put_varint(writer, state.answers.size());
  for (const auto& [term, yes] : state.answers) {
    put_varint(writer, std::uint64_t{term} * 4 + (yes ? 2 : 0) + (yes == true ? 1 : 0));
  }
  state.screened.save(writer);
  put_varint(writer, state.attributes.size());
  for (const auto& [name, text] : state.attributes) {
    put_bytes(writer, name);
    put_bytes(writer, text);
  }
  state.belief->save(writer);
  return std::move(writer).finish();
}

Provenance load_provenance(Reader& reader) {
  Provenance from{reader.get_text(),           reader.get_text(),
                  reader.get<std::uint64_t>(), reader.get<std::uint64_t>(),
                  reader.get<std::uint64_t>(), reader.get_flag()};
  reader.require(!from.user.empty() && is_utf8(from.user), "its user's id is not one");
  return from;
}

UserState load_state(Reader& reader, const ServiceContents& service, Provenance provenance) {
  const ModelContents& catalog = service.catalog();
  UserState state{std::move(provenance), load_ledger(reader)};
  state.provenance.model = service.model.id();
  for (std::uint64_t* count : {&state.offers, &state.observations, &state.questions, &state.asked,
                               &state.commuting_since}) {
    *count = reader.get<std::uint64_t>();
  }
  reader.require(state.offers < most_rounds, "its count of offers is out of range");
  state.took_back = reader.get_flag();
  state.latest_time = reader.get<double>();
  state.uncompacted_since = reader.get<double>();
  state.opening_mean = reader.get_list<double>();
  reader.require(state.opening_mean.empty() || state.opening_mean.size() == catalog.data.dim,
                 "a vector has the wrong length");
  state.ratings = Ratings::load(reader, catalog.items.size());
  state.shown = ShownItems::load(reader, catalog.items.size());
  for (std::size_t left = get_small_count(reader); left > 0; --left) {
    const std::uint64_t bits = get_varint(reader);
    reader.require(bits / 4 < catalog.terms->count(), "an answered term is out of range");
    state.answers[static_cast<std::uint32_t>(bits / 4)] =
        (bits & 2U) != 0 ? std::optional((bits & 1U) != 0) : std::nullopt;
  }
  state.screened = Screened::load(reader, catalog.terms->count(), catalog.items.size());
  for (std::size_t left = get_small_count(reader); left > 0; --left) {
    state.attributes.insert({get_id(reader), get_id(reader)});
  }
  state.belief = make_user_belief(service, state.provenance.user);
  state.belief->load(reader);
  return state;
}

std::vector<std::string> ids_in(std::string_view state) try {
  Reader reader(state_format, state);
  if (reader.version() != state_format.version) return {};
  load_provenance(reader);
  const Ledger ledger = load_ledger(reader);
  std::vector<std::string> ids;
  for (const RecordList* list : {&ledger.offers, &ledger.questions, &ledger.screens}) {
    for (const RecordList::Record& record : list->records()) ids.emplace_back(record.id);
  }
  return ids;
} catch (const std::invalid_argument&) {
  return {};
}

}  // namespace conbandit
