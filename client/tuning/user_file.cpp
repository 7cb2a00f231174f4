#include "client/tuning/user_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "base/user_folders.h"

namespace stoker::client::tuning {
namespace {

constexpr Seconds kLockPatience{10};
constexpr Seconds kBetweenLockTries{0.01};

/// Whoever holds the lock may have been stopped with Ctrl-Z, so the wait has an end. Some network file
/// systems have no locks, and there the file goes without.
Result<UniqueFd> lock_beside(const Path& file) {
  auto lock = open_file(file.native() + ".lock", O_RDWR | O_CREAT, 0600);
  for (Seconds waited{}; lock && ::flock(lock->get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       waited += kBetweenLockTries) {
    if (waited > kLockPatience) return fail("another process keeps {} locked", file.native());
    std::this_thread::sleep_for(kBetweenLockTries);
  }
  return lock;
}

}  // namespace

Result<Path> user_file_path() {
  return user_state_folder().map([](const Path& folder) { return folder / "tuning"; });
}

Result<> load_user_file(const Path& file, sched::Scheduler& into) {
  if (!path_exists(file)) return {};
  return read_file(file).map([&](const std::string& text) { into.load_tuning(text); });
}

Result<> change_user_file(const Path& file, const std::function<void(sched::Scheduler&)>& change) {
  STOKER_TRY(make_folders(file.parent_path()));
  const auto lock = lock_beside(file);
  STOKER_TRY(lock);
  sched::Scheduler records;
  STOKER_TRY(load_user_file(file, records));
  change(records);
  return replace_file(file, records.save_tuning(), 0600);
}

}  // namespace stoker::client::tuning
