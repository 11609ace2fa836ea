#pragma once

#include <optional>
#include <string>
#include <vector>

#include "serving/offer_list.hpp"

namespace conbandit {

struct AnswerRecord {
  std::uint64_t number = 0;
  std::uint64_t term = 0;
  std::optional<bool> yes;
};

struct EventRecord {
  std::string id;
  double time = 0;
};

// What a session remembers so that each reward, answer, request and event counts once. Each list
// is oldest first and holds at most `size` entries, so a user's state is bounded.
struct Ledger {
  OfferList offers;
  std::vector<AnswerRecord> answers;
  std::vector<EventRecord> events;
  IdList seen;  // items not to offer again

  std::uint64_t offers_made = 0;
  std::uint64_t answers_counted = 0;
  // A later offer that is no longer listed had counted every item when it was dropped.
  std::uint64_t last_offer_lost = 0;
  double question_time = 0;  // when the open question was asked

  // Drops what is from before `time`.
  void expire(double time);
  // A full ledger drops its oldest finished offer, or else its oldest.
  void add(const OfferRecord& offer, std::size_t size);
  void add(AnswerRecord answer, std::size_t size);
  void add(EventRecord event, std::size_t size);
  // An item that was only offered is not surely seen, and is taken back if it was never shown.
  void see(std::string_view item, bool surely);
  void take_back(std::string_view item);

  void save(Writer& writer) const;
  static Ledger load(Reader& reader);
};

}  // namespace conbandit
