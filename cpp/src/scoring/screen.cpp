#include "scoring/screen.hpp"

#include <algorithm>
#include <cmath>

#include "support/prefetch.hpp"

namespace conbandit {

Screen::Screen(const Rows& rows)
    : stride_(round_up(rows.dim, code_chunk)),
      codes_(rows.count * stride_),
      column_scales_(stride_),
      row_scales_(rows.count),
      lengths_(rows.count) {
  // Scaling each column first keeps one large feature from using up all of a row's levels.
  for (std::size_t i = 0; i < rows.count; ++i) {
    for (std::size_t j = 0; j < rows.dim; ++j) {
      column_scales_[j] = std::max(column_scales_[j], std::abs(rows.row(i)[j]));
    }
  }
  const auto dot = kernels().vector.dot;
  length_per_scale_ =
      largest_code * std::sqrt(dot(column_scales_.data(), column_scales_.data(), rows.dim));

  // Plain loops over local arrays, which the compiler can vectorise.
  const std::size_t dim = rows.dim;
  std::vector<double> divisors(dim);
  std::transform(column_scales_.data(), column_scales_.data() + dim, divisors.data(),
                 [](double scale) { return scale > 0 ? scale : 1; });
  std::vector<double> sizes(dim);
  for (std::size_t i = 0; i < rows.count; ++i) {
    const double* x = rows.row(i);
    double* size = sizes.data();
    for (std::size_t j = 0; j < dim; ++j) size[j] = std::abs(x[j]) / divisors[j];
    row_scales_[i] = float_above(size[kernels().vector.largest(size, dim)] / largest_code);
    lengths_[i] = float_above(std::sqrt(dot(x, x, dim)));
    const double inverse = 1 / double{row_scales_[i]};
    std::int8_t* codes = &codes_[i * stride_];
    for (std::size_t j = 0; j < dim; ++j) {
      codes[j] = static_cast<std::int8_t>(std::copysign(size[j] * inverse + 0.5, x[j]));
    }
  }
}

void Screen::prefetch(std::span<const std::uint32_t> ids) const {
  // Codes that stay in the cache need none, and a long list would push the belief out of it.
  static const std::size_t resident = second_cache_bytes() / 2;
  if (codes_.size() <= resident || ids.size() * stride_ > 8192) return;
  for (const std::uint32_t id : ids) prefetch_line<Cache::second>(&codes_[id * stride_]);
}

void Screen::bound(const RowSet& rows, const double* weights, double reach, const float* ceilings,
                   double* out) const {
  thread_local Scratch<std::int16_t> levels;
  // A width never grows, but its computed value can, by rounding errors in proportion to |x|.
  const double slack = reach * length_per_scale_ * 1e-11;
  const CoarseRows coarse{codes_.data(), stride_, row_scales_.data(), column_scales_.data()};
  kernels().screen.bound(coarse, rows, weights, reach, ceilings, slack, levels.get(stride_), out);
}

}  // namespace conbandit
