#include "client/engine/disk_watch.h"

#include <algorithm>

#include "client/protocol/boinc.h"

namespace stoker::client {
namespace {

constexpr Seconds kFirstDiskCheck{10};
constexpr Seconds kBetweenDiskChecks{300};
constexpr Seconds kShortestLook{0.05};
constexpr Bytes kFilledInASecond = gib(4);
constexpr int kMostDiskExcuses = 5;

Outcome over_disk_bound(const DiskUse& use, Bytes counted) {
  if (counted <= use.bound) {
    return {Outcome::Kind::kFailed, boinc::kDiskLimitExceeded,
            "the disk is full, and its slot has a folder that cannot be measured"};
  }
  return {
      Outcome::Kind::kFailed, boinc::kDiskLimitExceeded,
      use.bound > Bytes{}
          ? fmt::format("used {} of disk, and its bound is {}", to_string(counted), to_string(use.bound))
          : fmt::format("has no disk bound, and used most of the {} that were free", to_string(use.room))};
}

}  // namespace

DiskWatch::DiskWatch(Loop& loop, Launcher& launcher, const TaskRecords& records, const Sources& sources,
                     Shortages& shortages, Log log, Hooks hooks)
    : loop_(loop),
      launcher_(launcher),
      records_(records),
      sources_(sources),
      shortages_(shortages),
      log_(std::move(log)),
      hooks_(std::move(hooks)) {
  // Tasks cannot be taken up while the store takes no writes, and one of those may be the cause.
  shortages.on_still_full = lifeline_.guard([this] {
    std::set<int> watched;
    for (const auto& [id, task] : tasks_) watched.insert(task.launch.slot_number);
    launcher_.free_disk_of_runaways(
        watched, lifeline_.guard([this](const std::string& sentence) { tell_owner(sentence); }));
  });
}

void DiskWatch::process_started(const Launch& launch) {
  if (!is_held_to_disk(launch.job)) return;
  const Bytes room = find_room();
  tasks_.insert_or_assign(launch.start.task, Watched{launch, room, loop_.uptime() + kFirstDiskCheck});
  if (!timer_.pending()) look_again(room);
}

void DiskWatch::process_ended(TaskId id) {
  const auto task = tasks_.find(id);
  if (task == tasks_.end()) return;
  task->second.running = false;
  task->second.not_before = {};
  if (task->second.doomed) return clear(id);
  // Even a success cannot be stored, and its slot emptied, on a disk that it has filled.
  const bool tight = task->second.measuring || shortages_.disk_is_full() || find_room() < kHardlyAnyRoom;
  tight ? timer_.start() : void(tasks_.erase(task));
}

void DiskWatch::look() {
  std::erase_if(excuses_, [this](const auto& excused) { return records_.find(excused.first) == nullptr; });
  if (tasks_.empty()) return;
  const Bytes room = find_room();
  const bool tight = shortages_.disk_is_full() || room < kHardlyAnyRoom;
  if (tight && !shortages_.disk_is_full()) (void)shortages_.check_disk();
  std::erase_if(tasks_, [&](const auto& task) {
    return !task.second.running && !task.second.measuring && (!tight || records_.find(task.first) == nullptr);
  });
  const Instant now = loop_.uptime();
  std::vector<TaskId> due;
  for (const auto& [id, task] : tasks_) {
    const bool shrunk = room.count < task.room.count / 10 * 9;
    if (!task.measuring && !task.doomed && (shrunk || now >= task.due || (tight && now >= task.not_before)))
      due.push_back(id);
  }
  for (const TaskId id : due) {
    if (const auto task = tasks_.find(id); task != tasks_.end()) measure(id, task->second, room);
  }
  look_again(room);
}

Bytes DiskWatch::find_room() {
  const Bytes room = launcher_.disk_room();
  room < kHardlyAnyRoom ? note_full() : told_.clear();
  return room;
}

/// In time for the fastest writer. Those without a process have no other timer.
void DiskWatch::look_again(Bytes room) {
  const Seconds fills_in{static_cast<double>(room.count) / static_cast<double>(kFilledInASecond.count)};
  const bool any_idle = std::ranges::any_of(tasks_, [](const auto& task) { return !task.second.running; });
  if (any_idle || (!tasks_.empty() && fills_in < Seconds{1}))
    timer_.start(std::clamp(fills_in, kShortestLook, Seconds{1}));
}

void DiskWatch::measure(TaskId id, Watched& task, Bytes room) {
  const Instant began = loop_.uptime();
  task.measuring = true;
  task.room = room;
  task.due = began + kBetweenDiskChecks;
  task.not_before = began + kShortageRetry;
  launcher_.measure_disk(task.launch,
                         lifeline_.guard([this, id](DiskUse use) { judge(id, std::move(use)); }));
}

void DiskWatch::judge(TaskId id, DiskUse use) {
  const auto found = tasks_.find(id);
  // If it has started again meanwhile, its slot may be another.
  if (found == tasks_.end() || !std::exchange(found->second.measuring, false)) return;
  Watched& task = found->second;
  const WorkSource* source = sources_.source_of(id);
  const bool tight = find_room() < kHardlyAnyRoom;
  const bool full = tight || shortages_.disk_is_full();
  // What has ended by itself stands, unless the disk has no room to say so.
  if (source == nullptr || (!task.running && !full)) return;
  std::erase_if(use.strays, [&](const StrayFile& stray) {
    return stray.place == StrayFile::Place::kProject && source->knows_file(stray.name);
  });
  for (StrayFile& stray : use.strays) {
    if (stray.place != StrayFile::Place::kProject) continue;
    if (stray.apps_own) task.made.emplace(stray.inode, stray.name);
    stray.apps_own = task.made.contains({stray.inode, stray.name});
  }
  // A disk that is only read-only has not been filled by anyone.
  const int sharers = tight ? static_cast<int>(tasks_.size()) : 0;
  if (!use.is_over(sharers)) return;
  task.doomed = use.strays_to_blame(sharers);
  if (!task.running) clear(id);
  hooks_.fail_task(id, over_disk_bound(use, use.counted(sharers)));
}

void DiskWatch::clear(TaskId id) {
  const Watched task = std::move(tasks_.extract(id).mapped());
  launcher_.free_disk(task.launch, *task.doomed,
                      lifeline_.guard([this, sentences = fate_of_strays(*task.doomed)](const Result<>&) {
                        for (const std::string& sentence : sentences) tell_owner(sentence);
                        hooks_.room_made();
                      }));
}

void DiskWatch::tell_owner(const std::string& sentence) {
  if (told_.insert(sentence).second) log_.notice("{}", sentence);
}

Result<> DiskWatch::check_since(TaskId id, Instant since) {
  const bool was_full =
      find_room() < kHardlyAnyRoom || last_filled_ > since || shortages_.disk_was_full_after(since);
  if (!was_full) return {};
  Excuses& given = excuses_[id];
  if (std::exchange(given.latest, since) != since) ++given.runs;
  return given.runs <= kMostDiskExcuses ? fail(bygone_shortage()) : Result<>{};
}

}  // namespace stoker::client
