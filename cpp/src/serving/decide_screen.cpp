#include "serving/decide_screen.hpp"

#include <algorithm>
#include <cmath>

#include "beliefs/linear_belief.hpp"
#include "screens/design.hpp"
#include "serving/related_terms.hpp"
#include "serving/selection.hpp"

namespace conbandit {
namespace {

constexpr std::size_t valued_items = 160;
constexpr std::size_t shortlisted_terms = 128;
// A person picks about this share of the items on a screen that they would like: those they know.
constexpr double known_share = 0.25;
// A term's claim to a place grows with this power of the number of its items.
constexpr double breadth_power = 0.3;
constexpr std::size_t most_discounted = 48;
constexpr double most_lift = 5;
// Someone who has picked nothing is shown terms until they have seen this many screens.
constexpr std::uint64_t searching_screens = 3;

double dot(const double* vector, std::span<const double> weights) {
  return kernels().vector.dot(vector, weights.data(), weights.size());
}

std::optional<std::uint32_t> row_of(const ModelContents& catalog, Screen::Kind kind,
                                    std::string_view name) {
  return kind == Screen::Kind::terms ? catalog.term_row(name) : catalog.items.find_on_offer(name);
}

std::vector<std::string> names_of(const ModelContents& catalog, Screen::Kind kind,
                                  std::span<const std::uint32_t> rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    names.push_back(kind == Screen::Kind::terms ? catalog.term_name(row) : catalog.id_of(row));
  }
  return names;
}

// One of the items that this user might get.
struct Prospect {
  std::uint32_t row;
  double score;
  double expected;
  // A chance that is several times the usual one is also several times as uncertain. The Gaussian
  // does not know that, and without it every user would be asked about the bestsellers.
  double lift;
};

class Chooser {
 public:
  Chooser(const ServiceContents& service, const UserState& user);

  // It has no options if none is left.
  [[nodiscard]] Screen best(Screen::Kind kind, std::size_t size, bool is_forced = false) const {
    return design(kind, kind == Screen::Kind::terms ? likely_terms(size, is_forced) : open_items(),
                  size);
  }
  // Of the terms that most items have. With `is_last`, near-copies are no reason to leave one out.
  [[nodiscard]] Screen broadest(std::size_t size, bool is_last) const;
  [[nodiscard]] Screen given(Screen::Kind kind, std::vector<std::uint32_t> rows) const;
  [[nodiscard]] double stake() const { return outlook_.stake(); }

 private:
  // By falling score.
  [[nodiscard]] std::vector<Prospect> prospects_in(const Selection& selection, std::size_t k) const;
  [[nodiscard]] Option term_option(std::uint32_t row) const;
  [[nodiscard]] Option item_option(const Prospect& item) const;
  [[nodiscard]] std::vector<Option> open_terms(bool is_exhaustive) const;
  [[nodiscard]] std::vector<Option> likely_terms(std::size_t size, bool is_forced) const;
  [[nodiscard]] std::vector<Option> open_items() const;
  [[nodiscard]] Screen design(Screen::Kind kind, std::span<const Option> options, std::size_t size,
                              bool admits_copies = false) const;
  void discount_unpicked_items();

