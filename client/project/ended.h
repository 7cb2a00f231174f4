#pragma once

#include "client/project/context.h"
#include "client/project/task_table.h"

namespace stoker::client::remote {

/// For a task that has just ended, or whose upload has just been refused.
void tell_history(const ProjectContext& project, const ProjectTask& task);

}  // namespace stoker::client::remote
