#include "serving/ids.hpp"

#include <algorithm>
#include <array>
#include <bit>
#ifdef _WIN32
#include <random>
#else
#include <sys/random.h>

#include <system_error>
#endif

#include "serving/packing.hpp"
#include "support/checks.hpp"

namespace conbandit {
namespace {

constexpr std::string_view letters = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr std::size_t id_size = 27;

// A state has hundreds of ids, so this looks each letter up.
bool is_random_id(std::string_view id) {
  static constexpr auto is_letter = [] {
    std::array<bool, 256> table{};
    for (const unsigned char letter : letters) table[letter] = true;
    return table;
  }();
  return id.size() == id_size &&
         std::ranges::all_of(id.substr(1), [](unsigned char byte) { return is_letter[byte]; });
}

// KIND NUMBER-EPOCH-STAMP-USER. A question's stamp was not kept once it was answered.
std::optional<ParsedId> parse_version_1(IdKind kind, std::string_view id) {
  if (kind == IdKind::screen || id.size() > 3 * limits::id_bytes ||
      id.find_first_not_of("-0123456789abcdef", 1) != std::string_view::npos) {
    return std::nullopt;
  }
  const auto hyphens = std::ranges::count(id, '-');
  if (hyphens == (kind == IdKind::offer ? 2 : 1)) return ParsedId{kind, std::string(id)};
  if (hyphens != 3) return std::nullopt;
  const std::size_t last = id.rfind('-');
  std::optional<std::string> user = from_hex(id.substr(last + 1));
  if (!user || user->empty() || !is_utf8(*user)) return std::nullopt;
  const std::size_t end = kind == IdKind::offer ? last : id.rfind('-', last - 1);
  return ParsedId{kind, std::string(id.substr(0, end)), std::move(user)};
}

// Not from a seeded generator, which a forked process would share with its parent. Nor, on Unix,
// from std::random_device, whose RDSEED instruction can take longer than a whole recommendation.
void fill_at_random(std::string& bytes) {
#ifdef _WIN32
  std::random_device device;
  for (char& byte : bytes) byte = static_cast<char>(device());
#else
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "no random bytes for an id");
  }
#endif
}

}  // namespace

std::string new_id(IdKind kind) {
  std::string id(id_size, 0);
  fill_at_random(id);
  for (char& byte : id) byte = letters[static_cast<unsigned char>(byte) % letters.size()];
  id.front() = static_cast<char>(kind);
  return id;
}

ParsedId parse_id(std::string_view id) {
  if (id.starts_with('o') || id.starts_with('q') || id.starts_with('s')) {
    const auto kind = static_cast<IdKind>(id.front());
    if (is_random_id(id)) return {kind, std::string(id)};
    if (std::optional<ParsedId> parsed = parse_version_1(kind, id)) return std::move(*parsed);
  }
  refuse(quote(id), " is not the id of an offer, a question or a screen");
}

bool is_key(std::string_view key, IdKind kind) {
  if (!key.starts_with(static_cast<char>(kind))) return false;
  if (is_random_id(key)) return true;
  const std::optional<ParsedId> parsed = parse_version_1(kind, key);
  return parsed && parsed->key == key;
}

std::string version_1_offer_key(std::uint64_t number, std::uint64_t epoch, double time) {
  const std::uint64_t stamp = scramble(std::bit_cast<std::uint64_t>(time)) >> 40U;
  return join('o', number, '-', hexadecimal(epoch), '-', hexadecimal(stamp));
}

std::string version_1_question_key(std::uint64_t number, std::uint64_t epoch) {
  return join('q', number, '-', hexadecimal(epoch));
}

}  // namespace conbandit
