#include "client/project/trail.h"

#include <map>
#include <mutex>

namespace stoker::client::remote {
namespace {

std::string trail_file_name(const std::string& project, Trail::Part part) {
  constexpr const char* kBoincNames[] = {"master", "sched_request", "sched_reply"};
  return fmt::format("{}_{}.xml", kBoincNames[static_cast<int>(part)], project);
}

/// By way of a new file, since one that BOINC's client has left is open to all.
Result<> write_privately(const Path& file, std::string_view text) {
  const Path draft = file.native() + ".new";
  Result<> written = create_file(draft, 0600)
                         .and_then([&](const UniqueFd& own) { return write_all(own, text, file); })
                         .and_then([&] { return move_path(draft, file); });
  if (written) return written;
  // The one may be what fills the disk, and the other would pass for the latest.
  for (const Path& stale : {draft, file}) ::unlink(stale.c_str());
  return written;
}

}  // namespace

struct Trail::Backlog {
  /// True if no worker is at it, and one must be sent.
  bool add(const Path& file, Text text) {
    const std::lock_guard lock{mutex};
    texts[file] = std::move(text);
    return !std::exchange(has_worker, true);
  }

  /// Empty once all is done.
  std::map<Path, Text> take() {
    const std::lock_guard lock{mutex};
    has_worker = !texts.empty();
    return std::exchange(texts, {});
  }

  Result<> work_off() {
    Result<> all;
    for (auto due = take(); !due.empty(); due = take()) {
      for (const auto& [file, text] : due) {
        if (text == nullptr) {
          ::unlink(file.c_str());
        } else if (Result<> written = write_privately(file, *text); !written) {
          all = std::move(written);
        }
      }
    }
    return all;
  }

  std::mutex mutex;
  std::map<Path, Text> texts;
  bool has_worker = false;
};

Trail::Trail(Loop& loop, Path data_dir, Log log)
    : loop_(loop),
      data_dir_(std::move(data_dir)),
      log_(std::move(log)),
      backlog_(std::make_shared<Backlog>()) {}

void Trail::keep(const std::string& project, Part part, Text text) {
  keep_as(trail_file_name(project, part), std::move(text));
}

void Trail::keep_as(const std::string& name, Text text) {
  if (!backlog_->add(data_dir_ / name, std::move(text))) return;
  loop_.in_background([backlog = backlog_] { return backlog->work_off(); },
                      lifeline_.guard([this](const Result<>& done) {
                        // The user hears of a shortage from the steps that it holds up.
                        const bool failed = !done && done.error().shortage == Shortage::kNone;
                        if (failed && !std::exchange(has_complained_, true))
                          log_.info("{}", done.error().message);
                      }));
}

void Trail::forget(const std::string& project) {
  for (const Part part : {Part::kMasterPage, Part::kRequest, Part::kReply}) keep(project, part, nullptr);
}

}  // namespace stoker::client::remote
