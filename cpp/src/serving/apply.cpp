#include "serving/apply.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "serving/packing.hpp"
#include "serving/picks.hpp"
#include "serving/relearn.hpp"

namespace conbandit {
namespace {

using Kind = Event::Kind;
using Record = RecordList::Record;
using Mark = Screened::Mark;
using Outcome = OfferedItem::Outcome;

// A reward that keeps changing, such as the share of a film that was watched, must not grow a
// state.
constexpr std::size_t most_values = 64;

// One event's effect. Each method changes the belief first, since only that can throw.
class Applier {
 public:
  Applier(const ServiceContents& service, UserState& state, const Event& event,
          const Relearn& relearn)
      : service_(service), state_(state), event_(event), relearn_(relearn) {}

  void question();
  void answer();
  void screen();
  void pick();
  void offer();
  void reward();
  void close();
  void observation();
  void summary();
  void snapshot();
  void attributes();

 private:
  // These note what the model lacks.
  std::optional<std::uint32_t> known(std::optional<std::uint32_t> found) {
    if (!found) state_.provenance.has_unknowns = true;
    return found;
  }
  std::optional<std::uint32_t> row_of(std::string_view item) {
    return known(service_.catalog().items.find(item));
  }
  std::vector<std::uint32_t> rows_of(std::span<const std::string> items);

  void show(std::span<const std::string> items, std::uint32_t ignored);
  void learn(const Evidence& evidence);
  void learn_first(const Evidence& answer);
  void replace(const Evidence& earlier, const std::optional<Evidence>& later,
               std::uint64_t learnt_after);
  void learn_afresh();
  void tell_belief(const Rating& rating);
  void rate(std::vector<Rating> ratings);
  void take_observed(bool is_learnt);
  void take_answers(bool is_learnt);
  void take_counts();
  void mark_picked(std::span<const std::string> terms);
  void take_unpicked(bool is_learnt);
  [[nodiscard]] bool overrules_a_term();
  void finish_screen();
  void finish_question(const Record* record, std::uint8_t answers);

  [[nodiscard]] Rating rating(std::uint32_t item, double value) const {
    const bool is_a_like = service_.catalog().data.fitted && service_.takes(value);
    return {item, is_a_like ? static_cast<float>(value) : Rating::unknown};
  }
  [[nodiscard]] bool has_answer(std::uint32_t term) const {
    const auto found = state_.answers.find(term);
    return found != state_.answers.end() && found->second;
  }
  void unmark(std::uint32_t term) {
    if (state_.screened.terms.contains(term)) state_.screened.terms[term] = Mark::shown;
  }
  void put(RecordList& list, const Record& record) const {
    list.put(record, service_.options.ledger_size);
  }
  void put_offer(const Record& record, const OfferDetails& details, bool closes);
  void remember_event_id() {
    if (!event_.event_id.empty()) put(state_.ledger.event_ids, {event_.event_id, "", event_.time});
  }

