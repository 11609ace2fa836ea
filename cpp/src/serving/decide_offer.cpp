#include "serving/decide_offer.hpp"

#include <algorithm>
#include <numeric>

#include "choices/sampler.hpp"
#include "serving/caps.hpp"

namespace conbandit {
namespace {

// Takes what is rated or resting out of `allowed`. Returns the rows that may be woken to fill a
// page, longest at rest first.
std::vector<std::uint32_t> leave_out_repeats(const ServiceContents& service, const UserState& user,
                                             double now, RowMask& allowed) {
  std::vector<std::uint32_t> resting;
  if (service.repeats_items()) return resting;
  for (const Rating& rating : user.ratings.all()) allowed.erase(rating.item);
  const bool is_strict =
      service.options.repeat_items.has_value();  // the caller said no to all repeats
  for (const ShownItem& shown : user.shown.all()) {
    const bool rests = is_strict || shown.time > now - service.options.rest;
    if (rests && allowed.erase(shown.item) && !is_strict) resting.push_back(shown.item);
  }
  return resting;
}

void append_slate(Slate& slate, const Slate& more) {
  slate.rows.insert(slate.rows.end(), more.rows.begin(), more.rows.end());
  slate.scores.insert(slate.scores.end(), more.scores.begin(), more.scores.end());
  slate.expected.insert(slate.expected.end(), more.expected.begin(), more.expected.end());
  slate.reasons.insert(slate.reasons.end(), more.reasons.begin(), more.reasons.end());
}

// The draws for one page.
class PageDraws {
 public:
  PageDraws(const ServiceContents& service, const UserState& user, const OfferRanking& ranking)
      : service_(service),
        user_(user),
        ranking_(ranking),
        random_(service.seed_of(user.provenance.user) / Purpose::exploration / user.round()),
        places_(ranking.slate.rows.size()) {
    std::iota(places_.begin(), places_.end(), 0);
  }

  [[nodiscard]] bool is_done() const { return places_.empty(); }
  void draw();
  void put(const Slate& slate, std::size_t place, double probability, bool by_rank);

  Offer offer;

 private:
  [[nodiscard]] std::uint32_t eligible_row(std::size_t place) const;

  const ServiceContents& service_;
  const UserState& user_;
  const OfferRanking& ranking_;
  Random random_;
  std::vector<std::size_t> places_;  // in the slate, of those that are not on the page
  std::vector<std::uint32_t> rows_;  // of the page
};

// An item that chance put there has no other reason.
void PageDraws::put(const Slate& slate, std::size_t place, double probability, bool by_rank) {
  rows_.push_back(slate.rows[place]);
  offer.items.push_back(service_.catalog().id_of(slate.rows[place]));
  offer.scores.push_back(slate.scores[place]);
  offer.expected.push_back(slate.expected[place]);
  offer.reasons.push_back(by_rank && !slate.reasons.empty() ? slate.reasons[place] : Reason());
  offer.probabilities.push_back(probability);
}

std::uint32_t PageDraws::eligible_row(std::size_t place) const {
  RowMask left = ranking_.eligible;
  for (const std::uint32_t row : rows_) left.erase(row);
  return left.row_at(place);
}

void PageDraws::draw() {
  const Slate& slate = ranking_.slate;
  const SlotSampler sampler(service_.options.explore, ranking_.eligible.count() - rows_.size());
  auto [is_from_all, rank] = sampler.draw(random_);
  if (is_from_all) {
    const std::uint32_t row = eligible_row(rank);
    const auto found = std::ranges::find(places_, row, [&](auto at) { return slate.rows[at]; });
    if (found == places_.end()) {
      const Slate one = user_.belief->rank(user_, Selection::among(service_.catalog(), {row}), 1);
      if (!one.rows.empty()) put(one, 0, sampler.probability(SlotSampler::most_few), false);
      return;
    }
    rank = static_cast<std::size_t>(found - places_.begin());
  }
  rank = std::min(rank, places_.size() - 1);  // only a damaged index leaves the slate short
  put(slate, places_[rank], sampler.probability(rank), rank == 0);
  places_.erase(places_.begin() + static_cast<std::ptrdiff_t>(rank));
}

}  // namespace

OfferRanking rank_offer(const ServiceContents& service, const UserState& user,
                        const Request& request, double now, bool explores) {
  const ModelContents& catalog = service.catalog();
  Caps caps(catalog, request);
  OfferRanking ranking;
  Selection rest = Selection::of(catalog, request, ranking.skipped);
  const std::vector<std::uint32_t> resting = leave_out_repeats(service, user, now, rest.allowed);
  const std::size_t runners_up = explores ? SlotSampler::most_few - 1 : 0;
  const bool has_caps = !request.most_per.empty();
  rest.is_page = rest.needs_reasons = true;
  rest.runners_up = has_caps ? 0 : runners_up;
  ranking.slate = caps.rank(user, rest, request.k);
  const std::size_t gap = request.k - std::min(request.k, ranking.slate.rows.size());
  if (has_caps) {
    // The page's own items decide which others keep to the caps.
    for (const std::uint32_t row : ranking.slate.rows) {
      rest.allowed.erase(row);
      caps.count(row, rest.allowed);
    }
    rest.is_page = rest.needs_reasons = false;
    if (explores && gap == 0) append_slate(ranking.slate, caps.rank(user, rest, runners_up));
  }

  std::vector<std::uint32_t> woken;
  for (const std::uint32_t row : resting) {
    if (woken.size() == gap) break;
    if (!caps.admits(row)) continue;
    caps.count(row, rest.allowed);
    woken.push_back(row);
  }
  ranking.eligible =
      has_caps ? RowMask(catalog.items.size(), ranking.slate.rows) : std::move(rest.allowed);
  if (woken.empty()) return ranking;
  std::ranges::sort(woken);
  Selection fillers = Selection::among(catalog, std::move(woken));
  fillers.needs_reasons = true;
  ranking.resting = user.belief->rank(user, fillers, gap);
  return ranking;
}

Offer draw_offer(const ServiceContents& service, const UserState& user, const OfferRanking& ranking,
                 std::size_t k) {
  PageDraws page(service, user, ranking);
  for (; k > 0 && !page.is_done(); --k) page.draw();
  for (std::size_t i = 0; i < ranking.resting.rows.size(); ++i)
    page.put(ranking.resting, i, 1, true);
  page.offer.skipped = ranking.skipped;
  return std::move(page.offer);
}

}  // namespace conbandit
