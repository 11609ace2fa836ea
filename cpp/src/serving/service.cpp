#include <algorithm>
#include <chrono>
#include <cmath>

#include "engine/stored_policy.hpp"
#include "serving/packing.hpp"
#include "serving/policy_belief.hpp"
#include "serving/session_contents.hpp"
#include "serving/taste_belief.hpp"
#include "support/parallel.hpp"

namespace conbandit {
namespace {

// People answer yes or no about a named term, and should not be asked the same thing twice.
Settings serving_defaults(const ModelData& model) {
  Settings defaults = model.settings;
  defaults.insert({{"opening", std::int64_t{5}},
                   {"smoothing", 0.0},
                   {"repeat_questions", false},
                   {"answer_type", std::string("yes-no")},
                   {"lookahead_pools", std::int64_t{lookahead_items / lookahead_pool}},
                   {"lookahead_size", std::int64_t{lookahead_pool}},
                   {"shortlist", std::int64_t{64}}});
  return defaults;
}

std::uint64_t checksum_of_learning(const ServiceContents& service) {
  if (service.taste_settings) return chain(0, "tastes");  // whose settings act only when it is read
  const Plan& plan = service.plan;
  Writer writer;
  if (!service.needs_shown_items()) writer.put_text("no shown items");
  put_settings(writer, plan.belief_settings());
  if (plan.terms().count() > 0) writer.put(plan.answer_noise(0));
  return chain(0, writer.written());
}

void check_options(const ServiceOptions& options) {
  check_count("ledger_size", options.ledger_size, 1, limits::ledger_size);
  if (!(options.lifetime > 0)) {
    refuse("lifetime must be a number of seconds above 0, not ", options.lifetime);
  }
  if (!(options.rest >= 0)) refuse("rest must be a number of seconds, not ", options.rest);
  if (!(options.explore >= 0 && options.explore <= 1)) {
    refuse("explore must be a share from 0 to 1, not ", options.explore);
  }
  if (!options.variant.empty()) check_id("variant", options.variant);
  if (options.retention && !(*options.retention >= options.lifetime)) {
    refuse("retention must be at least lifetime (", options.lifetime, " seconds), so that open ",
           "offers are kept; got ", *options.retention);
  }
}

}  // namespace

ServiceContents::ServiceContents(Model model, const Policy& policy, ServiceOptions options)
    : model(std::move(model)),
      policy(policy),
      options(std::move(options)),
      plan(policy, catalog().data.dim, catalog().terms, serving_defaults(catalog().data)),
      taste_settings(TasteSettings::of(catalog().data, policy, plan.settings())),
      belief_settings(checksum_of_learning(*this)) {
  check_options(this->options);
  if (plan.initial_belief().by_arm()) {
    refuse("policy ", quote(policy.name()), " keeps one model per arm; serving needs a policy ",
           "with one shared model, such as 'exact-evoi' or 'linucb'");
  }
  const QuestionSettings* asking = plan.question_settings();
  if (asking != nullptr && (asking->smoothing.reach() > 0 || asking->normalize)) {
    refuse("smoothing must be 0 and normalize False in serving: people answer about the named ",
           "term, and not about a changed vector");
  }
  if (asking != nullptr && asking->compares()) {
    refuse("answer_type cannot be 'comparison' in serving, where a question names one term; ",
           "a screen of size 2 asks \"this or that?\"");
  }
}

double ServiceContents::now() const {
  using Seconds = std::chrono::duration<double>;
  if (!options.clock) return Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const double time = options.clock();
  if (!std::isfinite(time)) refuse("the clock must return a finite number, not ", time);
  return time;
}

Seed ServiceContents::seed_of(std::string_view user) const {
  Seed path = Seed{options.seed} / Purpose::learner;
  for (const unsigned char byte : user) path = path / byte;
  return path;
}

bool ServiceContents::is_current(const Provenance& state) const {
  if (state.belief_settings != belief_settings) return false;
  if (state.model == model.id()) return true;
  return !state.has_unknowns && std::ranges::count(catalog().lineage.ancestors, state.model) > 0;
}

void ServiceContents::check_rewards(std::span<const double> rewards) const {
  conbandit::check_rewards("a reward", rewards);
  for (const double reward : rewards) {
    if (catalog().data.fitted && (reward < 0 || reward > 1)) {
      refuse("this model was fitted on likes, so a reward must be from 0 (a dislike) to 1 (a ",
             "like), not ", reward, ". Convert first: for stars, pass stars > 3; for +1 and -1, ",
             "pass vote > 0; for a purchase at any price, pass 1");
    }
    plan.initial_belief().check_reward(reward);
  }
}

bool ServiceContents::takes(double reward) const {
  if (catalog().data.fitted && (reward < 0 || reward > 1)) return false;
  try {
    plan.initial_belief().check_reward(reward);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

std::unique_ptr<UserBelief> make_user_belief(const ServiceContents& service,
                                             std::string_view user) {
  if (service.taste_settings) return std::make_unique<TasteBelief>(service, user);
  return std::make_unique<PolicyBelief>(service, user);
}

Service::Service(Model model, const Policy& policy, ServiceOptions options)
    : contents_(std::make_shared<ServiceContents>(std::move(model), policy, std::move(options))) {}

Session Service::start(std::string_view user) const {
  return open(StoredUser{std::string(user)});
}

Session Service::open(const StoredUser& stored) const {
  check_id("a user's id", stored.user);
  // In a batch or a log, nothing else says whose state it was.
  try {
    Session session(SessionContents::open(contents_, stored));
    if (session.user() == stored.user) return session;
    refuse<FormatError>("the stored state is that of ", quote(session.user()));
  } catch (const FormatError& error) {
    refuse<FormatError>("user ", quote(stored.user), ": ", error.what());
  } catch (const HistoryNeeded&) {
    throw;
  } catch (const ModelMismatch& error) {
    refuse<ModelMismatch>("user ", quote(stored.user), ": ", error.what());
  }
}

Session Service::open(std::string_view state) const {
  return Session(SessionContents::open(contents_, {"", state}));
}

Session Service::replay(std::string_view user, History history) const {
  Session session = start(user);
  session.contents_->rewrite(std::move(history));
  return session;
}

void Service::for_each(std::size_t count, const std::function<void(std::size_t)>& work,
                       std::size_t threads, const std::function<void()>& poll) {
  parallel_for(
      count, threads, [&](std::size_t i, ProgressTicker& /*ticker*/) { work(i); },
      poll ? Monitor([&](std::uint64_t /*steps*/) { poll(); }) : Monitor());
}

Service Service::with_model(Model model) const {
  return changed(std::move(model), contents_->earlier ? contents_->earlier : contents_);
}

Service Service::with_earlier(const Service& earlier) const {
  return changed(model(), earlier.contents_);
}

Service Service::changed(Model model, std::shared_ptr<const ServiceContents> earlier) const {
  auto next =
      std::make_shared<ServiceContents>(std::move(model), contents_->policy, contents_->options);
  next->earlier = std::move(earlier);
  Service service = *this;
  service.contents_ = std::move(next);
  return service;
}

const Model& Service::model() const {
  return contents_->model;
}

const Settings& Service::settings() const {
  return contents_->plan.settings();
}

}  // namespace conbandit
