#include "support/utf8.hpp"

#include <array>
#include <bit>

namespace conbandit {

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  char32_t code = lead & (0x7FU >> size);
  for (const unsigned char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0U) != 0x80U) return {};
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};  // less would fit in fewer bytes
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least.at(size - 2) || is_surrogate || code > 0x10FFFF) return {};
  return {code, size};
}

}  // namespace conbandit
