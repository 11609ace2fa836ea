#pragma once

#include <map>
#include <span>
#include <vector>

#include "scoring/item_search.hpp"
#include "tastes/posterior.hpp"

namespace conbandit {

// The logarithm of what a yes to one of an item's terms multiplies its score by.
double log_boost_per_yes(std::size_t terms_of_item);

// One user's score of any item: its vector times theirs, plus the links from what they rated, and
// scaled by what they said of it.
class ItemScores {
 public:
  // `taste` is the posterior's mean or a draw. `optimism` adds so many standard deviations.
  // Only rows `among` these may be scored.
  ItemScores(const TastePosterior& posterior, std::vector<double> taste, double optimism,
             const RowMask& among);

  ItemScores(const ItemScores&) = delete;  // the search points at the taste
  ItemScores& operator=(const ItemScores&) = delete;

  [[nodiscard]] const TastePosterior& posterior() const { return posterior_; }

  [[nodiscard]] double score(std::size_t row) const;
  // The chance of a like, without exploration.
  [[nodiscard]] double chance(std::size_t row) const;
  // What multiplies a positive score, for what the user has said of the item and of its terms.
  [[nodiscard]] double multiplier(std::size_t row) const;
  // These two are about the items that have a refused term.
  [[nodiscard]] bool is_refused(std::size_t row) const;
  void remove_refused(RowMask& from) const;
  // From now on, this multiplies the row's score if that is positive. It must be at least 1.
  void raise(std::uint32_t row, double factor) { raised_[row] = factor; }
  // One of this row's scores, as it would be had the row not been raised.
  [[nodiscard]] double unraised(std::size_t row, double score) const {
    return score > 0 ? score / raised_by(row) : score;
  }

  // For each of these rows, a number that is at least its score.
  [[nodiscard]] std::vector<double> bounds(std::span<const std::uint32_t> rows) const;
  // The best k, best first, each with its row as its position.
  [[nodiscard]] std::vector<Ranked> best(const RowMask& allowed, std::size_t k, Seed ties) const;

 private:
  // What a user's history adds to one row's score.
  struct Extra {
    double links = 0;
    float kept = 1;
    std::uint32_t row = 0;
  };
  // Of the row's entry in `places_`, or of the empty one that it would take.
  [[nodiscard]] std::size_t place_of(std::size_t row) const;
  [[nodiscard]] const Extra& extra(std::size_t row) const {
    return extras_[places_[place_of(row)]];
  }
  [[nodiscard]] double raised_by(std::size_t row) const;
  [[nodiscard]] double log_boost(std::size_t row) const;
  Extra& touch(std::uint32_t row);

  const TastePosterior& posterior_;
  std::vector<double> taste_;
  double optimism_;
  std::vector<bool> refused_;   // by term; empty if none is
  std::vector<bool> accepted_;  // likewise
  ItemSearch search_;
  double strongest_link_ = 1e-300;
  std::map<std::uint32_t, double> raised_;
  // A call pays only for the rows that it touches. The first extra stands for all the others.
  std::vector<Extra> extras_{1};
  std::vector<std::uint32_t> places_;  // a hash table from a row to its place in `extras_`
};

}  // namespace conbandit
