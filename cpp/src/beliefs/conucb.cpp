// ConUCB's two models (Zhang et al., WWW 2020). With the mixing weight m:
//   terms   Mk = term_ridge I + sum zz'      theta_k = Mk^-1 sum r z
//   items   M = (1 - m) I + m sum xx'        theta = M^-1 (m sum r x + (1 - m) theta_k)
#include <algorithm>
#include <cmath>

#include "beliefs/linear_belief.hpp"
#include "beliefs/rough_rows.hpp"
#include "settings/settings.hpp"

namespace conbandit {
namespace {

class TwoModels final : public LinearBelief {
 public:
  explicit TwoModels(SettingsReader& settings)
      : LinearBelief(read_reward_noise(settings)),
        mixing_(settings.number("mixing", 0.5, open_fraction)),
        term_ridge_(settings.number("term_ridge", 1, positive)) {}

  void prepare(std::size_t dim) override {
    gaussian_ = Gaussian(dim, 1 - mixing_);
    terms_ = Gaussian(dim, term_ridge_);
  }

  [[nodiscard]] std::unique_ptr<Belief> clone() const override {
    return std::make_unique<TwoModels>(*this);
  }

  void observe(const Observation& observation) override {
    gaussian_.update(observation.x, observation.reward, 1 / mixing_);
  }

  // theta follows theta_k: it moves by (1 - m) M^-1 times theta_k's move.
  void answer(const double* z, double value, double noise) override {
    double* move = scratch();
    std::ranges::copy(terms_.mean(), move);
    terms_.update(z, value, relative_variance(noise));
    for (std::size_t j = 0; j < terms_.dim(); ++j) move[j] = terms_.mean()[j] - move[j];
    gaussian_.solve(move, move);
    gaussian_.shift(1 - mixing_, move);
  }

  // m |x|_{M^-1} + (1 - m) |M^-1 x|_{Mk^-1}. The second part can grow from round to round, but
  // it never exceeds a fixed multiple of the first, so the first gives the ceiling.
  void widths(Batch xs, Width* out) const override {
    double* room = scratch();
    const double* solved[batch_size];
    for (std::size_t k = 0; k < xs.size(); ++k) solved[k] = room + k * gaussian_.padded_dim();
    double items[batch_size];
    double terms[batch_size];
    gaussian_.solve(xs, room, items);
    terms_.quadratics({solved, xs.size()}, terms);
    for (std::size_t k = 0; k < xs.size(); ++k) {
      const double first = std::sqrt(items[k]);
      out[k] = {mixing_ * first + (1 - mixing_) * std::sqrt(terms[k]), first / gaussian_.widest()};
    }
  }

  void bound_widths(RoughRows& rows, Width* out) const override {
    double first[RoughRows::most];
    double second[RoughRows::most];
    rows.project(gaussian_);
    rows.bound_lengths(first);
    rows.combine();
    rows.project_steady(terms_);
    rows.bound_lengths(second);
    for (std::size_t k = 0; k < rows.count(); ++k) out[k] = {mix(first[k], second[k]), first[k]};
  }

  [[nodiscard]] double widest() const override { return mix(1, 1); }

  [[nodiscard]] const Gaussian& term_model() const override { return terms_; }

  void save(Writer& writer) const override {
    gaussian_.save(writer);
    terms_.save(writer);
  }

  void load(Reader& reader) override {
    gaussian_.load(reader);
    terms_.load(reader);
  }

  [[nodiscard]] Names defining_settings() const override { return {"mixing"}; }

 private:
  void influence(Batch xs, double* out) const override {
    const std::size_t padded = terms_.padded_dim();
    const double* solved[batch_size];
    for (std::size_t k = 0; k < xs.size(); ++k) solved[k] = out + k * padded;
    double unused[batch_size];
    gaussian_.solve(xs, out, unused);
    terms_.solve({solved, xs.size()}, out, unused);
    for (std::size_t j = 0; j < xs.size() * padded; ++j) out[j] *= 1 - mixing_;
  }

  // The width whose two parts are these shares of the widest that they can be.
  [[nodiscard]] double mix(double first, double second) const {
    const double items = gaussian_.widest();
    return mixing_ * items * first + (1 - mixing_) * items * items * terms_.widest() * second;
  }

  [[nodiscard]] double* scratch() const {
    thread_local Scratch<double> vectors;
    return vectors.get(batch_size * terms_.padded_dim());
  }

  double mixing_;
  double term_ridge_;
  Gaussian terms_;
};

}  // namespace

std::unique_ptr<Belief> make_conucb_belief(SettingsReader& settings) {
  return std::make_unique<TwoModels>(settings);
}

}  // namespace conbandit
