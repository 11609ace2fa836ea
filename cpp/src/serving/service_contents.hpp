#pragma once

#include "conbandit/session.hpp"
#include "engine/plan.hpp"
#include "serving/model_contents.hpp"
#include "serving/taste_settings.hpp"
#include "serving/user_state.hpp"

namespace conbandit {

struct ServiceContents {
  ServiceContents(Model model, const Policy& policy, ServiceOptions options);

  [[nodiscard]] const ModelContents& catalog() const { return ModelContents::of(model); }
  [[nodiscard]] double now() const;
  [[nodiscard]] Seed seed_of(std::string_view user) const;
  // Whether a state that was made under this provenance is what a replay would give here.
  [[nodiscard]] bool is_current(const Provenance& state) const;
  [[nodiscard]] bool repeats_items() const {
    return options.repeat_items.value_or(!catalog().data.fitted);
  }
  // They can be half of a state, so they are kept only where they rest or count as evidence.
  [[nodiscard]] bool needs_shown_items() const { return taste_settings || !repeats_items(); }

  // Refuses rewards that this model or belief cannot take.
  void check_rewards(std::span<const double> rewards) const;
  // A history can hold rewards on another model's scale. Those that do not fit are not learnt.
  [[nodiscard]] bool takes(double reward) const;

  Model model;
  Policy policy;
  ServiceOptions options;
  Plan plan;
  std::optional<TasteSettings> taste_settings;  // none if users are learnt by the plan's belief
  std::uint64_t belief_settings;  // a checksum of all the settings that learning depends on
  // Reads the users whom an earlier model stored without a history. May be null.
  std::shared_ptr<const ServiceContents> earlier;
};

}  // namespace conbandit
