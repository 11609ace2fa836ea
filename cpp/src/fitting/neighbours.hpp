// The loops of `fit` that NumPy and SciPy cannot run without a large temporary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace conbandit {

// A matrix in SciPy's CSR layout. Its indices are trusted.
struct SparseRows {
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> columns;
  std::span<const float> values;
};

struct Strongest {
  std::vector<std::int64_t> counts;   // for each source
  std::vector<std::int32_t> targets;  // rising within a source
  std::vector<float> values;
};

// The `count` largest entries off the diagonal, in these rows of M'M. All entries of M are
// positive. Of equal ones, the lower targets are kept.
Strongest strongest_overlaps(const SparseRows& transposed, const SparseRows& matrix,
                             std::span<const std::int32_t> sources, std::size_t count);

// For each stored (i, j) of `pairs`, the product of row i of `left` and row j of `right`.
void pair_products(const SparseRows& pairs, const float* left, const float* right, std::size_t dim,
                   float* out);

// Adds the links from each history's items, times those items' weights, to `out`, which is
// histories x features x `width`. A link has a value for each feature. `places` gives each item's
// column, or -1 for none.
void add_links(const SparseRows& histories, const SparseRows& links, std::size_t features,
               const std::int32_t* places, std::size_t width, float* out);

}  // namespace conbandit
