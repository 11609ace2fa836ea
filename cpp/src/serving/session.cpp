// Each call checks what it can refuse, tells a repeat from news, and records an event.
#include <algorithm>

#include "serving/compaction.hpp"
#include "serving/decide.hpp"
#include "serving/decide_offer.hpp"
#include "serving/decide_screen.hpp"
#include "serving/history.hpp"
#include "serving/ids.hpp"
#include "serving/picks.hpp"
#include "serving/request_json.hpp"
#include "serving/selection.hpp"
#include "serving/session_contents.hpp"
#include "serving/state_bytes.hpp"

namespace conbandit {
namespace {

using Kind = Event::Kind;
using Record = RecordList::Record;
using Outcome = OfferedItem::Outcome;

bool is_live(const SessionContents& session, const Record* record, double now) {
  return record != nullptr && record->time >= now - session.service().options.lifetime;
}

const Record& live_record(const SessionContents& session, IdKind kind, std::string_view id,
                          double now) {
  const ServiceOptions& options = session.service().options;
  const Ledger& ledger = session.state().ledger;
  const char* noun = kind == IdKind::offer    ? "offer"
                     : kind == IdKind::screen ? "screen"
                                              : "question";
  const ParsedId parsed = parse_id(id);
  if (parsed.kind != kind) refuse(quote(parsed.key), " is not the id of any ", noun);
  const Record* record = ledger.of(kind).find(parsed.key);
  if (record == nullptr) {
    refuse<Expired>(noun, " ", quote(parsed.key),
                    " is not in this user's ledger: it made room for ",
                    "later ones (ledger_size is ", options.ledger_size, "), or the user was ",
                    "forgotten, or the store was restored");
  }
  if (!is_live(session, record, now)) {
    refuse<Expired>(noun, " ", quote(parsed.key), " has expired: it is older than lifetime (",
                    options.lifetime, " seconds)");
  }
  return *record;
}

bool is_repeat(const SessionContents& session, std::string_view event_id, double now) {
  if (event_id.empty()) return false;
  check_id("event_id", event_id);
  return is_live(session, session.state().ledger.event_ids.find(event_id), now);
}

Event checked_observation(const SessionContents& session, std::span<const std::string> items,
                          std::span<const double> rewards) {
  if (items.size() != rewards.size()) {
    refuse("got ", rewards.size(), " rewards for ", items.size(), " items");
  }
  check_count("the number of items", items.size(), 0, limits::candidates);
  session.service().check_rewards(rewards);
  Event event = session.new_event(Kind::observation, session.service().now());
  event.items.assign(items.begin(), items.end());
  event.values.assign(rewards.begin(), rewards.end());
  return event;
}

void add_reasons(Event& event, std::span<const Reason> reasons) {
  const auto is_none = [](const Reason& one) { return one.item.empty() && one.term.empty(); };
  if (std::ranges::all_of(reasons, is_none)) return;
  for (const Reason& reason : reasons) {
    event.reason_items.push_back(reason.item);
    event.reason_terms.push_back(reason.term);
  }
}

}  // namespace

Session::Session(std::unique_ptr<SessionContents> contents) : contents_(std::move(contents)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

std::optional<TermQuestion> Session::ask(std::optional<std::size_t> term) {
  const ServiceContents& service = contents_->service();
  const double now = service.now();
  std::optional<QuestionChoice> choice = decide_question(service, contents_->state(), term, now);
  if (!choice) return std::nullopt;
  if (choice->id.empty()) {
    Event event = contents_->new_event(Kind::question, now);
    event.id = choice->id = new_id(IdKind::question);
    event.term = service.catalog().term_name(choice->term);
    contents_->record(event);
  }
  const std::vector<std::string>& names = service.catalog().data.term_names;
  return TermQuestion{choice->id, choice->term, names.empty() ? "" : names[choice->term]};
}

bool Session::answer(std::string_view question_id, std::optional<bool> yes) {
  const double now = contents_->service().now();
  const Record& question = live_record(*contents_, IdKind::question, question_id, now);
  const std::uint8_t earlier = QuestionDetails::unpack(question.details).answers;
  if ((earlier & QuestionDetails::bit_of(yes)) != 0) return false;
  Event event = contents_->new_event(Kind::answer, now);
  event.id = question.id;
  event.term = question.name;
  event.answer = yes;
  event.corrects = earlier > QuestionDetails::bit_of(std::nullopt);
  contents_->record(event);
  return true;
}

bool Session::tell(std::size_t term, std::optional<bool> yes, std::string_view event_id) {
  const ModelContents& catalog = contents_->service().catalog();
  if (term >= catalog.terms->count()) refuse("the model has no term ", term);
  const double now = contents_->service().now();
  if (is_repeat(*contents_, event_id, now)) return false;
  const auto& answers = contents_->state().answers;
  const auto before = answers.find(static_cast<std::uint32_t>(term));
  const bool is_news = yes != (before != answers.end() ? before->second : std::nullopt);
  // An event id is recorded in any case, or a late retry could undo a later change of mind.
  if (!is_news && event_id.empty()) return false;
  Event event = contents_->new_event(Kind::answer, now);
  event.term = catalog.term_name(term);
  event.answer = yes;
  event.event_id = event_id;
  contents_->record(event);
  return is_news;
}

bool Session::set_attributes(const Attributes& attributes) {
  if (attributes.empty()) return false;
  const Attributes& known = contents_->state().attributes;
  Event event = contents_->new_event(Kind::attributes, contents_->service().now());
  std::size_t count = known.size();
  for (const auto& [name, text] : attributes) {
    check_id("an attribute's name", name);
    if (!text.empty()) check_id("an attribute's value", text);
    const auto before = known.find(name);
    if (before != known.end() ? before->second == text : text.empty()) continue;
    count = count + (before == known.end() ? 1 : 0) - (text.empty() ? 1 : 0);
    event.names.push_back(name);
    event.texts.push_back(text);
  }
  if (event.names.empty()) return false;
  // Two users who were merged may have more.
  check_count("a user's number of attributes", count, 0,
              std::max(limits::attributes, known.size()));
  contents_->record(event);
  return true;
}

std::optional<Screen> Session::screen(const ScreenRequest& request) {
  const double now = contents_->service().now();
  std::optional<Screen> screen =
      decide_screen(contents_->service(), contents_->state(), request, now);
  if (!screen || !screen->id.empty()) return screen;
  Event event = contents_->new_event(Kind::screen, now);
  event.id = screen->id = new_id(IdKind::screen);
  (screen->kind == Screen::Kind::terms ? event.terms : event.items) = screen->options;
  event.value = screen->value = std::min(screen->value, limits::reward);
  event.size = request.options.empty() ? request.size : 0;
  contents_->record(event);
  return screen;
}

bool Session::pick(std::string_view screen_id, const std::optional<Picks>& picks) {
  const double now = contents_->service().now();
  const Record& screen = live_record(*contents_, IdKind::screen, screen_id, now);
  const ScreenDetails details = ScreenDetails::unpack(screen.details);
  Event event = contents_->new_event(Kind::pick, now);
  event.id = screen.id;
  if (picks) put_picks(event, details, *picks, contents_->service().catalog());
  if (std::ranges::count(details.replies, checksum_of_picks(event)) > 0) return false;
  event.corrects = screen.finished;
  contents_->record(event);
  return true;
}

Offer Session::recommend(const Request& request) {
  check_count("k", request.k, 1, limits::slate);
  const double now = contents_->service().now();
  const bool may_repeat = !request.request_id.empty();
  if (may_repeat) {
    check_id("request_id", request.request_id);
    const Record* first = contents_->state().ledger.offers.find_named(request.request_id);
    if (is_live(*contents_, first, now)) {
      const OfferDetails details = OfferDetails::unpack(first->details);
      Offer offer{std::string(first->id), {}, details.scores, details.expected, {}, details.reasons,
                  details.probabilities};
      Selection::of(contents_->service().catalog(), request, offer.skipped);
      offer.reasons.resize(details.items.size());
      offer.probabilities.resize(details.items.size(), 1);
      for (const OfferedItem& item : details.items) offer.items.push_back(item.id);
      return offer;
    }
  }
  const ServiceContents& service = contents_->service();
  const double explore = service.options.explore;
  const OfferRanking ranking = rank_offer(service, contents_->state(), request, now, explore > 0);
  Offer offer = draw_offer(service, contents_->state(), ranking, request.k);
  Event event = contents_->new_event(Kind::offer, now);
  event.id = offer.id = new_id(IdKind::offer);
  event.items = offer.items;
  if (explore > 0) {
    event.probabilities = offer.probabilities;
    event.explore = explore;
    event.size = request.k;
    for (const std::uint32_t row : ranking.slate.rows)
      event.ranking.push_back(service.catalog().id_of(row));
    event.eligible = ranking.eligible.count();
    event.request = request_json(request);
  }
  if (may_repeat) {
    event.request_id = request.request_id;
    event.scores = offer.scores;
    event.expected = offer.expected;
    add_reasons(event, offer.reasons);
  }
  contents_->record(event);
  return offer;
}

bool Session::reward(std::string_view offer_id, std::string_view item, double value) {
  contents_->service().check_rewards({&value, 1});
  const double now = contents_->service().now();
  const Record& offer = live_record(*contents_, IdKind::offer, offer_id, now);
  OfferDetails details = OfferDetails::unpack(offer.details);
  const OfferedItem* offered = details.find(item);
  if (offered == nullptr) refuse("item ", quote(item), " was not in offer ", quote(offer.id));
  // A snapshot does not say which value it learnt, so any may be a repeat.
  if (offered->outcome == Outcome::in_snapshot || std::ranges::count(offered->values, value) > 0) {
    return false;
  }
  Event event = contents_->new_event(Kind::reward, now);
  event.id = offer.id;
  event.item = item;
  event.value = value;
  event.corrects = offered->outcome != Outcome::waiting;
  contents_->record(event);
  return true;
}

bool Session::close(std::string_view offer_id, std::optional<std::size_t> shown) {
  const double now = contents_->service().now();
  const Record& offer = live_record(*contents_, IdKind::offer, offer_id, now);
  OfferDetails details = OfferDetails::unpack(offer.details);
  details.items.resize(std::min(details.items.size(), shown.value_or(limits::slate)));
  Event event = contents_->new_event(Kind::close, now);
  event.id = offer.id;
  for (const OfferedItem& item : details.items) {
    if (item.outcome == Outcome::waiting) event.items.push_back(item.id);
  }
  if (offer.finished && event.items.empty()) return false;
  contents_->record(event);
  return true;
}

void Session::observe(std::span<const std::string> items, std::span<const double> rewards,
                      std::string_view event_id) {
  Event event = checked_observation(*contents_, items, rewards);
  if (is_repeat(*contents_, event_id, event.time)) return;
  for (const std::string& item : items) {
    if (!contents_->service().catalog().items.find(item))
      refuse("the model has no item ", quote(item));
  }
  event.event_id = event_id;
  if (!items.empty() || !event_id.empty()) contents_->record(event);
}

std::size_t Session::import_history(std::span<const std::string> items,
                                    std::span<const double> rewards,
                                    std::span<const double> times) {
  Event event = checked_observation(*contents_, items, rewards);
  if (!times.empty() && times.size() != items.size()) {
    refuse("got ", times.size(), " times for ", items.size(), " items");
  }
  check_rewards("a time", times);
  for (const std::string& item : items) check_id("an item's id", item);
  event.times.assign(times.begin(), times.end());
  const Import import = sort_import(history(), event);
  for (const Event* part : {&import.fresh, &import.changed}) {
    if (!part->items.empty()) contents_->record(*part);
  }
  return import.fresh.items.size() + import.changed.items.size();
}

bool Session::merge(const Session& visitor) {
  if (visitor.user() == user()) refuse("a user cannot be merged with themselves");
  const Event event = contents_->new_event(Kind::merge, contents_->service().now());
  std::optional<History> both = merged(history(), visitor.history(), event);
  if (both) contents_->rewrite(std::move(*both));
  return both.has_value();
}

bool Session::compact() {
  const ServiceContents& service = contents_->service();
  if (!service.options.retention) refuse("compacting needs the retention option");
  const double cut = service.now() - *service.options.retention;
  Compacted result = compacted(history(), cut, {}, service.model.id());
  if (result.folded > 0) contents_->rewrite(std::move(result.history));
  return result.folded > 0;
}

const std::string& Session::user() const {
  return contents_->state().provenance.user;
}

bool Session::owns(std::string_view id) const {
  const Ledger& ledger = contents_->state().ledger;
  const ParsedId parsed = parse_id(id);
  return ledger.of(parsed.kind).find(parsed.key) != nullptr;
}

Profile Session::profile() const {
  const UserState& state = contents_->state();
  std::uint64_t answers = 0;
  for (const auto& [term, yes] : state.answers) answers += yes ? 1 : 0;
  return {state.belief->mean(state), state.belief->covariance(state), state.observations, answers,
          state.offers};
}

History Session::history() const {
  return contents_->history();
}

bool Session::changed() const {
  return contents_->changed();
}

std::optional<Commit> Session::take_commit() {
  return contents_->take_commit();
}

std::string Session::to_bytes() const {
  return save_state(contents_->state());
}

}  // namespace conbandit
