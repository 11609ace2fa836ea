// The model file. docs/formats/model.md describes it.
#include <algorithm>
#include <utility>

#include "engine/stored_policy.hpp"
#include "serving/model_contents.hpp"
#include "serving/packing.hpp"

namespace conbandit {
namespace {

constexpr Format format{"CBMODEL_", "model", 2};

std::vector<Item> get_items(Reader& reader) {
  std::vector<Item> items(reader.get_count(3 * sizeof(std::uint64_t)));
  for (Item& item : items) {
    item = {reader.get_text(), reader.get_text(), reader.get_list<std::uint32_t>(),
            reader.get_flag()};
  }
  return items;
}

// Version 1 does not say so, but `fit` gave all its models such a report and such a prior.
bool was_fitted(const ModelData& model) {
  const auto setting = model.settings.find("prior");
  const Prior* prior =
      setting != model.settings.end() ? std::get_if<Prior>(&setting->second) : nullptr;
  return prior != nullptr && !prior->mean.empty() && prior->mean.front() == 1 &&
         std::cmp_equal(std::ranges::count(prior->mean, 0.0), prior->mean.size() - 1) &&
         ("\n" + model.report).find("\nFitted ") != std::string::npos;
}

// Version 1 has the items one after another, and no index.
ModelParts get_version_1(Reader& reader) {
  std::string space = reader.get_text();
  reader.require(!space.empty(), "it names no space");
  ModelData model{
      .dim = reader.get<std::uint64_t>(),
      .item_vectors = reader.get_list<double>(),
      .items = get_items(reader),
      .term_vectors = reader.get_list<double>(),
      .term_names = reader.get_texts(),
      .answer_offsets = reader.get_list<double>(),
      .answer_noises = reader.get_list<double>(),
      .settings = get_settings(reader),
      .report = reader.get_text(),
  };
  model.fitted = was_fitted(model);
  std::vector<std::uint32_t> withdrawn(reader.get_count(2 * sizeof(std::uint64_t)));
  reader.require(!model.items.empty(), "it has no items");
  for (std::uint32_t& row : withdrawn) {
    row = static_cast<std::uint32_t>(model.items.size());
    model.items.push_back({reader.get_text()});
    const std::vector<double> vector = reader.get_list<double>();
    check_rows("a removed item", {vector.data(), 1, vector.size()}, model.dim);
    model.item_vectors.insert(model.item_vectors.end(), vector.begin(), vector.end());
    model.items.back().integer_id = reader.get_flag();
  }
  return ModelParts::build(std::move(model), withdrawn, std::move(space));
}

void put_tastes(Writer& writer, const Tastes& tastes) {
  writer.put<std::uint64_t>(tastes.content_dim);
  for (const double number :
       {tastes.least_popularity, tastes.high_popularity, tastes.smoothing, tastes.new_doubt,
        tastes.trial_share, tastes.attribute_likes, tastes.giving_way}) {
    writer.put(number);
  }
  writer.put_values(tastes.calibration);
  for (const auto* list : {&tastes.gains, &tastes.plain_gains, &tastes.stated,
                           &tastes.attribute_shifts, &tastes.term_shares}) {
    writer.put_list(*list);
  }
  writer.put<std::uint64_t>(tastes.attributes.size());
  for (const AttributeLevel& level : tastes.attributes) {
    writer.put_text(level.name);
    writer.put_text(level.text);
    writer.put(level.low);
    writer.put(level.high);
  }
  writer.put_text(tastes.placing);
}

Tastes get_tastes(Reader& reader) {
  Tastes tastes{reader.get<std::uint64_t>()};
  for (double* number :
       {&tastes.least_popularity, &tastes.high_popularity, &tastes.smoothing, &tastes.new_doubt,
        &tastes.trial_share, &tastes.attribute_likes, &tastes.giving_way}) {
    *number = reader.get<double>();
  }
  reader.get_values(std::span<double>(tastes.calibration));
  for (auto* list : {&tastes.gains, &tastes.plain_gains, &tastes.stated, &tastes.attribute_shifts,
                     &tastes.term_shares}) {
    *list = reader.get_list<double>();
  }
  tastes.attributes.resize(reader.get_count(4 * sizeof(std::uint64_t)));
  for (AttributeLevel& level : tastes.attributes) {
    level = {reader.get_text(), reader.get_text(), reader.get<double>(), reader.get<double>()};
  }
  tastes.placing = reader.get_text();
  return tastes;
}

// All that does not grow with the items.
void put_data(Writer& writer, const ModelData& model) {
  writer.put<std::uint64_t>(model.dim);
  writer.put_list(model.term_vectors);
  writer.put_texts(model.term_names);
  writer.put_list(model.answer_offsets);
  writer.put_list(model.answer_noises);
  put_settings(writer, model.settings);
  writer.put_text(model.report);
  writer.put_list(model.unasked_terms);
  writer.put(model.fitted);
  writer.put_texts(model.field_names);
  writer.put<std::uint64_t>(model.spellings.size());
  for (const auto& [spelling, row] : model.spellings) {
    writer.put_text(spelling);
    writer.put(row);
  }
  writer.put(model.tastes != nullptr);
  if (model.tastes) put_tastes(writer, *model.tastes);
}

ModelData get_data(Reader& reader) {
  ModelData model{
      .dim = reader.get<std::uint64_t>(),
      .term_vectors = reader.get_list<double>(),
      .term_names = reader.get_texts(),
      .answer_offsets = reader.get_list<double>(),
      .answer_noises = reader.get_list<double>(),
      .settings = get_settings(reader),
      .report = reader.get_text(),
      .unasked_terms = reader.get_list<std::uint32_t>(),
      .fitted = reader.get_flag(),
      .field_names = reader.get_texts(),
  };
  for (std::size_t left = reader.get_count(sizeof(std::uint64_t)); left > 0; --left) {
    std::string spelling = reader.get_text();
    model.spellings.emplace(std::move(spelling), reader.get<std::uint32_t>());
  }
  if (reader.get_flag()) model.tastes = std::make_shared<Tastes>(get_tastes(reader));
  check_model(model);
  return model;
}

ModelParts get_version_2(Reader& reader, const FileBytes& file) {
  Lineage lineage{reader.get_text(), reader.get_text(), reader.get_texts()};
  ModelParts model{.data = get_data(reader), .lineage = std::move(lineage)};
  model.items = ItemTable::load(
      reader, file, {model.data.dim, model.term_count(), model.data.field_names.size()});
  if (model.data.tastes) model.item_tastes.emplace(reader, file, model.items);
  model.front_runners = reader.get_list<std::uint32_t>();
  for (const std::uint32_t row : model.front_runners) {
    reader.require(row < model.items.size(), "a row is out of range");
  }
  return model;
}

}  // namespace

std::string make_model_id(const ModelParts& model) {
  Writer writer;
  writer.put_text(model.lineage.space);
  put_data(writer, model.data);
  const std::uint64_t digest = chain(model.items.digest(), writer.written());
  return to_hex(model.item_tastes ? model.item_tastes->digest(digest) : digest);
}

std::string Model::to_bytes() const {
  const ModelParts& model = *contents_;
  Writer writer(format);
  writer.put_text(model.lineage.space);
  writer.put_text(model.lineage.id);
  writer.put_texts(model.lineage.ancestors);
  put_data(writer, model.data);
  model.items.save(writer);
  if (model.item_tastes) model.item_tastes->save(writer);
  writer.put_list(model.front_runners);
  return std::move(writer).finish();
}

Model Model::from_file(const FileBytes& file) {
  return decode(format, file.view(), [&](Reader& reader) {
    return Model(reader.version() == 1 ? get_version_1(reader) : get_version_2(reader, file));
  });
}

Model Model::from_bytes(std::string_view bytes) {
  return from_file(FileBytes::copy(bytes));
}

Model Model::load(const std::filesystem::path& path) {
  return from_file(FileBytes::read(path, format.magic));
}

Model Model::map(const std::filesystem::path& path) {
  return from_file(FileBytes::map(path, format.magic));
}

}  // namespace conbandit
