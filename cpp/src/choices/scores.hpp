#pragma once

#include <span>

#include "beliefs/linear_belief.hpp"
#include "scoring/candidates.hpp"
#include "scoring/ranking.hpp"

namespace conbandit {

// A rule's scores for some candidates. The rule says what they are with one `set_` call. Under a
// linear belief nothing is computed yet, and `best` then works out only those that can matter.
// The values live in the thread's scratch space, so a thread has one Scores in use at a time.
class Scores final : private ExactScore {
 public:
  explicit Scores(const Candidates& candidates);

  [[nodiscard]] const Candidates& candidates() const { return *candidates_; }

  // mean + multiple * width
  void set_upper_bound(const Belief& belief, double multiple);
  void set_width(const Belief& belief);
  // One joint draw from the belief, its spread scaled by `multiple`.
  void set_draw(const Belief& belief, double multiple, Seed seed);
  // For the rule to fill with finite values.
  std::span<double> set_each() { return values_; }

  [[nodiscard]] std::span<const double> all();
  [[nodiscard]] std::span<const Ranked> best(const RankRequest& request);

 private:
  [[nodiscard]] double exact(std::size_t position) const override;
  void exact_batch(std::span<const std::size_t> positions, double* out) const override;
  std::size_t tighten(std::span<const std::size_t> positions, double* bounds) const override;
  void prefetch(std::span<const std::size_t> positions) const override;
  std::size_t use_exact_means(std::span<const std::size_t> positions, double* bounds) const;
  // What a ceiling or a length is multiplied by to bound multiple * width.
  [[nodiscard]] double reach() const { return multiple_ * belief_->widest() * (1 + 1e-9); }
  void lower_ceilings(std::span<const std::size_t> positions, const Width* widths) const;

  const Candidates* candidates_;
  std::span<double> values_;
  double* spare_;  // room for a vector of weights, or for a number per candidate

  // When set, the scores are x'weights + multiple * width(x), and are not in values_.
  const LinearBelief* belief_ = nullptr;
  const double* weights_ = nullptr;
  double multiple_ = 0;
};

}  // namespace conbandit
