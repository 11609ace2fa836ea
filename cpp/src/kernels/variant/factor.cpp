// V^-1 as U D U'. A triangular factor is half the arithmetic of a square one, at d = 50 it leaves
// room in the first-level cache, and Bierman's recurrence updates it in one pass with no roots.
#include <array>

#include "kernels/variant/tiles.hpp"
#include "kernels/variant/variant.hpp"

namespace conbandit::variant {
namespace {

// One panel's share of U'x, for each x.
template <std::size_t count, std::size_t columns>
[[gnu::always_inline]] inline void project_panel(const double* u, std::size_t dim,
                                                 std::size_t first, const double* const* xs,
                                                 Doubles* f) {
  const double* panel = u + panel_start(first);
  Doubles products[count][lanes] = {};
  for (std::size_t k = 0; k < count; ++k) {
    const Doubles x = load_from(xs[k], first, dim);
    for (std::size_t c = 0; c < columns; ++c) {
      products[k][c] = load(panel + (first + c) * lanes) * x;
    }
  }
  for (std::size_t row = 0; row < first; row += lanes, panel += tile_values) {
    Doubles x[count];
    for (std::size_t k = 0; k < count; ++k) x[k] = load(xs[k] + row);
    for (std::size_t c = 0; c < columns; ++c) {
      const Doubles column = load(panel + c * lanes);
      for (std::size_t k = 0; k < count; ++k) products[k][c] += column * x[k];
    }
  }
  for (std::size_t k = 0; k < count; ++k) f[k] = sums(products[k]);
}

// One vector alone waits for the loads of U. The sums of three fill the registers.
template <std::size_t count>
[[gnu::flatten]] void project_some(const double* u, const double* d, std::size_t dim,
                                   const double* const* given, double* out, double* quadratics) {
  const std::size_t padded = padded_size(dim);
  const double* xs[count];
  std::copy_n(given, count, xs);
  Doubles total[count] = {};
  for_each_panel(dim, [&](std::size_t first, auto columns) {
    Doubles f[count];
    project_panel<count, columns>(u, dim, first, xs, f);
    const Doubles variances = load(d + first);
    for (std::size_t k = 0; k < count; ++k) {
      store(out + k * padded + first, f[k]);
      total[k] += variances * f[k] * f[k];
    }
  });
  for (std::size_t k = 0; k < count; ++k) quadratics[k] = sum(total[k]);
}

void project(const double* u, const double* d, std::size_t dim, Batch xs, double* f,
             double* quadratics) {
  static constexpr std::array sized{project_some<1>, project_some<2>, project_some<batch_size>};
  sized[xs.size() - 1](u, d, dim, xs.data(), f, quadratics);
}

// A tile's product joins `out` last, so that a panel hardly waits for the one before.
template <std::size_t count, bool roots = false>
[[gnu::flatten]] void combine_some(const double* u, const double* d, std::size_t dim,
                                   const double* f, double* out) {
  const std::size_t padded = padded_size(dim);
  for_each_panel(dim, [&](std::size_t first, auto columns) {
    const Doubles scales = roots ? root(load(d + first)) : load(d + first);
    Doubles weights[count][columns];
    for (std::size_t k = 0; k < count; ++k) {
      const Doubles scaled = load(f + k * padded + first) * scales;
      for (std::size_t c = 0; c < columns; ++c) weights[k][c] = splat(scaled[c]);
      store(out + k * padded + first, Doubles{});
    }
    const double* tile = u + panel_start(first);
    for (std::size_t row = 0; row <= first; row += lanes, tile += tile_values) {
      Doubles product[count];
      for (std::size_t k = 0; k < count; ++k) product[k] = load(tile) * weights[k][0];
      for (std::size_t c = 1; c < columns; ++c) {
        const Doubles column = load(tile + c * lanes);
        for (std::size_t k = 0; k < count; ++k) product[k] += column * weights[k][c];
      }
      for (std::size_t k = 0; k < count; ++k) {
        store(out + k * padded + row, load(out + k * padded + row) + product[k]);
      }
    }
  });
}

void combine(const double* u, const double* d, std::size_t dim, const double* f, std::size_t count,
             double* out) {
  static constexpr std::array sized{combine_some<1>, combine_some<2>, combine_some<batch_size>};
  sized[count - 1](u, d, dim, f, out);
}

// With f = U'x, v = D f and the running sum a_j = variance + sum of f_i v_i up to j, column j
// becomes
//   D_j *= a_{j-1} / a_j,   U_j -= gain * f_j / a_{j-1},   gain += (the old U_j) * v_j.
[[gnu::flatten]] double update(double* u, double* d, std::size_t dim, double variance,
                               double* ratios, double* gain) {
  // Two passes, because in one the long wait for each division would fill the processor's queues.
  // `ratios` starts as f, and `gain` lends its room to v.
  double total = variance;
  for (std::size_t first = 0; first < dim; first += lanes) {
    const Doubles f = load(ratios + first);
    const Doubles v = load(d + first) * f;
    const Doubles before = splat(total) + sums_before(v * f);
    total += sum(v * f);
    store(ratios + first, f / before);
    store(gain + first, v);
  }

  for_each_panel(dim, [&](std::size_t first, auto columns) {
    // a_j / a_{j-1} = 1 + v_j f_j / a_{j-1}. Here the tiles hide the wait for this division.
    store(d + first, load(d + first) / (splat(1) + load(gain + first) * load(ratios + first)));
    Doubles v[columns];
    Doubles ratio[columns];
    for (std::size_t c = 0; c < columns; ++c) {
      v[c] = splat(gain[first + c]);
      ratio[c] = splat(ratios[first + c]);
    }
    store(gain + first, Doubles{});
    double* tile = u + panel_start(first);
    for (std::size_t row = 0; row <= first; row += lanes, tile += tile_values) {
      Doubles so_far = load(gain + row);
      for (std::size_t c = 0; c < columns; ++c) {
        const Doubles old = load(tile + c * lanes);
        store(tile + c * lanes, old - so_far * ratio[c]);
        so_far += old * v[c];
      }
      store(gain + row, so_far);
    }
  });
  return total;
}

}  // namespace

FactorKernels factor_kernels() {
  return {lanes, project, combine, combine_some<1, true>, update};
}

}  // namespace conbandit::variant
