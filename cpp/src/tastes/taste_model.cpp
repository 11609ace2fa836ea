#include "tastes/taste_model.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/multiply.hpp"
#include "support/checks.hpp"
#include "support/prefetch.hpp"
#include "tastes/replies.hpp"

namespace conbandit {
namespace {

// No fitted item comes near these. They keep a vector of the caller's from swamping a user.
constexpr double most_content = 2;
constexpr double most_audience = 256;

std::vector<double> at_pace(const std::vector<double>& gains, const Paced& pace) {
  const std::size_t dim = gains.size() / Tastes::paces;
  std::vector<double> blend(dim);
  for (std::size_t j = 0; j < dim; ++j) blend[j] = pace[0] * gains[j] + pace[1] * gains[dim + j];
  return blend;
}

// The lower triangle L with L L' = matrix. A direction without variance gets a column of zeros.
std::vector<double> cholesky(const std::vector<double>& matrix, std::size_t dim) {
  std::vector<double> root(dim * dim);
  for (std::size_t i = 0; i < dim; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double rest =
          matrix[i * dim + j] - kernels().vector.dot(&root[i * dim], &root[j * dim], j);
      const double pivot = root[j * dim + j];
      root[i * dim + j] = i == j ? std::sqrt(std::max(rest, 0.0)) : pivot > 0 ? rest / pivot : 0;
    }
  }
  return root;
}

}  // namespace

void check_tastes(const ModelData& data, const Prior* prior) {
  const Tastes& tastes = *data.tastes;
  if (prior == nullptr || !data.fitted || data.answer_noises.empty() != data.term_vectors.empty()) {
    refuse("a model with tastes must be fitted, with a prior and a model of the answers");
  }
  if (tastes.content_dim >= data.dim || tastes.gains.size() != Tastes::paces * data.dim ||
      tastes.plain_gains.size() != tastes.gains.size() ||
      tastes.attribute_shifts.size() != tastes.attributes.size() * data.dim) {
    refuse("the tastes do not match vectors of length ", data.dim);
  }
  const auto is_share = [](double value) { return value >= 1e-15 && value <= 1; };
  const auto are_modest = [](const auto& values) { return std::ranges::all_of(values, is_modest); };
  if (!is_share(tastes.least_popularity) || !is_share(tastes.smoothing) ||
      !is_share(tastes.high_popularity) || !are_modest(tastes.gains) ||
      !are_modest(tastes.plain_gains) || !are_modest(tastes.calibration) ||
      !are_modest(tastes.attribute_shifts) || !is_doubt(tastes.new_doubt) ||
      !(is_modest(tastes.giving_way) && tastes.giving_way <= 1) ||
      !(tastes.trial_share == 0 || is_share(tastes.trial_share)) ||
      !(tastes.attribute_likes > 0 && is_modest(tastes.attribute_likes))) {
    refuse("a number of the tastes is out of range");
  }
  const auto is_term_share = [&](double one) { return one == 0 || (is_share(one) && one < 1); };
  if (tastes.term_shares.size() > data.answer_noises.size() ||
      !std::ranges::all_of(tastes.term_shares, is_term_share)) {
    refuse("the terms' shares of the likes do not fit the terms");
  }
  for (const AttributeLevel& level : tastes.attributes) {
    check_id("an attribute's name", level.name);
    check_text("an attribute's value", level.text);
    if (!std::isfinite(level.low) || !std::isfinite(level.high)) {
      refuse("the limits of attribute ", quote(level.name), " must be finite");
    }
  }
  check_stated_replies(data);
}

std::vector<Band> taste_bands(const ModelData& data, const Prior& prior) {
  std::vector<Band> bands;
  std::size_t j = 0;
  for (const std::size_t end : {std::size_t{1}, 1 + data.tastes->content_dim, data.dim}) {
    if (end == j) continue;
    double squares = 1e-300;
    for (; j < end; ++j) squares += std::pow(prior.mean[j], 2) + prior.covariance[j * data.dim + j];
    bands.push_back({end, std::sqrt(squares)});
  }
  return bands;
}

TasteModel::TasteModel(const ModelData& data, const Prior& prior, const ItemTable& items,
                       const ItemTastes& of_items)
    : data_(data),
      tastes_(*data.tastes),
      prior_(prior),
      items_(items),
      of_items_(of_items),
      root_(cholesky(prior.covariance, data.dim)),
      responses_(data.term_vectors.size()) {
  multiply({data.term_vectors.data(), term_count(), dim()}, {prior.covariance.data(), dim(), dim()},
           responses_.data());
}

void TasteModel::evidence(const double* vector, double* out) const {
  const double per_share = 1 / popularity(vector);
  const double per_root = 1 / std::sqrt(popularity(vector) + tastes_.smoothing);
  out[0] = 1;
  for (std::size_t j = 1; j <= tastes_.content_dim; ++j) {
    out[j] = std::min(std::max(vector[j] * per_share, -most_content), most_content);
  }
  for (std::size_t j = tastes_.content_dim + 1; j < dim(); ++j) {
    out[j] = std::min(std::max(vector[j] * per_root, -most_audience), most_audience);
  }
}

double TasteModel::weight_if_ignored(const double* vector) const {
  return std::sqrt(std::min(popularity(vector) / tastes_.high_popularity, 2.0));
}

std::vector<double> TasteModel::gains(const Paced& pace) const {
  return at_pace(tastes_.gains, pace);
}

std::vector<double> TasteModel::plain_gains(const Paced& pace) const {
  return at_pace(tastes_.plain_gains, pace);
}

double TasteModel::log_odds(double score, double likes, double ignored) const {
  const auto [intercept, when_low, when_high, per_likes, when_new, per_ignored] =
      tastes_.calibration;
  // Scores can be negative. Far below the least popularity this still rises, and stays finite.
  const double least = tastes_.least_popularity / 2;
  if (score < least) score = least * std::exp(std::tanh(score / least - 1));
  return intercept + when_low * std::log(score / (1 + score)) + when_high * std::log1p(score) +
         per_likes * std::log1p(likes) + when_new / (1 + likes) + per_ignored * std::log1p(ignored);
}

void TasteModel::prefetch(std::span<const std::uint32_t> rows) const {
  const auto fetch = [](const auto* first, std::size_t count) {
    for (std::size_t i = 0; i < count; i += 64 / sizeof *first) {
      prefetch_line<Cache::second>(first + i);
    }
  };
  for (const std::uint32_t row : rows) {
    const auto [first, end] = of_items_.links_of(row);
    fetch(item(row), dim());
    if (first == end) continue;
    fetch(&of_items_.link_targets()[first], end - first);
    fetch(of_items_.link_weights(first), (end - first) * Tastes::paces);
  }
}

}  // namespace conbandit
