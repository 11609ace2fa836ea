// The smoothing and the product of the gradient-EVOI rule. Each lane holds one term, so nothing
// is summed across lanes, and a block is used while its noise is still in the first-level cache.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/variant/simd.hpp"
#include "kernels/variant/variant.hpp"
#include "support/random.hpp"

namespace conbandit::variant {
namespace {

constexpr std::size_t block_vectors = term_block / float_lanes;

// xoshiro128+, in each lane.
struct Generator {
  Words state[4];

  Ints next() {
    const Ints bits = __builtin_convertvector(state[0] + state[3], Ints);
    const Words shifted = state[1] << 9;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= shifted;
    state[3] = (state[3] << 11) | (state[3] >> 21);
    return bits;
  }
};

// One generator per term, whatever the width of the registers, so that every variant draws the
// same numbers.
class Generators {
 public:
  explicit Generators(std::uint64_t stream) {
    Random random({stream});
    for (std::uint64_t& seed : seeds_) seed = random.bits();
  }

  Generator operator[](std::size_t v) const {
    Generator generator{};
    for (std::size_t i = 0; i < 4; ++i) {
      generator.state[i] = load_as<Words>(seeds_ + (i * term_block + v * float_lanes) / 2);
    }
    return generator;
  }

 private:
  std::uint64_t seeds_[2 * term_block];
};

void draw_uniform(std::uint64_t stream, std::size_t dim, float* block) {
  const Generators generators(stream);
  for (std::size_t v = 0; v < block_vectors; ++v) {
    Generator generator = generators[v];
    for (std::size_t j = 0; j < dim; ++j) {
      // The weak low bits are dropped. Odd integers lie evenly on both sides of zero.
      const Ints odd = (generator.next() >> 7) | 1;
      store(block + j * term_block + v * float_lanes,
            __builtin_convertvector(odd, Floats) * 0x1p-24F);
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
void draw(std::uint64_t stream, const float* polynomial, std::size_t degree, std::size_t dim,
          float* block) {
  draw_uniform(stream, dim, block);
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

// No candidate adds more than this to its base.
inline Floats largest_gain(Floats slope, Floats length) {
  return max(slope, -slope) * length;
}

// `glance` for one register of terms, where smooth(place) gives a line of s. The sums wait for
// nothing here, because the noise takes longer than they do. Returns the first candidate's values.
template <class Smooth>
[[gnu::always_inline]] inline Floats glance_lanes(const EvoiCandidates candidates, std::size_t lane,
                                                  EvoiBlock& block, Smooth smooth) {
  float* const lines = block.terms;
  Floats slope{};
  Floats square{};
  Floats product{};
  for (std::size_t j = 0; j < candidates.dim; ++j) {
    const Floats s = smooth(j * term_block + lane);
    store(lines + j * term_block + lane, s);
    slope += s * candidates.drift[j];
    square += s * s;
    product += s * candidates.rows[j * candidate_group];
  }
  store(block.slopes + lane, slope);
  store(block.lengths + lane, root(square));
  return slope * product + candidates.bases[0];
}

[[gnu::flatten]] unsigned glance(const EvoiCandidates& candidates, const float* terms,
                                 const EvoiNoise& noise, EvoiBlock& block, float& record) {
  Floats values[block_vectors];
  const float scale = noise.scale;
  if (noise.cubic == nullptr) {
    const float* given = block.terms;
    for (std::size_t v = 0; v < block_vectors; ++v) {
      values[v] = glance_lanes(candidates, v * float_lanes, block, [&](std::size_t place) {
        return load(terms + place) + load(given + place) * scale;
      });
    }
  } else {
    const float* c = noise.cubic;
    const float p[] = {scale * c[0], scale * c[1], scale * c[2], scale * c[3]};
    const Generators generators(noise.stream);
    for (std::size_t v = 0; v < block_vectors; ++v) {
      Generator generator = generators[v];
      values[v] = glance_lanes(candidates, v * float_lanes, block, [&](std::size_t place) {
        const Floats u = __builtin_convertvector(generator.next(), Floats) * 0x1p-31F;
        const Floats w = u * u;
        return load(terms + place) + u * (((p[0] * w + p[1]) * w + p[2]) * w + p[3]);
      });
    }
  }

  for (const Floats value : values)
    record = std::max(record, largest_of(value) - candidates.margin);
  unsigned hopeful = 0;
  for (std::size_t v = 0; v < block_vectors; ++v) {
    const std::size_t lane = v * float_lanes;
    const Floats others =
        largest_gain(load(block.slopes + lane), load(block.lengths + lane)) + candidates.bases[1];
    store(block.bounds + lane, max(values[v], others));
    hopeful |= at_least(others, Floats{} + record) << lane;
  }
  return hopeful;
}

void multiply(const EvoiCandidates& candidates, EvoiBlock& block, float& record) {
  constexpr float none = -std::numeric_limits<float>::infinity();
  Floats slope[block_vectors];
  Floats gain[block_vectors];
  Floats best[block_vectors];
  Floats gains{};
  for (std::size_t v = 0; v < block_vectors; ++v) {
    slope[v] = load(block.slopes + v * float_lanes);
    gain[v] = largest_gain(slope[v], load(block.lengths + v * float_lanes));
    gains = max(gains, gain[v]);
    best[v] = Floats{} + none;
  }

  // The bases only fall.
  const float most = largest_of(gains);
  std::size_t a = 0;
  for (; a < candidates.count && candidates.bases[a] + most >= record; a += group) {
    raise_by_group(candidates.rows + grouped_place(a, 0, candidates.dim), candidates.bases + a,
                   candidates.dim, block.terms, slope, best);
  }

  const float next_base = a < candidates.count ? candidates.bases[a] : none;
  for (std::size_t v = 0; v < block_vectors; ++v) {
    record = std::max(record, largest_of(best[v]) - candidates.margin);
    store(block.bounds + v * float_lanes, max(best[v], gain[v] + next_base));
  }
}

}  // namespace

EvoiKernels evoi_kernels() {
  return {draw, glance, multiply, quadratic};
}

}  // namespace conbandit::variant
