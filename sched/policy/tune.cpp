// Reviews the study of each version that has tasks on a card, and puts what it decides into the offers.
#include <fmt/format.h>

#include <cmath>

#include "sched/policy/room.h"
#include "sched/policy/routes.h"
#include "sched/policy/stages.h"
#include "sched/policy/tuning_limits.h"

namespace stoker::sched::policy {
namespace {

struct Seated {
  tuner::Study* study = nullptr;
  std::vector<const Offer*> offers;
  bool has_reference = false;
};

/// In the order of the cards, so that a decision never depends on addresses.
std::vector<Seated> studies_on_cards(const World& world) {
  std::vector<Seated> seated;
  for (const Card& card : world.bookings.cards()) {
    for (const Process* resident : card.residents) {
      const Offer* offer = world.catalog.offer(resident->version, card.id());
      if (offer == nullptr || !offer->tuned) continue;
      auto own = std::ranges::find(seated, offer->tuned->study, &Seated::study);
      if (own == seated.end()) own = seated.insert(own, {offer->tuned->study});
      if (std::ranges::count(own->offers, offer) == 0) own->offers.push_back(offer);
      own->has_reference = own->has_reference || world.work_meter.has_reference(*resident);
    }
  }
  return seated;
}

/// For a version that is about to get a card: its last task may have ended a trial, and what is remembered of
/// it may no longer fit.
void add_waiting_studies(const World& world, std::vector<Seated>& seated) {
  const std::size_t on_cards = seated.size();
  for (const auto& [key, queue] : world.queues.all()) {
    if (queue.ready.empty()) continue;
    for (const Offer* offer : queue.on_cards) {
      if (!offer->tuned || !has_begun(*offer->tuned->study)) continue;
      auto own = std::ranges::find(seated, offer->tuned->study, &Seated::study);
      if (own == seated.end()) own = seated.insert(own, {offer->tuned->study});
      if (own - seated.begin() >= static_cast<std::ptrdiff_t>(on_cards)) own->offers.push_back(offer);
    }
  }
}

void tell(World& world, const tuner::Record& record, const tuner::News& news) {
  const std::string about = fmt::format("{} on {}", record.app, record.model);
  switch (news.kind) {
    case tuner::News::Kind::kTrial:
      return world.plan.add(Notice{fmt::format("Tuning {}, {}.", about, news.text), true});
    case tuner::News::Kind::kLooksAgain:
      return world.plan.add(Notice{fmt::format("Tuning {} again, since {}.", about, news.text), true});
    case tuner::News::Kind::kChoice: return world.plan.notify(fmt::format("Tuned {}: {}.", about, news.text));
  }
}

/// Returns whether the offers are out of date.
bool review(World& world, const Seated& seated) {
  tuner::Study& study = *seated.study;
  const tuner::Record& record = study.record();
  const std::uint64_t revision = study.revision();
  const bool may_begin = record.needs.cpus >= 0 && (!record.by_progress || seated.has_reference);
  for (const tuner::News& news :
       study.review(tuning_limits(world, seated.offers), may_begin, world.clock.date()))
    tell(world, record, news);
  if (study.revision() != revision) world.studies.note_change();
  const auto in_use = [](const Offer* offer) { return share_in_use(*offer->card) > 0; };
  if (study.wants_readings() && std::ranges::any_of(seated.offers, in_use)) world.plan.want_readings();
  return std::ranges::any_of(seated.offers, [&](const Offer* offer) {
    return offer->tuned->sharing != study.in_force() ||
           std::abs(offer->tuned->gain / study.gain() - 1) > 0.05;
  });
}

}  // namespace

void tune(World& world) {
  if (!world.rules.tune) return;
  std::vector<Seated> seated = studies_on_cards(world);
  add_waiting_studies(world, seated);
  for (const Seated& one : seated) {
    if (review(world, one)) world.catalog.mark_stale();
  }
  refresh_routes(world);
}

}  // namespace stoker::sched::policy
