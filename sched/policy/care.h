// Pauses that follow from a card's live state: it is too hot, or another program wants it.
//
// While a task of ours runs, the card's load says nothing about anyone else. So another program shows by
// taking video memory, and once we have left, by the load. Giving way to every process that is there was
// turned down: a card that drives a desktop would never compute.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

void note_care_reading(World& world, Card& card, const coproc::Reading& reading);

/// A stage: sets each card's Care::pause, and asks for readings while they matter.
void care_for_cards(World& world);

}  // namespace stoker::sched::policy
