#include "scoring/linear_scores.hpp"

#include <algorithm>
#include <cmath>

#include "scoring/item_search.hpp"

namespace conbandit {

LinearScores::LinearScores(const Candidates& candidates, const LinearBelief& belief,
                           const double* weights, double width)
    : candidates_(&candidates),
      belief_(&belief),
      weights_(weights),
      width_(width),
      uncertainty_(candidates.own_ceilings != nullptr && width != 0
                       ? candidates.own_ceilings->next_round(belief)
                       : UncertaintyBounds(belief)) {}

double LinearScores::exact(std::size_t position) const {
  double score = 0;
  exact_batch({&position, 1}, &score);
  return score;
}

void LinearScores::exact_batch(std::span<const std::size_t> positions, double* out) const {
  const double* xs[batch_size];
  for (std::size_t k = 0; k < positions.size(); ++k) {
    xs[k] = candidates_->row(positions[k]);
    out[k] = kernels().vector.dot(xs[k], weights_, candidates_->dim);
  }
  if (width_ == 0) return;
  UncertaintyParts parts[batch_size];
  belief_->uncertainties({xs, positions.size()}, parts);
  for (std::size_t k = 0; k < positions.size(); ++k)
    out[k] += width_ * uncertainty_.uncertainty(parts[k]);
  lower_ceilings(positions, parts);
}

std::size_t LinearScores::tighten(std::span<const std::size_t> positions, double* bounds) const {
  static_assert(most_waiting <= Float32Block::most);
  // Bounds in float32 cost as much as some exact scores to start with, and as some more for each
  // block.
  constexpr std::size_t least = 10;
  constexpr std::size_t least_in_block = 6;
  if (width_ == 0) return 0;
  if (positions.size() < least) return use_exact_means(positions, bounds);
  const std::size_t rest = positions.size() % row_block;
  if (rest < least_in_block) positions = positions.first(positions.size() - rest);

  const double* xs[most_waiting];
  for (std::size_t k = 0; k < positions.size(); ++k) xs[k] = candidates_->row(positions[k]);
  Float32Block rows({xs, positions.size()}, candidates_->dim);
  double means[most_waiting];
  rows.bound_products(weights_, means);
  UncertaintyParts parts[most_waiting];
  uncertainty_.bound_parts(rows, parts);
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const double bound = means[k] + width_ * uncertainty_.uncertainty(parts[k]);
    if (std::isfinite(bound)) bounds[positions[k]] = std::min(bounds[positions[k]], bound);
  }
  lower_ceilings(positions, parts);
  return positions.size();
}

// The quantised means' error is all that keeps most of these in the running.
std::size_t LinearScores::use_exact_means(std::span<const std::size_t> positions,
                                          double* bounds) const {
  const Candidates& rows = *candidates_;
  if (rows.quantized == nullptr) return 0;
  const double scale = reach();
  for (const std::size_t position : positions) {
    const double ceiling =
        rows.ceilings[rows.id(position)] + rows.quantized->uncertainty_rounding();
    const double mean = kernels().vector.dot(rows.row(position), weights_, rows.dim);
    bounds[position] = std::min(bounds[position], mean + scale * ceiling);
  }
  return positions.size();
}

void LinearScores::lower_ceilings(std::span<const std::size_t> positions,
                                  const UncertaintyParts* parts) const {
  if (candidates_->own_ceilings == nullptr || belief_->forgets()) return;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    candidates_->own_ceilings->lower(candidates_->id(positions[k]),
                                     float_above(uncertainty_.ceiling(parts[k])));
  }
}

void LinearScores::prefetch(std::span<const std::size_t> positions) const {
  for (const std::size_t position : positions) candidates_->prefetch(position);
}

std::span<const Ranked> LinearScores::best(const RankRequest& request,
                                           std::span<double> bounds) const {
  const Candidates& rows = *candidates_;
  const double reach = this->reach();
  // The index would rule out every row of a damaged belief, where a scan shows the damage.
  if (rows.index != nullptr && std::isfinite(kernels().vector.dot(weights_, weights_, rows.dim))) {
    Ranker ranker(bounds, this, request.k, request.ties);
    ItemSearch(*rows.index, {weights_, reach, rows.index->lengths()}).run(*request.allowed, ranker);
    return ranker.finish();
  }
  if (rows.quantized != nullptr) {
    rows.quantized->bound(rows, weights_, reach, rows.ceilings, bounds.data());
    return rank(bounds, this, request);
  }
  // The bound adds x'weights in another order than exact() does, which can move its last bits.
  const double weights = std::sqrt(kernels().vector.dot(weights_, weights_, rows.dim)) + 1e-150;
  const double rounding = weights * static_cast<double>(rows.dim) * 0x1p-52;
  const double longest =
      kernels().vector.bound_scores(rows, weights_, reach + rounding, bounds.data());
  if (!(longest <= limits::feature / 2)) rows.check();
  // Squares lose their digits below 1e-300, here and in the exact uncertainty.
  const double slack = (reach + rounding + width_) * 1e-150 + 1e-300;
  for (double& value : bounds) value += slack;
  return rank(bounds, this, request);
}

}  // namespace conbandit
