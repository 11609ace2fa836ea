#include "serving/taste_belief.hpp"

#include <algorithm>

#include "serving/carry_over.hpp"
#include "serving/packing.hpp"
#include "serving/selection.hpp"
#include "tastes/attributes.hpp"
#include "tastes/page.hpp"
#include "tastes/question_values.hpp"
#include "tastes/trials.hpp"

namespace conbandit {
namespace {

using Mark = Screened::Mark;

void add_replies(TasteEvidence& evidence, const ModelData& model, const UserState& user) {
  for (const auto& [term, yes] : user.answers) {
    if (!yes) continue;
    evidence.answers.emplace_back(term, *yes);
    evidence.replies.push_back(user.screened.is(term, Mark::picked)
                                   ? picked_or_not(model, term, true)
                                   : *stated_reply(model, term, yes));
  }
  for (const auto& [term, yes] : user.answers) {
    if (yes || user.screened.is(term, Mark::unpicked)) continue;
    if (const auto skip = stated_reply(model, term, yes)) evidence.replies.push_back(*skip);
  }
  for (const auto& [term, mark] : user.screened.terms) {
    if (mark != Mark::unpicked) continue;
    evidence.replies.push_back(picked_or_not(model, term, false));
    ++evidence.unpicked_terms;
  }
}

// For choosing a question. A skip teaches nothing, so the next would otherwise be its near-copy.
TastePosterior with_skips_as_no(const TastePosterior& posterior, const UserState& user) {
  const ModelData& model = posterior.model().data();
  TasteEvidence evidence = posterior.evidence();
  for (const auto& [term, yes] : user.answers) {
    if (yes || user.screened.is(term, Mark::unpicked) || stated_replies(model, term)) continue;
    evidence.replies.push_back({term, 0, model.answer_noises[term]});
  }
  if (evidence.replies.size() == posterior.evidence().replies.size()) return posterior;
  return {posterior.model(), std::move(evidence)};
}

}  // namespace

TasteBelief::TasteBelief(const ServiceContents& service, std::string_view user)
    : catalog_(service.catalog()),
      model_(*catalog_.tastes),
      settings_(*service.taste_settings),
      plan_(service.plan),
      seed_(service.seed_of(user)) {}

// Values come through `rate`, and answers are read from the user's state.
void TasteBelief::learn(const Evidence& evidence) {
  if (evidence.is_about_a_term()) return;
  if (evidence.kind == Evidence::Kind::ignored || evidence.kind == Evidence::Kind::unpicked_item) {
    const double* vector = model_.item(evidence.subject);
    return ignored_.add(model_, vector, model_.weight_if_ignored(vector));
  }
  std::erase(recent_, evidence.subject);
  if (recent_.size() == recent_ratings) recent_.erase(recent_.begin());
  recent_.push_back(evidence.subject);
}

bool TasteBelief::revise(const Evidence& earlier, const std::optional<Evidence>& later) {
  if (earlier.kind != Evidence::Kind::ignored) return true;
  const double* vector = model_.item(earlier.subject);
  ignored_.add(model_, vector, -model_.weight_if_ignored(vector));
  if (later) learn(*later);
  return true;
}

void TasteBelief::rate(std::uint32_t item, float before, float after) {
  const double* vector = model_.item(item);
  likes_.add(model_, vector, -liking(before));
  likes_.add(model_, vector, liking(after));
  dislikes_.add(model_, vector, -disliking(before));
  dislikes_.add(model_, vector, disliking(after));
}

void TasteBelief::adopt(const Estimate& estimate) {
  std::vector<const double*> vectors;
  std::vector<double> expected;
  for (std::size_t i = 0; i < estimate.items.size(); ++i) {
    const double* vector = vectors.emplace_back(model_.item(estimate.items[i]));
    const double usual = kernels().vector.dot(vector, model_.prior().mean.data(), model_.dim());
    expected.push_back(usual + estimate.expected[i] - estimate.baseline[i]);
  }
  const std::vector<double> step =
      explaining_step(*plan_.initial_belief().linear(), vectors, expected);
  const auto weight = static_cast<double>(std::max<std::uint64_t>(estimate.evidence, 1));
  carried_weight_ += weight;
  carried_.resize(step.size());
  for (std::size_t j = 0; j < step.size(); ++j) {
    carried_[j] += (step[j] - carried_[j]) * weight / carried_weight_;
  }
}

TastePosterior TasteBelief::posterior(const UserState& user) const {
  const std::size_t dim = model_.dim();
  TasteEvidence evidence{likes_.values(dim), dislikes_.values(dim), ignored_.values(dim)};
  evidence.recent.reserve(recent_.size());
  for (const std::uint32_t item : recent_) {
    const Rating* rating = user.ratings.find(item);
    const double value = rating != nullptr ? rating->value : Rating::unknown;
    evidence.recent.push_back({item, liking(value), disliking(value)});
  }
  add_replies(evidence, catalog_.data, user);
  for (const ShownItem& shown : user.shown.all()) {
    if (shown.ignored == 0 || !catalog_.items.on_offer().contains(shown.item)) continue;
    evidence.passed_over.push_back({shown.item, shown.ignored});
  }
  evidence.shift = attribute_shift(catalog_.data, user.attributes);
  evidence.carried = carried_;
  evidence.carried_weight = carried_weight_;
  if (settings_.forgetting > 0) fade(evidence, model_, settings_.forgetting);
  return {model_, std::move(evidence)};
}

Slate TasteBelief::rank(const UserState& user, const Selection& selection, std::size_t k) const {
  model_.prefetch(recent_);
  const TastePosterior belief = posterior(user);
  const Seed seed = seed_ / Purpose::choice / user.round();
  // Optimism would only reorder the bestsellers, for the worse, while nothing is known of the user.
  ItemScores scores(
      belief, settings_.draws ? belief.draw(seed, settings_.deviations) : belief.mean(),
      settings_.draws || belief.is_stranger() ? 0 : settings_.deviations, selection.allowed);
  if (selection.is_page) try_items(scores, selection.allowed, k, seed / Purpose::trials);
  const auto interests = selection.is_page ? find_interests(belief) : std::vector<Interest>();
  std::vector<Slot> page = fill_page(scores, interests, selection.allowed, k, selection.runners_up,
                                     seed / Purpose::ties);
  if (selection.needs_reasons) explain(belief, std::span(page).first(std::min(k, page.size())));
  Slate slate;
  for (const Slot& slot : page) {
    slate.rows.push_back(slot.row);
    slate.scores.push_back(slot.score);
    slate.expected.push_back(scores.chance(slot.row));
    slate.reasons.push_back({slot.liked ? catalog_.id_of(recent_[*slot.liked]) : "",
                             slot.term ? catalog_.term_name(*slot.term) : ""});
  }
  return slate;
}

std::optional<std::size_t> TasteBelief::choose_term(const UserState& user,
                                                    std::span<const std::uint32_t> settled) const {
  RowMask unrated = catalog_.items.on_offer();
  for (const Rating& rating : user.ratings.all()) unrated.erase(rating.item);
  if (unrated.count() == 0) unrated = catalog_.items.on_offer();
  const TastePosterior belief = with_skips_as_no(posterior(user), user);
  std::vector<double> values = question_values({belief, belief.mean(), 0, unrated}, unrated);
  for (const std::uint32_t term : settled) values[term] = -1;
  const auto best = std::ranges::max_element(values);
  if (*best <= settings_.question_cost) return std::nullopt;
  return static_cast<std::size_t>(best - values.begin());
}

std::vector<double> TasteBelief::mean(const UserState& user) const {
  return posterior(user).mean();
}

std::vector<double> TasteBelief::covariance(const UserState& user) const {
  return posterior(user).covariance();
}

void TasteBelief::save(Writer& writer) const {
  for (const EvidenceSum* sum : {&likes_, &dislikes_, &ignored_}) sum->save(writer);
  put_varint(writer, recent_.size());
  for (const std::uint32_t item : recent_) put_varint(writer, item);
  writer.put_list(carried_);
  writer.put(carried_weight_);
}

void TasteBelief::load(Reader& reader) {
  for (EvidenceSum* sum : {&likes_, &dislikes_, &ignored_}) sum->load(reader, model_.dim());
  recent_.resize(get_small_count(reader));
  reader.require(recent_.size() <= recent_ratings, "it has too many recent ratings");
  for (std::uint32_t& item : recent_) {
    const std::uint64_t row = get_varint(reader);
    reader.require(row < catalog_.items.size(), "a rated item is out of range");
    item = static_cast<std::uint32_t>(row);
  }
  carried_ = reader.get_list<double>();
  carried_weight_ = reader.get<double>();
  reader.require(carried_.size() == (carried_weight_ > 0 ? model_.dim() : 0) &&
                     carried_weight_ >= 0 &&
                     std::ranges::all_of(carried_, [](double x) { return std::abs(x) < 1e100; }),
                 "what was carried over is out of range");
}

}  // namespace conbandit
