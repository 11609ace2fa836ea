// Products of the factor with many rows, in float32. Each lane holds one row, so nothing is summed
// across lanes and one value of the factor serves a whole block.
#include "kernels/variant/tiles.hpp"
#include "kernels/variant/variant.hpp"

namespace conbandit::variant {
namespace {

constexpr std::size_t line_vectors = row_block / float_lanes;
using Line = Floats[line_vectors];
using FourFloats = float __attribute__((vector_size(16)));

inline void store_narrowed(float* to, Doubles a) {
#if defined(__AVX512F__)
  store_as(to, _mm512_cvtpd_ps(a));
#elif defined(__AVX2__)
  store_as(to, _mm256_cvtpd_ps(a));
#else
  for (std::size_t c = 0; c < lanes; ++c) to[c] = static_cast<float>(a[c]);
#endif
}

inline void transpose_four(FourFloats (&rows)[4]) {
  const auto low = [](FourFloats a, FourFloats b) { return FourFloats{a[0], b[0], a[1], b[1]}; };
  const auto high = [](FourFloats a, FourFloats b) { return FourFloats{a[2], b[2], a[3], b[3]}; };
  const FourFloats mixed[4] = {low(rows[0], rows[2]), low(rows[1], rows[3]), high(rows[0], rows[2]),
                               high(rows[1], rows[3])};
  for (std::size_t i = 0; i < 4; i += 2) {
    rows[i] = low(mixed[i], mixed[i + 1]);
    rows[i + 1] = high(mixed[i], mixed[i + 1]);
  }
}

void narrow(const double* u, const double* d, std::size_t dim, double scale, float* factor) {
  for (std::size_t first = 0; first < dim; first += lanes) {
    const Doubles weights = root(load(d + first)) * splat(scale);
    for (std::size_t row = 0; row <= first; row += lanes) {
      for (std::size_t c = 0; c < lanes; ++c, u += lanes, factor += lanes) {
        store_narrowed(factor, load(u) * splat(weights[c]));
      }
    }
  }
}

void transpose(const double* const* xs, std::size_t dim, float* block) {
  for (std::size_t first = 0; first < row_block; first += 4) {
    for (std::size_t j = 0; j < dim; j += lanes) {
      FourFloats rows[lanes / 4][4];
      for (std::size_t k = 0; k < 4; ++k) {
        float values[lanes];
        store_narrowed(values, load_from(xs[first + k], j, dim));
        for (std::size_t h = 0; h < lanes / 4; ++h)
          rows[h][k] = load_as<FourFloats>(values + 4 * h);
      }
      for (std::size_t h = 0; h < lanes / 4; ++h) {
        transpose_four(rows[h]);
        for (std::size_t c = 0; c < 4; ++c) {
          store_as(block + (j + 4 * h + c) * row_block + first, rows[h][c]);
        }
      }
    }
  }
}

// out += the tile, or its transpose, times as many of the block's lines.
template <bool transposed, bool on_diagonal>
[[gnu::always_inline]] inline void add_product(const float* tile, const float* lines,
                                               Line (&out)[lanes]) {
#pragma GCC unroll 8
  for (std::size_t j = 0; j < lanes; ++j) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < lanes; ++i) {
      if (on_diagonal && (transposed ? j > i : i > j)) continue;
      const float value = transposed ? tile[i * lanes + j] : tile[j * lanes + i];
      for (std::size_t v = 0; v < line_vectors; ++v) {
        out[i][v] += load(lines + j * row_block + v * float_lanes) * value;
      }
    }
  }
}

[[gnu::always_inline]] inline void store_lines(float* to, const Line (&lines)[lanes]) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < lanes; ++i) {
    for (std::size_t v = 0; v < line_vectors; ++v) {
      store(to + i * row_block + v * float_lanes, lines[i][v]);
    }
  }
}

// From the last panel back, so that no line is overwritten before its last use.
void project(const float* factor, std::size_t dim, float* block) {
  for (std::size_t first = padded_size(dim); first > 0;) {
    first -= lanes;
    Line out[lanes] = {};
    const float* tile = factor + panel_start(first);
    for (std::size_t row = 0; row < first; row += lanes, tile += tile_values) {
      add_product<true, false>(tile, block + row * row_block, out);
    }
    add_product<true, true>(tile, block + first * row_block, out);
    store_lines(block + first * row_block, out);
  }
}

void combine(const float* factor, std::size_t dim, float* block) {
  for (std::size_t row = 0; row < dim; row += lanes) {
    Line out[lanes] = {};
    const float* tiles = factor + row * lanes;
    add_product<false, true>(tiles + panel_start(row), block + row * row_block, out);
    for (std::size_t first = row + lanes; first < dim; first += lanes) {
      add_product<false, false>(tiles + panel_start(first), block + first * row_block, out);
    }
    store_lines(block + row * row_block, out);
  }
}

// Adds up term(line's values, line), in two chains so that one addition need not wait for the last.
template <class Term>
[[gnu::always_inline]] inline Floats sum_lines(const float* columns, std::size_t dim, Term term) {
  Floats even{};
  Floats odd{};
  for (std::size_t j = 0; j < dim; j += 2) {
    even += term(load(columns + j * row_block), j);
    odd += term(load(columns + (j + 1) * row_block), j + 1);
  }
  return even + odd;
}

void lengths(const float* block, std::size_t dim, float* out) {
  const auto square = [](Floats x, std::size_t /*line*/) { return x * x; };
  for (std::size_t k = 0; k < row_block; k += float_lanes) {
    store(out + k, root(sum_lines(block + k, dim, square)));
  }
}

void products(const float* block, std::size_t dim, const float* weights, float* out) {
  const auto weigh = [&](Floats x, std::size_t line) { return x * weights[line]; };
  for (std::size_t k = 0; k < row_block; k += float_lanes) {
    store(out + k, sum_lines(block + k, dim, weigh));
  }
}

}  // namespace

RoughKernels rough_kernels() {
  return {narrow, transpose, project, combine, lengths, products};
}

}  // namespace conbandit::variant
