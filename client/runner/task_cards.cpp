#include "client/runner/task_cards.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace stoker::client {

std::optional<std::set<coproc::DeviceId>> cards_of_enclosing_task(std::span<const coproc::Device> devices) {
  const char* named = std::getenv(kTaskCardsVariable);
  if (named == nullptr) return std::nullopt;
  const auto ids = split(named, ',');
  std::set<coproc::DeviceId> cards;
  for (const coproc::Device& device : devices) {
    if (device.kind != coproc::DeviceKind::kCpu && std::ranges::count(ids, to_string(device.id)) > 0)
      cards.insert(device.id);
  }
  return cards;
}

void keep_to_enclosing_task(std::vector<coproc::Device>& devices) {
  const auto own = cards_of_enclosing_task(devices);
  if (!own || own->empty()) return;
  for (coproc::Device& device : devices) {
    if (device.usable() && device.kind != coproc::DeviceKind::kCpu && !own->contains(device.id))
      device.unusable_because = "this runs within a task of Stoker's, and keeps to the cards of that task";
  }
}

}  // namespace stoker::client
