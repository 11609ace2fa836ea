#include "serving/model_contents.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/plan.hpp"
#include "scoring/item_search.hpp"
#include "support/workspace.hpp"

namespace conbandit {
namespace {

Rows checked_rows(std::string_view name, const std::vector<double>& values, std::size_t dim) {
  if (values.size() % dim != 0) refuse(name, " has ", values.size(), " values, not rows of ", dim);
  const Rows rows{values.data(), values.size() / dim, dim};
  check_rows(name, rows, dim);
  return rows;
}

void check_terms(const ModelData& data, std::size_t terms) {
  if (!data.term_names.empty() && data.term_names.size() != terms) {
    refuse("term_names has ", data.term_names.size(), " names for ", terms, " terms");
  }
  for (const std::string& name : data.term_names) check_text("a term's name", name);
  for (const auto& [spelling, row] : data.spellings) {
    check_text("a term's spelling", spelling);
    if (row >= terms) refuse(quote(spelling), " spells term ", row, ", of only ", terms);
  }
  for (const std::uint32_t row : data.unasked_terms) {
    if (row >= terms) refuse("unasked_terms holds term ", row, ", of only ", terms);
  }
  if (data.answer_offsets.empty() && data.answer_noises.empty()) return;
  if (data.answer_offsets.size() != terms || data.answer_noises.size() != terms) {
    refuse("the answer model needs an offset and a noise for each of the ", terms, " terms");
  }
  check_rewards("an answer's offset", data.answer_offsets);
  for (const double noise : data.answer_noises) {
    if (!(noise >= 1e-15 && noise <= 1e15))
      refuse("an answer's noise must be above 0, not ", noise);
  }
}

const Prior* prior_of(const ModelData& data) {
  const auto setting = data.settings.find("prior");
  return setting != data.settings.end() ? std::get_if<Prior>(&setting->second) : nullptr;
}

std::vector<double> prior_mean(const ModelData& data) {
  return prior_of(data) != nullptr ? prior_of(data)->mean : std::vector<double>(data.dim);
}

// 128 bits from two differently seeded chains. It guards against mistakes, not against forgery.
std::string fingerprint(const ModelData& data) {
  Seed first{1};
  Seed second{2};
  const auto add = [&](std::uint64_t bits) {
    first = first / bits;
    second = second / bits;
  };
  add(data.dim);
  for (const std::vector<double>* values : {&data.item_vectors, &data.term_vectors}) {
    add(values->size());
    for (const double value : *values) add(std::bit_cast<std::uint64_t>(value + 0.0));  // -0 is 0
  }
  return hexadecimal(first.value, 16) + hexadecimal(second.value, 16);
}

std::shared_ptr<const Terms> make_terms(const ModelParts& model) {
  const ModelData& data = model.data;
  const Rows terms{data.term_vectors.data(), model.term_count(), data.dim};
  const std::vector<double> mean = prior_mean(data);
  AnswerModel answers{data.answer_offsets, data.answer_noises};
  for (std::size_t k = 0; k < answers.intercepts.size(); ++k) {
    answers.intercepts[k] -= kernels().vector.dot(terms.row(k), mean.data(), data.dim);
  }
  std::vector<double> lookahead;
  for (const std::uint32_t row : model.front_runners) {
    std::copy_n(model.items.vector(row), data.dim, std::back_inserter(lookahead));
  }
  return std::make_shared<Terms>(terms, data.dim,
                                 Rows{lookahead.data(), model.front_runners.size(), data.dim},
                                 std::move(answers));
}

}  // namespace

void check_model(const ModelData& data) {
  check_count("dim", data.dim, 1, limits::dim);
  check_terms(data, checked_rows("term_vectors", data.term_vectors, data.dim).count);
  check_text("the report", data.report);
  for (const std::string& name : data.field_names) check_text("a field's name", name);
  // The default policy reads every setting that a model may hold.
  for (const char* part : {"belief", "question", "choice"}) {
    if (data.settings.contains(part)) refuse("a model cannot set a policy's ", part);
  }
  const Plan trial(Policy("exact-evoi", data.settings), data.dim, nullptr);
  if (data.tastes) check_tastes(data, prior_of(data));
}

ModelParts ModelParts::build(ModelData given, std::span<const std::uint32_t> withdrawn,
                             std::string space) {
  check_model(given);
  const std::size_t count = checked_rows("item_vectors", given.item_vectors, given.dim).count;
  if (count == 0) refuse("a model needs at least one item");
  std::vector<Item> items = std::exchange(given.items, {});
  for (std::size_t row = items.empty() ? 0 : count; row < count; ++row) {
    items.push_back({.id = std::to_string(row), .integer_id = true});
  }
  if (items.size() != count) refuse("got ", items.size(), " items for ", count, " vectors");
  if (space.empty()) space = fingerprint(given);

  ModelParts model{.data = std::move(given), .lineage = {std::move(space)}};
  ModelData& data = model.data;
  model.items = ItemTable(
      {data.dim, model.term_count(), data.field_names.size()}, std::exchange(data.item_vectors, {}),
      items, data.tastes ? taste_bands(data, *model.prior()) : std::vector{Band{data.dim}});
  model.items.set_on_offer(withdrawn, false);
  if (data.tastes) {
    const auto tastes = std::make_shared<Tastes>(*data.tastes);
    model.item_tastes.emplace(*tastes, *model.prior(), model.items);
    data.tastes = tastes;
  }
  model.find_front_runners(model.items.on_offer());
  model.lineage.id = make_model_id(model);
  return model;
}

ModelData ModelParts::data_of(std::span<const std::uint32_t> rows, const RowMask& changed) const {
  ModelData whole = data;
  reserve_column(whole.item_vectors, rows.size() * data.dim);
  whole.items.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    whole.item_vectors.insert(whole.item_vectors.end(), items.vector(row),
                              items.vector(row) + data.dim);
    whole.items.push_back(items.item(row));
  }
  if (item_tastes) {
    const auto tastes = std::make_shared<Tastes>(*data.tastes);
    item_tastes->put_back(*tastes, rows, changed);
    whole.tastes = tastes;
  }
  return whole;
}

