#include "client/engine/source.h"

namespace stoker::client {

void WorkSource::each_task(const std::function<void(const TaskInfo&)>& visit) const {
  constexpr std::size_t kAtATime = 256;
  for (TaskPlace place;;) {
    const std::vector<TaskInfo> tasks = next_tasks(place, kAtATime);
    for (const TaskInfo& task : tasks) visit(task);
    if (tasks.size() < kAtATime) return;
  }
}

}  // namespace stoker::client
