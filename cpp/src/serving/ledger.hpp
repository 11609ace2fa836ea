// What a user's state remembers so that a repeat is recognised.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "conbandit/session.hpp"
#include "serving/ids.hpp"
#include "support/bytes.hpp"

namespace conbandit {

// Records in the order in which they were added or finished. Only a full list drops any, and never
// the clock, so that one machine with the wrong time can destroy nothing.
class RecordList {
 public:
  // A call needs one record of hundreds, so all stay packed, and these are views of their bytes.
  struct Record {
    std::string_view id;
    std::string_view name{};  // an offer's request id, or a question's term
    double time = 0;
    bool finished = false;
    std::string_view details{};
  };
  struct Entry : Record {
    std::string_view packed;
    std::shared_ptr<const std::string> owner;  // of those bytes, unless they were loaded
  };

  [[nodiscard]] const std::deque<Entry>& records() const { return records_; }
  // The latest record with this id or name, or null. Any change to the list ends its use.
  [[nodiscard]] const Record* find(std::string_view id) const;
  [[nodiscard]] const Record* find_named(std::string_view name) const;

  // Takes the place of any record with its id. `size` open and `size` finished ones are kept.
  void put(const Record& record, std::size_t size);

  void save(Writer& writer) const;
  // With a kind, each id must be one of that kind.
  static RecordList load(Reader& reader, std::optional<IdKind> kind = {});

 private:
  std::deque<Entry> records_;
  std::shared_ptr<const std::string> loaded_;
  std::size_t finished_ = 0;
};

struct OfferedItem {
  enum class Outcome : std::uint8_t { waiting, ignored, rewarded, in_snapshot };

  std::string id;
  Outcome outcome = Outcome::waiting;
  std::vector<double> values{};  // the rewards that it has had; the last is in force
};

struct OfferDetails {
  std::uint64_t position = 0;  // of the offer in the user's history
  std::vector<OfferedItem> items{};
  // What a repeat of the request needs. Empty without a request id.
  std::vector<double> scores{};
  std::vector<double> expected{};
  std::vector<Reason> reasons{};        // also empty if no item has one
  std::vector<double> probabilities{};  // also empty without exploration

  // The search starts at `hint` and goes round, so that one for each item in order is one pass.
  [[nodiscard]] OfferedItem* find(std::string_view item, const OfferedItem* hint = nullptr);
  [[nodiscard]] std::string pack() const;
  static OfferDetails unpack(std::string_view packed);
};

struct QuestionDetails {
  std::uint64_t number = 0;  // among the user's questions, from 1
  std::uint64_t round = 0;
  std::uint8_t answers = 0;  // a bit for each answer that it has had

  static std::uint8_t bit_of(std::optional<bool> yes) { return !yes ? 1 : *yes ? 2 : 4; }
  [[nodiscard]] std::string pack() const;
  static QuestionDetails unpack(std::string_view packed);
};

struct Ledger {
  RecordList offers;
  RecordList questions;
  RecordList event_ids;
  RecordList screens;

  [[nodiscard]] const RecordList& of(IdKind kind) const {
    return kind == IdKind::offer ? offers : kind == IdKind::question ? questions : screens;
  }
};

}  // namespace conbandit
