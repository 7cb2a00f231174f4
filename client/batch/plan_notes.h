// What the user is told of a plan: why tasks run again, and what could not be known.
#pragma once

#include <set>
#include <string>

#include "client/batch/plan.h"

namespace stoker::client {

/// What making a plan came across, and the plan does not show.
struct PlanRemarks {
  std::size_t kept = 0;  ///< Tasks that are skipped only for `--keep`.
  std::string kept_cause;
  std::size_t restarted = 0;  ///< Tasks that give up a checkpoint.
  std::string restart_cause;
  std::size_t unnoted = 0;        ///< Tasks whose files the first release did not note.
  std::size_t written_over = 0;   ///< Folders that hold files of somebody else.
  std::set<std::string> outputs;  ///< Files in arguments that the tasks seem to write to.
};

/// `created` are the files in arguments that the tasks are known to have made.
void add_notes(const PlanRemarks& remarks, const std::set<std::string>& created, BatchPlan& plan);

}  // namespace stoker::client
