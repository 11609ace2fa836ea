#include "support/checks.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include "kernels/kernels.hpp"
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

std::size_t first_outside(std::span<const double> values, double limit) {
  const auto outside = [&](double value) { return !(std::abs(value) <= limit); };
  return static_cast<std::size_t>(std::ranges::find_if(values, outside) - values.begin());
}

// Control codes, and the marks that break a line or change the direction of the text.
bool moves_the_cursor(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out = "'";
  for (std::size_t i = 0; i < text.size();) {
    if (i >= longest_quote) return out + "...'";
    const auto [code, size] = first_character(text.substr(i));
    if (size > 0 && !moves_the_cursor(code)) {
      out += text.substr(i, size);
      i += size;
    } else {
      const auto byte = static_cast<unsigned char>(text[i++]);
      out += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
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

void check_text(std::string_view name, std::string_view text) {
  if (!is_utf8(text)) refuse(name, " must be UTF-8, which ", quote(text), " is not");
}

void check_id(std::string_view name, std::string_view id) {
  if (id.empty() || id.size() > limits::id_bytes) {
    refuse(name, " must be from 1 to ", limits::id_bytes, " bytes long, not ", id.size());
  }
  check_text(name, id);
}

void check_count(std::string_view name, std::size_t count, std::size_t least, std::size_t most) {
  if (count < least || count > most) {
    refuse(name, " must be from ", least, " to ", most, ", not ", count);
  }
}

void check_rewards(std::string_view name, std::span<const double> values) {
  const std::size_t at = first_outside(values, limits::reward);
  if (at == values.size()) return;
  refuse(name, " must be finite and at most ", limits::reward, " in size, not ", values[at],
         values.size() > 1 ? join(" (at position ", at, ")") : "");
}

bool within(std::span<const double> values, double limit) {
  // The sum settles nearly every call without a comparison per value.
  return kernels().vector.magnitude(values.data(), values.size()) <= limit ||
         first_outside(values, limit) == values.size();
}

void check_shape(std::string_view name, const Rows& rows, std::size_t dim) {
  if (rows.count == 0) return;
  if (rows.dim != dim) refuse(name, " must have ", dim, " values a row (dim), not ", rows.dim);
  if (rows.count > limits::rows) {
    refuse(name, " may have at most ", limits::rows, " rows, not ", rows.count);
  }
}

void check_rows(std::string_view name, const Rows& rows, std::size_t dim) {
  check_shape(name, rows, dim);
  const std::span values(rows.data, rows.count * dim);
  if (values.empty() || within(values, limits::feature)) return;
  const std::size_t at = first_outside(values, limits::feature);
  if (at == values.size()) return;  // another thread has just changed the caller's rows
  refuse(name, " must be finite and at most ", limits::feature, " in size, but row ", at / dim,
         ", column ", at % dim, " is ", values[at]);
}

}  // namespace conbandit
