// Keeps the studies in step with the offers, and reports on them.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// For an offer that tuning is to decide.
[[nodiscard]] Tuned open_study(World& world, const Offer& offer);
/// The task was to run under MPS and cannot, nor can others of its version on that card.
void note_missing_mps(World& world, const Process& process, std::string obstacle);
/// After the offers have been made anew.
void trim_studies(World& world);
/// False if it had not begun.
bool forget_study(World& world, std::string_view key);

[[nodiscard]] std::vector<TuningReport> tuning_reports(const World& world);
/// How the card is shared for this version, and who says so. Nothing if tuning is off.
[[nodiscard]] std::optional<Reason> why_shared_so(const World& world, const Process& process);

}  // namespace stoker::sched::policy
