#pragma once

#include <span>
#include <string>
#include <vector>

#include "serving/id_list.hpp"

namespace conbandit {

struct OfferRecord {
  std::uint64_t number = 0;
  double time = 0;
  IdList items;           // marked once their reward has counted
  bool finished = false;  // closed, or every item has counted
  // What a repeat of the request needs. Empty without a request id.
  std::string request_id;
  std::vector<double> scores;
  std::vector<double> expected;
};

// Offers in order of their numbers, packed as they are stored. Loading checks them all, but a call
// needs one or two of them, and only those are unpacked.
class OfferList {
 public:
  // What is known of an offer without unpacking it. Adding or removing an offer ends its use.
  struct Entry {
    std::uint64_t number;
    double time;
    bool finished;
    std::size_t place;  // of its bytes
    std::size_t size;
    std::size_t request_id_offset;  // from `place`
    std::size_t request_id_size;
  };

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] std::size_t packed_size() const { return packed_.size(); }
  [[nodiscard]] const Entry* find(std::uint64_t number) const;
  [[nodiscard]] std::string_view request_id(const Entry& entry) const {
    return bytes_of(entry).substr(entry.request_id_offset, entry.request_id_size);
  }
  [[nodiscard]] OfferRecord unpack(const Entry& entry) const;

  void add(const OfferRecord& offer);
  // Takes back an unpacked offer, in which only the marks and `finished` may have changed.
  void update(const OfferRecord& offer);

  // Asks `is_dropped` about each entry once, oldest first.
  template <class Test>
  void remove_if(Test is_dropped) {
    std::size_t kept = 0;
    std::size_t end = 0;
    for (const Entry& entry : entries_) {
      if (is_dropped(entry)) continue;
      if (entry.place != end) std::memmove(&packed_[end], &packed_[entry.place], entry.size);
      entries_[kept] = entry;
      entries_[kept++].place = end;
      end += entry.size;
    }
    entries_.resize(kept);
    packed_.resize(end);
  }

  void save(Writer& writer) const;
  // No offer's number may be above `offers_made`.
  static OfferList load(Reader& reader, std::uint64_t offers_made);

 private:
  [[nodiscard]] std::string_view bytes_of(const Entry& entry) const {
    return std::string_view(packed_).substr(entry.place, entry.size);
  }

  std::string packed_;
  std::vector<Entry> entries_;
};

}  // namespace conbandit
