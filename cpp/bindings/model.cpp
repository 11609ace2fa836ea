#include <algorithm>

#include "ids.hpp"
#include "module.hpp"
#include "serving/model_contents.hpp"
#include "settings.hpp"

namespace conbandit::python::model_binding {
namespace {

std::vector<double> to_vector(py::handle values, std::string_view name) {
  if (values.is_none()) return {};
  const Doubles array = to_doubles(values, name);
  std::vector<double> copy;
  reserve_column(copy, static_cast<std::size_t>(array.size()));
  copy.assign(array.data(), array.data() + array.size());
  return copy;
}

template <class Number>
std::vector<Number> to_numbers(py::handle values) {
  const auto array = values.cast<py::array_t<Number, py::array::c_style | py::array::forcecast>>();
  return {array.data(), array.data() + array.size()};
}

const ModelData& data_of(const Model& model) {
  return ModelContents::of(model).data;
}

const ItemTable& items_of(const Model& model) {
  return ModelContents::of(model).items;
}

constexpr std::pair<const char*, double Tastes::*> taste_numbers[] = {
    {"least_popularity", &Tastes::least_popularity},
    {"high_popularity", &Tastes::high_popularity},
    {"smoothing", &Tastes::smoothing},
    {"giving_way", &Tastes::giving_way},
    {"new_doubt", &Tastes::new_doubt},
    {"trial_share", &Tastes::trial_share},
    {"attribute_likes", &Tastes::attribute_likes},
};
constexpr std::pair<const char*, std::vector<double> Tastes::*> taste_lists[] = {
    {"gains", &Tastes::gains},
    {"plain_gains", &Tastes::plain_gains},
    {"stated", &Tastes::stated},
    {"term_shares", &Tastes::term_shares},
    {"attribute_shifts", &Tastes::attribute_shifts},
};

// `given` is Python's Tastes, or None.
std::shared_ptr<const Tastes> to_tastes(py::handle given) {
  if (given.is_none()) return nullptr;
  Tastes tastes{
      .content_dim = given.attr("content_dim").cast<std::size_t>(),
      .calibration = given.attr("calibration").cast<decltype(Tastes::calibration)>(),
      .link_starts = to_numbers<std::uint64_t>(given.attr("link_starts")),
      .link_targets = to_numbers<std::uint32_t>(given.attr("link_targets")),
      .link_weights = to_numbers<float>(given.attr("link_weights")),
      .doubts = to_numbers<float>(given.attr("doubts")),
      .placing = given.attr("placing").cast<std::string>(),
  };
  for (const auto& [name, member] : taste_numbers) tastes.*member = given.attr(name).cast<double>();
  for (const auto& [name, member] : taste_lists)
    tastes.*member = to_numbers<double>(given.attr(name));
  for (const py::handle level : given.attr("attributes")) {
    auto [name, text, low, high] =
        level.cast<std::tuple<std::string, std::string, double, double>>();
    tastes.attributes.push_back({std::move(name), std::move(text), low, high});
  }
  return std::make_shared<Tastes>(std::move(tastes));
}

std::vector<Field> field_values(const Model& model, std::size_t field) {
  std::vector<Field> values;
  for (const std::uint32_t row : items_of(model).on_offer().rows()) {
    values.push_back(items_of(model).field(field)[row]);
  }
  return values;
}

py::list similar(const Model& model, py::handle item, py::handle k, py::handle where) {
  const Filter filter = to_filter(where);
  const std::string id = to_id(item, "item");
  const std::size_t count = to_count(k, "k");
  return from_item_ids(model, without_gil([&] { return model.similar(id, count, filter); }));
}

// Each entry is (id, title, term rows, fields).
std::vector<Item> to_items(const py::iterable& entries) {
  std::vector<Item> items;
  for (const py::handle entry : entries) {
    auto [id, title, terms, fields] = entry.cast<
        std::tuple<py::object, std::string, std::vector<std::uint32_t>, std::vector<Field>>>();
    items.push_back({to_id(id, "an item's id"), std::move(title), std::move(terms),
                     !py::isinstance<py::str>(id), std::move(fields)});
  }
  return items;
}

py::list from_items(const Model& model) {
  py::list entries;
  for (const std::uint32_t row : items_of(model).on_offer().rows()) {
    const Item item = items_of(model).item(row);
    entries.append(py::make_tuple(from_id(item.id, item.integer_id), item.title, item.terms));
  }
  return entries;
}

// (id, title, term rows, fields, vector, whether it is on offer), or None.
py::object from_item(const Model& model, const std::string& id) {
  const ItemTable& items = items_of(model);
  const std::optional<std::uint32_t> row = items.find(id);
  if (!row) return py::none();
  const Item item = items.item(*row);
  return py::make_tuple(from_id(id, item.integer_id), item.title, item.terms, item.fields,
                        from_values({items.vector(*row), items.vectors().dim}),
                        items.on_offer().contains(*row));
}

// The mean vector of a term's items, or of all that are on offer. None if there are none.
py::object mean_item(const Model& model, std::optional<std::size_t> term) {
  if (term && *term >= ModelContents::of(model).term_count()) return py::none();
  const ItemTable& items = items_of(model);
  const std::vector<std::uint32_t> all =
      term ? std::vector<std::uint32_t>() : items.on_offer().rows();
  const std::span rows = term ? items.rows_by_term().of(*term) : std::span(all);
  if (rows.empty()) return py::none();
  std::vector<double> mean(items.vectors().dim);
  const double share = 1 / static_cast<double>(rows.size());
  for (const std::uint32_t row : rows) {
    kernels().vector.add_scaled(mean.data(), share, items.vector(row), mean.size());
  }
  return from_values(mean);
}

Doubles item_vectors(const Model& model) {
  const ItemTable& items = items_of(model);
  const std::size_t dim = items.vectors().dim;
  Doubles vectors({items.on_offer().count(), dim});
  double* out = vectors.mutable_data();
  for (const std::uint32_t row : items.on_offer().rows())
    out = std::copy_n(items.vector(row), dim, out);
  return vectors;
}

// The fields of Python's Tastes, for the items on offer, or None.
py::object from_tastes(const Model& model) {
  if (!data_of(model).tastes) return py::none();
  Tastes tastes = *data_of(model).tastes;
  const RowMask& on_offer = items_of(model).on_offer();
  ModelContents::of(model).item_tastes->put_back(tastes, on_offer.rows(), RowMask(on_offer.size()));
  py::dict fields;
  const auto put_array = [&](const char* name, const auto& values) {
    fields[name] = py::array(static_cast<py::ssize_t>(values.size()), values.data());
  };
  fields["content_dim"] = tastes.content_dim;
  for (const auto& [name, member] : taste_numbers) fields[name] = tastes.*member;
  for (const auto& [name, member] : taste_lists) put_array(name, tastes.*member);
  put_array("calibration", tastes.calibration);
  put_array("link_starts", tastes.link_starts);
  put_array("link_targets", tastes.link_targets);
  put_array("link_weights", tastes.link_weights);
  put_array("doubts", tastes.doubts);
  py::list levels;
  for (const auto& [name, text, low, high] : tastes.attributes) {
    levels.append(py::make_tuple(name, text, low, high));
  }
  fields["attributes"] = levels;
  fields["placing"] = py::bytes(tastes.placing);
  return fields;
}

// The highest integer id, on offer or not, or None; and whether any id is text.
py::tuple highest_id(const Model& model) {
  const ItemTable& items = items_of(model);
  const auto is_below = [](std::string_view a, std::string_view b) {
    const auto sizes = std::pair(a.size(), a) <=> std::pair(b.size(), b);
    return a.front() == '-' ? b.front() != '-' || sizes > 0 : b.front() != '-' && sizes < 0;
  };
  std::string_view highest;
  bool has_text = false;
  for (std::size_t row = items.size(); row-- > 0;) {
    if (!items.has_integer_id(row)) {
      has_text = true;
    } else if (highest.empty() || is_below(highest, items.ids()[row])) {
      highest = items.ids()[row];
    }
  }
  return py::make_tuple(highest.empty() ? py::none() : from_id(highest, true), has_text);
}

Model create(std::size_t dim, py::handle item_vectors, const py::iterable& items,
             py::handle term_vectors, std::vector<std::string> term_names,
             py::handle answer_offsets, py::handle answer_noises, const py::dict& settings,
             std::string report, const std::map<std::string, std::uint32_t>& spellings, bool fitted,
             std::vector<std::string> field_names, py::handle tastes,
             std::vector<std::uint32_t> unasked_terms) {
  ModelData data{dim,
                 to_vector(item_vectors, "item_vectors"),
                 to_items(items),
                 to_vector(term_vectors, "term_vectors"),
                 std::move(term_names),
                 to_vector(answer_offsets, "answer_offsets"),
                 to_vector(answer_noises, "answer_noises"),
                 to_settings(settings),
                 std::move(report),
                 {spellings.begin(), spellings.end()}};
  data.unasked_terms = std::move(unasked_terms);
  data.fitted = fitted;
  data.field_names = std::move(field_names);
  data.tastes = to_tastes(tastes);
  return without_gil([&] { return Model(std::move(data)); });
}

Model with_items(const Model& model, py::handle vectors, const py::iterable& entries) {
  const HeldRows held = to_rows(vectors, "item_vectors");
  std::vector<Item> items = to_items(entries);
  return without_gil([&] { return model.with_items(held.rows, std::move(items)); });
}

Model with_terms(const Model& model, py::handle vectors, std::vector<std::string> names) {
  const HeldRows held = to_rows(vectors, "term_vectors");
  return without_gil([&] { return model.with_terms(held.rows, std::move(names)); });
}

Model without_items(const Model& model, py::handle values, bool keep_vectors) {
  const std::vector<std::string> ids = to_ids(values, "ids");
  return without_gil([&] { return model.without_items(ids, keep_vectors); });
}

Model with_fields(const Model& model, const py::iterable& entries) {
  std::vector<FieldChange> changes;
  for (const py::handle entry : entries) {
    auto [item, field, value] = entry.cast<std::tuple<std::string, std::string, Field>>();
    changes.push_back({std::move(item), std::move(field), std::move(value)});
  }
  return without_gil([&] { return model.with_fields(changes); });
}

void declare(py::module_& module) {
  py::class_<Model>(module, "Model")
      .def(py::init(&create))
      .def("space", &Model::space)
      .def("id", &Model::id)
      .def("fitted", [](const Model& m) { return data_of(m).fitted; })
      .def("spellings", [](const Model& m) { return data_of(m).spellings; })
      .def("unasked_terms", [](const Model& m) { return data_of(m).unasked_terms; })
      .def("item_ids", &from_item_ids)
      .def("dim", [](const Model& m) { return data_of(m).dim; })
      .def("size", [](const Model& m) { return items_of(m).on_offer().count(); })
      .def("item_vectors", &item_vectors)
      .def("mean_item", &mean_item)
      .def("items", &from_items)
      .def("item", &from_item)
      .def("tastes", &from_tastes)
      .def("highest_id", &highest_id)
      .def("term_count", [](const Model& m) { return ModelContents::of(m).term_count(); })
      .def("placing",
           [](const Model& m) {
             return py::bytes(data_of(m).tastes ? data_of(m).tastes->placing : "");
           })
      .def("term_vectors",
           [](const Model& m) { return from_rows(ModelContents::of(m).terms->rows()); })
      .def("term_names", [](const Model& m) { return data_of(m).term_names; })
      .def("answer_offsets", [](const Model& m) { return from_values(data_of(m).answer_offsets); })
      .def("answer_noises", [](const Model& m) { return from_values(data_of(m).answer_noises); })
      .def("settings", [](const Model& m) { return from_settings(data_of(m).settings); })
      .def("report", [](const Model& m) { return data_of(m).report; })
      .def("field_names", [](const Model& m) { return data_of(m).field_names; })
      .def("field_values", &field_values)
      .def("similar", &similar)
      .def("with_items", &with_items)
      .def("with_terms", &with_terms)
      .def("with_fields", &with_fields)
      .def("without_items", &without_items)
      .def("to_bytes",
           [](const Model& m) { return py::bytes(without_gil([&] { return m.to_bytes(); })); })
      .def_static(
          "map",
          [](const std::string& path) { return without_gil([&] { return Model::map(path); }); })
      .def_static("from_bytes", [](const py::bytes& bytes) {
        const std::string_view view = bytes;
        return without_gil([&] { return Model::from_bytes(view); });
      });
}

const Binder binder(declare);

}  // namespace
}  // namespace conbandit::python::model_binding
