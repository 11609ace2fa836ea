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
               const RowMask& allowed, const ItemSearch::RowTest& skips = {}) {
  Found found;
  const Formula exact([&](std::size_t row) {
    ++found.scored;
    const double* x = rows.row(row);
    return plain_dot(x, weights, dim) + reach * std::sqrt(plain_dot(x, x, dim));
  });
  std::vector<double> room(rows.count);
  Ranker ranker(room, &exact, 10, {1});
  if (index != nullptr) {
    ItemSearch(*index, {weights, reach, index->lengths()}).run(allowed, ranker, skips);
  } else {
    for (const std::uint32_t row : allowed.rows()) ranker.enter(row, 1e300);
  }
  for (const Ranked& entry : ranker.finish()) found.rows.push_back(entry.position);
  return found;
}

RowMask some_rows(Random& random, double share) {
  RowMask allowed(count);
  for (std::size_t row = 0; row < count; ++row) {
    if (random.uniform() < share) allowed.insert(row);
  }
  return allowed;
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
      const RowMask allowed = some_rows(random, share);
      const std::vector<double> weights = normals(random, dim);
      const Found found = best_ten(&index, rows, weights.data(), allowed);
      CHECK(found.rows == best_ten(nullptr, rows, weights.data(), allowed).rows);
      CHECK(found.scored < count / 10);
    }
  }
}

TEST_CASE("a search leaves out the rows that it is told to skip") {
  Random random({2});
  const std::vector<double> values = catalogue(random, false);
  const Rows rows = as_rows(values, dim);
  ItemIndex index({rows.data, count - 37, dim}, std::array{Band{dim}});
  index.extend(rows);
  const auto is_odd = [](std::uint32_t row) { return row % 2 == 1; };
  for (const double share : {1.0, 0.02}) {
    const RowMask allowed = some_rows(random, share);
    RowMask even = allowed;
    for (std::size_t row = 1; row < count; row += 2) even.erase(row);
    const std::vector<double> weights = normals(random, dim);
    CHECK(best_ten(&index, rows, weights.data(), allowed, is_odd).rows ==
          best_ten(nullptr, rows, weights.data(), even).rows);
  }
}

TEST_CASE("a narrow filter finds its best rows early in the blocks, late, or beyond them") {
  Random random({3});
  std::vector<double> values = catalogue(random, false);
  for (std::size_t i = (count - 3) * dim; i < values.size(); ++i) values[i] *= 100;
  const Rows rows = as_rows(values, dim);
  ItemIndex index({rows.data, count - 37, dim}, std::array{Band{dim}});
  index.extend(rows);
  for (const std::size_t first : std::array<std::size_t, 4>{0, 400, 2000, 4000}) {
    RowMask allowed(count);
    for (std::size_t row = first; row < first + 100; ++row) allowed.insert(row);
    for (std::size_t row = count - 3; row < count; ++row) allowed.insert(row);
    for (int turn = 0; turn < 10; ++turn) {
      const std::vector<double> weights = normals(random, dim);
      CHECK(best_ten(&index, rows, weights.data(), allowed).rows ==
            best_ten(nullptr, rows, weights.data(), allowed).rows);
    }
  }
}

}  // namespace conbandit::tests::item_index
