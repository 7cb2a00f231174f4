// Makes one Device of a card's views: each fact comes from the most trusted driver that tells it.
#pragma once

#include "coproc/match.h"

namespace stoker::coproc {

/// Everything but the id and the peers, which depend on the other cards.
[[nodiscard]] Device describe_card(const Views& card, const Sightings& sightings);

}  // namespace stoker::coproc
