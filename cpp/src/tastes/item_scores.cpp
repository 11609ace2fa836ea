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
// Among fewer rows, too few have links to repay a bound on them all.
constexpr std::size_t few_allowed = 256;
constexpr double strong_link = 0.25;  // as a share of the strongest

}  // namespace

double log_boost_per_yes(std::size_t terms_of_item) {
  return accepted_log_odds / std::sqrt(static_cast<double>(terms_of_item));
}

ItemScores::ItemScores(const TastePosterior& posterior, std::vector<double> taste, double optimism,
                       const RowMask& among)
    : posterior_(posterior), taste_(std::move(taste)), optimism_(optimism) {
  const TasteModel& model = posterior.model();
  const TasteEvidence& evidence = posterior.evidence();
  for (std::size_t place = 0; place < evidence.answers.size(); ++place) {
    if (evidence.replies[place].is_pick) continue;
    const auto [term, yes] = evidence.answers[place];
    std::vector<bool>& terms = yes ? accepted_ : refused_;
    terms.resize(model.term_count());
    terms[term] = true;
  }
  if (!accepted_.empty()) {
    const auto count = static_cast<double>(std::count(accepted_.begin(), accepted_.end(), true));
    most_boost_ = std::exp(accepted_log_odds * std::sqrt(count)) * (1 + 1e-12);
  }
  std::size_t most = evidence.passed_over.size() + evidence.recent.size();
  for (const RatedItem& rated : evidence.recent) most += model.link_count(rated.row);
  const std::span ignored = posterior.recently_ignored();
  for (const auto& [row, times] : ignored) most += model.link_count(row);
  // A table with room to spare keeps its searches short.
  most = std::min(most + most / 2, 2 * among.count());
  extras_.resize(std::bit_ceil(std::min(most + 1, model.items().size())));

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
  if (extras_.size() >= posterior_.model().items().size()) return row;
  std::size_t place = (row * golden_step >> 32U) & (extras_.size() - 1);
  while (extras_[place].row != row && extras_[place].row != Extra::no_row) {
    place = (place + 1) & (extras_.size() - 1);
  }
  return place;
}

ItemScores::Extra& ItemScores::touch(std::uint32_t row) {
  Extra& found = extras_[place_of(row)];
  found.row = row;
  return found;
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
                  std::log(most_boost_));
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
  const double log_odds = model.log_odds(mean + extra(row).links, posterior_.likes()) +
                          std::log(extra(row).kept) + log_boost(row) +
                          (is_refused(row) ? refused_log_odds : 0);
  return 1 / (1 + std::exp(-log_odds));
}

ScoreBound ItemScores::linear_bound() const {
  return {taste_.data(), optimism_ * std::sqrt(posterior_.prior_share()),
          posterior_.model().of_items().deviations(), most_boost_};
}

std::vector<double> ItemScores::bounds(std::span<const std::uint32_t> rows) const {
  std::vector<double> bounds(rows.size());
  posterior_.model().items().index().bound_rows(linear_bound(), rows, bounds.data());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // The sum is rounded in another order than the score's.
    const double links = extra(rows[i]).links;
    const double sum = bounds[i] + links + 1e-12 * std::abs(links);
    bounds[i] = sum > 0 ? sum * most_boost_ * raised_by(rows[i]) : sum;
  }
  return bounds;
}

// The index knows only the vectors, so the rows that links or trials have lifted go in by hand.
std::vector<Ranked> ItemScores::best(const RowMask& allowed, std::size_t k, Seed ties) const {
  const ItemIndex& index = posterior_.model().items().index();
  Workspace workspace;
  const Formula exact([&](std::size_t row) { return score(row); });
  Ranker ranker(workspace.take<double>(allowed.size()), &exact, k, ties);
  RowMask rest = allowed;
  std::vector<std::uint32_t> rows;
  const auto take = [&](std::uint32_t row) {
    if (rest.erase(row)) rows.push_back(row);
  };
  const auto enter_taken = [&] {
    const std::vector<double> most = bounds(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) ranker.enter(rows[i], most[i]);
    ranker.settle();
    rows.clear();
  };

  // The strongest links set a bar that most others cannot reach, whatever their rows' vectors are.
  for (const auto& [row, factor] : raised_) take(row);
  for (const Extra& one : extras_) {
    if (one.links >= strong_link * strongest_link_) take(one.row);
  }
  enter_taken();
  const double ceiling = allowed.count() > few_allowed ? index.ceiling(linear_bound()) : 1e300;
  for (const Extra& one : extras_) {
    const double most = ceiling + one.links + 1e-12 * (std::abs(ceiling) + one.links);
    const bool may_win = !(std::max(most, most * most_boost_) < ranker.bar());
    if (one.links > 0 && (may_win || one.row >= index.rows_in_blocks())) take(one.row);
  }
  enter_taken();
  index.search(linear_bound(), rest, ranker);
  const std::span found = ranker.finish();
  return {found.begin(), found.end()};
}

}  // namespace conbandit
