#include "tastes/page.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace conbandit {
namespace {

// The share of a new user's page that is kept for their terms, and the likes that halve it.
constexpr double kept_share = 0.6;
constexpr double halving_likes = 30;
// With fewer likes than this, what a user said is most of what is known about them.
constexpr double leading_likes = 3;
// An item that lacks an interest's own term must be among so many best to fill one of its slots.
constexpr std::size_t contenders_per_slot = 5;

// Narrow terms come first, since the broad ones reach the page by themselves.
std::vector<std::uint32_t> accepted_terms(const TastePosterior& posterior) {
  std::vector<std::uint32_t> terms;
  for (const auto& [term, yes] : posterior.evidence().answers) {
    if (yes) terms.push_back(term);
  }
  std::ranges::stable_sort(
      terms, {}, [&](std::uint32_t term) { return posterior.model().rows_of_term(term).size(); });
  return terms;
}

// Someone who picked one term of twenty has little use for the other nineteen's bestsellers. It is
// squared so that an ordinary few picks of a dozen keep the ordinary share.
double share_to_keep(const TastePosterior& posterior, std::size_t accepted) {
  const auto unpicked = static_cast<double>(posterior.evidence().unpicked_terms);
  const double pickiness = std::pow(unpicked / (unpicked + static_cast<double>(accepted)), 2);
  return std::max(kept_share, pickiness) * halving_likes / (halving_likes + posterior.likes());
}

// The terms take turns, and each takes its best item that has no refused term and is not yet on the
// page.
std::vector<Slot> fill_kept_slots(const ItemScores& scores, const RowMask& allowed, std::size_t k,
                                  Seed ties) {
  const std::vector<std::uint32_t> terms = accepted_terms(scores.posterior());
  if (terms.empty()) return {};
  const double share = share_to_keep(scores.posterior(), terms.size());
  const auto slots = static_cast<std::size_t>(std::lround(share * static_cast<double>(k)));
  RowMask unrefused = allowed;
  scores.remove_refused(unrefused);

  std::vector<Slot> page;
  std::set<std::size_t> taken;
  std::vector<std::vector<Ranked>> queues;  // best last
  for (std::size_t turn = 0, idle = 0; page.size() < slots && idle < terms.size(); ++turn) {
    const std::uint32_t term = terms[turn % terms.size()];
    if (turn < terms.size()) {
      const RowGroups& by_term = scores.posterior().model().items().rows_by_term();
      queues.push_back(scores.best(by_term.among(unrefused, term), slots, ties));
      std::ranges::reverse(queues.back());
    }
    std::vector<Ranked>& queue = queues[turn % terms.size()];
    while (!queue.empty() && !taken.insert(queue.back().position).second) queue.pop_back();
    idle = queue.empty() ? idle + 1 : 0;
    if (queue.empty()) continue;
    page.push_back({static_cast<std::uint32_t>(queue.back().position), queue.back().score, term});
  }
  return page;
}

// Those of these entries that the interest covers, and that could join the page.
std::vector<Ranked> open_items(const Interest& interest, std::span<const Ranked> entries,
                               const ItemScores& scores, std::span<const Slot> page) {
  std::set<std::size_t> barred;
  for (const Slot& slot : page) barred.insert(slot.row);
  for (const RatedItem& rated : scores.posterior().evidence().recent) {
    if (rated.dislike > 0) barred.insert(rated.row);
  }
  std::vector<Ranked> open;
  for (const Ranked& entry : entries) {
    const std::size_t row = entry.position;
    if (barred.contains(row) || scores.is_refused(row)) continue;
    if (interest.covers(scores.posterior().model().items().terms(row))) open.push_back(entry);
  }
  return open;
}

// The scores have failed this interest, mostly for the bestsellers' sake, so here those weigh less.
std::vector<Ranked> closest_items(const Interest& interest, const ItemScores& scores,
                                  const RowMask& allowed, std::span<const Slot> page,
                                  std::vector<Ranked> found, std::size_t k, Seed ties) {
  const TasteModel& model = scores.posterior().model();
  RowMask rows = model.items().rows_by_term().among(allowed, interest.term);
  scores.remove_refused(rows);
  for (const Ranked& entry : found) rows.erase(entry.position);
  for (const Slot& slot : page) rows.erase(slot.row);
  std::ranges::copy(scores.best(rows, k, ties), std::back_inserter(found));
  found = open_items(interest, found, scores, page);
  std::ranges::stable_sort(found, std::greater(), [&](const Ranked& entry) {
    return entry.score / std::sqrt(model.popularity(model.item(entry.position)));
  });
  return found;
}

// Each interest gets its share of the slots that are left.
void fill_interests(std::vector<Slot>& page, std::span<const Interest> interests,
                    const ItemScores& scores, const RowMask& allowed, std::span<const Ranked> best,
                    std::size_t k, Seed ties) {
  const std::size_t start = page.size();
  double shares = 0;
  std::vector<Ranked> contenders;
  for (const Interest& interest : interests) {
    shares += interest.share;
    const std::size_t end =
        start + static_cast<std::size_t>(std::lround(shares * static_cast<double>(k - start)));
    std::vector<Ranked> found = open_items(interest, best, scores, page);
    if (page.size() + found.size() < end) {
      if (contenders.empty()) contenders = scores.best(allowed, contenders_per_slot * k, ties);
      found = closest_items(interest, scores, allowed, page, contenders, k, ties);
    }
    for (const Ranked& entry : found) {
      if (page.size() < end)
        page.push_back({static_cast<std::uint32_t>(entry.position), entry.score});
    }
  }
}

// Someone who said yes to jazz should not find pop's bestseller on top. The items that have an
// accepted term come first, with their scores raised by as much as that takes.
void lead_with_accepted(const TastePosterior& posterior, std::span<Slot> page) {
  const std::vector<std::uint32_t> terms = accepted_terms(posterior);
  const auto others = std::ranges::stable_partition(page, [&](const Slot& slot) {
    const std::span own = posterior.model().items().terms(slot.row);
    return std::ranges::find_first_of(own, terms) != own.end();
  });
  if (others.empty() || others.size() == page.size()) return;
  const std::span leading = page.first(page.size() - others.size());
  const double last = leading.back().score;
  if (last >= others.front().score) return;
  for (Slot& slot : leading) slot.score = slot.score - last + others.front().score;
}

}  // namespace

std::vector<Slot> fill_page(const ItemScores& scores, std::span<const Interest> interests,
                            const RowMask& allowed, std::size_t k, std::size_t runners_up,
                            Seed ties) {
  std::vector<Slot> page = fill_kept_slots(scores, allowed, k, ties);
  const std::vector<Ranked> best = scores.best(allowed, k + runners_up, ties);
  fill_interests(page, interests, scores, allowed, std::span(best).first(std::min(k, best.size())),
                 k, ties);
  std::set<std::size_t> kept;
  for (const Slot& slot : page) kept.insert(slot.row);
  for (const Ranked& entry : best) {
    if (page.size() == k + runners_up || kept.contains(entry.position)) continue;
    page.push_back({static_cast<std::uint32_t>(entry.position), entry.score});
  }
  const std::span shown = std::span(page).first(std::min(k, page.size()));
  // A lucky draw wins an item its slot, but not the top of the page.
  for (Slot& slot : page) slot.score = scores.unraised(slot.row, slot.score);
  std::ranges::stable_sort(shown, std::greater(), &Slot::score);
  if (scores.posterior().likes() < leading_likes) lead_with_accepted(scores.posterior(), shown);
  return page;
}

}  // namespace conbandit
