// A user's stored state. docs/formats/user-state.md describes it.
#include <algorithm>

#include "engine/stored_policy.hpp"
#include "serving/service_contents.hpp"

namespace conbandit {
namespace {

constexpr Format format{"CBSESSN_", "user state", 1};
constexpr std::uint64_t most_numbers = std::uint64_t{1} << 62U;

}  // namespace

std::string Session::to_bytes() const {
  const ServiceContents& service = *state_->service;
  Writer writer(format);
  const std::size_t dim = service.plan.dim();
  writer.reserve(dim * (dim + 9) * 4 + state_->ledger.offers.packed_size() + 1024);
  writer.put_text(service.model.space());
  put_settings(writer, service.belief_key);
  writer.put(service.reward_noise());
  writer.put_text(state_->user);
  writer.put(state_->epoch);
  state_->agent.save(writer);
  state_->ledger.save(writer);
  return std::move(writer).finish();
}

Session Service::open(std::string_view bytes) const {
  return decode(format, bytes, [&](Reader& reader) {
    if (const std::string space = reader.get_text(); space != model().space()) {
      refuse<ModelMismatch>(
          "this user was learnt in embedding space ", quote(space), " and the model is in ",
          quote(model().space()),
          ". Use the earlier model, or forget the user and replay their history with observe");
    }
    contents_->check_belief(get_settings(reader));
    const auto noise = reader.get<double>();
    reader.require(noise >= 1e-15 && noise <= 1e15, "its noise is out of range");
    std::string user = reader.get_text();
    check_id("a user's id", user);
    auto state = std::make_unique<SessionState>(
        SessionState{contents_, std::move(user), reader.get<std::uint64_t>(),
                     Agent::load(contents_->plan, reader), Ledger::load(reader)});
    // A number that wrapped round would give an id that is refused.
    reader.require(std::max(state->ledger.offers_made, state->agent.questions()) < most_numbers,
                   "its count of offers or of questions is out of range");
    if (noise != contents_->reward_noise()) state->agent.convert_from(noise);
    return Session(std::move(state));
  });
}

}  // namespace conbandit
