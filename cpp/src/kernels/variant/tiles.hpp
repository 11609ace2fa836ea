// Where the factor's tiles lie. A column of a tile fills one register of doubles.
#pragma once

#include <type_traits>

#include "kernels/variant/doubles.hpp"

namespace conbandit::variant {

inline constexpr std::size_t tile_values = lanes * lanes;

inline std::size_t padded_size(std::size_t dim) {
  return (dim + lanes - 1) / lanes * lanes;
}

// Where the panel whose first column is `first` begins.
inline std::size_t panel_start(std::size_t first) {
  return first * (first + lanes) / 2;
}

template <std::size_t count>
using Columns = std::integral_constant<std::size_t, count>;

// The panels before this column are taken whole. The last panel is the tallest, so it pays to
// leave out the columns that only pad it.
inline std::size_t whole_panels_end(std::size_t dim) {
  return (dim + lanes / 2 - 1) / lanes * lanes;
}

// Calls work(first column, number of columns) for the panel that is not taken whole, if any.
template <class Work>
[[gnu::always_inline]] inline void for_narrow_panel(std::size_t dim, Work work) {
  const std::size_t first = whole_panels_end(dim);
  if (first + lanes / 4 < dim) {
    work(first, Columns<lanes / 2>());
  } else if (first < dim) {
    work(first, Columns<lanes / 4>());
  }
}

// The same for every panel, from this column on.
template <class Work>
[[gnu::always_inline]] inline void for_each_panel(std::size_t dim, Work work,
                                                  std::size_t from = 0) {
  const std::size_t end = whole_panels_end(dim);
  for (std::size_t first = from; first < end; first += lanes) work(first, Columns<lanes>());
  for_narrow_panel(dim, work);
}

}  // namespace conbandit::variant
