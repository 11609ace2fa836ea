#include "scoring/item_search.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "samples.hpp"

namespace conbandit::tests::item_index {
namespace {

constexpr std::size_t dim = 9;
constexpr std::size_t count = 4200;
constexpr double reach = 0.3;

// Rows about 20 centres, or with lengths that fall with their rank.
std::vector<double> catalogue(Random& random, bool is_clustered) {
  const std::vector<double> centres = normals(random, 20 * dim);
  std::vector<double> values = normals(random, count * dim);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t row = i / dim;
    values[i] = is_clustered ? centres[i % centres.size()] + values[i] / 20
                             : values[i] / std::sqrt(static_cast<double>(row + 1));
  }
  return values;
}

struct Found {
  std::vector<std::size_t> rows;
  std::size_t scored = 0;
};

// With no index, it scores every row.
Found best_ten(const ItemIndex* index, const Rows& rows, const double* weights,
               const RowMask& allowed) {
  Found found;
  const Formula exact([&](std::size_t row) {
    ++found.scored;
    const double* x = rows.row(row);
    return plain_dot(x, weights, dim) + reach * std::sqrt(plain_dot(x, x, dim));
  });
  std::vector<double> room(rows.count);
  Ranker ranker(room, &exact, 10, {1});
  if (index != nullptr) {
    ItemSearch(*index, {weights, reach, index->lengths()}).run(allowed, ranker);
  } else {
    for (const std::uint32_t row : allowed.rows()) ranker.enter(row, 1e300);
  }
  for (const Ranked& entry : ranker.finish()) found.rows.push_back(entry.position);
  return found;
}

}  // namespace

TEST_CASE("the index finds what a scan finds, and scores few rows") {
  Random random({1});
  for (const bool is_clustered : {false, true}) {
    const std::vector<double> values = catalogue(random, is_clustered);
    const Rows rows = as_rows(values, dim);
    ItemIndex index({rows.data, count - 37, dim}, std::array{Band{2, 3}, Band{dim}});
    index.extend(rows);
    for (const double share : {1.0, 0.5, 0.02, 0.001, 0.0}) {
      RowMask allowed(count);
      for (std::size_t row = 0; row < count; ++row) {
        if (random.uniform() < share) allowed.insert(row);
      }
      const std::vector<double> weights = normals(random, dim);
      const Found found = best_ten(&index, rows, weights.data(), allowed);
      CHECK(found.rows == best_ten(nullptr, rows, weights.data(), allowed).rows);
      CHECK(found.scored < count / 10);
    }
  }
}

}  // namespace conbandit::tests::item_index
