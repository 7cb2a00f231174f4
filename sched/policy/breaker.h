// Tells a bad card from a bad app, and sets the culprit aside for a while.
//
// A card is to blame if what fails on it works on another, or if several apps fail on it. An app is to blame
// if it fails on several cards, or on the only one. Backing off the whole project, as BOINC does, was turned
// down: it idles the good cards and lets the bad one eat the queue that is already there.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

void record_success(World& world, const Process& process);
/// `process` must have left World::processes.
void record_failure(World& world, const Process& process, Seconds lasted);
/// Gives another try to those whose time is up.
void review_suspects(World& world);

[[nodiscard]] std::optional<Reason> set_aside(const World& world, const Offer& offer);
[[nodiscard]] std::optional<Reason> card_set_aside(const World& world, const Card& card);

/// One failure short of the limit, a suspect gets no task while another has yet to outlive those that failed.
[[nodiscard]] std::optional<Reason> on_trial(const World& world, const Offer& offer);

}  // namespace stoker::sched::policy
