// What a user's likes have in common. A linear score leaves two westerns among the bestsellers, and
// lets the more popular of two tastes fill the page.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tastes/posterior.hpp"

namespace conbandit {

// Some likes that share a term more often than chance would have it.
struct Interest {
  std::uint32_t term;
  // By term: the log likelihood ratio of its share among those likes to its usual share.
  std::vector<double> surprises;
  double share = 0;  // of the user's page

  // Whether an item has the term, or others that together say about as much.
  [[nodiscard]] bool covers(std::span<const std::uint32_t> terms) const;
};

// The clearest first. No like counts toward two of them, and the shares add up to 1 at most.
std::vector<Interest> find_interests(const TastePosterior& posterior);

}  // namespace conbandit
