#include "choices/scores.hpp"

#include <algorithm>
#include <cmath>

#include "beliefs/rough_rows.hpp"
#include "scoring/screen.hpp"
#include "support/aligned.hpp"

namespace conbandit {

Scores::Scores(const Candidates& candidates) : candidates_(&candidates) {
  thread_local Scratch<double> scratch;
  const std::size_t count = round_up(candidates.count, 8);
  double* room = scratch.get(count + std::max(count, candidates.dim));
  values_ = {room, candidates.count};
  spare_ = room + count;
}

void Scores::set_upper_bound(const Belief& belief, double multiple) {
  belief_ = belief.linear();
  if (belief_ != nullptr) {
    weights_ = belief_->mean().data();
    multiple_ = multiple;
    return;
  }
  belief.predict(*candidates_, values_.data(), multiple != 0 ? spare_ : nullptr);
  if (multiple != 0) kernels().vector.add_scaled(values_.data(), multiple, spare_, values_.size());
}

void Scores::set_width(const Belief& belief) {
  belief_ = belief.linear();
  if (belief_ == nullptr) {
    belief.predict(*candidates_, spare_, values_.data());
    return;
  }
  std::fill_n(spare_, candidates_->dim, 0.0);
  weights_ = spare_;
  multiple_ = 1;
}

void Scores::set_draw(const Belief& belief, double multiple, Seed seed) {
  Random random(seed);
  belief_ = belief.linear();
  if (belief_ == nullptr) {
    belief.draw(*candidates_, multiple, random, values_.data());
    return;
  }
  belief_->draw_weights(multiple, random, spare_);
  weights_ = spare_;
}

double Scores::exact(std::size_t position) const {
  double score = 0;
  exact_batch({&position, 1}, &score);
  return score;
}

void Scores::exact_batch(std::span<const std::size_t> positions, double* out) const {
  const double* xs[batch_size];
  for (std::size_t k = 0; k < positions.size(); ++k) {
    xs[k] = candidates_->row(positions[k]);
    out[k] = kernels().vector.dot(xs[k], weights_, candidates_->dim);
  }
  if (multiple_ == 0) return;
  Width widths[batch_size];
  belief_->widths({xs, positions.size()}, widths);
  for (std::size_t k = 0; k < positions.size(); ++k) out[k] += multiple_ * widths[k].value;
  lower_ceilings(positions, widths);
}

std::size_t Scores::tighten(std::span<const std::size_t> positions, double* bounds) const {
  static_assert(most_waiting <= RoughRows::most);
  // Rough widths cost as much as some exact ones to start with, and as some more for each block.
  constexpr std::size_t least = 10;
  constexpr std::size_t least_in_block = 6;
  if (multiple_ == 0 || positions.size() < least) return 0;
  const std::size_t rest = positions.size() % row_block;
  if (rest < least_in_block) positions = positions.first(positions.size() - rest);

  const double* xs[most_waiting];
  for (std::size_t k = 0; k < positions.size(); ++k) xs[k] = candidates_->row(positions[k]);
  RoughRows rows({xs, positions.size()}, candidates_->dim);
  double means[most_waiting];
  rows.bound_products(weights_, means);
  Width widths[most_waiting];
  belief_->bound_widths(rows, widths);
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const double bound = means[k] + multiple_ * widths[k].value;
    if (std::isfinite(bound)) bounds[positions[k]] = std::min(bounds[positions[k]], bound);
  }
  lower_ceilings(positions, widths);
  return positions.size();
}

void Scores::lower_ceilings(std::span<const std::size_t> positions, const Width* widths) const {
  if (candidates_->own_ceilings == nullptr || belief_->forgets()) return;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    float& ceiling = candidates_->own_ceilings[candidates_->id(positions[k])];
    ceiling = std::min(ceiling, float_above(widths[k].ceiling));  // in this order, a NaN loses
  }
}

void Scores::prefetch(std::span<const std::size_t> positions) const {
  for (const std::size_t position : positions) candidates_->prefetch(position);
}

std::span<const double> Scores::all() {
  if (belief_ != nullptr) {
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = exact(i);
  }
  return values_;
}

std::span<const Ranked> Scores::best(const RankRequest& request) {
  if (belief_ == nullptr) return rank(values_, nullptr, request);
  const Candidates& rows = *candidates_;
  const double reach = multiple_ * belief_->widest() * (1 + 1e-9);
  if (rows.screen != nullptr) {
    rows.screen->bound(rows, weights_, reach, rows.ceilings, values_.data());
  } else {
    // The bound adds x'weights in another order than exact() does, which can move its last bits.
    const double weights = std::sqrt(kernels().vector.dot(weights_, weights_, rows.dim)) + 1e-150;
    const double rounding = weights * static_cast<double>(rows.dim) * 0x1p-52;
    // Squares lose their digits below 1e-300, here and in the exact width.
    double slack = (reach + rounding + multiple_) * 1e-150 + 1e-300;
    // Without widths, only the rounding needs the rows' lengths, and a loose limit will do.
    const bool measures = reach != 0 || rows.length_limit == 0;
    if (!measures) slack += rounding * rows.length_limit;
    kernels().vector.score_rows(rows, weights_, measures ? reach + rounding : 0, values_.data());
    for (double& value : values_) value += slack;
  }
  return rank(values_, this, request);
}

}  // namespace conbandit
