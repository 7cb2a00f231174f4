#include "client/batch/admission.h"

#include <algorithm>

#include "client/runner/slot.h"

namespace stoker::client {
namespace {

Result<bool> holds_files(const Path& folder) {
  if (!path_exists(folder)) return false;
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) {
    return fail("{} is a file, and the results need a folder of that name; choose another --out",
                folder.native());
  }
  const auto entries = read_folder(folder);
  // Taken for empty, it would be written over.
  if (!entries && entries.error().shortage != Shortage::kNone) return fail(entries.error());
  return entries && !entries->empty();
}

/// Deleting a result is how a user asks for its task to be done again. Logs may go.
bool is_complete(const LocalTask& done, const Path& folder) {
  return std::ranges::all_of(done.delivered, [&](const std::string& name) {
    return name == kStdoutName || name == kStderrName || path_exists(folder / name);
  });
}

}  // namespace

Result<Admission> admit(const LocalTask* earlier, const LocalTask& wanted, const Path& folder,
                        const Circumstances& now) {
  const auto kept = holds_files(folder);
  STOKER_TRY(kept);
  const bool done = earlier != nullptr && earlier->state == LocalTask::State::kDone;
  const bool is_good = *kept && (earlier == nullptr || done || earlier->replaces);
  const Admission afresh = is_good ? Admission::kReplace : Admission::kStartOver;
  if (now.again || (earlier == nullptr && !*kept)) return afresh;
  const auto refuse = [&](std::string_view what, std::string_view verb) {
    return fail("{} {}; choose another --out, or add --again to {}", folder.native(), what, verb);
  };
  if (earlier == nullptr) return refuse("already holds files", "write over them");

  const bool same_command = earlier->command == wanted.command;
  const bool same_input = earlier->input == wanted.input || earlier->input_stamp == wanted.input_stamp;
  if (now.queued && !(same_command && same_input))
    return refuse("awaits the results of another task, which is still queued", "put this one in its place");
  if (is_good && !same_command)
    return refuse("holds the results of another program or other arguments", "replace them");
  if (is_good && !same_input)
    return refuse(fmt::format("holds the results for {}", earlier->input.native()), "replace them");
  if (now.changed || !same_command || !same_input) return afresh;
  if (done) return *kept && is_complete(*earlier, folder) ? Admission::kSkip : afresh;
  // Deleting the folder of one that was killed discards its checkpoint.
  const bool left_a_folder = earlier->state == LocalTask::State::kPending || *kept || earlier->replaces;
  return earlier->batch && left_a_folder ? Admission::kResume : afresh;
}

}  // namespace stoker::client
