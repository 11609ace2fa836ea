#pragma once

#include "conbandit/session.hpp"
#include "serving/model_contents.hpp"

namespace conbandit {

// The catalogue's rows that one request may be offered.
struct Selection {
  // The request's candidates that pass its filter, less its exclusions.
  static Selection of(const ModelContents& catalog, const Request& request,
                      std::vector<std::string>& skipped);
  // Of these rising rows.
  static Selection among(const ModelContents& catalog, std::vector<std::uint32_t> rows);

  RowMask allowed;
  // If the candidates were named, their rising rows. They hold all that are allowed.
  std::optional<std::vector<std::uint32_t>> named{};
  // On a page, items that few have seen get their chance, and the user's interests their slots.
  bool is_page = false;
  bool needs_reasons = false;
  // So many of the next best rows follow the k that are asked for, with no reasons.
  std::size_t runners_up = 0;
};

}  // namespace conbandit
