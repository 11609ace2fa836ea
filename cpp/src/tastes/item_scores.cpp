#include "tastes/item_scores.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "support/workspace.hpp"

namespace conbandit {
namespace {

// What is left of a new user's score of an item with a refused term, which all but keeps it out.
// Likes spread the scores, so it is divided by one more than their number.
constexpr double kept_if_refused = 0.25;
constexpr double kept_if_disliked = 0.02;
// People do sometimes like such an item: these are their log odds, against other items'.
constexpr double refused_log_odds = -1.1;
// And these are the log odds of an item whose one term they accepted. Both are from MindReader.
constexpr double accepted_log_odds = 0.29;
// What is left of an item's own score each time that it is ignored.
constexpr double kept_if_ignored = 0.7;
constexpr double strong_link = 0.25;  // as a share of the strongest

// By term, whether the user said this of it. It is empty if they never did.
std::vector<bool> terms_answered(const TastePosterior& posterior, bool answer) {
  const TasteEvidence& evidence = posterior.evidence();
  std::vector<bool> terms;
  for (std::size_t place = 0; place < evidence.answers.size(); ++place) {
    const auto [term, yes] = evidence.answers[place];
    if (yes != answer || evidence.replies[place].is_pick) continue;
    terms.resize(posterior.model().term_count());
    terms[term] = true;
  }
  return terms;
}

double most_boost(const std::vector<bool>& accepted) {
  const auto count = static_cast<double>(std::count(accepted.begin(), accepted.end(), true));
  return count > 0 ? std::exp(accepted_log_odds * std::sqrt(count)) * (1 + 1e-12) : 1;
}

}  // namespace

double log_boost_per_yes(std::size_t terms_of_item) {
  return accepted_log_odds / std::sqrt(static_cast<double>(terms_of_item));
}

ItemScores::ItemScores(const TastePosterior& posterior, std::vector<double> taste, double optimism,
                       const RowMask& among)
    : posterior_(posterior),
      taste_(std::move(taste)),
      optimism_(optimism),
      refused_(terms_answered(posterior, false)),
      accepted_(terms_answered(posterior, true)),
      search_(posterior.model().items().index(),
              {taste_.data(), optimism * std::sqrt(posterior.prior_share()),
               posterior.model().of_items().deviations(), most_boost(accepted_)}) {
  const TasteModel& model = posterior.model();
  const TasteEvidence& evidence = posterior.evidence();
  std::size_t most = evidence.passed_over.size() + evidence.recent.size();
  for (const RatedItem& rated : evidence.recent) most += model.link_count(rated.row);
  const std::span ignored = posterior.recently_ignored();
  for (const auto& [row, times] : ignored) most += model.link_count(row);
  most = std::min(most, among.count());
  extras_.reserve(most + 1);
  // A table with room to spare keeps its searches short.
  places_.resize(std::bit_ceil(std::min(most + most / 2 + 1, model.items().size())));

  const auto add_link = [&](std::uint32_t row, double weight) {
    if (!among.contains(row)) return;
    strongest_link_ = std::max(strongest_link_, touch(row).links += weight);
  };
  for (const RatedItem& rated : evidence.recent) {
    model.for_each_link(rated.row, posterior.link_pace(rated), add_link);
  }
  for (const PassedOver& item : ignored) {
    model.for_each_link(item.row, posterior.link_pace(item), add_link);
  }
  for (const auto& [row, times] : evidence.passed_over) {
    if (!among.contains(row)) continue;
    touch(row).kept = static_cast<float>(std::pow(kept_if_ignored, std::min(times, 50U)));
  }
  // Where rated items are offered again, the rating itself says most about them.
  for (const RatedItem& rated : evidence.recent) {
    if (!among.contains(rated.row)) continue;
    Extra& own = touch(rated.row);
    own.links += rated.like;
    own.kept *= static_cast<float>(std::pow(kept_if_disliked, rated.dislike));
  }
}

std::size_t ItemScores::place_of(std::size_t row) const {
  if (places_.size() >= posterior_.model().items().size()) return row;
  std::size_t place = (row * golden_step >> 32U) & (places_.size() - 1);
  while (places_[place] != 0 && extras_[places_[place]].row != row) {
    place = (place + 1) & (places_.size() - 1);
  }
  return place;
}

ItemScores::Extra& ItemScores::touch(std::uint32_t row) {
  std::uint32_t& place = places_[place_of(row)];
  if (place == 0) {
    place = static_cast<std::uint32_t>(extras_.size());
    extras_.push_back({.row = row});
  }
  return extras_[place];
}

bool ItemScores::is_refused(std::size_t row) const {
  return !refused_.empty() &&
         std::ranges::any_of(posterior_.model().items().terms(row),
                             [&](std::uint32_t term) { return refused_[term]; });
}

void ItemScores::remove_refused(RowMask& from) const {
  if (refused_.empty()) return;
  const ItemTable& items = posterior_.model().items();
  RowMask rows(items.size());
  for (std::size_t term = 0; term < refused_.size(); ++term) {
    if (refused_[term]) items.rows_by_term().add_to(rows, term);
  }
  from.remove(rows);
}

double ItemScores::raised_by(std::size_t row) const {
  const auto found = raised_.find(static_cast<std::uint32_t>(row));
  return found != raised_.end() ? found->second : 1;
}

double ItemScores::log_boost(std::size_t row) const {
  if (accepted_.empty()) return 0;
  const std::span terms = posterior_.model().items().terms(row);
  const auto count =
      std::ranges::count_if(terms, [&](std::uint32_t term) { return accepted_[term]; });
  if (count == 0) return 0;
  // The limit acts only on an item that lists a term twice.
  return std::min(static_cast<double>(count) * log_boost_per_yes(terms.size()),
                  std::log(search_.bound().boost));
}

double ItemScores::multiplier(std::size_t row) const {
  const double kept = is_refused(row) ? kept_if_refused / (1 + posterior_.likes()) : 1;
  return extra(row).kept * kept * std::exp(log_boost(row));
}

double ItemScores::score(std::size_t row) const {
  const double* item = posterior_.model().item(row);
  double score = kernels().vector.dot(item, taste_.data(), taste_.size()) + extra(row).links;
  if (optimism_ > 0) score += optimism_ * std::sqrt(posterior_.variance(row));
  return score > 0 ? score * multiplier(row) * raised_by(row) : score;
}

double ItemScores::chance(std::size_t row) const {
  const TasteModel& model = posterior_.model();
  const double mean = kernels().vector.dot(model.item(row), posterior_.mean().data(), model.dim());
  const double log_odds =
      model.log_odds(mean + extra(row).links, posterior_.likes(), posterior_.ignored()) +
      std::log(extra(row).kept) + log_boost(row) + (is_refused(row) ? refused_log_odds : 0);
  return 1 / (1 + std::exp(-log_odds));
}

std::vector<double> ItemScores::bounds(std::span<const std::uint32_t> rows) const {
  std::vector<double> bounds(rows.size());
  search_.bound_rows(rows, bounds.data());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // The sum is rounded in another order than the score's.
    const double links = extra(rows[i]).links;
    const double sum = bounds[i] + links + 1e-12 * std::abs(links);
    bounds[i] = sum > 0 ? search_.bound().boosted(sum) * raised_by(rows[i]) : sum;
  }
  return bounds;
}

