// The daemon's reports as JSON. Every key is always there, and is null where there is nothing to tell.
#pragma once

#include <string>

#include "base/xml/element.h"

namespace stoker::client {

enum class ReportKind {
  kStatus,
  kTasks,
  kProjects,
  kTransfers,
  kControl,
  kLog,
  kMessage,
  kHistory,
  kEndedTask,
  kEndedTaskInFull,
  kStats,
  kBatches,
  kBatch,
  kBatchOrder,
  kBuffer,
  kRetried,
  kHooks,
  kManager
};

/// With a final newline.
[[nodiscard]] std::string report_json(ReportKind kind, const xml::Element& report, bool one_line = false);

}  // namespace stoker::client
