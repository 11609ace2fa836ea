// Loops over short vectors, where a library call's set-up would cost more than the arithmetic.
#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/variant/doubles.hpp"
#include "kernels/variant/variant.hpp"
#include "support/prefetch.hpp"

namespace conbandit::variant {
namespace {

// Adds up term(a, b), in two chains so that one addition need not wait for the last.
template <class Term>
[[gnu::always_inline]] inline double sum_over(const double* a, const double* b, std::size_t size,
                                              Term term) {
  const std::size_t whole = size / lanes * lanes;
  Doubles even = term(load_first(a + whole, size - whole), load_first(b + whole, size - whole));
  Doubles odd{};
  std::size_t i = 0;
  for (; i + lanes < whole; i += 2 * lanes) {
    odd += term(load(a + i), load(b + i));
    even += term(load(a + i + lanes), load(b + i + lanes));
  }
  if (i < whole) odd += term(load(a + i), load(b + i));
  return sum(even + odd);
}

double dot(const double* a, const double* b, std::size_t size) {
  return sum_over(a, b, size, [](Doubles x, Doubles y) { return x * y; });
}

double distance(const double* a, const double* b, std::size_t size) {
  return std::sqrt(sum_over(a, b, size, [](Doubles x, Doubles y) { return (x - y) * (x - y); }));
}

void add_scaled(double* y, double scale, const double* x, std::size_t size) {
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) store(y + i, load(y + i) + splat(scale) * load(x + i));
  for (; i < size; ++i) y[i] += scale * x[i];
}

// This may be the first reading of a caller's rows, and memory serves several streams faster than
// one.
double magnitude(const double* values, std::size_t size) {
  constexpr std::size_t streams = 4;
  const std::size_t part = size / (streams * lanes) * lanes;
  Doubles totals[streams] = {};
  for (std::size_t i = 0; i < part; i += lanes) {
    for (std::size_t s = 0; s < streams; ++s) totals[s] += abs(load(values + s * part + i));
  }
  for (std::size_t i = streams * part; i < size; i += lanes) {
    totals[0] += abs(load_from(values, i, size));
  }
  return sum((totals[0] + totals[1]) + (totals[2] + totals[3]));
}

// Fetches rows that lie end to end, in order and some way ahead. Reading a group's rows side by
// side hides that order from the hardware.
class Fetcher {
 public:
  explicit Fetcher(const RowSet& rows)
      : data_(rows.data), size_(rows.ids == nullptr ? rows.count * rows.stride : 0) {
    for (std::size_t ahead = 0; ahead < 384; ahead += step) advance();
  }

  // As many values as a group reads in one step.
  void advance() {
    if (next_ >= size_) return;
    for (std::size_t j = 0; j < step; j += 8) prefetch_line(data_ + std::min(next_ + j, size_ - 1));
    next_ += step;
  }

 private:
  static constexpr std::size_t step = lanes * lanes;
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
    for (std::size_t r = 0; r < lanes; ++r)
      tile[r] += splat(x[i + std::min(r, height - 1)]) * across;
  }
#pragma GCC unroll 8
  for (std::size_t r = 0; r < lanes; ++r) {
    if (r < height) store_first(out + (i + r) * rows.dim + j, tile[r], width);
  }
}

void gram(const RowSet& rows, bool triangular, double* out) {
  for (std::size_t i = 0; i < rows.dim; i += lanes) {
    const auto tile = i + lanes <= rows.dim ? gram_tile<true> : gram_tile<false>;
    for (std::size_t j = i; j < rows.dim; j += lanes) tile(rows, triangular ? j : 0, i, j, out);
  }
}

// A bit for each of the next 64 values that reaches the bar. A search that stopped at each of them
// would mispredict a branch every time.
constexpr std::size_t stretch = 64;
[[gnu::always_inline]] inline std::uint64_t reaching(std::span<const double> values,
                                                     std::size_t start, double bar) {
  const double* first = values.data() + start;
  const std::size_t size = std::min(stretch, values.size() - start);
  std::uint64_t bits = 0;
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
    bits |= std::uint64_t{at_least(load(first + i), splat(bar))} << i;
  }
  if (i == size) return bits;
  const unsigned last = at_least(load_first(first + i, size - i), splat(bar));
  return bits | (std::uint64_t{last & ((1U << (size - i)) - 1)} << i);
}

std::size_t collect(std::span<const double> values, std::size_t start, double bar,
                    std::span<std::size_t> out) {
  std::size_t count = 0;
  for (; start < values.size() && count < out.size(); start += stretch) {
    for (std::uint64_t bits = reaching(values, start, bar); bits != 0 && count < out.size();
         bits &= bits - 1) {
      out[count++] = start + static_cast<std::size_t>(std::countr_zero(bits));
    }
  }
  return count;
}

// Two passes, because a running best would mispredict a branch at every new record.
std::size_t largest(const double* values, std::size_t size) {
  Doubles best = splat(values[0]);
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) best = max(load(values + i), best);
  for (; i < size; ++i) best = max(splat(values[i]), best);
  const double top = largest_of(best);
  for (std::size_t start = 0; start < size; start += stretch) {
    const std::uint64_t bits = reaching({values, size}, start, top);
    if (bits != 0) return start + static_cast<std::size_t>(std::countr_zero(bits));
  }
  return 0;
}

}  // namespace

VectorKernels vector_kernels() {
  return {dot, distance, add_scaled, magnitude, score_rows, bound_scores, gram, largest, collect};
}

}  // namespace conbandit::variant
