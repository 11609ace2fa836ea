#include "scoring/item_search.hpp"

#include <array>
#include <cmath>
#include <iterator>
#include <queue>

#include "support/workspace.hpp"

namespace conbandit {
namespace {

// If fewer rows than one in so many are allowed, fetching each of them beats reading whole blocks.
constexpr std::size_t sparse_share = 32;
// Asking whether so many rows are allowed costs well under what it does to fetch one.
constexpr std::size_t tests_per_fetch = 6;
constexpr std::size_t listed_at_once = 64;
// A run of blocks shares the work of starting a scan, but also the bar that held at its start.
constexpr std::size_t longest_run = 16;
constexpr std::size_t run_rows = longest_run * ItemIndex::block_rows;

}  // namespace

ItemSearch::ItemSearch(const ItemIndex& index, const ScoreBound& bound)
    : index_(index),
      bound_(bound),
      rounding_(index.by_place_.uncertainty_rounding()),
      centres_(index.cluster_starts_.size() - 1) {
  for (std::size_t start = 0; const std::size_t end : index.band_ends_) {
    // Squares lose their digits below 1e-300.
    const double* part = bound.weights + start;
    band_weights_.push_back(std::sqrt(kernels().vector.dot(part, part, end - start)) + 1e-150);
    start = end;
  }
  const QuantizedCatalog& centres = index.coarse_centres_;
  centres.bound({.count = centres_.size(), .dim = index.dim_}, bound.weights, 0,
                centres.lengths().data(), centres_.data());
  clusters_.reserve(centres_.size());
  for (std::size_t cluster = 0; cluster < centres_.size(); ++cluster) {
    const std::size_t first = index.cluster_starts_[cluster];
    if (first < index.cluster_starts_[cluster + 1]) clusters_.push_back(rest_of(cluster, first));
  }
  std::make_heap(clusters_.begin(), clusters_.end());  // NOLINT(modernize-use-ranges)
}

ItemSearch::Rest ItemSearch::rest_of(std::size_t cluster, std::size_t block) const {
  double most = centres_[cluster] + bound_.reach * (bound_.spreads.from_block[block] + rounding_);
  for (std::size_t b = 0; b < band_weights_.size(); ++b) {
    most += band_weights_[b] * index_.radii_[block * band_weights_.size() + b];
  }
  return {most, static_cast<std::uint32_t>(cluster), static_cast<std::uint32_t>(block)};
}

// Calls visit(start, end) for runs of places, the most promising first, until none is left that can
// win. It stops early, and returns false, if `visit` does.
template <class Visit>
bool ItemSearch::walk(const Ranker& ranker, const Visit& visit) const {
  const auto may_win = [&](const Rest& rest) {
    return !(bound_.boosted(rest.most) < ranker.bar());
  };
  if (!may_win(clusters_.front())) return true;
  std::priority_queue queue(std::less<Rest>(), clusters_);
  for (std::size_t run = 1; !queue.empty() && may_win(queue.top());) {
    const Rest first = queue.top();
    queue.pop();
    const std::size_t end = index_.cluster_starts_[first.cluster + 1];
    std::size_t last = first.block + 1;
    for (; last < end; ++last) {
      const Rest rest = rest_of(first.cluster, last);
      if (!may_win(rest)) break;
      if (last < first.block + run) continue;
      queue.push(rest);
      break;
    }
    if (!visit(index_.block_starts_[first.block], index_.block_starts_[last])) return false;
    run = std::min(2 * run, longest_run);
  }
  return true;
}

// Enters the rows whose bounds reach the bar. row_at(i) is null for a row that is to be left out.
template <class RowAt>
void ItemSearch::enter_reaching(std::span<const double> bounds, Ranker& ranker,
                                const RowAt& row_at) const {
  const auto bar = [&] { return std::min(ranker.bar(), ranker.bar() / bound_.boost); };
  for_each_reaching(bounds, bar, [&](std::span<const std::size_t> places) {
    for (const std::size_t place : places) {
      if (const std::uint32_t* row = row_at(place))
        ranker.enter(*row, bound_.boosted(bounds[place]));
    }
  });
  ranker.settle();
}

void ItemSearch::bound_rows(std::span<const std::uint32_t> rows, double* out) const {
  const auto part_at = [&](std::size_t start) {
    start = std::min(start, rows.size());
    return rows.subspan(start, std::min(listed_at_once, rows.size() - start));
  };
  const float* spreads = bound_.spreads.of_row.data();
  for (std::size_t start = 0; start < rows.size(); start += listed_at_once) {
    index_.by_row_.prefetch(part_at(start + listed_at_once), spreads);
    const std::span part = part_at(start);
    index_.by_row_.bound({.count = part.size(), .dim = index_.dim_, .ids = part.data()},
                         bound_.weights, bound_.reach, spreads, out + start);
  }
}

void ItemSearch::scan(std::span<const std::uint32_t> rows, Ranker& ranker,
                      const RowTest& skips) const {
  Workspace workspace;
  const std::span bounds = workspace.take<double>(rows.size());
  bound_rows(rows, bounds.data());
  enter_reaching(bounds, ranker,
                 [&](std::size_t i) { return skips && skips(rows[i]) ? nullptr : &rows[i]; });
}

void ItemSearch::search_most(const RowMask& allowed, Ranker& ranker, const RowTest& skips) const {
  walk(ranker, [&](std::size_t start, std::size_t end) {
    std::array<double, run_rows> room;
    const std::span bounds(room.data(), end - start);
    index_.by_place_.bound({.count = bounds.size(), .dim = index_.dim_}, bound_.weights,
                           bound_.reach, bound_.spreads.of_place.data(), bounds.data(), start);
    enter_reaching(bounds, ranker, [&](std::size_t i) {
      const std::uint32_t* row = &index_.order_[start + i];
      return allowed.contains(*row) && !(skips && skips(*row)) ? row : nullptr;
    });
    return true;
  });
  scan(allowed.rows(index_.rows_in_blocks()), ranker, skips);
}

// Where the blocks soon run out of winners, most allowed rows need never be fetched. Where they do
// not, it is quicker to fetch them all.
void ItemSearch::search_few(const RowMask& allowed, Ranker& ranker, const RowTest& skips) const {
  std::size_t tests_left = tests_per_fetch * allowed.count();
  std::vector<std::uint32_t> seen;
  const bool has_ended = walk(ranker, [&](std::size_t start, std::size_t end) {
    if (end - start > tests_left) return false;
    tests_left -= end - start;
    const std::size_t before = seen.size();
    for (const std::uint32_t row : index_.order_.all().subspan(start, end - start)) {
      if (allowed.contains(row)) seen.push_back(row);
    }
    if (seen.size() > before) scan(std::span(seen).subspan(before), ranker, skips);
    return true;
  });
  std::ranges::sort(seen);
  std::vector<std::uint32_t> unseen;
  std::ranges::set_difference(allowed.rows(has_ended ? index_.rows_in_blocks() : 0), seen,
                              std::back_inserter(unseen));
  scan(unseen, ranker, skips);
}

void ItemSearch::run(const RowMask& allowed, Ranker& ranker, const RowTest& skips) const {
  if (allowed.count() * sparse_share < allowed.size()) return search_few(allowed, ranker, skips);
  search_most(allowed, ranker, skips);
}

}  // namespace conbandit
