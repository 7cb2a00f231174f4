// A task's working folder, `slots/N`. The app can write to it, so nothing here follows a link found there.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <string_view>

#include "client/runner/job.h"

namespace stoker::client {

constexpr std::string_view kStdoutName = "stdout.txt";
constexpr std::string_view kStderrName = "stderr.txt";
constexpr std::string_view kInitDataName = "init_data.xml";
constexpr std::string_view kFinishName = "boinc_finish_called";
constexpr std::string_view kAppLockName = "boinc_lockfile";
constexpr std::string_view kTemporaryExitName = "boinc_temporary_exit";
constexpr std::string_view kExcuseName = "stoker_excusable";
/// What a confined app sees as /tmp and /var/tmp.
constexpr std::string_view kTmpName = "stoker_tmp";
constexpr std::string_view kVarTmpName = "stoker_var_tmp";

/// The file that says whose slot this is, and holds the keeper's record. The store alone would not do: after
/// a power cut it may lag behind the folder, and a task must never resume from another's checkpoint.
[[nodiscard]] Path slot_marker(const Path& slot, TaskId task);

/// Whether Stoker made this folder, for any task.
[[nodiscard]] bool has_slot_marker(const Path& slot);

/// Whether an entry of a slot is the client's or the app library's, and no output.
[[nodiscard]] bool is_bookkeeping(std::string_view name);

/// The app's exit status, if it has written its finish file.
[[nodiscard]] std::optional<int> read_finish_file(const Path& slot);

/// The process whose app library has locked the slot, if any.
[[nodiscard]] std::optional<int> slot_lock_holder(const Path& slot);

/// Whether libstoker has saved one there.
[[nodiscard]] bool holds_checkpoint(const Path& slot);

/// Makes the job's links and copies, and removes what the previous process left to say how it ended. A local
/// task with nothing to resume from starts clean.
[[nodiscard]] Result<> fill_slot(const Path& slot, const Job& job, bool checkpointed = false);

/// Also where an app has left folders that even their owner cannot write to.
[[nodiscard]] Result<> remove_stubborn_tree(const Path& path);

/// Removes the outputs that the app has written through links, outside its slot.
void remove_linked_outputs(const Path& slot, const Job& job);

/// Flushes all that the app wrote to the disk, with the names that lead to it.
[[nodiscard]] Result<> sync_outputs(const Path& slot, const Job& job);

using VisitFile = std::function<void(const Path&, const struct stat&)>;
/// Calls `visit` for `path` and all below it. Links are reported, not followed.
[[nodiscard]] Result<> walk_tree(const Path& path, const VisitFile& visit);

}  // namespace stoker::client
