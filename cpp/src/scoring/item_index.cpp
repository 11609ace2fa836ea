#include "scoring/item_index.hpp"

#include <algorithm>
#include <tuple>

#include "scoring/clusters.hpp"
#include "scoring/row_mask.hpp"
#include "support/checks.hpp"

namespace conbandit {
namespace {

struct Placed {
  std::uint32_t cluster;
  float nearness;  // to its centre
  std::uint32_t row;

  bool operator<(const Placed& other) const {
    return std::tie(cluster, nearness, row) < std::tie(other.cluster, other.nearness, other.row);
  }
};

// Rows x bands: the distances from the clusters' centres, with room for the rounding of c'w.
std::vector<float> distances_by_band(const Rows& rows, const Clusters& clusters,
                                     std::span<const Band> bands) {
  const VectorKernels& vector = kernels().vector;
  std::vector<float> distances;
  distances.reserve(rows.count * bands.size());
  for (std::size_t row = 0; row < rows.count; ++row) {
    const double* centre = &clusters.centres[clusters.of_row[row] * rows.dim];
    std::size_t start = 0;
    for (const Band& band : bands) {
      const std::size_t size = band.end - start;
      distances.push_back(float_above(vector.distance(rows.row(row) + start, centre + start, size) +
                                      1e-11 * vector.magnitude(centre + start, size)));
      start = band.end;
    }
  }
  return distances;
}

}  // namespace

ItemIndex::ItemIndex(const Rows& rows, std::span<const Band> bands)
    : dim_(rows.dim), by_row_(rows) {
  Clusters clusters = find_clusters(rows);
  const std::vector<float> distances = distances_by_band(rows, clusters, bands);
  const double heaviest = std::ranges::max(bands, {}, &Band::weight).weight;
  std::vector<Placed> placed(rows.count);
  for (std::uint32_t row = 0; row < rows.count; ++row) {
    double distance = 0;
    for (std::size_t b = 0; b < bands.size(); ++b) {
      distance += bands[b].weight / heaviest * distances[row * bands.size() + b];
    }
    placed[row] = {clusters.of_row[row], static_cast<float>(-distance), row};
  }
  std::sort(placed.begin(), placed.end());  // NOLINT(modernize-use-ranges)

  std::vector<std::uint32_t> order;
  std::vector<std::uint64_t> cluster_starts;
  std::vector<std::uint64_t> block_starts;
  std::vector<float> radii;
  for (const auto& [cluster, nearness, row] : placed) {
    if (cluster >= cluster_starts.size() || order.size() == block_starts.back() + block_rows) {
      cluster_starts.resize(cluster + 1, block_starts.size());
      block_starts.push_back(order.size());
      radii.resize(radii.size() + bands.size());
    }
    for (std::size_t b = 0; b < bands.size(); ++b) {
      float& radius = radii[radii.size() - bands.size() + b];
      radius = std::max(radius, distances[row * bands.size() + b]);
    }
    order.push_back(row);
  }
  cluster_starts.resize(clusters.centres.size() / dim_ + 1, block_starts.size());
  block_starts.push_back(order.size());

  for (const Band& band : bands) band_ends_.push_back(band.end);
  centres_ = Column(std::move(clusters.centres));
  coarse_centres_ = QuantizedCatalog({centres_.data(), centres_.size() / dim_, dim_});
  cluster_starts_ = Column(std::move(cluster_starts));
  block_starts_ = Column(std::move(block_starts));
  take_later_maxima(radii, bands.size());
  radii_ = Column(std::move(radii));
  order_ = Column(std::move(order));
  by_place_ = by_row_.reordered(order_.all());
  lengths_ = arrange(by_row_.lengths());
}

void ItemIndex::take_later_maxima(std::vector<float>& values, std::size_t width) const {
  for (std::size_t cluster = 0; cluster + 1 < cluster_starts_.size(); ++cluster) {
    const std::size_t first = (cluster_starts_[cluster] + 1) * width;
    for (std::size_t i = cluster_starts_[cluster + 1] * width; i-- > first;) {
      values[i - width] = std::max(values[i - width], values[i]);
    }
  }
}

Spreads ItemIndex::arrange(Column<float> of_row) const {
  std::vector<float> of_place;
  reserve_column(of_place, order_.size());
  std::vector<float> from_block(block_starts_.size() - 1);
  for (std::size_t block = 0; block < from_block.size(); ++block) {
    while (of_place.size() < block_starts_[block + 1]) {
      of_place.push_back(of_row[order_[of_place.size()]]);
      from_block[block] = std::max(from_block[block], of_place.back());
    }
  }
  take_later_maxima(from_block, 1);
  return {std::move(of_row), Column(std::move(of_place)), Column(std::move(from_block))};
}

void ItemIndex::extend(const Rows& rows) {
  by_row_.extend(rows);
  lengths_.of_row = by_row_.lengths();
}

void ItemIndex::save(Writer& writer) const {
  writer.put_list(band_ends_);
  centres_.save(writer);
  cluster_starts_.save(writer);
  block_starts_.save(writer);
  radii_.save(writer);
  order_.save(writer);
  by_row_.save(writer);
  by_place_.save(writer);
}

void ItemIndex::load(Reader& reader, const FileBytes& file, const Rows& rows) {
  dim_ = rows.dim;
  band_ends_ = reader.get_list<std::uint64_t>();
  centres_.load(reader, file);
  cluster_starts_.load(reader, file);
  block_starts_.load(reader, file);
  radii_.load(reader, file);
  order_.load(reader, file);
  by_row_.load(reader, file, rows.count, dim_);
  by_place_.load(reader, file, order_.size(), dim_);

  const std::size_t blocks = block_starts_.size() - 1;
  check_ends(reader, band_ends_, dim_);
  check_ends(reader, block_starts_.all(), order_.size());
  check_ends(reader, cluster_starts_.all(), blocks);
  RowMask seen(order_.size());
  const auto is_new = [&](std::uint32_t row) { return row < seen.size() && seen.insert(row); };
  bool is_sound =
      !order_.empty() && order_.size() <= rows.count && by_row_.lengths().size() == rows.count &&
      block_starts_[0] == 0 && !cluster_starts_.empty() && cluster_starts_[0] == 0 &&
      centres_.size() == (cluster_starts_.size() - 1) * dim_ &&
      within(centres_.all(), 2 * limits::feature) && radii_.size() == blocks * band_ends_.size() &&
      are_lengths(radii_.all()) && std::ranges::all_of(order_.all(), is_new);
  for (std::size_t block = 0; is_sound && block < blocks; ++block) {
    is_sound = block_starts_[block + 1] - block_starts_[block] <= block_rows;
  }
  reader.require(is_sound, "its index does not fit its items");
  coarse_centres_ = QuantizedCatalog({centres_.data(), centres_.size() / dim_, dim_});
  lengths_ = arrange(by_row_.lengths());
}

}  // namespace conbandit
