// The smoothing and the product of the gradient-EVOI rule. Each lane holds one term, so nothing
// is summed across lanes, and a block is used while its noise is still in the first-level cache.
#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/variant/simd.hpp"
#include "kernels/variant/variant.hpp"

namespace conbandit::variant {
namespace {

constexpr std::size_t block_vectors = term_block / float_lanes;

// One xoshiro128+ generator per term, whatever the width of the registers, so that every variant
// draws the same numbers. Its weak low bits are dropped.
void draw_uniform(const std::uint64_t* seeds, std::size_t dim, float* block) {
  Words state[4][block_vectors];
  std::memcpy(state, seeds, sizeof state);
  for (std::size_t j = 0; j < dim; ++j) {
    for (std::size_t v = 0; v < block_vectors; ++v, block += float_lanes) {
      const Ints bits = __builtin_convertvector(state[0][v] + state[3][v], Ints);
      const Words shifted = state[1][v] << 9;
      state[2][v] ^= state[0][v];
      state[3][v] ^= state[1][v];
      state[1][v] ^= state[2][v];
      state[0][v] ^= state[3][v];
      state[2][v] ^= shifted;
      state[3][v] = (state[3][v] << 11) | (state[3][v] >> 21);
      // Odd integers lie evenly on both sides of zero.
      store(block, __builtin_convertvector((bits >> 7) | 1, Floats) * 0x1p-24F);
    }
  }
}

// Horner's rule is one long chain, so several rows go through it side by side.
template <std::size_t rows>
[[gnu::always_inline]] inline void shape_rows(const float* polynomial, std::size_t degree,
                                              float* lines) {
  constexpr std::size_t chains = rows * block_vectors;
  const Floats one = Floats{} + 1;
  Floats t[chains];
  Floats p[chains];
  for (std::size_t v = 0; v < chains; ++v) {
    const Floats u = load(lines + v * float_lanes);
    t[v] = (u + u) * u - one;
    p[v] = one * polynomial[0];
  }
  for (std::size_t n = 1; n <= degree; ++n) {
    for (std::size_t v = 0; v < chains; ++v) p[v] = p[v] * t[v] + polynomial[n];
  }
  for (std::size_t v = 0; v < chains; ++v) {
    float* place = lines + v * float_lanes;
    store(place, max(min(p[v] * load(place), one), -one));
  }
}

// Two passes, because the generators' state and the chains do not fit in the registers together.
void draw(const std::uint64_t* seeds, const float* polynomial, std::size_t degree, std::size_t dim,
          float* block) {
  draw_uniform(seeds, dim, block);
  constexpr std::size_t rows = block_vectors == 1 ? 8 : 2;  // as the registers allow
  std::size_t j = 0;
  for (; j + rows <= dim; j += rows) shape_rows<rows>(polynomial, degree, block + j * term_block);
  for (; j < dim; j += 2) shape_rows<2>(polynomial, degree, block + j * term_block);
}

// Ten running sums keep both multipliers busy.
constexpr std::size_t group = candidate_group / block_vectors;
static_assert(candidate_group % group == 0);

using Products = Floats[group][block_vectors];

// The products of a group of rows with a block of terms, over the coordinates from `first` on.
[[gnu::always_inline]] inline void multiply_group(const float* rows, std::size_t first,
                                                  std::size_t dim, const float* block,
                                                  Products& product) {
  for (std::size_t j = first; j < dim; ++j) {
#pragma GCC unroll 10
    for (std::size_t a = 0; a < group; ++a) {
      for (std::size_t v = 0; v < block_vectors; ++v) {
        product[a][v] +=
            load(block + j * term_block + v * float_lanes) * rows[j * candidate_group + a];
      }
    }
  }
}

void quadratic(const float* triangle, std::size_t dim, const float* terms, float* out) {
  Floats total[block_vectors] = {};
  for (std::size_t i = 0; i < dim; i += group) {
    Products product = {};
    multiply_group(triangle + grouped_place(i, 0, dim), i, dim, terms, product);
#pragma GCC unroll 10
    for (std::size_t a = 0; a < group; ++a) {
      const float* row =
          terms + std::min(i + a, dim - 1) * term_block;  // the padding's products are 0
      for (std::size_t v = 0; v < block_vectors; ++v)
        total[v] += product[a][v] * load(row + v * float_lanes);
    }
  }
  for (std::size_t v = 0; v < block_vectors; ++v) store(out + v * float_lanes, total[v]);
}

void raise_by_group(const float* rows, const float* bases, std::size_t dim, const float* smoothed,
                    const Floats* slope, Floats* best) {
  Products product = {};
  multiply_group(rows, 0, dim, smoothed, product);
#pragma GCC unroll 10
  for (std::size_t a = 0; a < group; ++a) {
    for (std::size_t v = 0; v < block_vectors; ++v) {
      best[v] = max(best[v], slope[v] * product[a][v] + bases[a]);
    }
  }
}

float bound(const EvoiCandidates& candidates, const float* terms, float* noise, float noise_scale,
            float record, float* bounds, float* lengths) {
  const std::size_t dim = candidates.dim;
  Floats slope[block_vectors] = {};
  Floats square[block_vectors] = {};
  for (std::size_t j = 0; j < dim; ++j) {
    for (std::size_t v = 0; v < block_vectors; ++v) {
      const std::size_t at = j * term_block + v * float_lanes;
      const Floats s = load(terms + at) + load(noise + at) * noise_scale;
      store(noise + at, s);
      slope[v] += s * candidates.drift[j];
      square[v] += s * s;
    }
  }

  // No candidate gains more than |s'drift| |s|, and the bases only fall.
  Floats gain[block_vectors];
  Floats gains{};
  for (std::size_t v = 0; v < block_vectors; ++v) {
    const Floats length = root(square[v]);
    store(lengths + v * float_lanes, length);
    gain[v] = max(slope[v], -slope[v]) * length;
    gains = max(gains, gain[v]);
  }
  const float largest_gain = largest_of(gains);

  constexpr float none = -std::numeric_limits<float>::infinity();
  Floats best[block_vectors];
  for (Floats& lanes : best) lanes = Floats{} + none;
  std::size_t a = 0;
  for (; a < candidates.count && candidates.bases[a] + largest_gain >= record; a += group) {
    raise_by_group(candidates.rows + grouped_place(a, 0, dim), candidates.bases + a, dim, noise,
                   slope, best);
  }

  const float next_base = a < candidates.count ? candidates.bases[a] : none;
  Floats records = Floats{} + record;
  for (std::size_t v = 0; v < block_vectors; ++v) {
    records = max(records, best[v]);
    store(bounds + v * float_lanes, max(best[v], gain[v] + next_base));
  }
  return largest_of(records);
}

}  // namespace

EvoiKernels evoi_kernels() {
  return {draw, bound, quadratic};
}

}  // namespace conbandit::variant
