#pragma once

#include <utility>
#include <vector>

#include "support/random.hpp"
#include "tastes/replies.hpp"
#include "tastes/taste_model.hpp"

namespace conbandit {

// Links and reasons come from this many of a user's latest ratings.
inline constexpr std::size_t recent_ratings = 200;

// How far a rating from 0 to 1 is a like, and how far a dislike. A half is neither, nor is NaN.
inline double liking(double value) {
  return value > 0.5 ? 2 * value - 1 : 0;
}
inline double disliking(double value) {
  return value < 0.5 ? 1 - 2 * value : 0;
}

struct RatedItem {
  std::uint32_t row;
  double like;
  double dislike;
};

struct PassedOver {
  std::uint32_t row;
  std::uint32_t times;
};

// All that is known of one user. Each sum is of items' evidence, so it starts with their weight.
struct TasteEvidence {
  std::vector<double> likes;
  std::vector<double> dislikes;
  std::vector<double> ignored;
  std::vector<RatedItem> recent{};
  std::vector<std::pair<std::uint32_t, bool>> answers{};  // by rising term
  // One for each of those, and then for terms that were skipped or not picked.
  std::vector<Reply> replies{};
  std::size_t unpicked_terms = 0;
  std::vector<PassedOver> passed_over{};  // oldest first
  std::vector<double> shift{};  // of the prior's mean, for the user's attributes; may be empty
  // What an earlier model knew: a step from the prior's mean, and the rewards that it rests on.
  std::vector<double> carried{};
  double carried_weight = 0;
};

// Weighs each rating down by this share for each later one. Those before the recent ones fade
// alike.
void fade(TasteEvidence& evidence, const TasteModel& model, double forgetting);

// A Gaussian over a user's vector. Ratings set its mean and scale the prior's covariance down, and
// it is then conditioned on the answers.
class TastePosterior {
 public:
  TastePosterior(const TasteModel& model, TasteEvidence evidence);

  [[nodiscard]] const TasteModel& model() const { return model_; }
  [[nodiscard]] const TasteEvidence& evidence() const { return evidence_; }
  [[nodiscard]] double likes() const { return evidence_.likes[0]; }
  // The likes that the ignored items take away.
  [[nodiscard]] double ignored() const;
  // Whether the user has yet to rate, ignore or answer anything.
  [[nodiscard]] bool is_stranger() const { return prior_share_ == 1 && evidence_.replies.empty(); }

  [[nodiscard]] const std::vector<double>& mean() const { return mean_; }
  [[nodiscard]] std::vector<double> covariance() const;
  // Of an item's score. It is at most `prior_share` times the prior's.
  [[nodiscard]] double variance(std::size_t row) const;
  [[nodiscard]] double prior_share() const { return prior_share_; }
  // The mean, plus `deviations` times a draw's distance from it.
  [[nodiscard]] std::vector<double> draw(Seed seed, double deviations) const;

  // What multiplies the evidence of a like, and the links of one of the recent ratings.
  [[nodiscard]] Paced like_pace() const;
  [[nodiscard]] Paced link_pace(const RatedItem& rated) const;
  // What each like takes from the weight of popularity, beside its gains.
  [[nodiscard]] double way_given() const;
  // The ignored items whose links count, and what multiplies those.
  [[nodiscard]] std::span<const PassedOver> recently_ignored() const;
  [[nodiscard]] Paced link_pace(const PassedOver& item) const;

  // How far one of the recent ratings moves the mean in place of links, if its item has none.
  void add_unlinked(const RatedItem& rated, std::vector<double>& sum) const;

  // The part of an item's score that comes from the answer at this place.
  [[nodiscard]] double answer_effect(std::size_t place, std::size_t row) const;
  // The expected answer, from 0 to 1 but for rounding and the answers given.
  [[nodiscard]] double expected_answer(std::size_t term) const;
  // Sets `out` to the covariance times the term's vector, and returns the variance of the
  // user's leaning to the term, without any noise.
  double respond(std::size_t term, double* out) const;

 private:
  [[nodiscard]] Paced dislike_pace() const;
  void add_ratings();
  void add_answers();

  const TasteModel& model_;
  TasteEvidence evidence_;
  double prior_share_;
  double recent_likes_ = 0;
  double recent_dislikes_ = 0;
  double recent_ignored_ = 0;
  std::vector<double> rated_mean_;  // before the answers
  std::vector<double> mean_;
  // The covariance is prior_share * the prior's - the sum of g g' over these, one for each reply.
  std::vector<std::vector<double>> falls_;
  std::vector<double> deviations_;  // of each answer, given those before it
  std::vector<double> weights_;     // mean = rated_mean + the sum of weight * the term's response
};

}  // namespace conbandit
