#include "beliefs/last_projection.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "support/aligned.hpp"

namespace conbandit {
namespace {

// Plain values only, so that reaching it costs no check of whether it has been constructed.
struct Kept {
  std::uint64_t edition = 0;
  double* x = nullptr;
  double* f = nullptr;
};

Kept& kept() {
  thread_local Kept last;
  return last;
}

}  // namespace

std::uint64_t new_edition() {
  // Threads take them in blocks, so as not to meet at the counter in every round.
  constexpr std::uint64_t block = 1U << 16U;
  static std::atomic<std::uint64_t> taken = block;
  thread_local std::uint64_t next = 0;
  if (next % block == 0) next = taken.fetch_add(block, std::memory_order_relaxed);
  return next++;
}

double* keep_projection(std::uint64_t edition, std::span<const double> x, std::size_t size) {
  thread_local Scratch<double> scratch;
  double* f = scratch.get(size + x.size());
  std::ranges::copy(x, f + size);
  kept() = {edition, f + size, f};
  return f;
}

double* take_projection(std::uint64_t edition, std::span<const double> x) {
  Kept& last = kept();
  if (last.edition != edition || std::memcmp(last.x, x.data(), x.size_bytes()) != 0) return nullptr;
  last.edition = 0;
  return last.f;
}

}  // namespace conbandit
