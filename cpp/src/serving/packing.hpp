// Small encodings. A user's state is read and written on every call, so its size is its cost.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "support/bytes.hpp"
#include "support/utf8.hpp"

namespace conbandit {

inline constexpr std::size_t longest_varint = 10;

// Seven bits a byte, lowest first. The top bit says that more follow.
inline void put_varint(Writer& writer, std::uint64_t number) {
  writer.put_at_most(longest_varint, [number](char* out) mutable {
    for (; number >= 0x80; number >>= 7U) *out++ = static_cast<char>(number | 0x80U);
    *out++ = static_cast<char>(number);
    return out;
  });
}

[[gnu::always_inline]] inline std::uint64_t get_varint(Reader& reader) {
  const std::string_view bytes = reader.unread();
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < std::min(bytes.size(), longest_varint); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    number |= std::uint64_t{byte & 0x7FU} << (7 * i);
    if (byte >= 0x80) continue;
    reader.take(i + 1);
    return number;
  }
  reader.refuse_damaged(bytes.size() < longest_varint ? "it is truncated" : "a number is too long");
}

// A count of things that each take at least a byte of what follows.
inline std::size_t get_small_count(Reader& reader) {
  const std::uint64_t count = get_varint(reader);
  reader.require(count <= reader.unread().size(), "a list is longer than the bytes that follow");
  return count;
}

inline void put_bytes(Writer& writer, std::string_view bytes) {
  put_varint(writer, bytes.size());
  writer.put_values(bytes);
}

inline std::string_view view_bytes(Reader& reader) {
  return reader.take(get_small_count(reader));
}

inline std::string get_bytes(Reader& reader) {
  return std::string(view_bytes(reader));
}

inline std::string get_id(Reader& reader) {
  std::string id = get_bytes(reader);
  reader.require(is_utf8(id), "an id is not UTF-8");
  return id;
}

std::string to_hex(std::string_view bytes);
std::string to_hex(std::uint64_t number);
std::optional<std::string> from_hex(std::string_view digits);

}  // namespace conbandit