  const ServiceContents& service_;
  UserState& state_;
  const Event& event_;
  const Relearn& relearn_;
};

std::vector<std::uint32_t> Applier::rows_of(std::span<const std::string> items) {
  std::vector<std::uint32_t> rows;
  rows.reserve(items.size());
  for (const std::string& item : items) {
    if (const auto row = row_of(item)) rows.push_back(*row);
  }
  return rows;
}

void Applier::show(std::span<const std::string> items, std::uint32_t ignored) {
  const std::vector<std::uint32_t> rows = rows_of(items);
  if (service_.needs_shown_items()) state_.shown.add(rows, event_.time, ignored);
}

void Applier::learn(const Evidence& evidence) {
  if (!is_learnable(service_, evidence)) return;
  state_.belief->learn(evidence);
  if (!state_.belief->commutes(evidence.kind)) state_.commuting_since = state_.provenance.events;
}

// An answer that was taken back may still be in a snapshot's belief, and only the history can tell.
void Applier::learn_first(const Evidence& answer) {
  if (!state_.took_back) return learn(answer);
  learn_afresh();
  if (!state_.belief->commutes(answer.kind)) state_.commuting_since = state_.provenance.events;
}

void Applier::replace(const Evidence& earlier, const std::optional<Evidence>& later,
                      std::uint64_t learnt_after) {
  const bool may_revise = learnt_after >= state_.commuting_since &&
                          is_learnable(service_, earlier) &&
                          (!later || is_learnable(service_, *later));
  if (!may_revise || !state_.belief->revise(earlier, later)) learn_afresh();
}

void Applier::learn_afresh() {
  state_.belief = relearn_();
  for (const Rating& rating : state_.ratings.all()) {
    state_.belief->rate(rating.item, Rating::unknown, rating.value);
  }
  state_.opening_mean.clear();
}

void Applier::tell_belief(const Rating& rating) {
  const Rating* before = state_.ratings.find(rating.item);
  const float value = before != nullptr ? before->value : Rating::unknown;
  state_.belief->rate(rating.item, value, rating.value);
}

void Applier::rate(std::vector<Rating> ratings) {
  std::ranges::stable_sort(ratings, {}, &Rating::item);
  for (std::size_t i = 0; i < ratings.size(); ++i) {
    const bool is_latest = i + 1 == ratings.size() || ratings[i + 1].item != ratings[i].item;
    if (is_latest) tell_belief(ratings[i]);
  }
  state_.ratings.put(std::move(ratings));
}

void Applier::question() {
  RecordList& questions = state_.ledger.questions;
  // An open question that is put again, after it has expired, is not one more.
  const Record* earlier = questions.find_named(event_.term);
  QuestionDetails details = earlier != nullptr && !earlier->finished
                                ? QuestionDetails::unpack(earlier->details)
                                : QuestionDetails{++state_.questions};
  if (details.round != state_.round() && state_.asked++ == 0) {
    state_.opening_mean = state_.belief->mean(state_);
  }
  details.round = state_.round();
  // Its answer is in a snapshot.
  if (event_.imported) details.answers = QuestionDetails::bit_of(event_.answer);
  put(questions, {event_.id, event_.term, event_.time, event_.imported, details.pack()});
}

void Applier::answer() {
  const std::optional<bool> yes = event_.answer;
  if (const auto term = known(service_.catalog().term_row(event_.term))) {
    const auto said = [&](bool word) {
      return Evidence{Evidence::Kind::answer, *term, word ? 1.0 : 0.0};
    };
    const auto found = state_.answers.find(*term);
    std::optional<bool> before;
    if (found != state_.answers.end()) before = found->second;
    if (yes && !state_.took_back && state_.screened.is(*term, Mark::unpicked)) {
      replace({Evidence::Kind::unpicked_term, *term, 0}, said(*yes), 0);
    } else if (before && before != yes && !is_mere_skip(event_)) {
      replace(said(*before), yes ? std::optional(said(*yes)) : std::nullopt, 0);
      state_.took_back = state_.took_back || !yes;
    } else if (yes && !before) {
      learn_first(said(*yes));
    }
    if (yes != before && !is_mere_skip(event_)) unmark(*term);
    // A skipped question is not asked again, but an answer that was taken back may be.
    if (is_mere_skip(event_)) {
      state_.answers.try_emplace(*term);
    } else if (yes || !event_.id.empty()) {
      state_.answers[*term] = yes;
    } else {
      state_.answers.erase(*term);
    }
  }
  if (!event_.id.empty()) {
    finish_question(state_.ledger.questions.find(event_.id), QuestionDetails::bit_of(yes));
  } else if (yes) {
    finish_question(state_.ledger.questions.find_named(event_.term), 0);
  }
  remember_event_id();
}

void Applier::finish_question(const Record* record, std::uint8_t answers) {
  if (record == nullptr) return;
  QuestionDetails details = QuestionDetails::unpack(record->details);
  details.answers |= answers;
  put(state_.ledger.questions, {record->id, record->name, record->time, true, details.pack()});
}

void Applier::screen() {
  if (state_.ledger.screens.find(event_.id) != nullptr) return;  // merged a second time
  const bool of_terms = !event_.terms.empty();
  const ScreenDetails details{of_terms ? Screen::Kind::terms : Screen::Kind::items, event_.size,
                              event_.value.value_or(0), of_terms ? event_.terms : event_.items};
  put(state_.ledger.screens, {event_.id, "", event_.time, false, details.pack()});
}

// Whether a pick says something of a term that something was already learnt from. On a later model,
// two of a screen's terms may even be one.
bool Applier::overrules_a_term() {
  bool overrules = false;
  std::set<std::uint32_t> seen;
  for_each_answer(event_, [&](const std::string& name, std::optional<bool> /*yes*/) {
    const auto term = service_.catalog().term_row(name);
    if (!term) return;
    overrules = overrules || state_.took_back || !seen.insert(*term).second || has_answer(*term) ||
                state_.screened.is(*term, Mark::unpicked);
  });
  return overrules;
}

void Applier::pick() {
  if (event_.corrects) return finish_screen();
  const bool overrules = overrules_a_term();
  if (overrules) learn_afresh();
  for_each_answer(event_, [&](const std::string& name, std::optional<bool> yes) {
    const auto term = service_.catalog().term_row(name);
    if (term && yes && !overrules) learn({Evidence::Kind::answer, *term, *yes ? 1.0 : 0.0});
    finish_question(state_.ledger.questions.find_named(name), 0);
  });
  take_answers(true);
  take_observed(!overrules);
  mark_picked(event_.yes);
  take_unpicked(!overrules);
  state_.observations += event_.items.size();
  ++state_.screened.count;
  finish_screen();
}

void Applier::mark_picked(std::span<const std::string> terms) {
  for (const std::string& name : terms) {
    if (const auto term = service_.catalog().term_row(name))
      state_.screened.terms[*term] = Mark::picked;
  }
}

void Applier::take_unpicked(bool is_learnt) {
  const auto take = [&](const Evidence& evidence, Mark& mark) {
    if (std::exchange(mark, Mark::unpicked) == Mark::unpicked) return;
    if (is_learnt) learn(evidence);
    if (!state_.belief->commutes(evidence.kind)) state_.commuting_since = state_.provenance.events;
  };
  for (const std::string& name : event_.unpicked_terms) {
    const auto term = known(service_.catalog().term_row(name));
    if (!term || has_answer(*term)) continue;
    take({Evidence::Kind::unpicked_term, *term, 0}, state_.screened.terms[*term]);
  }
  for (const std::uint32_t item : rows_of(event_.unpicked_items)) {
    take({Evidence::Kind::unpicked_item, item, 0}, state_.screened.items[item]);
  }
}

void Applier::finish_screen() {
  const Record* record = state_.ledger.screens.find(event_.id);
  if (record == nullptr) return;
  ScreenDetails details = ScreenDetails::unpack(record->details);
  for (const std::string& option : details.options) {
    if (details.kind == Screen::Kind::items) {
      if (const auto item = row_of(option)) state_.screened.items.try_emplace(*item, Mark::shown);
    } else if (const auto term = known(service_.catalog().term_row(option))) {
      state_.screened.terms.try_emplace(*term, Mark::shown);
    }
  }
  // The first is the reply in force.
  if (details.replies.size() == most_values) details.replies.erase(details.replies.begin() + 1);
  details.replies.push_back(checksum_of_picks(event_));
  put(state_.ledger.screens, {record->id, "", record->time, true, details.pack()});
}

void Applier::put_offer(const Record& record, const OfferDetails& details, bool closes) {
  const bool finished =
      closes || record.finished ||
      std::ranges::count(details.items, Outcome::waiting, &OfferedItem::outcome) == 0;
  put(state_.ledger.offers, {record.id, record.name, record.time, finished, details.pack()});
}

void Applier::offer() {
  OfferDetails details{state_.provenance.events, {}, event_.scores, event_.expected};
  if (!event_.request_id.empty()) details.probabilities = event_.probabilities;
  for (std::size_t i = 0; i < event_.reason_items.size(); ++i) {
    details.reasons.push_back({event_.reason_items[i], event_.reason_terms[i]});
  }
  details.items.reserve(event_.items.size());
  for (const std::string& item : event_.items) details.items.push_back({item});
  for (const std::string& id : event_.rated) {
    if (OfferedItem* item = details.find(id)) item->outcome = Outcome::in_snapshot;
  }
  put_offer({event_.id, event_.request_id, event_.time}, details, false);
  show(event_.items, 0);
  ++state_.offers;
  state_.asked = 0;
  state_.opening_mean.clear();
}

void Applier::reward() {
  const double value = *event_.value;
  const Record* record = state_.ledger.offers.find(event_.id);
  OfferDetails details = record != nullptr ? OfferDetails::unpack(record->details) : OfferDetails{};
  OfferedItem* item = details.find(event_.item);
  const bool corrects = item != nullptr ? item->outcome != Outcome::waiting : event_.corrects;

  if (const auto row = row_of(event_.item)) {
    const Evidence later{Evidence::Kind::reward, *row, value};
    if (!corrects) {
      learn(later);
    } else if (item == nullptr) {  // a smaller ledger has dropped the earlier value
      learn_afresh();
    } else if (item->outcome == Outcome::rewarded) {
      replace({Evidence::Kind::reward, *row, item->values.back()}, later, details.position);
    } else {
      replace({Evidence::Kind::ignored, *row, 0}, later, details.position);
      state_.shown.uncount_ignored(*row);
    }
    const Rating rated = rating(*row, value);
    tell_belief(rated);
    state_.ratings.put_one(rated);
    state_.shown.note_rated(*row);
  }
  state_.observations += corrects ? 0 : 1;
  if (item == nullptr) return;
  item->outcome = Outcome::rewarded;
  if (item->values.size() == most_values) item->values.erase(item->values.begin());
  item->values.push_back(value);
  put_offer(*record, details, false);
}

void Applier::close() {
  const Record* record = state_.ledger.offers.find(event_.id);
  OfferDetails details = record != nullptr ? OfferDetails::unpack(record->details) : OfferDetails{};
  OfferedItem* item = nullptr;
  for (const std::string& id : event_.items) {
    item = details.find(id, item);
    if (item != nullptr) {
      if (item->outcome != Outcome::waiting) continue;
      item->outcome = Outcome::ignored;
    }
    ++state_.observations;
    if (const auto row = row_of(id)) {
      learn({Evidence::Kind::ignored, *row, 0});
      if (!service_.needs_shown_items()) continue;
      state_.shown.count_ignored(*row, record != nullptr ? record->time : event_.time);
    }
  }
  if (record == nullptr) return;
  for (const OfferedItem& unseen : details.items) {
    if (record->finished || unseen.outcome != Outcome::waiting) continue;
    if (const auto row = row_of(unseen.id)) state_.shown.take_back(*row, record->time);
  }
  put_offer(*record, details, true);
}

void Applier::take_observed(bool is_learnt) {
  std::vector<Rating> ratings;
  for (std::size_t i = 0; i < event_.items.size(); ++i) {
    const auto row = row_of(event_.items[i]);
    if (!row) continue;
    if (is_learnt) learn({Evidence::Kind::observation, *row, event_.values[i]});
    ratings.push_back(rating(*row, event_.values[i]));
  }
  rate(std::move(ratings));
}

void Applier::observation() {
  if (event_.corrects) learn_afresh();
  take_observed(!event_.corrects);
  if (!event_.corrects) state_.observations += event_.items.size();
  remember_event_id();
}

void Applier::take_answers(bool is_learnt) {
  for_each_answer(event_, [&](const std::string& name, std::optional<bool> yes) {
    const auto term = known(service_.catalog().term_row(name));
    if (!term) return;
    state_.answers[*term] = yes;
    if (yes) unmark(*term);
    if (is_learnt && yes && !state_.belief->commutes(Evidence::Kind::answer)) {
      state_.commuting_since = state_.provenance.events;
    }
  });
}

void Applier::take_counts() {
  state_.offers += event_.offers;
  state_.questions += event_.questions;
  state_.observations += event_.observations;
  state_.screened.count += event_.screens;
}

// Its answers may replace some that came before it, as those of a snapshot.
void Applier::summary() {
  learn_afresh();
  take_observed(false);
  take_answers(true);
  rows_of(event_.repeated);
  state_.took_back = state_.took_back || !event_.passed.empty();
  mark_picked(event_.terms);
  take_unpicked(false);
  attributes();
  take_counts();
  show(event_.ignored, 1);
}

void Applier::snapshot() {
  learn_afresh();
  std::vector<Rating> ratings;
  for (const std::uint32_t item : rows_of(event_.rated)) {
    if (state_.ratings.find(item) == nullptr) ratings.push_back({item, Rating::unknown});
  }
  rate(std::move(ratings));
  rows_of(event_.items);  // another model may have more of them
  take_answers(false);
  take_counts();
  show(event_.ignored, 0);
}

void Applier::attributes() {
  for (std::size_t i = 0; i < event_.names.size(); ++i) {
    state_.attributes.erase(event_.names[i]);
    if (!event_.texts[i].empty()) state_.attributes.emplace(event_.names[i], event_.texts[i]);
  }
}

bool is_likely_to_relearn(const Event& event) {
  return event.kind == Kind::summary || event.kind == Kind::snapshot ||
         (event.kind == Kind::observation && event.corrects) ||
         (event.kind == Kind::answer && !event.answer && !is_mere_skip(event));
}

}  // namespace

UserState UserState::start(const ServiceContents& service, std::string_view user) {
  return {.provenance = {std::string(user), service.model.id(), service.belief_settings},
          .belief = make_user_belief(service, user)};
}

void apply(const ServiceContents& service, UserState& state, const Event& event,
           std::string_view line, const Relearn& relearn) {
  Applier applier(service, state, event, relearn);
  // clang-format off
  switch (event.kind) {
    case Kind::question:    applier.question();    break;
    case Kind::answer:      applier.answer();      break;
    case Kind::screen:      applier.screen();      break;
    case Kind::pick:        applier.pick();        break;
    case Kind::offer:       applier.offer();       break;
    case Kind::reward:      applier.reward();      break;
    case Kind::close:       applier.close();       break;
    case Kind::observation: applier.observation(); break;
    case Kind::summary:     applier.summary();     break;
    case Kind::snapshot:    applier.snapshot();    break;
    case Kind::attributes:  applier.attributes();  break;
    case Kind::merge:                              break;
  }
  // clang-format on
  if (state.provenance.events == 0 || event.kind == Kind::summary)
    state.uncompacted_since = event.time;
  state.latest_time = event.time;
  ++state.provenance.events;
  state.provenance.digest = chain(state.provenance.digest, line);
}

std::vector<Event> parse(const History& history) {
  std::vector<Event> events;
  events.reserve(history.size());
  for (const std::string& line : history) events.push_back(Event::from_json(line));
  settle_picks(events);
  return events;
}

// Learning afresh discards all that was learnt before, so only its last time matters. That is
// mostly plain from the events. If the first pass finds that it was another, there is a second.
UserState replay(const ServiceContents& service, std::string_view user, const History& history) {
  const std::vector<Event> events = parse(history);
  const auto pass = [&](std::optional<std::size_t> relearn_at, std::optional<std::size_t>& last) {
    UserState state = UserState::start(service, user);
    std::size_t i = 0;
    const Relearn relearn_once = [&] {
      last = i;
      if (i != relearn_at) return std::move(state.belief);
      return relearn(service, user, std::span(events).first(i + 1));
    };
    for (; i < events.size(); ++i) apply(service, state, events[i], history[i], relearn_once);
    return state;
  };
  std::optional<std::size_t> guess;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (is_likely_to_relearn(events[i])) guess = i;
  }
  std::optional<std::size_t> last;
  UserState state = pass(guess, last);
  return !last || last == guess ? std::move(state) : pass(last, last);
}

}  // namespace conbandit
