#pragma once

#include <cstddef>
#include <string_view>

namespace conbandit {

struct Character {
  char32_t code = 0;
  std::size_t size = 0;  // in bytes; 0 if the text does not start with a whole UTF-8 character
};

// `text` must not be empty.
Character first_character(std::string_view text);

// Inline for the sake of ids, which are many, short, and nearly always ASCII.
inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const bool is_ascii = static_cast<unsigned char>(text.front()) < 0x80;
    const std::size_t size = is_ascii ? 1 : first_character(text).size;
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

}  // namespace conbandit
