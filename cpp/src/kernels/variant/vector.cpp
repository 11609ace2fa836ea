// Loops over short vectors, where a library call's set-up would cost more than the arithmetic.
#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/variant/doubles.hpp"
#include "kernels/variant/variant.hpp"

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