const Prior* ModelParts::prior() const {
  return prior_of(data);
}

void ModelParts::find_front_runners(const RowMask& rows) {
  if (term_count() == 0) return;
  const std::vector<double> mean = prior_mean(data);
  const Formula score([&](std::size_t row) {
    return kernels().vector.dot(items.vector(row), mean.data(), data.dim);
  });
  Workspace workspace;
  Ranker ranker(workspace.take<double>(items.size()), &score, lookahead_items, {});
  ItemSearch(items.index(), {mean.data(), 0, items.index().lengths()}).run(rows, ranker);
  front_runners.clear();
  for (const Ranked& entry : ranker.finish()) {
    front_runners.push_back(static_cast<std::uint32_t>(entry.position));
  }
}

ModelContents::ModelContents(ModelParts parts)
    : ModelParts(std::move(parts)), terms(make_terms(*this)) {
  if (item_tastes) tastes.emplace(data, *prior(), items, *item_tastes);
  for (std::uint32_t row = 0; row < terms->count(); ++row) {
    if (!term_rows.emplace(term_name(row), row).second) {
      refuse("two terms have the name ", quote(term_name(row)));
    }
  }
  term_rows.insert(data.spellings.begin(), data.spellings.end());
  check_id("the space", lineage.space);
  check_id("the model's id", lineage.id);
}

std::size_t ModelContents::field_place(std::string_view name) const {
  const std::vector<std::string>& names = data.field_names;
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  refuse("the items have no field ", quote(name),
         names.empty() ? ", nor any other. Fields are the further columns of the item table"
                       : "." + suggest(name, Names(names.begin(), names.end())));
}

std::optional<std::uint32_t> ModelContents::term_row(std::string_view name) const {
  const auto found = term_rows.find(name);
  return found != term_rows.end() ? std::optional(found->second) : std::nullopt;
}

std::string ModelContents::term_name(std::size_t row) const {
  return data.term_names.empty() ? std::to_string(row) : data.term_names[row];
}

}  // namespace conbandit
