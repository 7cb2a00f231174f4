#include "client/runner/memory_gauge.h"

#include <algorithm>
#include <utility>

namespace stoker::client {

MemoryGauge::MemoryGauge(Loop& loop) : loop_(loop), timer_(loop, [this] { hand_to_worker(); }) {}

void MemoryGauge::measure(int root_pid, Callback then) {
  roots_.push_back(root_pid);
  callbacks_.push_back(std::move(then));
  if (!timer_.pending()) timer_.start();
}

void MemoryGauge::hand_to_worker() {
  loop_.in_background(
      [roots = std::exchange(roots_, {})] {
        std::vector<TreeMemory> found(roots.size());
        std::ranges::transform(roots, found.begin(), memory_of_tree);
        return found;
      },
      [callbacks = std::exchange(callbacks_, {})](const std::vector<TreeMemory>& found) {
        for (std::size_t at = 0; at < found.size(); ++at) callbacks[at](found[at]);
      });
}

}  // namespace stoker::client
