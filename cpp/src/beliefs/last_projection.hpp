// The row that a UCB policy observes is usually the one whose width it has just computed, and both
// steps start from U'x. So each thread keeps the last U'x, with a copy of x and the edition of U.
// It is kept outside the Gaussian, which threads may then read at the same time.
#pragma once

#include <cstdint>
#include <span>

namespace conbandit {

// A number that no thread was given before. A Gaussian takes one whenever its V^-1 changes, so two
// of one edition have the same factor.
std::uint64_t new_edition();

// Room of `size` values, which the caller must fill with U'x.
double* keep_projection(std::uint64_t edition, std::span<const double> x, std::size_t size);

// That room, if it was kept for this edition and these values, or else null. It is given out once.
double* take_projection(std::uint64_t edition, std::span<const double> x);

}  // namespace conbandit
