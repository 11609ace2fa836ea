// As much of JSON as events need: compact text, written and read back by this library alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conbandit/filter.hpp"

namespace conbandit {

class JsonWriter {
 public:
  // `open('{')` or `open('[')`, and later its match.
  void open(char bracket);
  void close(char bracket) { text_ += bracket; }
  void key(std::string_view name);

  void put(std::string_view text);
  void put(double number);  // the shortest digits that read back as this double
  void put(std::uint64_t count);
  void put(bool flag);
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(const Field& field);
  void put_null();
  void put(const char*) = delete;  // it would be taken for a flag

  template <class Value>
  void put(const std::optional<Value>& value) {
    value ? put(*value) : put_null();
  }
  template <class Value>
  void put(const std::vector<Value>& values) {
    open('[');
    for (const Value& value : values) put(value);
    close(']');
  }
  template <class Value>
  void field(std::string_view name, const Value& value) {
    key(name);
    put(value);
  }

  std::string finish() && { return std::move(text_); }

 private:
  void separate();

  std::string text_;
};

// Throws FormatError at anything that a JsonWriter could not have written.
class JsonReader {
 public:
  explicit JsonReader(std::string_view text) : rest_(text) {}

  // Passes over this text, if it comes next.
  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  void expect(std::string_view text) {
    if (!skip(text)) require(false);
  }
  void finish() const { require(rest_.empty()); }
  std::string_view key();

  void get(std::string& text);
  void get(double& number);
  void get(std::uint64_t& count);
  void get(bool& flag);
  void get(Field& field);

  template <class Value>
  void get(std::optional<Value>& value) {
    if (!skip("null")) get(value.emplace());
  }
  template <class Value>
  void get(std::vector<Value>& values) {
    expect("[");
    if (skip("]")) return;
    do get(values.emplace_back());
    while (skip(","));
    expect("]");
  }

 private:
  void require(bool sound) const;

  std::string_view rest_;
};

}  // namespace conbandit
