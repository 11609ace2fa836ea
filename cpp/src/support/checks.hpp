// Refusing bad input, with a message that names the cause.
#pragma once

#include <cstddef>
#include <locale>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "conbandit/limits.hpp"
#include "conbandit/rows.hpp"

namespace conbandit {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());  // a host program's locale must not reach ids or messages
  text.precision(12);
  (text << ... << parts);
  return text.str();
}

template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Error(join(parts...));
}

// Someone else's text, shortened and with control codes escaped, for use inside a message.
std::string quote(std::string_view text);

using Names = std::vector<std::string_view>;

// " Did you mean 'x'? Choose from: a, b, x." The question is left out when nothing is near.
std::string suggest(std::string_view wrong, const Names& names);

// UTF-8.
void check_text(std::string_view name, std::string_view text);
// UTF-8, not empty, and within limits::id_bytes.
void check_id(std::string_view name, std::string_view id);

void check_count(std::string_view name, std::size_t count, std::size_t least, std::size_t most);

// Finite, and within limits::reward.
void check_rewards(std::string_view name, std::span<const double> values);

// Whether every |value| is at most `limit`. NaN is not.
bool within(std::span<const double> values, double limit);

// `dim` wide, and within limits::rows.
void check_shape(std::string_view name, const Rows& rows, std::size_t dim);
// Also finite, and within limits::feature.
void check_rows(std::string_view name, const Rows& rows, std::size_t dim);

}  // namespace conbandit
