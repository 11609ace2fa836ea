// What is shown, and why.
#pragma once

#include <optional>

#include "tastes/interests.hpp"
#include "tastes/item_scores.hpp"

namespace conbandit {

struct Slot {
  std::uint32_t row;
  double score;
  // At most one of these is set: a term that the user said yes to, or the place of a liked item
  // among their recent ratings.
  std::optional<std::uint32_t> term{};
  std::optional<std::size_t> liked{};
};

// The best k rows, best first, but with a share of the slots kept for the terms that the user said
// yes to, and for these interests. The best `runners_up` of the other rows follow.
std::vector<Slot> fill_page(const ItemScores& scores, std::span<const Interest> interests,
                            const RowMask& allowed, std::size_t k, std::size_t runners_up,
                            Seed ties);

// Gives each slot that was not kept for a term the like or the yes that adds most to its score, if
// any adds to it. A yes counts only for items with that term.
void explain(const TastePosterior& posterior, std::span<Slot> page);

}  // namespace conbandit
