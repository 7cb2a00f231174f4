// How a task's cards are known to a batch that the task starts.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "coproc/device.h"

namespace stoker::client {

/// In every task's environment: the ids of its cards, with commas between them.
constexpr const char* kTaskCardsVariable = "STOKER_TASK_CARDS";

/// Those of `devices` that the task has within which this process runs. Nothing if it knows of no such task.
[[nodiscard]] std::optional<std::set<coproc::DeviceId>> cards_of_enclosing_task(
    std::span<const coproc::Device> devices);

/// Within a task that has cards, marks all others as not usable. Claiming more was turned down: two such
/// tasks would each wait for the other's.
void keep_to_enclosing_task(std::vector<coproc::Device>& devices);

}  // namespace stoker::client
