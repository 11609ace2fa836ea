#include "serving/decide.hpp"

#include <algorithm>

namespace conbandit {
namespace {

using Record = RecordList::Record;

// Opening questions stay due until they are asked. Scheduled ones lapse with their round.
bool is_question_due(const Budget& budget, const UserState& user) {
  if (user.questions < budget.opening()) return true;
  const std::uint64_t scheduled = std::min(user.asked, user.questions - budget.opening());
  return scheduled < budget.scheduled(user.round());
}

bool is_settled(const ServiceContents& service, const UserState& user, std::size_t term) {
  const QuestionSettings* settings = service.plan.question_settings();
  const bool repeats = settings != nullptr && settings->repeats;
  return !repeats && user.answers.contains(static_cast<std::uint32_t>(term));
}

// The latest question that is open and has not lapsed, about a term that this model has.
const Record* waiting_question(const ServiceContents& service, const UserState& user) {
  const RecordList& questions = user.ledger.questions;
  for (std::size_t i = questions.records().size(); i-- > 0;) {
    const Record& record = questions.records()[i];
    if (record.finished || questions.find_named(record.name) != &record) continue;
    const auto term = service.catalog().term_row(record.name);
    const QuestionDetails details = QuestionDetails::unpack(record.details);
    const bool is_opening = details.number <= service.plan.question_settings()->budget.opening();
    if (term && !is_settled(service, user, *term) && (is_opening || details.round == user.round()))
      return &record;
  }
  return nullptr;
}

std::optional<std::size_t> best_term(const ServiceContents& service, const UserState& user) {
  std::vector<std::uint32_t> settled = service.catalog().data.unasked_terms;
  if (!service.plan.question_settings()->repeats) {
    for (const auto& [term, answer] : user.answers) settled.push_back(term);
    for (const auto& [term, mark] : user.screened.terms) settled.push_back(term);
  }
  std::ranges::sort(settled);
  settled.erase(std::ranges::unique(settled).begin(), settled.end());
  if (settled.size() == service.plan.terms().count()) return std::nullopt;
  return user.belief->choose_term(user, settled);
}

}  // namespace

std::optional<QuestionChoice> decide_question(const ServiceContents& service, const UserState& user,
                                              std::optional<std::size_t> named, double now) {
  const QuestionSettings* settings = service.plan.question_settings();
  const ModelContents& catalog = service.catalog();
  if (named) {
    if (catalog.terms->count() == 0) refuse("asking about a term needs a model with terms");
    check_count("the term's row", *named, 0, catalog.terms->count() - 1);
    if (is_settled(service, user, *named)) return std::nullopt;
  } else if (settings == nullptr) {
    return std::nullopt;
  }
  const Record* open = named ? user.ledger.questions.find_named(catalog.term_name(*named))
                             : waiting_question(service, user);
  if (open != nullptr && !open->finished) {
    const bool stands = open->time >= now - service.options.lifetime;
    return QuestionChoice{*catalog.term_row(open->name), std::string(stands ? open->id : "")};
  }
  if (named) return QuestionChoice{*named};
  if (!is_question_due(settings->budget, user)) return std::nullopt;
  const std::optional<std::size_t> term = best_term(service, user);
  return term ? std::optional(QuestionChoice{*term}) : std::nullopt;
}

}  // namespace conbandit
