#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "scoring/item_index.hpp"
#include "support/workspace.hpp"

namespace conbandit {
namespace {

// If fewer rows than one in so many are allowed, fetching each of them beats walking the blocks.
constexpr std::size_t sparse_share = 32;
constexpr std::size_t listed_at_once = 64;
// A run of blocks shares the work of starting a scan, but also the bar that held at its start.
constexpr std::size_t longest_run = 16;
constexpr std::size_t run_rows = longest_run * ItemIndex::block_rows;

double boosted(double bound, double boost) {
  return std::max(bound, bound * boost);
}

// Enters the rows whose bounds reach the bar. row_at(i) is null for a row that is not allowed.
template <class RowAt>
void enter_reaching(std::span<const double> bounds, double boost, Ranker& ranker,
                    const RowAt& row_at) {
  const auto bar = [&] { return std::min(ranker.bar(), ranker.bar() / boost); };
  for_each_reaching(bounds, bar, [&](std::span<const std::size_t> places) {
    for (const std::size_t place : places) {
      if (const std::uint32_t* row = row_at(place))
        ranker.enter(*row, boosted(bounds[place], boost));
    }
  });
  ranker.settle();
}

}  // namespace

void ItemIndex::bound_rows(const ScoreBound& bound, std::span<const std::uint32_t> rows,
                           double* out) const {
  const auto part_at = [&](std::size_t start) {
    start = std::min(start, rows.size());
    return rows.subspan(start, std::min(listed_at_once, rows.size() - start));
  };
  const float* spreads = bound.spreads.of_row.data();
  for (std::size_t start = 0; start < rows.size(); start += listed_at_once) {
    by_row_.prefetch(part_at(start + listed_at_once), spreads);
    const std::span part = part_at(start);
    by_row_.bound({.count = part.size(), .dim = dim_, .ids = part.data()}, bound.weights,
                  bound.reach, spreads, out + start);
  }
}

void ItemIndex::scan(const ScoreBound& bound, std::span<const std::uint32_t> rows,
                     Ranker& ranker) const {
  Workspace workspace;
  const std::span bounds = workspace.take<double>(rows.size());
  bound_rows(bound, rows, bounds.data());
  enter_reaching(bounds, bound.boost, ranker, [&](std::size_t i) { return &rows[i]; });
}

void ItemIndex::scan_blocks(const ScoreBound& bound, std::size_t first, std::size_t last,
                            const RowMask& allowed, Ranker& ranker) const {
  const std::size_t start = block_starts_[first];
  std::array<double, run_rows> room;
  const std::span bounds(room.data(), block_starts_[last] - start);
  by_place_.bound({.count = bounds.size(), .dim = dim_}, bound.weights, bound.reach,
                  bound.spreads.of_place.data(), bounds.data(), start);
  enter_reaching(bounds, bound.boost, ranker, [&](std::size_t i) {
    const std::uint32_t* row = &order_[start + i];
    return allowed.contains(*row) ? row : nullptr;
  });
}

// What each block, and the rest of its cluster, can score at most.
class ItemIndex::BlockBounds {
 public:
  BlockBounds(const ItemIndex& index, const ScoreBound& bound, Workspace& workspace)
      : index_(index),
        bound_(bound),
        weights_(workspace.take<double>(index.band_ends_.size())),
        centres_(workspace.take<double>(index.cluster_starts_.size() - 1)) {
    const VectorKernels& vector = kernels().vector;
    for (std::size_t b = 0, start = 0; b < weights_.size(); start = index.band_ends_[b++]) {
      // Squares lose their digits below 1e-300.
      const double* part = bound.weights + start;
      weights_[b] = std::sqrt(vector.dot(part, part, index.band_ends_[b] - start)) + 1e-150;
    }
    vector.score_rows({index.centres_.data(), centres_.size(), index.dim_, index.dim_},
                      bound.weights, centres_.data());
  }

  [[nodiscard]] std::span<const double> centres() const { return centres_; }
  [[nodiscard]] double of(std::size_t cluster, std::size_t block) const {
    const double spread = bound_.spreads.from_block[block] + rounding_;
    double most = centres_[cluster] + bound_.reach * spread;
    for (std::size_t b = 0; b < weights_.size(); ++b) {
      most += weights_[b] * index_.radii_[block * weights_.size() + b];
    }
    return most;
  }

 private:
  const ItemIndex& index_;
  const ScoreBound& bound_;
  std::span<double> weights_;
  std::span<double> centres_;
  double rounding_ = index_.by_place_.uncertainty_rounding();
};

double ItemIndex::ceiling(const ScoreBound& bound) const {
  Workspace workspace;
  const BlockBounds bounds(*this, bound, workspace);
  double most = std::numeric_limits<double>::lowest();
  for (std::size_t cluster = 0; cluster < bounds.centres().size(); ++cluster) {
    const std::size_t first = cluster_starts_[cluster];
    if (first < cluster_starts_[cluster + 1]) most = std::max(most, bounds.of(cluster, first));
  }
  return most;
}

void ItemIndex::search_blocks(const ScoreBound& bound, const RowMask& allowed,
                              Ranker& ranker) const {
  Workspace workspace;
  const BlockBounds bounds(*this, bound, workspace);
  std::size_t run = 1;
  const auto search_cluster = [&](std::size_t cluster) {
    const auto may_win = [&](std::size_t block) {
      return !(boosted(bounds.of(cluster, block), bound.boost) < ranker.bar());
    };
    const std::size_t end = cluster_starts_[cluster + 1];
    for (std::size_t first = cluster_starts_[cluster], last = first;; first = last) {
      while (last < std::min(end, first + run) && may_win(last)) ++last;
      if (last == first) return;
      scan_blocks(bound, first, last, allowed, ranker);
      run = std::min(2 * run, longest_run);
    }
  };
  // The likeliest cluster goes first, to set a high bar for the rest.
  const std::span centres = bounds.centres();
  const std::size_t likeliest = kernels().vector.largest(centres.data(), centres.size());
  search_cluster(likeliest);
  for (std::size_t cluster = 0; cluster < centres.size(); ++cluster) {
    if (cluster != likeliest) search_cluster(cluster);
  }
}

void ItemIndex::search(const ScoreBound& bound, const RowMask& allowed, Ranker& ranker) const {
  const bool is_sparse = allowed.count() * sparse_share < allowed.size();
  if (!is_sparse) search_blocks(bound, allowed, ranker);
  scan(bound, allowed.rows(is_sparse ? 0 : order_.size()), ranker);
}

}  // namespace conbandit
