#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "tastes/item_tastes.hpp"

namespace conbandit {

// One number for each pace.
using Paced = std::array<double, Tastes::paces>;

// What multiplies a sum over this many ratings.
inline Paced paces_at(double ratings) {
  return {1 / (ratings + 1), 1 / (ratings + 10)};
}

inline bool is_modest(double value) {
  return std::abs(value) <= 1e15;
}

inline bool is_doubt(double value) {
  return value >= 0 && value <= 10;
}

// Refuses what is wrong in a model's tastes, but for the links and the doubts.
void check_tastes(const ModelData& data, const Prior* prior);

// Popularity, content and audience are on scales of their own.
std::vector<Band> taste_bands(const ModelData& data, const Prior& prior);

// A fitted model's tastes, and what serving derives from them once.
class TasteModel {
 public:
  // All four must have been checked, and must outlive it.
  TasteModel(const ModelData& data, const Prior& prior, const ItemTable& items,
             const ItemTastes& of_items);

  [[nodiscard]] const ModelData& data() const { return data_; }
  [[nodiscard]] const ItemTable& items() const { return items_; }
  [[nodiscard]] const ItemTastes& of_items() const { return of_items_; }
  [[nodiscard]] std::size_t dim() const { return data_.dim; }
  [[nodiscard]] std::size_t term_count() const { return data_.answer_noises.size(); }
  [[nodiscard]] const double* item(std::size_t row) const { return items_.vector(row); }
  [[nodiscard]] const double* term(std::size_t row) const {
    return &data_.term_vectors[row * dim()];
  }
  [[nodiscard]] std::span<const std::uint32_t> rows_of_term(std::size_t term) const {
    return items_.rows_by_term().of(term);
  }

  [[nodiscard]] double popularity(const double* vector) const {
    return std::max(vector[0], tastes_.least_popularity);
  }
  // What a like of the item adds to a user's sum: its vector, with its popularity divided out.
  void evidence(const double* vector, double* out) const;
  // Passing over a bestseller says more than passing over an item that few would like.
  [[nodiscard]] double weight_if_ignored(const double* vector) const;
  // For each coordinate, how far a unit of evidence moves the user's vector.
  [[nodiscard]] std::vector<double> gains(const Paced& pace) const;
  // The same for evidence that comes without links, whose work these gains do as far as they can.
  [[nodiscard]] std::vector<double> plain_gains(const Paced& pace) const;
  [[nodiscard]] double log_odds(double score, double likes, double ignored) const;

  // Starts fetching these rows' vectors and links, which in a large model lie far apart.
  void prefetch(std::span<const std::uint32_t> rows) const;

  // Calls visit(row, weight) for each neighbour.
  template <class Visit>
  void for_each_link(std::uint32_t row, const Paced& pace, const Visit& visit) const {
    const std::span targets = of_items_.link_targets();
    for (auto [link, end] = of_items_.links_of(row); link < end; ++link) {
      visit(targets[link], weight_of(link, pace));
    }
  }
  [[nodiscard]] std::size_t link_count(std::uint32_t row) const {
    const auto [first, end] = of_items_.links_of(row);
    return end - first;
  }

  // The prior is N(mean, root root').
  [[nodiscard]] const Prior& prior() const { return prior_; }
  [[nodiscard]] const std::vector<double>& prior_root() const { return root_; }
  // The prior's covariance times a term's vector.
  [[nodiscard]] const double* response(std::size_t term) const { return &responses_[term * dim()]; }

 private:
  [[nodiscard]] double weight_of(std::size_t link, const Paced& pace) const {
    const float* weights = of_items_.link_weights(link);
    return pace[0] * weights[0] + pace[1] * weights[1];
  }

  const ModelData& data_;
  const Tastes& tastes_;
  const Prior& prior_;
  const ItemTable& items_;
  const ItemTastes& of_items_;
  std::vector<double> root_;
  std::vector<double> responses_;
};

}  // namespace conbandit
