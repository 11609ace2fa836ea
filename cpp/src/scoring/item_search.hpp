// Exact search without a scan. It only rules rows out, and a Ranker decides among the rest.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "scoring/item_index.hpp"
#include "scoring/ranking.hpp"

namespace conbandit {

// No row's score is above b = x'weights + reach * its spread, or above boost * b if b is positive.
struct ScoreBound {
  const double* weights;
  double reach;
  const Spreads& spreads;
  double boost = 1;

  [[nodiscard]] double boosted(double b) const { return std::max(b, b * boost); }
};

// Any number of searches of an index under one bound.
class ItemSearch {
 public:
  using RowTest = std::function<bool(std::uint32_t)>;

  ItemSearch(const ItemIndex& index, const ScoreBound& bound);

  // Hands the ranker each allowed row that can reach its bar, but for those that it `skips`.
  void run(const RowMask& allowed, Ranker& ranker, const RowTest& skips = {}) const;
  // Sets out[i] to a bound on b for rows[i].
  void bound_rows(std::span<const std::uint32_t> rows, double* out) const;
  // A bound on b for this row that reads nothing of it, and so is loose.
  [[nodiscard]] double ceiling(std::size_t row) const {
    return row < index_.rows_in_blocks() ? clusters_.front().most : HUGE_VAL;
  }
  [[nodiscard]] const ScoreBound& bound() const { return bound_; }

 private:
  // The rest of a cluster, from this block on, and what it can score at most.
  struct Rest {
    double most;
    std::uint32_t cluster;
    std::uint32_t block;

    bool operator<(const Rest& other) const { return most < other.most; }
  };

  [[nodiscard]] Rest rest_of(std::size_t cluster, std::size_t block) const;
  template <class Visit>
  bool walk(const Ranker& ranker, const Visit& visit) const;
  template <class RowAt>
  void enter_reaching(std::span<const double> bounds, Ranker& ranker, const RowAt& row_at) const;
  void scan(std::span<const std::uint32_t> rows, Ranker& ranker, const RowTest& skips) const;
  void search_most(const RowMask& allowed, Ranker& ranker, const RowTest& skips) const;
  void search_few(const RowMask& allowed, Ranker& ranker, const RowTest& skips) const;

  const ItemIndex& index_;
  ScoreBound bound_;
  double rounding_;
  std::vector<double> band_weights_;  // the length of each band of the weights
  std::vector<double> centres_;       // at least c'weights
  std::vector<Rest> clusters_;        // a heap
};

}  // namespace conbandit
