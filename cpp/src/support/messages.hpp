// Composing an error's message, and throwing it.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace conbandit {

// Text or a number. A stream for each list of types would add much to the build's time.
struct MessagePart {
  explicit MessagePart(std::string_view text) : value(text) {}
  explicit MessagePart(const char& letter) : value(std::string_view(&letter, 1)) {}
  explicit MessagePart(std::floating_point auto number) : value(double{number}) {}
  explicit MessagePart(std::signed_integral auto number) : value(std::int64_t{number}) {}
  explicit MessagePart(std::unsigned_integral auto number) : value(std::uint64_t{number}) {}

  std::variant<std::string_view, double, std::int64_t, std::uint64_t> value;
};

std::string join_parts(std::initializer_list<MessagePart> parts);

template <class... Parts>
std::string join(const Parts&... parts) {
  return join_parts({MessagePart(parts)...});
}

template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Error(join(parts...));
}

// In lower case, with zeros before it if it has fewer digits.
std::string hexadecimal(std::uint64_t number, std::size_t least_digits = 1);

// Someone else's text, shortened and with control codes escaped, for use inside a message.
std::string quote(std::string_view text);

using Names = std::vector<std::string_view>;

// " Did you mean 'x'? Choose from: a, b, x." The question is left out when nothing is near.
std::string suggest(std::string_view wrong, const Names& names);

}  // namespace conbandit
