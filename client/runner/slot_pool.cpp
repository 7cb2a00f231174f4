#include "client/runner/slot_pool.h"

#include "base/digest.h"
#include "base/text.h"
#include "client/runner/slot.h"

namespace stoker::client {
namespace {

constexpr std::string_view kTrashPrefix = "stoker_trash_";
constexpr TaskId kNobody{0};  ///< Marks a slot that is being emptied. Ids begin at 1.

/// The marker goes last, so that the next start finds what a crash leaves.
Result<> empty_slot(const Path& folder) {
  const Path marker = slot_marker(folder, kNobody);
  const auto entries = read_folder(folder);
  STOKER_TRY(entries);
  for (const Path& entry : *entries) {
    if (entry != marker && ::unlink(entry.c_str()) != 0) STOKER_TRY(remove_stubborn_tree(entry));
  }
  return remove_tree(marker);
}

}  // namespace

SlotPool::SlotPool(Loop& loop, const Path& data_dir, const Result<std::set<int>>& in_use)
    : loop_(loop), root_(data_dir / "slots") {
  if (!in_use) return;
  for (const int slot : *in_use) owners_[slot];
  for (const Path& folder : list_folder(root_)) {
    const std::string name = folder.filename();
    const bool used = owners_.contains(static_cast<int>(parse_integer(name).value_or(-1))) &&
                      !path_exists(slot_marker(folder, kNobody));
    if (name.starts_with(kTrashPrefix) || (!used && has_slot_marker(folder))) discard(folder);
  }
}

Result<int> SlotPool::take(TaskId task) {
  int slot = 0;
  for (;; ++slot) {
    if (owners_.contains(slot) || work_.contains(slot)) continue;
    const auto entries = read_folder(path(slot));
    if (!entries && entries.error().shortage != Shortage::kNone) return fail(entries.error());
    if (!entries || entries->empty()) break;
  }
  STOKER_TRY(make_folders(path(slot)));
  STOKER_TRY(create_file(slot_marker(path(slot), task)));
  owners_[slot] = task;
  return slot;
}

bool SlotPool::belongs_to(int slot, TaskId task) const {
  const auto owner = owners_.find(slot);
  return (owner != owners_.end() && owner->second == task) || path_exists(slot_marker(path(slot), task));
}

void SlotPool::work_in(int slot, std::function<Result<>()> work, std::function<void(Result<>)> then) {
  std::deque<Work>& queue = work_[slot];
  queue.push_back({std::move(work), std::move(then)});
  if (queue.size() == 1) begin_work(slot);
}

void SlotPool::begin_work(int slot) {
  loop_.in_background(std::move(work_.at(slot).front().work), lifeline_.guard([this, slot](Result<> result) {
    std::deque<Work>& queue = work_.at(slot);
    const auto then = std::move(queue.front().then);
    queue.pop_front();
    queue.empty() ? (void)work_.erase(slot) : begin_work(slot);
    then(std::move(result));
  }));
}

void SlotPool::give_back(int slot, TaskId task) {
  if (!belongs_to(slot, task)) return;
  // The app may have removed the marker, or locked its folder.
  if (!move_path(slot_marker(path(slot), task), slot_marker(path(slot), kNobody))) return abandon(slot, task);
  owners_[slot] = std::nullopt;
  work_in(
      slot, [folder = path(slot)] { return empty_slot(folder); },
      [this, slot](const Result<>& emptied) {
        if (!emptied) discard(path(slot));
        owners_.erase(slot);
      });
}

void SlotPool::abandon(int slot, TaskId task) {
  if (!belongs_to(slot, task)) return;
  owners_.erase(slot);
  discard(path(slot));
}

void SlotPool::discard(const Path& folder) {
  const Path trash = root_ / fmt::format("{}{}", kTrashPrefix, random_hex());
  // What cannot be moved or removed now is found again at the next start.
  if (move_path(folder, trash))
    loop_.in_background([trash] { return remove_stubborn_tree(trash); }, [](const Result<>&) {});
}

}  // namespace stoker::client