// The index knows only the vectors, so the rows that links or trials have lifted go in by hand.
std::vector<Ranked> ItemScores::best(const RowMask& allowed, std::size_t k, Seed ties) const {
  Workspace workspace;
  const Formula exact([&](std::size_t row) { return score(row); });
  Ranker ranker(workspace.take<double>(allowed.size()), &exact, k, ties);
  std::vector<std::uint32_t> rows;
  const auto enter_with = [&](const auto& is_wanted) {
    for (const Extra& one : extras_) {
      if (one.links > 0 && is_wanted(one) && allowed.contains(one.row) &&
          !raised_.contains(one.row))
        rows.push_back(one.row);
    }
    const std::vector<double> most = bounds(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) ranker.enter(rows[i], most[i]);
    ranker.settle();
    rows.clear();
  };
  for (const auto& [row, factor] : raised_) {
    if (allowed.contains(row)) rows.push_back(row);
  }
  // The strongest links set a bar that most others cannot reach, whatever their rows' vectors are.
  const double strong = strong_link * strongest_link_;
  enter_with([&](const Extra& one) { return one.links >= strong; });
  enter_with([&](const Extra& one) {
    const double ceiling = search_.ceiling(one.row);
    const double most = ceiling + one.links + 1e-12 * (std::abs(ceiling) + one.links);
    return one.links < strong && !(search_.bound().boosted(most) < ranker.bar());
  });
  search_.run(allowed, ranker,
              [&](std::uint32_t row) { return extra(row).links > 0 || raised_.contains(row); });
  const std::span found = ranker.finish();
  return {found.begin(), found.end()};
}

}  // namespace conbandit
