#include "fitting/neighbours.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace conbandit {
namespace {

// The largest of the values that it is shown.
class Largest {
 public:
  explicit Largest(std::size_t count) : count_(count) {}

  void see(std::int32_t target, float value) {
    if (value <= 0 || value < bar_) return;
    entries_.emplace_back(-value, target);
    if (entries_.size() == 3 * count_) trim();
  }

  void move_to(Strongest& found) {
    if (entries_.size() > count_) trim();
    std::ranges::sort(entries_, {}, &Entry::second);
    for (const auto& [negated, target] : entries_) {
      found.targets.push_back(target);
      found.values.push_back(-negated);
    }
    found.counts.push_back(std::ssize(entries_));
    entries_.clear();
    bar_ = 0;
  }

 private:
  using Entry = std::pair<float, std::int32_t>;

  void trim() {
    std::ranges::nth_element(entries_, entries_.begin() + static_cast<std::ptrdiff_t>(count_) - 1);
    entries_.resize(count_);
    bar_ = -entries_.back().first;
  }

  std::size_t count_;
  float bar_ = 0;
  std::vector<Entry> entries_;
};

template <class Visit>
void for_each_entry(const SparseRows& matrix, std::size_t row, Visit visit) {
  const auto end = static_cast<std::size_t>(matrix.starts[row + 1]);
  for (auto at = static_cast<std::size_t>(matrix.starts[row]); at < end; ++at) {
    visit(static_cast<std::size_t>(matrix.columns[at]), matrix.values[at]);
  }
}

}  // namespace

Strongest strongest_overlaps(const SparseRows& transposed, const SparseRows& matrix,
                             std::span<const std::int32_t> sources, std::size_t count) {
  std::vector<float> sums(transposed.starts.size() - 1);
  Largest largest(count);
  const auto take = [&](std::size_t target, float = 0) {
    largest.see(static_cast<std::int32_t>(target), std::exchange(sums[target], 0));
  };
  Strongest found;
  for (const std::int32_t source : sources) {
    const auto item = static_cast<std::size_t>(source);
    std::int64_t pairs = 0;
    for_each_entry(transposed, item, [&](std::size_t user, float weight) {
      for_each_entry(matrix, user, [&](std::size_t other, float x) { sums[other] += weight * x; });
      pairs += matrix.starts[user + 1] - matrix.starts[user];
    });
    sums[item] = 0;
    // Whichever is shorter: all the items, or the same pairs again.
    if (pairs > std::ssize(sums)) {
      for (std::size_t other = 0; other < sums.size(); ++other) take(other);
    } else {
      for_each_entry(transposed, item,
                     [&](std::size_t user, float) { for_each_entry(matrix, user, take); });
    }
    largest.move_to(found);
  }
  return found;
}

void pair_products(const SparseRows& pairs, const float* left, const float* right, std::size_t dim,
                   float* out) {
  for (std::size_t row = 0; row + 1 < pairs.starts.size(); ++row) {
    const float* a = left + row * dim;
    for_each_entry(pairs, row, [&](std::size_t column, float) {
      const float* b = right + column * dim;
      std::array<float, 8> sums{};  // apart, so that the compiler may use vectors
      std::size_t j = 0;
      for (; j + sums.size() <= dim; j += sums.size()) {
        for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += a[j + k] * b[j + k];
      }
      for (; j < dim; ++j) sums[0] += a[j] * b[j];
      *out++ = std::accumulate(sums.begin(), sums.end(), 0.0F);
    });
  }
}

void add_links(const SparseRows& histories, const SparseRows& links, std::size_t features,
               const std::int32_t* places, std::size_t width, float* out) {
  for (std::size_t row = 0; row + 1 < histories.starts.size(); ++row, out += features * width) {
    for_each_entry(histories, row, [&](std::size_t item, float weight) {
      const auto end = static_cast<std::size_t>(links.starts[item + 1]);
      for (auto link = static_cast<std::size_t>(links.starts[item]); link < end; ++link) {
        const std::int32_t place = places[links.columns[link]];
        for (std::size_t j = 0; j < features && place >= 0; ++j) {
          out[j * width + static_cast<std::size_t>(place)] +=
              weight * links.values[link * features + j];
        }
      }
    });
  }
}

}  // namespace conbandit