  const ServiceContents& service_;
  const ModelContents& catalog_;
  const UserState& user_;
  std::vector<double> mean_;
  Outlook outlook_;
  std::vector<Prospect> prospects_;
};

Chooser::Chooser(const ServiceContents& service, const UserState& user)
    : service_(service),
      catalog_(service.catalog()),
      user_(user),
      mean_(user.belief->mean(user)),
      outlook_{mean_.size(), user.belief->covariance(user)} {
  Selection selection{catalog_.items.on_offer()};
  std::size_t barred = user.screened.items.size();  // as options, though they may be offered
  if (service.repeats_items()) {
    barred += user.ratings.all().size();
  } else {
    for (const Rating& rating : user.ratings.all()) selection.allowed.erase(rating.item);
  }
  prospects_ = prospects_in(selection, std::min(valued_items + barred, limits::slate));
  for (const Prospect& one : prospects_) {
    if (outlook_.scores.size() == valued_items) break;
    outlook_.scores.push_back(one.score);
    for (const double value : std::span(catalog_.items.vector(one.row), outlook_.dim)) {
      outlook_.vectors.push_back(value * one.lift);
    }
  }
  if (service.taste_settings) discount_unpicked_items();
}

// Tastes count an unpicked item without asking in which direction it has made them surer. Left at
// that, a series that was passed over would come back on every screen.
void Chooser::discount_unpicked_items() {
  std::vector<std::uint32_t> rows;
  for (const auto& [row, mark] : user_.screened.items) {
    if (mark == Screened::Mark::unpicked && catalog_.items.on_offer().contains(row))
      rows.push_back(row);
  }
  if (rows.empty()) return;
  std::vector<Option> seen;
  for (const Prospect& one :
       prospects_in(Selection::among(catalog_, std::move(rows)), most_discounted)) {
    seen.push_back(item_option(one));
  }
  discount_seen(outlook_, seen);
}

std::vector<Prospect> Chooser::prospects_in(const Selection& selection, std::size_t k) const {
  const Slate slate = user_.belief->rank(user_, selection, k);
  const std::span<const double> usual = service_.plan.initial_belief().linear()->mean();
  std::vector<Prospect> prospects;
  for (std::size_t i = 0; i < slate.rows.size(); ++i) {
    const double* vector = catalog_.items.vector(slate.rows[i]);
    // With tastes, a score also has links and refusals in it.
    const double score = service_.taste_settings ? slate.scores[i] : dot(vector, mean_);
    if (!std::isfinite(score)) continue;
    const double before = catalog_.data.fitted ? dot(vector, usual) : 0;
    const double lift = before > 0 ? std::clamp(score / before, 1 / most_lift, most_lift) : 1;
    prospects.push_back({slate.rows[i], score, slate.expected[i], lift});
  }
  std::ranges::stable_sort(prospects, std::greater(), &Prospect::score);
  return prospects;
}

Option Chooser::term_option(std::uint32_t row) const {
  const AnswerModel* fitted = catalog_.terms->answers();
  const double* vector = catalog_.terms->rows().row(row);
  Option option{row, vector, dot(vector, mean_) + (fitted != nullptr ? fitted->intercepts[row] : 0),
                service_.plan.answer_noise(row)};
  // In the likes, "power metal" may tell as much as "metal". But more people know the broad word,
  // so the narrow one waits until it tells much more.
  if (catalog_.tastes) {
    option.weight =
        std::pow(static_cast<double>(catalog_.tastes->rows_of_term(row).size()), breadth_power);
  }
  return option;
}

Option Chooser::item_option(const Prospect& item) const {
  const double* vector = catalog_.items.vector(item.row);
  if (!catalog_.data.fitted) {
    return {item.row, vector, std::clamp(item.expected, 0.1, 0.9),
            service_.plan.initial_belief().linear()->reward_noise()};
  }
  const double chance = known_share * std::clamp(item.expected, 0.002, 1.0);
  return {item.row, vector, chance, std::sqrt(chance * (1 - chance)), known_share * item.lift};
}

std::vector<Option> Chooser::open_terms(bool is_exhaustive) const {
  std::vector<bool> is_settled(catalog_.terms->count());
  for (const std::uint32_t row : catalog_.data.unasked_terms) is_settled[row] = true;
  for (const auto& [row, answer] : user_.answers) is_settled[row] = true;
  for (const auto& [row, mark] : user_.screened.terms) is_settled[row] = true;
  std::vector<Option> options;
  for (std::uint32_t row = 0; row < is_settled.size(); ++row) {
    if (is_settled[row]) continue;
    if (const Option one = term_option(row); std::isfinite(one.mean)) options.push_back(one);
  }
  if (catalog_.tastes) follow_related_terms(*catalog_.tastes, user_, is_exhaustive, options);
  return options;
}

// Those that the user is likeliest to be in two minds about, and some more that are favoured.
std::vector<Option> Chooser::likely_terms(std::size_t size, bool is_forced) const {
  std::vector<Option> options = open_terms(is_forced);
  if (catalog_.terms->answers() == nullptr) return options;
  std::ranges::stable_sort(options, {}, [](const Option& one) { return std::abs(one.mean - 0.5); });
  const std::size_t kept = std::min(options.size(), std::max(shortlisted_terms, 2 * size));
  const auto others =
      std::ranges::stable_partition(std::span(options).subspan(kept), &Option::is_favoured);
  options.resize(std::min(options.size() - others.size(), kept + 2 * size));
  return options;
}

std::vector<Option> Chooser::open_items() const {
  std::vector<Option> options;
  for (const Prospect& one : prospects_) {
    if (user_.screened.items.contains(one.row) || user_.ratings.find(one.row) != nullptr) continue;
    options.push_back(item_option(one));
    // The page keeps room for the terms that were picked, however low their items score.
    options.back().is_favoured =
        std::ranges::any_of(catalog_.items.terms(one.row), [&](std::uint32_t term) {
          const auto said = user_.answers.find(term);
          return said != user_.answers.end() && said->second == true;
        });
    if (options.size() == valued_items) break;
  }
  return options;
}

Screen Chooser::design(Screen::Kind kind, std::span<const Option> options, std::size_t size,
                       bool admits_copies) const {
  const bool is_linear = kind == Screen::Kind::items || catalog_.terms->answers() != nullptr;
  const Design design = design_screen(
      outlook_, options, is_linear ? Picking::linear : Picking::probit, size, admits_copies);
  return {"", kind, names_of(catalog_, kind, design.rows), design.value};
}

Screen Chooser::broadest(std::size_t size, bool is_last) const {
  std::vector<Option> options = open_terms(true);
  std::ranges::stable_sort(options, std::greater(), &Option::weight);
  if (catalog_.tastes) options.resize(std::min(options.size(), size + (size + 1) / 2));
  return design(Screen::Kind::terms, options, size, is_last && options.size() <= size);
}

Screen Chooser::given(Screen::Kind kind, std::vector<std::uint32_t> rows) const {
  Screen screen{"", kind, names_of(catalog_, kind, rows)};
  std::vector<Option> options;
  if (kind == Screen::Kind::terms) {
    for (const std::uint32_t row : rows) options.push_back(term_option(row));
  } else {
    std::ranges::sort(rows);
    for (const Prospect& one : prospects_in(Selection::among(catalog_, rows), rows.size())) {
      options.push_back(item_option(one));
    }
  }
  screen.value = design(kind, options, rows.size(), true).value;
  return screen;
}

// Of the options that the caller gave, if any.
std::vector<std::uint32_t> checked_options(const ModelContents& catalog,
                                           const ScreenRequest& request) {
  if (!request.options.empty() && !request.kind) refuse("a screen's own options need their kind");
  check_count("the number of options", request.options.size(), 0, limits::screen_size);
  std::vector<std::uint32_t> rows;
  for (const std::string& option : request.options) {
    const auto row = row_of(catalog, *request.kind, option);
    if (!row) {
      refuse("the model has no ", request.kind == Screen::Kind::terms ? "term " : "item ",
             quote(option));
    }
    if (std::ranges::count(rows, *row) > 0) refuse(quote(option), " is among the options twice");
    rows.push_back(*row);
  }
  return rows;
}

// The latest unanswered screen that was made for such a request, if none was answered since.
std::optional<Screen> open_screen(const ServiceContents& service, const UserState& user,
                                  const ScreenRequest& request,
                                  std::span<const std::uint32_t> given, double now) {
  const auto& records = user.ledger.screens.records();
  for (std::size_t i = records.size(); i-- > 0;) {
    if (records[i].finished) break;
    ScreenDetails details = ScreenDetails::unpack(records[i].details);
    std::vector<std::uint32_t> rows;
    for (const std::string& option : details.options) {
      if (const auto row = row_of(service.catalog(), details.kind, option)) rows.push_back(*row);
    }
    const bool matches =
        given.empty() ? details.size == request.size : std::ranges::equal(rows, given);
    if (matches && request.kind.value_or(details.kind) == details.kind &&
        rows.size() == details.options.size() &&
        records[i].time >= now - service.options.lifetime) {
      return Screen{std::string(records[i].id), details.kind, std::move(details.options),
                    details.value};
    }
  }
  return std::nullopt;
}

// A Gaussian takes someone who picks nothing for an average person. More often, theirs is a narrow
// taste that has not come up yet.
bool is_unmet(const UserState& user) {
  const auto is_unpicked = [](const auto& entry) {
    return entry.second == Screened::Mark::unpicked;
  };
  const auto is_yes = [](const auto& entry) { return entry.second == true; };
  return user.screened.count < searching_screens &&
         (std::ranges::any_of(user.screened.terms, is_unpicked) ||
          std::ranges::any_of(user.screened.items, is_unpicked)) &&
         std::ranges::none_of(user.answers, is_yes) &&
         std::ranges::all_of(user.ratings.all(), [](const Rating& one) { return one.value == 0; });
}

}  // namespace

