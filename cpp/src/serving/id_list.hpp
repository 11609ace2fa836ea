#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/bytes.hpp"
#include "support/utf8.hpp"

namespace conbandit {

inline std::string_view view_id(Reader& reader) {
  const std::string_view id = reader.view_text();
  reader.require(is_utf8(id), "an id is not UTF-8");
  return id;
}

// Item ids, each with a mark, packed as they are stored. A session is opened and stored on every
// call, and most of its lists are not looked at, so they are never unpacked.
class IdList {
 public:
  struct Entry {
    std::string_view id;
    bool marked;
    std::size_t place;
  };

  class Iterator {
   public:
    Iterator(const IdList& list, std::size_t place) : list_(&list), place_(place) {}
    Entry operator*() const { return list_->at(place_); }
    void operator++() { place_ += header_size + (**this).id.size(); }
    bool operator==(const Iterator&) const = default;

   private:
    const IdList* list_;
    std::size_t place_;
  };

  [[nodiscard]] Iterator begin() const { return {*this, 0}; }
  [[nodiscard]] Iterator end() const { return {*this, packed_.size()}; }
  [[nodiscard]] std::size_t size() const { return size_; }

  void add(std::string_view id, bool marked = false);
  void mark(const Entry& entry);
  [[nodiscard]] std::optional<Entry> find(std::string_view id) const;
  void remove(const Entry& entry);
  void keep_last(std::size_t count);

  void save(Writer& writer) const { writer.put_text(packed_); }
  static IdList load(Reader& reader);
  // Refuses packed ids that `reader` should not have held, and returns their number.
  static std::size_t check(const Reader& reader, std::string_view packed) {
    constexpr std::string_view cut_short = "a list of ids ends in the middle of one";
    std::size_t count = 0;
    for (; !packed.empty(); ++count) {
      reader.require(packed.size() >= header_size, cut_short);
      const std::size_t size = header(&packed.front()) % mark_bit;
      packed.remove_prefix(header_size);
      reader.require(packed.size() >= size, cut_short);
      reader.require(is_utf8(packed.substr(0, size)), "an item's id is not UTF-8");
      packed.remove_prefix(size);
    }
    return count;
  }

 private:
  // An entry is its id's length in 15 bits, the mark in the 16th, and then the id.
  static constexpr std::size_t header_size = 2;
  static constexpr std::uint16_t mark_bit = 0x8000;

  static std::uint16_t header(const char* entry) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, entry, header_size);
    return bits;
  }
  [[nodiscard]] Entry at(std::size_t place) const {
    const std::uint16_t bits = header(&packed_[place]);
    return {{&packed_[place + header_size], bits % std::size_t{mark_bit}}, bits >= mark_bit, place};
  }

  std::string packed_;
  std::size_t size_ = 0;
};

}  // namespace conbandit
