#include "support/column.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "support/aligned.hpp"

namespace conbandit {
namespace {

constexpr std::size_t line_bytes = 64;

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  if (std::align(huge_page, huge_page, start, size) != nullptr) {
    madvise(start, size / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

std::shared_ptr<char> allocate_lines(std::size_t size) {
  char* const start = CacheLineAllocator<char>().allocate(size);
  prefer_huge_pages(start, size);
  return {start, [size](char* data) { CacheLineAllocator<char>().deallocate(data, size); }};
}

struct ColumnBytes::Memory {
  std::shared_ptr<char> data;
  std::size_t capacity = 0;
  std::mutex mutex;
  std::multiset<std::size_t> sizes;  // of the columns that are in it
};

struct ColumnBytes::Claim {
  // The caller holds the memory's mutex, or is its only user.
  Claim(std::shared_ptr<Memory> in, std::size_t size)
      : memory(std::move(in)), place(memory->sizes.insert(size)) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    const std::scoped_lock lock(memory->mutex);
    memory->sizes.erase(place);
  }

  std::shared_ptr<Memory> memory;
  std::multiset<std::size_t>::iterator place;
};

ColumnBytes::ColumnBytes(std::shared_ptr<char> memory, std::size_t size, std::size_t capacity)
    : view_(memory.get(), size) {
  auto shared = std::make_shared<Memory>();
  shared->data = std::move(memory);
  shared->capacity = capacity;
  claim_ = std::make_shared<Claim>(std::move(shared), size);
}

ColumnBytes ColumnBytes::with(std::string_view more) const {
  if (more.empty()) return *this;
  const std::size_t size = view_.size() + more.size();
  ColumnBytes longer;
  if (claim_ && size <= claim_->memory->capacity) {
    const std::scoped_lock lock(claim_->memory->mutex);
    if (*claim_->memory->sizes.rbegin() == view_.size()) {
      longer.claim_ = std::make_shared<Claim>(claim_->memory, size);
      longer.view_ = {claim_->memory->data.get(), size};
    }
  }
  if (!longer.claim_) {
    longer = {allocate_lines(with_room(size)), size, with_room(size)};
    std::ranges::copy(view_, longer.claim_->memory->data.get());
  }
  std::ranges::copy(more, longer.claim_->memory->data.get() + view_.size());
  return longer;
}

void ColumnBytes::save(Writer& writer) const {
  writer.put<std::uint64_t>(view_.size());
  writer.put_zeros(round_up(writer.written().size(), line_bytes) - writer.written().size());
  writer.put_values(view_);
  writer.put_zeros(with_room(view_.size()) - view_.size());
}

ColumnBytes ColumnBytes::load(Reader& reader, const FileBytes& file, std::size_t value_size) {
  const std::size_t size = reader.get_count(1);
  reader.require(size % value_size == 0, "a column ends inside a value");
  const auto here = static_cast<std::size_t>(reader.unread().data() - file.data.get());
  const std::size_t start = round_up(here, line_bytes);
  reader.take(start - here + with_room(size));
  return {{file.data, file.data.get() + start}, size, with_room(size)};
}

void check_ends(const Reader& reader, std::span<const std::uint64_t> ends, std::size_t total) {
  reader.require(std::ranges::is_sorted(ends) && (ends.empty() ? 0 : ends.back()) == total,
                 "a column's lists are out of order");
}

}  // namespace conbandit