std::optional<Screen> decide_screen(const ServiceContents& service, const UserState& user,
                                    const ScreenRequest& request, double now) {
  check_count("size", request.size, 1, limits::screen_size);
  if (!(request.cost >= 0)) refuse("cost must be a number from 0 up, not ", request.cost);
  if (service.plan.initial_belief().linear() == nullptr) {
    refuse("screens need a belief with a preference vector, and policy ",
           quote(service.policy.name()), " has none");
  }
  const ModelContents& catalog = service.catalog();
  const bool has_terms = catalog.terms->count() > 0;
  if (request.kind == Screen::Kind::terms && !has_terms) refuse("this model has no terms to show");
  const std::vector<std::uint32_t> given = checked_options(catalog, request);
  if (std::optional<Screen> open = open_screen(service, user, request, given, now)) return open;

  const Chooser chooser(service, user);
  if (!given.empty()) return chooser.given(*request.kind, given);
  if (request.kind != Screen::Kind::items && is_unmet(user)) {
    Screen broad = chooser.broadest(request.size, user.screened.count + 1 == searching_screens);
    if (!broad.options.empty()) return broad;
  }
  Screen screen = chooser.best(request.kind.value_or(Screen::Kind::terms), request.size,
                               request.kind.has_value());
  if (request.kind) return screen.options.empty() ? std::nullopt : std::optional(std::move(screen));
  // Only a fitted model can tell which items a person is likely to know.
  if (catalog.data.fitted || !has_terms) {
    Screen items = chooser.best(Screen::Kind::items, request.size);
    if (items.value > screen.value) screen = std::move(items);
  }
  const double cost =
      request.cost * std::pow(static_cast<double>(user.screened.count) + 1, 2);  // people tire
  if (screen.value > cost * chooser.stake()) return screen;
  return std::nullopt;
}

}  // namespace conbandit
