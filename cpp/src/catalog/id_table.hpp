#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "support/column.hpp"
#include "support/prefetch.hpp"
#include "support/random.hpp"

namespace conbandit {

// The items' ids, and each one's row. A request looks up each of its candidates, and most of that
// time is spent waiting for memory, so the rows are in one flat table that holds short ids whole.
class IdTable {
 public:
  [[nodiscard]] std::size_t size() const { return ids_.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t row) const { return text_at(ids_, row); }

  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view id) const {
    const std::uint32_t row = row_of(id, key_of(id));
    return row != no_row ? std::optional(row) : std::nullopt;
  }
  // The row of each, or `no_row`.
  [[nodiscard]] std::vector<std::uint32_t> find_all(std::span<const std::string> ids) const;
  static constexpr std::uint32_t no_row = ~0U;

  // Refuses an id that it has, or that is given twice.
  void append(std::span<const std::string_view> ids);

  [[nodiscard]] std::uint64_t digest() const { return ids_.digest(0); }
  void save(Writer& writer) const;
  void load(Reader& reader, const FileBytes& file, std::size_t rows);

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint64_t row = no_row;
  };

  static std::uint64_t key_of(std::string_view id);
  // The slot that holds the id, or the empty one where it would go.
  [[nodiscard]] std::size_t place_of(std::span<const Slot> slots, std::string_view id,
                                     std::uint64_t key) const;
  [[nodiscard]] std::uint32_t row_of(std::string_view id, std::uint64_t key) const;
  void add_later(std::size_t first);

  TextColumn ids_;
  Column<Slot> slots_;  // a power of two of them, at most two thirds in use
  std::map<std::string, std::uint32_t, std::less<>> later_;  // a few rows that have no slot yet
};

}  // namespace conbandit
