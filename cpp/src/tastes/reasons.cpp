// Why an item is on the page.
#include <algorithm>
#include <bitset>
#include <cmath>

#include "tastes/page.hpp"

namespace conbandit {

void explain(const TastePosterior& posterior, std::span<Slot> page) {
  const TasteModel& model = posterior.model();
  const TasteEvidence& evidence = posterior.evidence();
  const std::size_t dim = model.dim();
  std::vector<Slot*> open;
  for (Slot& slot : page) {
    if (!slot.term) open.push_back(&slot);
  }
  std::vector<double> largest(open.size());
  for (std::size_t i = 0; i < open.size(); ++i) {
    const std::span terms = model.items().terms(open[i]->row);
    for (std::size_t place = 0; place < evidence.answers.size(); ++place) {
      const auto [term, yes] = evidence.answers[place];
      if (!yes || std::ranges::count(terms, term) == 0) continue;
      const double log_boost =
          evidence.replies[place].is_pick ? 0 : log_boost_per_yes(terms.size());
      const double boost = -std::max(open[i]->score, 0.0) * std::expm1(-log_boost);
      const double effect = posterior.answer_effect(place, open[i]->row) + boost;
      if (effect > largest[i]) {
        largest[i] = effect;
        open[i]->term = term;
      }
    }
  }

  const std::vector<double> gains = model.gains(posterior.like_pace());
  std::vector<std::uint32_t> rows;
  rows.reserve(open.size());
  std::bitset<4096> may_be_open;  // a quick test of a row, which few others pass
  for (const Slot* slot : open) {
    rows.push_back(slot->row);
    may_be_open.set(slot->row % may_be_open.size());
  }
  const RowSet vectors{model.item(0), rows.size(), dim, dim, rows.data()};
  std::vector<double> step(dim);
  std::vector<double> effects(open.size());
  const auto add_effect = [&](std::uint32_t row, double effect) {
    if (!may_be_open[row % may_be_open.size()]) return;
    const auto found = std::ranges::find(rows, row);
    if (found != rows.end()) effects[static_cast<std::size_t>(found - rows.begin())] += effect;
  };
  for (std::size_t place = 0; place < evidence.recent.size() && !open.empty(); ++place) {
    const RatedItem& rated = evidence.recent[place];
    if (rated.like == 0) continue;
    model.evidence(model.item(rated.row), step.data());
    for (std::size_t j = 0; j < dim; ++j) step[j] *= rated.like * gains[j];
    // Where the bestsellers gain instead, that is for want of data, and no reason to give.
    step[0] -= rated.like * std::max(posterior.way_given(), 0.0);
    posterior.add_unlinked(rated, step);
    kernels().vector.score_rows(vectors, step.data(), effects.data());
    model.for_each_link(rated.row, posterior.link_pace(rated), add_effect);
    add_effect(rated.row, rated.like);
    for (std::size_t i = 0; i < open.size(); ++i) {
      const double effect = effects[i];
      if (effect <= largest[i]) continue;
      largest[i] = effect;
      open[i]->term.reset();
      open[i]->liked = place;
    }
  }
}

}  // namespace conbandit
