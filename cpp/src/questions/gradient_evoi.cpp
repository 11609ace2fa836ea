// The paper's rule. With theta_p the estimate when the round began, imagine one gradient step on
// each smoothed term s, and ask the term after which the best candidate looks best:
//   argmax_s max_a [x_a'theta_p + alpha (s'(theta - theta_p)) (x_a's)]
// One float32 product bounds every term's value, and the few that could win are valued in double.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "questions/question_rule.hpp"
#include "questions/term_blocks.hpp"

namespace conbandit {
namespace {

double length(const double* x, std::size_t dim) {
  return std::sqrt(kernels().vector.dot(x, x, dim));
}

// The formula above, for one question.
class Lookahead final : public ExactScore {
 public:
  Lookahead(const Situation& now, double alpha) : now_(&now) {
    thread_local Scratch<double> scratch;
    const std::size_t dim = now.terms.dim;
    drift_ = scratch.get(2 * (dim + now.candidates.count));
    smoothed_ = drift_ + dim;
    bases_ = smoothed_ + dim;
    products_ = bases_ + now.candidates.count;
    const std::span<const double> mean = now.belief.linear()->mean();
    for (std::size_t j = 0; j < dim; ++j) drift_[j] = alpha * (mean[j] - now.opening_mean[j]);
    kernels().vector.score_rows(now.candidates, now.opening_mean.data(), 0, bases_);
  }

  [[nodiscard]] double exact(std::size_t term) const override {
    const VectorKernels& vector = kernels().vector;
    const std::size_t count = now_->candidates.count;
    now_->asking.smoothing.smooth(now_->terms, term, now_->moment.seed, smoothed_);
    const double slope = vector.dot(smoothed_, drift_, now_->terms.dim);
    vector.score_rows(now_->candidates, smoothed_, 0, products_);
    for (std::size_t a = 0; a < count; ++a) products_[a] = bases_[a] + slope * products_[a];
    return products_[vector.largest(products_, count)];
  }

  [[nodiscard]] const double* drift() const { return drift_; }  // alpha (theta - theta_p)
  [[nodiscard]] const double* bases() const { return bases_; }  // x_a'theta_p

 private:
  const Situation* now_;
  double* drift_;
  double* smoothed_;
  double* bases_;
  double* products_;
};

// The question in float32, with every vector scaled to about unit length so that nothing
// overflows or vanishes. A term's value is top + unit * its value here.
struct Scaled {
  EvoiCandidates candidates;
  double top;
  double unit;
};

std::optional<Scaled> scale_down(const Candidates& pool, const Lookahead& lookahead,
                                 double term_unit) {
  const std::size_t dim = pool.dim;
  double longest = 0;
  for (std::size_t a = 0; a < pool.count; ++a)
    longest = std::max(longest, length(pool.row(a), dim));
  const double drift_length = length(lookahead.drift(), dim);
  const double unit = drift_length * longest * term_unit * term_unit;
  if (!(unit > 1e-300)) return std::nullopt;

  thread_local Scratch<std::size_t> order_scratch;
  const std::span order(order_scratch.get(pool.count), pool.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&](std::size_t a) { return lookahead.bases()[a]; });
  const double top = lookahead.bases()[order.front()];

  thread_local Scratch<float> scratch;
  const std::size_t count = round_up(pool.count, candidate_group);
  float* rows = scratch.get(count * dim + count + dim);
  float* bases = rows + count * dim;
  float* drift = bases + count;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t a = order[std::min(i, pool.count - 1)];  // pads by repeating the last
    const double* x = pool.row(a);
    float* row = rows + grouped_place(i, 0, dim);
    for (std::size_t j = 0; j < dim; ++j) {
      row[j * candidate_group] = static_cast<float>(x[j] * (1 / longest));
    }
    bases[i] = static_cast<float>(std::max((lookahead.bases()[a] - top) / unit, -1e30));
  }
  for (std::size_t j = 0; j < dim; ++j) {
    drift[j] = static_cast<float>(lookahead.drift()[j] / drift_length);
  }
  return Scaled{{rows, bases, drift, count, dim}, top, unit};
}

class GradientEvoi final : public QuestionRule {
 public:
  explicit GradientEvoi(SettingsReader& settings)
      : alpha_(settings.number("evoi_step", 0.1, positive)) {}

  void check(const Belief& belief) const override { require_linear(belief, "gradient-evoi"); }

  void prepare(const Terms& terms, const Asking& asking) override {
    blocks_ = TermBlocks(terms.rows(), asking.smoothing.scale());
  }

  [[nodiscard]] std::optional<std::size_t> choose(const Situation& now) const override {
    const Lookahead lookahead(now, alpha_);
    const std::optional<Scaled> scaled = scale_down(now.candidates, lookahead, blocks_.unit());
    // In a round's first question theta = theta_p, and all terms tie.
    if (!scaled) return now.any_term();
    return now.best_term(bound_terms(now, *scaled), &lookahead);
  }

 private:
  [[nodiscard]] std::span<double> bound_terms(const Situation& now, const Scaled& scaled) const {
    thread_local Scratch<double> bounds_scratch;
    thread_local Scratch<float> noise_scratch;
    const auto [data, count, dim] = now.terms;
    double* bounds = bounds_scratch.get(round_up(count, term_block));
    float* noise = noise_scratch.get(Smoothing::block_size(dim));
    const Smoothing& smoothing = now.asking.smoothing;
    const auto noise_scale = static_cast<float>(smoothing.scale() / blocks_.unit());
    // Two sums of dim products, each of vectors no longer than |z| + |e| <= |s| + 2.
    const double rounding = 4 * static_cast<double>(dim + 8) * 0x1p-24;

    float record = std::numeric_limits<float>::lowest();
    for (std::size_t first = 0; first < count; first += term_block) {
      float values[term_block];
      float lengths[term_block];
      smoothing.fill(now.moment.seed, first / term_block, dim, noise);
      record = kernels().evoi.bound(scaled.candidates, blocks_.block(first), noise, noise_scale,
                                    record, values, lengths);
      for (std::size_t k = 0; k < term_block; ++k) {
        const double reach = lengths[k] + 2.0;
        bounds[first + k] = scaled.top + scaled.unit * (values[k] + rounding * reach * reach);
      }
    }
    return {bounds, count};
  }

  double alpha_;
  TermBlocks blocks_;
};

}  // namespace

std::unique_ptr<QuestionRule> make_gradient_evoi_question(SettingsReader& settings) {
  return std::make_unique<GradientEvoi>(settings);
}

}  // namespace conbandit
