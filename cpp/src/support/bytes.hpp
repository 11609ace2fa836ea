// The envelope and the fields of every stored format. docs/formats/learner.md describes them.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "conbandit/errors.hpp"

namespace conbandit {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

struct Format {
  std::string_view magic;  // 8 bytes
  std::string_view name;   // for messages
  std::uint32_t version;   // the one that is written, and the newest that is read
};

std::uint32_t crc32(std::string_view bytes);
// One link of a checksum over many pieces. It guards against mistakes, not against forgery.
std::uint64_t chain(std::uint64_t digest, std::string_view piece);

class Writer {
 public:
  explicit Writer(const Format& format);
  Writer() = default;  // of fields alone, without the envelope

  void reserve(std::size_t size);

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void put(Number value) {
    append(&value, sizeof value);
  }

  // Without their count, for a reader that knows it.
  template <class Range>
  void put_values(const Range& values) {
    append(std::data(values), std::size(values) * sizeof(*std::data(values)));
  }

  // With their count.
  template <class Range>
  void put_list(const Range& values) {
    put<std::uint64_t>(std::size(values));
    put_values(values);
  }

  // `fill` takes where to write, and returns where it stopped.
  template <class Fill>
  void put_at_most(std::size_t size, Fill fill) {
    if (size > bytes_.size() - size_) grow(size);
    char* start = bytes_.data();
    size_ = static_cast<std::size_t>(fill(start + size_) - start);
  }

  void put_zeros(std::size_t count);
  void put_text(std::string_view text) { put_list(text); }
  void put_texts(std::span<const std::string> texts);

  [[nodiscard]] std::string_view written() const { return {bytes_.data(), size_}; }
  // Completes the envelope, with the length and the checksum. Without one, use `written`.
  std::string finish() &&;

 private:
  void append(const void* data, std::size_t size) {
    if (size > bytes_.size() - size_) grow(size);
    if (size > 0) std::memcpy(&bytes_[size_], data, size);
    size_ += size;
  }
  void grow(std::size_t more);

  // Longer than what is written, so that a field goes in without a call into the library.
  std::string bytes_;
  std::size_t size_ = 0;
};

// Throws FormatError at anything that a Writer could not have written.
class Reader {
 public:
  Reader(const Format& format, std::string_view bytes);
  // Of fields alone, without the envelope.
  Reader(std::string_view name, std::string_view fields) : name_(name), rest_(fields) {}

  [[nodiscard]] std::uint32_t version() const { return version_; }
  [[nodiscard]] std::string_view unread() const { return rest_; }

  template <class Number>
    requires(std::is_arithmetic_v<Number> && !std::is_same_v<Number, bool>)
  Number get() {
    Number value{};
    const std::string_view bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    if constexpr (std::is_same_v<Number, double>) require(std::isfinite(value), not_finite);
    return value;
  }

  bool get_flag() {
    const auto byte = get<std::uint8_t>();
    require(byte <= 1, "a flag is neither 0 nor 1");
    return byte == 1;
  }

  // Fills `values`. Floating-point ones must be finite.
  template <class Number>
  void get_values(std::span<Number> values) {
    const std::string_view bytes = take(values.size_bytes());
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    if constexpr (std::is_same_v<Number, double>) require_finite(values);
  }

  template <class Number>
  std::vector<Number> get_list() {
    std::vector<Number> values(get_count(sizeof(Number)));
    get_values(std::span(values));
    return values;
  }

  // These point into the bytes that are being read.
  std::string_view take(std::size_t size) {
    require(size <= rest_.size(), "it is truncated");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::string_view view_text() { return take(get_count(1)); }
  std::string get_text() { return std::string(view_text()); }
  std::vector<std::string> get_texts();

  // The number of entries that follow, each of at least `entry_bytes`. A count that the rest of
  // the bytes cannot hold is refused before anything is allocated for it.
  std::size_t get_count(std::size_t entry_bytes) {
    const auto count = get<std::uint64_t>();
    require(count <= rest_.size() / entry_bytes, "a list is longer than the bytes that follow");
    return count;
  }

  void require(bool sound, std::string_view fault) const {
    if (!sound) refuse_damaged(fault);
  }
  [[noreturn]] void refuse_damaged(std::string_view fault) const;

  void finish() const { require(rest_.empty(), "it has bytes left over"); }

 private:
  static constexpr std::string_view not_finite = "it holds a number that is not finite";

  void require_finite(std::span<const double> values) const;

  std::string_view name_;
  std::string_view rest_;
  std::uint32_t version_ = 0;
};

// Returns read(reader), which must use all of the bytes. Whatever it refuses is a FormatError, so
// it can leave the checking of values to the constructors that it calls.
template <class Read>
auto decode(const Format& format, std::string_view bytes, Read read) {
  Reader reader(format, bytes);
  try {
    auto decoded = read(reader);
    reader.finish();
    return decoded;
  } catch (const FormatError&) {
    throw;
  } catch (const ModelMismatch&) {
    throw;
  } catch (const std::invalid_argument& error) {
    throw FormatError("this " + std::string(format.name) + " cannot be read: " + error.what());
  }
}

}  // namespace conbandit
