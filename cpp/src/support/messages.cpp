#include "support/messages.hpp"

#include <algorithm>
#include <cctype>
#include <locale>
#include <numeric>
#include <sstream>

#include "support/utf8.hpp"

namespace conbandit {
namespace {

constexpr std::size_t longest_quote = 80;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t changed = diagonal + (std::tolower(letter) == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({changed, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

// Control codes, and the marks that break a line or change the direction of the text.
bool moves_the_cursor(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string join_parts(std::initializer_list<MessagePart> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());  // a host program's locale must not reach ids or messages
  text.precision(12);
  for (const MessagePart& part : parts) {
    std::visit([&](const auto& value) { text << value; }, part.value);
  }
  return text.str();
}

std::string hexadecimal(std::uint64_t number, std::size_t least_digits) {
  std::string digits;
  for (; number > 0 || digits.size() < least_digits; number /= 16) {
    digits.insert(0, 1, "0123456789abcdef"[number % 16]);
  }
  return digits;
}

std::string quote(std::string_view text) {
  std::string out = "'";
  for (std::size_t i = 0; i < text.size();) {
    if (i >= longest_quote) return out + "...'";
    const auto [code, size] = first_character(text.substr(i));
    if (size > 0 && !moves_the_cursor(code)) {
      out += text.substr(i, size);
      i += size;
    } else {
      out += "\\x" + hexadecimal(static_cast<unsigned char>(text[i++]), 2);
    }
  }
  return out + "'";
}

std::string suggest(std::string_view wrong, const Names& names) {
  wrong = wrong.substr(0, longest_quote);
  std::string question;
  std::string list;
  std::size_t nearest = longest_quote;
  for (const std::string_view name : names) {
    const std::size_t distance = edit_distance(wrong, name);
    if (distance < nearest && 2 * distance <= std::max(wrong.size(), name.size())) {
      nearest = distance;
      question = join(" Did you mean ", quote(name), "?");
    }
    list += join(list.empty() ? "" : ", ", name);
  }
  return join(question, " Choose from: ", list, ".");
}

}  // namespace conbandit
