#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace conbandit {

/// One value of a user's attribute: this text, or if that is empty a number from `low` up to
/// `high`.
struct AttributeLevel {
  std::string name;
  std::string text;
  double low = 0;
  double high = 0;
};

/// What `fit` learns beside the vectors. docs/formats/model.md gives the formulas.
///
/// An item's vector is its popularity, then `content_dim` values that come from its terms, then
/// values that come from who likes it.
struct Tastes {
  /// Each gain and each link has a weight for short histories and one for long ones.
  static constexpr std::size_t paces = 2;

  std::size_t content_dim = 0;
  double least_popularity = 0;        ///< That of an item with no likes.
  double high_popularity = 0;         ///< That of a bestseller.
  double smoothing = 0;               ///< Added to a popularity before its root divides anything.
  std::vector<double> gains{};        ///< Paces x dim: how far a like moves a user's vector.
  std::vector<double> plain_gains{};  ///< The same, for evidence that comes without links.
  /// The share of its popularity that an item loses after one like. On thin data it is negative.
  double giving_way = 0;
  /// The weights that turn a score, and what the user liked and ignored, into a like's log odds.
  std::array<double, 6> calibration{0, 1, 1, 0, 0, 0};

  /// Row j's links to other rows are those from `link_starts[j]` to `link_starts[j + 1]`, by rising
  /// target. Later rows have none.
  std::vector<std::uint64_t> link_starts{};
  std::vector<std::uint32_t> link_targets{};
  std::vector<float> link_weights{};  ///< Links x paces.

  /// Empty, or what was learnt from stated answers. For each term that was fitted and each of no,
  /// yes and skip: how often it is said, what value it has on the scale on which a pick is 1, and
  /// that value's noise.
  std::vector<double> stated{};
  /// For each term that was fitted: the share of all likes that have it, or 0 if it is no interest.
  std::vector<double> term_shares{};

  /// For each row, or for none: the standard deviation of the logarithm of its popularity. An item
  /// with a doubt is tried now and then.
  std::vector<float> doubts{};
  double new_doubt = 0;      ///< That of an item that is added later.
  double trial_share = 0.1;  ///< Of a page, the most that is given to such trials.

  std::vector<AttributeLevel> attributes{};
  std::vector<double> attribute_shifts{};  ///< Levels x dim: what each adds to a new user's vector.
  double attribute_likes = 3;              ///< The likes that halve those shifts.

  std::string placing{};  ///< Bytes by which Python gives a new item its vector.
};

}  // namespace conbandit
