#include "tastes/interests.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace conbandit {
namespace {

constexpr std::size_t most_interests = 4;
constexpr double least_interest = 0.1;  // as a chance
// Of the term's own surprise, what an item's other terms must add up to.
constexpr double covering_share = 0.75;
// So many likes are imagined beside the real ones, and belong to no interest.
constexpr double other_likes = 0.3;
// With this many likes the scores know the user well, and the shares are halved.
constexpr double knowing_likes = 30;
// Interests that would have more of a page than this have all of it. The rest would go to
// bestsellers, which look absurd there.
constexpr double whole_page_share = 0.5;

// The surprise at which an interest is as likely as not, if its items have one term each. Where
// `fit` found that first likes say little against the bestsellers, one rare like is not enough.
double even_surprise(const TasteModel& model, double likes) {
  return 2.8 + 3.6 * std::max(0.5 - model.data().tastes->giving_way, 0.0) / (likes * likes);
}

// The binomial log likelihood ratio of `with` in `all`, if that is more than usual.
double surprise_of(double with, double all, double usual) {
  if (usual == 0 || with <= usual * all) return 0;
  const double without = std::max(all - with, 1e-9);
  return with * std::log(with / (usual * all)) + without * std::log(without / ((1 - usual) * all));
}

std::vector<double> surprises_of(const TasteModel& model, std::span<const RatedItem> likes,
                                 double all) {
  const std::vector<double>& usual = model.data().tastes->term_shares;
  std::vector<double> found(usual.size());
  for (const RatedItem& rated : likes) {
    for (const std::uint32_t term : model.items().terms(rated.row)) {
      if (term < found.size()) found[term] += rated.like;
    }
  }
  for (std::size_t term = 0; term < found.size(); ++term) {
    found[term] = surprise_of(std::min(found[term], all), all, usual[term]);
  }
  return found;
}

// Each item that was passed over or disliked counts against an interest that covers it.
double evidence_against(const Interest& interest, const TastePosterior& posterior) {
  const ItemTable& items = posterior.model().items();
  double against = 0;
  for (const PassedOver& item : posterior.recently_ignored()) {
    against += interest.covers(items.terms(item.row)) ? 1 : 0;
  }
  for (const RatedItem& rated : posterior.evidence().recent) {
    if (rated.dislike > 0 && interest.covers(items.terms(rated.row))) against += rated.dislike;
  }
  return against;
}

// Finds the clearest interest among these likes, and removes those that it covers.
std::optional<Interest> take_interest(const TastePosterior& posterior,
                                      std::vector<RatedItem>& likes, double all) {
  const TasteModel& model = posterior.model();
  const std::vector<double> surprises = surprises_of(model, likes, all);
  const auto best = std::ranges::max_element(surprises);
  if (best == surprises.end() || *best <= 0) return std::nullopt;
  const auto term = static_cast<std::uint32_t>(best - surprises.begin());

  std::vector<RatedItem> group;
  double terms = 0;
  for (const RatedItem& rated : likes) {
    const std::span own = model.items().terms(rated.row);
    if (std::ranges::count(own, term) == 0) continue;
    group.push_back(rated);
    terms += static_cast<double>(own.size());
  }
  // The more terms an item has, the likelier it is that one is rare by chance. They overlap, so
  // they count by their root.
  const auto size = static_cast<double>(group.size());
  const double tries = std::sqrt(terms / size);
  const double chance = 1 / (1 + tries * std::exp(even_surprise(model, size) - *best));
  if (chance < least_interest) return std::nullopt;

  Interest interest{term, surprises_of(model, group, all)};
  double covered = 0;
  std::erase_if(likes, [&](const RatedItem& rated) {
    const bool is_covered = interest.covers(model.items().terms(rated.row));
    covered += is_covered ? rated.like : 0;
    return is_covered;
  });
  interest.share = chance * covered / (all + other_likes + evidence_against(interest, posterior)) *
                   knowing_likes / (knowing_likes + posterior.likes());
  return interest;
}

}  // namespace

bool Interest::covers(std::span<const std::uint32_t> terms) const {
  double sum = 0;
  for (const std::uint32_t own : terms) sum += own < surprises.size() ? surprises[own] : 0;
  return sum >= covering_share * surprises[term];
}

std::vector<Interest> find_interests(const TastePosterior& posterior) {
  std::vector<RatedItem> likes;
  double all = 0;
  for (const RatedItem& rated : posterior.evidence().recent) {
    if (rated.like > 0) likes.push_back(rated);
    all += rated.like;
  }
  std::vector<Interest> interests;
  double total = 0;
  while (!likes.empty() && interests.size() < most_interests) {
    std::optional<Interest> next = take_interest(posterior, likes, all);
    if (!next) break;
    total += next->share;
    interests.push_back(std::move(*next));
  }
  for (Interest& interest : interests) interest.share /= total > whole_page_share ? total : 1;
  return interests;
}

}  // namespace conbandit
