#include "client/runner/keeper/view.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/mount.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "client/runner/keeper/wire.h"

namespace stoker::client::keeper {
namespace {

// <sys/mount.h> clashes with the kernel's header in some releases of glibc, and lacks these calls in others.
bool mount_new(const char* type, const char* path, unsigned long flags, const char* options) {
  return ::syscall(SYS_mount, type, path, type, flags, options) == 0;
}

int copy_tree(const char* path) {
  return static_cast<int>(
      ::syscall(SYS_open_tree, AT_FDCWD, path,
                OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW));
}

bool attach(int tree, const char* path) {
  return ::syscall(SYS_move_mount, tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) == 0;
}

bool make_read_only(int from, const char* path, int flags) {
  mount_attr change{.attr_set = MOUNT_ATTR_RDONLY};
  return ::syscall(SYS_mount_setattr, from, path, flags, &change, sizeof change) == 0;
}

bool map_to_itself(const char* file, unsigned id) {
  const int map = ::open(file, O_WRONLY | O_CLOEXEC);
  std::array<char, 32> line{};
  const int size = std::snprintf(line.data(), line.size(), "%u %u 1", id, id);
  return ::write(map, line.data(), static_cast<std::size_t>(size)) == size;
}

bool leave_hosts_mounts() {
  if (::unshare(CLONE_NEWNS) == 0) return true;
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  // In a user namespace, root has no power over a data directory that belongs to someone else.
  struct stat data_dir {};
  if (user == 0 && (::stat("../..", &data_dir) != 0 || data_dir.st_uid != 0)) return false;
  return ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
         ::write(::open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC), "deny", 4) == 4 &&
         map_to_itself("/proc/self/uid_map", user) && map_to_itself("/proc/self/gid_map", group);
}

/// What exists already stays, and any other failure shows when something is mounted there. The point itself
/// may lie in the slot, where the daemon has to measure and remove it.
void make_mount_point(const char* path, bool folder) {
  static std::array<char, PATH_MAX> above;
  for (const char* slash = path; (slash = std::strchr(slash + 1, '/')) != nullptr;) {
    std::snprintf(above.data(), above.size(), "%.*s", static_cast<int>(slash - path), path);
    ::mkdir(above.data(), 0111);
  }
  folder ? ::mkdir(path, 0700) : ::mknod(path, S_IFREG | 0600, 0);
}

bool keep(const View::Step& step) {
  struct stat status {};
  if (::fstat(step.tree, &status) != 0) return true;
  if (step.kind == ViewStep::kKeepReadOnly && !make_read_only(step.tree, "", AT_EMPTY_PATH | AT_RECURSIVE))
    return false;
  make_mount_point(step.path, S_ISDIR(status.st_mode));
  return attach(step.tree, step.path);
}

bool take_view_step(const View::Step& step) {
  switch (step.kind) {
    case ViewStep::kCover: return attach(step.tree, step.path);
    case ViewStep::kMemory:
      make_mount_point(step.path, true);
      return mount_new("tmpfs", step.path, MS_NOSUID | MS_NODEV, step.argument);
    case ViewStep::kTerminals:
      // In some containers /dev/ptmx is tied to the old set.
      return mount_new("devpts", step.path, MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620") &&
             attach(copy_tree("/dev/pts/ptmx"), "/dev/ptmx");
    case ViewStep::kKeep:
    case ViewStep::kKeepReadOnly: return keep(step);
    case ViewStep::kSeal: return make_read_only(AT_FDCWD, step.path, 0);
    case ViewStep::kAllowIfPrivate:
    case ViewStep::kAllowIfShared:
    case ViewStep::kServeIfShared: break;
  }
  return true;
}

}  // namespace

View::View() {
  struct stat file {};
  if (::fstat(kViewFd, &file) != 0) return;
  const void* mapped =
      ::mmap(nullptr, static_cast<std::size_t>(file.st_size), PROT_READ, MAP_PRIVATE, kViewFd, 0);
  ::close(kViewFd);
  if (mapped == MAP_FAILED) return;
  static std::array<Step, kMostViewSteps> steps;
  const char* next = static_cast<const char*>(mapped);
  const char* end = next + file.st_size;
  const auto take_text = [&next] { return std::exchange(next, next + std::strlen(next) + 1); };
  std::size_t count = 0;
  while (next < end && count < steps.size())
    steps[count++] = {static_cast<ViewStep>(*take_text()), take_text(), take_text(), -1};
  steps_ = {steps.data(), count};
}

bool View::enter() const {
  // What the host mounts later still arrives, as the repositories below /cvmfs do.
  if (!leave_hosts_mounts() || !mount_new(nullptr, "/", MS_REC | MS_SLAVE, nullptr)) return false;
  for (Step& step : steps_) {
    if (step.kind != ViewStep::kCover && step.kind != ViewStep::kKeep && step.kind != ViewStep::kKeepReadOnly)
      continue;
    step.tree = copy_tree(step.argument);
    if (step.tree < 0 && errno != ENOENT && errno != EACCES) return false;
  }
  return std::ranges::all_of(steps_, take_view_step);
}

void View::fall_back() {
  for (const Step& step : steps_) {
    if (step.kind == ViewStep::kServeIfShared) nameless_files_.serve_from(step.path);
  }
}

void View::allow(ViewStep kind) const {
  for (const Step& step : steps_) {
    if (step.kind != kind) continue;
    const landlock_path_beneath_attr rule{.allowed_access = std::strtoull(step.argument, nullptr, 10),
                                          .parent_fd = ::open(step.path, O_PATH | O_CLOEXEC)};
    ::syscall(SYS_landlock_add_rule, kRulesetFd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    ::close(rule.parent_fd);
  }
}

}  // namespace stoker::client::keeper
