#include "support/prefetch.hpp"

#include <algorithm>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace conbandit {

void prefetch_pages(const void* data, std::size_t bytes) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t line = 64;
  const auto* first = static_cast<const char*>(data);
  const std::size_t second_page = page - reinterpret_cast<std::uintptr_t>(data) % page;
  bytes = std::min(bytes, 6 * page);
  for (std::size_t offset = 0; offset < std::min(bytes, 8 * line); offset += line) {
    prefetch_line<Cache::second>(first + offset);
    for (std::size_t at = second_page + offset; at < bytes; at += page) {
      prefetch_line<Cache::second>(first + at);
    }
  }
}

std::size_t second_cache_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  return static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L));
#else
  return 0;
#endif
}

}  // namespace conbandit
