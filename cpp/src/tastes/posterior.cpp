#include "tastes/posterior.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/kernels.hpp"

namespace conbandit {
namespace {

// An ignored bestseller counts as this share of a dislike.
constexpr double ignored_weight = 0.4;
// However much is ignored, it never counts for more than this many ignored items would at first.
constexpr double most_ignored = 100;
constexpr std::size_t linked_ignored = 100;
// The ratings that halve the prior's covariance.
constexpr double halving_ratings = 10;

Paced operator*(double scale, const Paced& pace) {
  return {scale * pace[0], scale * pace[1]};
}

double dot(const double* a, const std::vector<double>& b) {
  return kernels().vector.dot(a, b.data(), b.size());
}

void add_scaled(std::vector<double>& sum, double scale, const double* x) {
  kernels().vector.add_scaled(sum.data(), scale, x, sum.size());
}

double ignoring(const TasteEvidence& evidence) {
  return ignored_weight * most_ignored / (most_ignored + evidence.ignored[0]);
}

}  // namespace

void fade(TasteEvidence& evidence, const TasteModel& model, double forgetting) {
  const auto kept_after = [&](double ratings) { return std::pow(1 - forgetting, ratings); };
  const auto recent = static_cast<double>(evidence.recent.size());
  const double all = std::max(recent, evidence.likes[0] + evidence.dislikes[0]);
  // The mean of kept_after over the older ratings, which lie in the sums unweighted.
  const double older = all < recent + 1
                           ? kept_after(recent)
                           : (kept_after(recent) - kept_after(all)) / (forgetting * (all - recent));
  for (double& value : evidence.likes) value *= older;
  for (double& value : evidence.dislikes) value *= older;
  evidence.carried_weight *= kept_after(all);
  std::vector<double> own(model.dim());
  double age = recent;
  for (RatedItem& rated : evidence.recent) {
    const double kept = kept_after(--age);
    model.evidence(model.item(rated.row), own.data());
    add_scaled(evidence.likes, rated.like * (kept - older), own.data());
    add_scaled(evidence.dislikes, rated.dislike * (kept - older), own.data());
    rated.like *= kept;
    rated.dislike *= kept;
  }
}

TastePosterior::TastePosterior(const TasteModel& model, TasteEvidence evidence)
    : model_(model),
      evidence_(std::move(evidence)),
      prior_share_(halving_ratings / (halving_ratings + likes() + evidence_.dislikes[0] +
                                      evidence_.carried_weight + ignored())),
      rated_mean_(model.prior().mean) {
  add_ratings();
  mean_ = rated_mean_;
  add_answers();
}

double TastePosterior::ignored() const {
  return ignoring(evidence_) * evidence_.ignored[0];
}

// What was ignored dilutes the likes a little, or a few pages without a like would swamp the score.
Paced TastePosterior::like_pace() const {
  return paces_at(likes() + ignored() / 2);
}

// It was judged on likes from elsewhere alone, so answers and ignored items dilute it too.
double TastePosterior::way_given() const {
  const double all = likes() + evidence_.ignored[0] + static_cast<double>(evidence_.answers.size());
  return model_.data().tastes->giving_way * 2 / (std::max(likes(), 1.0) * (all + 1));
}

// Dislikes do not dilute the likes, and likes dilute the dislikes.
Paced TastePosterior::dislike_pace() const {
  return -1 * paces_at(likes() + evidence_.dislikes[0]);
}

// The recent ratings stand for all.
Paced TastePosterior::link_pace(const RatedItem& rated) const {
  if (rated.like > 0) return rated.like * likes() / recent_likes_ * like_pace();
  if (rated.dislike == 0) return {};
  return rated.dislike * evidence_.dislikes[0] / recent_dislikes_ * dislike_pace();
}

std::span<const PassedOver> TastePosterior::recently_ignored() const {
  const std::span all(evidence_.passed_over);
  return all.last(std::min(all.size(), linked_ignored));
}

Paced TastePosterior::link_pace(const PassedOver& item) const {
  const double share =
      item.times * model_.weight_if_ignored(model_.item(item.row)) / recent_ignored_;
  return -ignored() * share * like_pace();
}

void TastePosterior::add_unlinked(const RatedItem& rated, std::vector<double>& sum) const {
  if (model_.link_count(rated.row) > 0) return;
  const Paced pace = link_pace(rated);
  const std::vector<double> gains = model_.gains(pace);
  const std::vector<double> plain = model_.plain_gains(pace);
  std::vector<double> own(model_.dim());
  model_.evidence(model_.item(rated.row), own.data());
  for (std::size_t j = 0; j < own.size(); ++j) sum[j] += (plain[j] - gains[j]) * own[j];
}

void TastePosterior::add_ratings() {
  const auto add = [&](const std::vector<double>& sum, const std::vector<double>& gains) {
    for (std::size_t j = 0; j < gains.size(); ++j) rated_mean_[j] += gains[j] * sum[j];
  };
  add(evidence_.likes, model_.gains(like_pace()));
  rated_mean_[0] -= likes() * way_given();
  add(evidence_.dislikes, model_.gains(dislike_pace()));
  add(evidence_.ignored, model_.gains(-ignoring(evidence_) * like_pace()));
  if (const double halving = model_.data().tastes->attribute_likes; !evidence_.shift.empty()) {
    add_scaled(rated_mean_, halving / (halving + likes()), evidence_.shift.data());
  }
  if (const double weight = evidence_.carried_weight; weight > 0) {
    add_scaled(rated_mean_, weight / (weight + likes()), evidence_.carried.data());
  }
  for (const RatedItem& rated : evidence_.recent) {
    recent_likes_ += rated.like;
    recent_dislikes_ += rated.dislike;
  }
  for (const auto& [row, times] : recently_ignored()) {
    recent_ignored_ += times * model_.weight_if_ignored(model_.item(row));
  }
  for (const RatedItem& rated : evidence_.recent) add_unlinked(rated, rated_mean_);
}

void TastePosterior::add_answers() {
  for (const auto& [term, value, noise, chance, is_pick] : evidence_.replies) {
    std::vector<double> fall(model_.dim());
    const double deviation = std::sqrt(respond(term, fall.data()) + noise * noise);
    const double surprise = (value - expected_answer(term)) / deviation;
    for (double& part : fall) part /= deviation;
    add_scaled(mean_, surprise, fall.data());
    falls_.push_back(std::move(fall));
    deviations_.push_back(deviation);
    weights_.push_back(surprise);
  }
  // Back-substitution turns the surprises, each given the answers before it, into joint weights.
  for (std::size_t later = weights_.size(); later-- > 0;) {
    weights_[later] /= deviations_[later];
    const double* term = model_.term(evidence_.replies[later].term);
    for (std::size_t i = 0; i < later; ++i) weights_[i] -= weights_[later] * dot(term, falls_[i]);
  }
}

double TastePosterior::respond(std::size_t term, double* out) const {
  const VectorKernels& vector = kernels().vector;
  const std::size_t dim = model_.dim();
  const double* z = model_.term(term);
  for (std::size_t j = 0; j < dim; ++j) out[j] = prior_share_ * model_.response(term)[j];
  for (const auto& fall : falls_) vector.add_scaled(out, -dot(z, fall), fall.data(), dim);
  return std::max(vector.dot(z, out, dim), 0.0);
}

// Ratings may predict more than a certain yes. Unclipped, a yes would then count against the term.
double TastePosterior::expected_answer(std::size_t term) const {
  const double* z = model_.term(term);
  const double rated = dot(z, rated_mean_);
  const double chance = model_.data().answer_offsets[term] + rated - dot(z, model_.prior().mean);
  return std::clamp(chance, 0.0, 1.0) + dot(z, mean_) - rated;
}

double TastePosterior::answer_effect(std::size_t place, std::size_t row) const {
  const double* response = model_.response(evidence_.answers[place].first);
  return weights_[place] * prior_share_ *
         kernels().vector.dot(response, model_.item(row), model_.dim());
}

std::vector<double> TastePosterior::covariance() const {
  const std::size_t dim = model_.dim();
  std::vector<double> covariance = model_.prior().covariance;
  for (double& value : covariance) value *= prior_share_;
  for (const auto& fall : falls_) {
    for (std::size_t i = 0; i < dim; ++i) {
      kernels().vector.add_scaled(&covariance[i * dim], -fall[i], fall.data(), dim);
    }
  }
  return covariance;
}

double TastePosterior::variance(std::size_t row) const {
  double variance = prior_share_ * model_.of_items().variance(row);
  for (const auto& fall : falls_) variance -= std::pow(dot(model_.item(row), fall), 2);
  return std::max(variance, 0.0);
}

// Matheron's rule: draw from the prior, and condition the draw on answers that are pure noise.
std::vector<double> TastePosterior::draw(Seed seed, double deviations) const {
  const std::size_t dim = model_.dim();
  Random random(seed);
  std::vector<double> normal(dim);
  random.fill_normal(normal);
  std::vector<double> step(dim);
  for (std::size_t j = 0; j < dim; ++j) {
    step[j] = std::sqrt(prior_share_) * dot(&model_.prior_root()[j * dim], normal);
  }
  for (std::size_t i = 0; i < falls_.size(); ++i) {
    const std::uint32_t term = evidence_.replies[i].term;
    const double noise = evidence_.replies[i].noise * random.normal();
    add_scaled(step, (noise - dot(model_.term(term), step)) / deviations_[i], falls_[i].data());
  }
  std::vector<double> drawn = mean_;
  add_scaled(drawn, deviations, step.data());
  return drawn;
}

}  // namespace conbandit
