// Answers `stoker why`, from the same tests that placement and work fetch make.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

[[nodiscard]] std::vector<Explanation> explain(World& world, std::string_view name);

}  // namespace stoker::sched::policy
