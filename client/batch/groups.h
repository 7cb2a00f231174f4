// Which batches of one command have their app versions in common. The scheduler keeps `--per-card`, the cards
// and what a task takes with a version, so only batches that agree on those can be in one group.
//
// A version for each batch was turned down: many small batches would lose standby, workers and estimates. So
// was a version for each value: a running task cannot change its version, and would not hear of a new value.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace stoker::client {

struct GroupMember {
  int group = 0;
  std::optional<int> per_card;
  std::string needs;  ///< The other things that a version keeps, in any words.
};

/// The group for a batch that takes over tasks from `replaced`, while `others` keep tasks of their own.
[[nodiscard]] int choose_group(std::optional<int> per_card, std::span<const GroupMember> replaced,
                               std::span<const GroupMember> others, std::string_view needs = {});

}  // namespace stoker::client
