#include "client/batch/groups.h"

#include <algorithm>

namespace stoker::client {

int choose_group(std::optional<int> per_card, std::span<const GroupMember> replaced,
                 std::span<const GroupMember> others, std::string_view needs) {
  const auto disturbs_none = [&](int group) {
    return std::ranges::none_of(others, [&](const GroupMember& other) {
      return other.group == group && (other.per_card != per_card || other.needs != needs);
    });
  };
  for (const GroupMember& earlier : replaced) {
    if (disturbs_none(earlier.group)) return earlier.group;
  }
  for (const GroupMember& other : others) {
    if (disturbs_none(other.group)) return other.group;
  }
  int unused = 0;
  while (!disturbs_none(unused)) ++unused;
  return unused;
}

}  // namespace stoker::client
