// A catalogue, laid out so that an ItemSearch can rule out most of it.
#pragma once

#include <span>
#include <vector>

#include "scoring/quantized_catalog.hpp"

namespace conbandit {

// Coordinates that are on one scale, up to `end`, and the usual length of weights for them.
struct Band {
  std::size_t end;
  double weight = 1;
};

// For each row, a number that bounds its uncertainty. `ItemIndex::arrange` lays them out.
struct Spreads {
  Column<float> of_row;
  Column<float> of_place{};
  Column<float> from_block{};  // the largest in this block and the rest of its cluster
};

// The rows of each cluster lie in blocks, those far from its centre c first. No row of a block or
// of those after it has an x'w above c'w + radius |w|, so a search leaves the cluster at the first
// block that cannot win. Without clusters c is 0, and it stops at the first rows that are too
// short.
class ItemIndex {
 public:
  static constexpr std::size_t block_rows = 64;

  ItemIndex() = default;
  ItemIndex(const Rows& rows, std::span<const Band> bands);

  [[nodiscard]] Spreads arrange(Column<float> of_row) const;
  // The rows' lengths, which bound their uncertainty under any linear belief.
  [[nodiscard]] const Spreads& lengths() const { return lengths_; }
  [[nodiscard]] const QuantizedCatalog& quantized() const { return by_row_; }

  // `rows` are those that it has, and then more. They are in no block, so each search scans them.
  void extend(const Rows& rows);
  [[nodiscard]] std::size_t rows_in_blocks() const { return order_.size(); }

  void save(Writer& writer) const;
  void load(Reader& reader, const FileBytes& file, const Rows& rows);

 private:
  friend class ItemSearch;

  // Raises each of a block's `width` values to the largest in the rest of its cluster.
  void take_later_maxima(std::vector<float>& values, std::size_t width) const;

  std::size_t dim_ = 0;
  std::vector<std::uint64_t> band_ends_;
  Column<double> centres_;
  QuantizedCatalog coarse_centres_;
  Column<std::uint64_t> cluster_starts_;  // in blocks, and then their number
  Column<std::uint64_t> block_starts_;    // in places, likewise
  Column<float> radii_;                   // blocks x bands
  Column<std::uint32_t> order_;           // the row at each place
  QuantizedCatalog by_row_;
  QuantizedCatalog by_place_;
  Spreads lengths_;
};

}  // namespace conbandit
