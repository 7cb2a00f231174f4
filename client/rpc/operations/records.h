// Projects, tasks and transfers as BOINC's GUIs read them.
//
// Those read by lines, take a flag's presence for true, and mistake the children of an unknown element for
// the record's own. So Stoker's additions are leaves, with names that begin `stoker_`.
#pragma once

#include "client/rpc/operations/operations.h"

namespace stoker::client::operations {

[[nodiscard]] Bytes disk_used_by(const Parts& parts, const ProjectRef& project);

void list_project(LongReply& reply, const Parts& parts, const ProjectRef& project);

/// With `active_only`, leaves out the tasks that have no slot.
void list_results(LongReply& reply, const Parts& parts, const ProjectRef& project, bool active_only);
/// The same all at once, for an account manager.
void write_results(xml::Writer& out, const Parts& parts, const ProjectRef& project, bool active_only);

/// Its results, each after the app, version and workunit that it names, as GUIs need them.
void list_state(LongReply& reply, const Parts& parts, const ProjectRef& project);

void list_transfers(LongReply& reply, const Parts& parts, const ProjectRef& project);

}  // namespace stoker::client::operations
