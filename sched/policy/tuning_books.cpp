#include "sched/policy/tuning_books.h"

#include <fmt/format.h>

#include <cmath>

#include "sched/card_model.h"
#include "sched/policy/tuning_limits.h"
#include "sched/tuner/report.h"

namespace stoker::sched::policy {

Tuned open_study(World& world, const Offer& offer) {
  const AppVersion& version = offer.version->facts;
  const auto twin_has_mps = [&](const Offer& other) {
    return !other.refusal && same_model(other.card->device, offer.card->device) &&
           why_no_mps(world, other).empty();
  };
  const bool apart =
      !why_no_mps(world, offer).empty() && std::ranges::any_of(offer.version->offers, twin_has_mps);
  tuner::Study& study =
      world.studies.open(version, world.catalog.label(version.id), offer.card->device, apart);
  return {&study, study.in_force(), study.gain()};
}

void note_missing_mps(World& world, const Process& process, std::string obstacle) {
  world.studies.set_mps_obstacle(process.version, process.place(), std::move(obstacle));
  if (process.tuned) world.work_meter.forget(*process.tuned->study);
  world.catalog.mark_stale();
}

void trim_studies(World& world) {
  std::set<const tuner::Study*> in_use;
  for (const auto& [id, version] : world.catalog.versions()) {
    for (const Offer& offer : version.offers) {
      if (offer.tuned) in_use.insert(offer.tuned->study);
    }
  }
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.tuned) in_use.insert(process.tuned->study);
  }
  for (const auto& [key, study] : world.studies.all()) {
    if (in_use.contains(&study)) continue;
    world.work_meter.forget(study);
    world.suspects.forget(study);
  }
  world.studies.trim(in_use);
}

bool forget_study(World& world, std::string_view key) {
  tuner::Study* study = world.studies.find(key);
  if (study == nullptr || !has_begun(*study)) return false;
  world.work_meter.forget(*study);
  world.suspects.forget(*study);
  *study = tuner::Study{{.model = study->record().model}};
  world.studies.note_change();
  world.catalog.mark_stale();
  return true;
}

std::vector<TuningReport> tuning_reports(const World& world) {
  std::vector<TuningReport> reports;
  for (const auto& [key, study] : world.studies.all()) {
    if (!has_begun(study)) continue;
    TuningReport& report = reports.emplace_back(tuner::report_of(study));
    report.key = key;
    const auto is_its = [own = &study](const Offer& offer) {
      return offer.tuned && offer.tuned->study == own;
    };
    for (const auto& [id, version] : world.catalog.versions()) {
      if (std::ranges::any_of(version.offers, is_its)) report.versions.push_back(id);
    }
    if (!report.versions.empty()) continue;
    report.on_trial.reset();
    if (!report.gain) reports.pop_back();
  }
  std::ranges::stable_sort(reports, std::greater{}, &TuningReport::updated);
  return reports;
}

std::optional<Reason> why_shared_so(const World& world, const Process& process) {
  const Offer* offer = world.catalog.offer(process.version, process.place());
  if (!world.rules.tune || offer == nullptr || offer->card == nullptr || offer->card->is_cpu() ||
      offer->cards() > 1)
    return std::nullopt;
  if (offer->tuned && process.entry->alone)
    return Reason{
        Cause::kTuning,
        process.entry->task.name + " has the card to itself, since it failed beside others or is due soon"};
  if (offer->tuned) {
    std::string summary = tuner::summary_of(*offer->tuned->study);
    if ((process.mps_percent > 0) != (offer->mps_percent() > 0))
      summary += fmt::format("; but {} was started {} MPS, and stays so until a checkpoint or its end",
                             process.entry->task.name, process.mps_percent > 0 ? "under" : "without");
    return Reason{Cause::kTuning, summary};
  }
  std::string who = offer->share() < 1 ? "its plan class" : "the card's exclusive mode";
  if (offer->usage_rule) who = "a setting";
  const bool per_card = offer->version->facts.per_card.has_value();
  if (per_card) who = "--per-card";
  return Reason{.cause = Cause::kNotTuned,
                .subject = who,
                .need = std::floor(1 / offer->share() + kSlack),
                .where = per_card ? std::nullopt : offer->usage_rule};
}

}  // namespace stoker::sched::policy
