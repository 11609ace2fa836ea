// Passes over many rows of doubles.
#include <algorithm>

#include "kernels/variant/doubles.hpp"
#include "kernels/variant/variant.hpp"
#include "support/prefetch.hpp"

namespace conbandit::variant {
namespace {

// Fetches rows that lie end to end, in order and some way ahead. Reading a group's rows side by
// side hides that order from the hardware.
class Fetcher {
 public:
  explicit Fetcher(const RowSet& rows)
      : data_(rows.data), size_(rows.ids == nullptr ? rows.count * rows.stride : 0) {
    for (std::size_t ahead = 0; ahead < lead; ahead += step) advance();
  }

  // As many values as a group reads in one step.
  void advance() {
    if (next_ >= size_) return;
    for (std::size_t j = 0; j < step; j += 8) prefetch_line(data_ + std::min(next_ + j, size_ - 1));
    next_ += step;
  }

 private:
  static constexpr std::size_t step = lanes * lanes;
  static constexpr std::size_t lead = 384;  // values, enough to cover a trip to memory
  const double* data_;
  std::size_t size_;
  std::size_t next_ = 0;
};

// Calls add(lane, values, weights) along a row for each lane. They share the loads of the weights.
template <class Step, class Add>
[[gnu::always_inline]] inline void along_rows(const RowSet& rows, LaneIds ids,
                                              const double* weights, Step step, Add add) {
  const std::size_t whole = rows.dim / lanes * lanes;
  const std::size_t rest = rows.dim - whole;
  const double* x[lanes];
  for (std::size_t r = 0; r < lanes; ++r) x[r] = rows.data + ids[r] * rows.stride;
  for (std::size_t j = 0; j < whole; j += lanes) {
    step();
    for (std::size_t r = 0; r < lanes; ++r) add(r, load(x[r] + j), load(weights + j));
  }
  if (rest == 0) return;
  step();
  const Doubles last = load_first(weights + whole, rest);
  for (std::size_t r = 0; r < lanes; ++r) add(r, load_first(x[r] + whole, rest), last);
}

template <class Step>
[[gnu::flatten]] void score_groups(const RowSet& rows, const double* weights, double* out,
                                   Step step) {
  for_each_group(rows, out, [&](LaneIds ids) {
    Doubles mean[lanes] = {};
    along_rows(rows, ids, weights, step,
               [&](std::size_t r, Doubles x, Doubles by) { mean[r] += x * by; });
    return sums(mean);
  });
}

// The tile of the sum of x x' whose corner is (i, j). It stays in registers while the rows go by.
template <bool whole>
[[gnu::flatten]] void gram_tile(const RowSet rows, std::size_t first, std::size_t i, std::size_t j,
                                double* out) {
  const std::size_t height = whole ? lanes : rows.dim - i;
  const std::size_t width = std::min(lanes, rows.dim - j);
  Doubles tile[lanes] = {};
  for (std::size_t a = first; a < rows.count; ++a) {
    const double* x = rows.row(a);
    const Doubles across = load_first(x + j, width);
#pragma GCC unroll 8
    for (std::size_t r = 0; r < lanes; ++r) {
      tile[r] += splat(x[i + std::min(r, height - 1)]) * across;
    }
  }
#pragma GCC unroll 8
  for (std::size_t r = 0; r < lanes; ++r) {
    if (r < height) store_first(out + (i + r) * rows.dim + j, tile[r], width);
  }
}

}  // namespace

// Few rows are likely to be in the cache already.
void score_rows(const RowSet& rows, const double* weights, double* out) {
  if (rows.count * rows.dim < 8192) return score_groups(rows, weights, out, [] {});
  Fetcher fetcher(rows);
  score_groups(rows, weights, out, [&] { fetcher.advance(); });
}

// This is the first reading of a caller's rows, so memory sets the pace and the lengths come free.
[[gnu::flatten]] double bound_scores(const RowSet& rows, const double* weights, double reach,
                                     double* out) {
  Fetcher fetcher(rows);
  Doubles total{};
  for_each_group(rows, out, [&](LaneIds ids) {
    Doubles mean[lanes] = {};
    Doubles square[lanes] = {};
    const auto add = [&](std::size_t r, Doubles x, Doubles by) {
      mean[r] += x * by;
      square[r] += x * x;
    };
    along_rows(rows, ids, weights, [&] { fetcher.advance(); }, add);
    const Doubles lengths = root(sums(square));
    total += lengths;
    return sums(mean) + splat(reach) * lengths;
  });
  return sum(total);
}

void gram(const RowSet& rows, bool triangular, double* out) {
  for (std::size_t i = 0; i < rows.dim; i += lanes) {
    const auto tile = i + lanes <= rows.dim ? gram_tile<true> : gram_tile<false>;
    for (std::size_t j = i; j < rows.dim; j += lanes) tile(rows, triangular ? j : 0, i, j, out);
  }
}

}  // namespace conbandit::variant
