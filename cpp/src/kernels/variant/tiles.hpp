// Where the factor's tiles lie. A column of a tile fills one register of doubles.
#pragma once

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

}  // namespace conbandit::variant
