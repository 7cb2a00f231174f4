// What a run acts on.
#pragma once

#include "client/engine/disk_watch.h"
#include "client/engine/engine_hooks.h"
#include "client/engine/process_limiter.h"
#include "client/engine/sources.h"
#include "client/runner/launcher.h"

namespace stoker::client {

struct RunContext {
  Loop& loop;
  Launcher& launcher;
  sched::Scheduler& scheduler;
  TaskRecords& records;
  const Sources& sources;
  Shortages& shortages;
  ProcessLimiter& limiter;
  DiskWatch& disk;
  const std::vector<coproc::Device>& devices;
  const EngineHooks& hooks;
  std::function<void()> reconsider;  ///< Has the scheduler asked again, on the loop's next turn.
  std::function<void()> statistics_changed;
  std::function<void()> save_statistics;
};

}  // namespace stoker::client
