#include "client/runner/confinement.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "client/runner/grants.h"
#include "client/runner/private_view.h"
#include "client/runner/slot.h"
#include "client/runner/user_list.h"

namespace stoker::client {
namespace {

using Rights = std::uint64_t;
constexpr Rights kRefer = 1 << 13;     // From Landlock's version 2 on.
constexpr Rights kTruncate = 1 << 14;  // From version 3 on.
constexpr Rights kToRead =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr Rights kToUse = kToRead | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr Rights kToOwn = ~Rights{LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK};
/// A link in the host's /tmp could lead a program that is not confined, such as an MPS server, to a secret.
/// Nor may one arrive inside a folder. Landlock refuses a move that gains a right, so these have one that the
/// slot lacks, and that only root could use.
constexpr Rights kToShare = (kToOwn & ~LANDLOCK_ACCESS_FS_MAKE_SYM) | LANDLOCK_ACCESS_FS_MAKE_CHAR;
constexpr Rights kToTalk = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;

long landlock_version() {
  return ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

Rights rights_of(Grant::Access access) {
  return access == Grant::Access::kRead ? kToRead : access == Grant::Access::kUse ? kToUse : kToOwn;
}

/// What does not exist is passed over, and so is a link, which an app may just have put there.
void allow(const UniqueFd& ruleset, const Path& path, Rights rights) {
  const auto file = open_file(path, O_PATH | O_NOFOLLOW);
  struct stat status {};
  if (!file || ::fstat(file->get(), &status) != 0 || S_ISLNK(status.st_mode)) return;
  if (!S_ISDIR(status.st_mode)) rights &= kToUse & ~Rights{LANDLOCK_ACCESS_FS_READ_DIR};
  const landlock_path_beneath_attr rule{.allowed_access = rights, .parent_fd = file->get()};
  ::syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/// The task's last process may have left a link in its place, which would then be mounted.
Result<> make_own_folder(const Path& folder) {
  std::error_code error;
  if (!std::filesystem::is_directory(std::filesystem::symlink_status(folder, error))) {
    ::unlink(folder.c_str());
    STOKER_TRY(make_folders(folder));
  }
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  return {};
}

Result<UniqueFd> make_view(const Launch& launch, const Grants& grants, const Path& user_list,
                           Rights handled) {
  using enum keeper::ViewStep;
  auto view = plan_private_view(launch, grants.all);
  STOKER_TRY(view);
  if (path_exists("/etc/passwd")) view->steps.push_back({kKeepReadOnly, real_path("/etc/passwd"), user_list});
  const auto open = [&](keeper::ViewStep when, const Path& path, Rights rights) {
    view->steps.push_back({when, path, std::to_string(rights & handled)});
  };
  for (const Path& folder : temporary_folders()) {
    const bool covered = std::ranges::count(view->covered, folder) > 0;
    const bool fit = std::ranges::count(grants.unfit_to_share, folder) == 0;
    // A FIFO in the host's /dev/shm could claim a card.
    const Rights shared =
        kToShare & ~Rights{folder == real_path("/dev/shm") ? LANDLOCK_ACCESS_FS_MAKE_FIFO : 0};
    if (covered || fit) open(kAllowIfPrivate, folder, covered ? kToOwn : shared);
    if (fit) open(kAllowIfShared, folder, shared);
    if (!fit && folder == real_path("/tmp")) view->steps.push_back({kServeIfShared, launch.slot / kTmpName});
  }
  for (const char* terminals : {"/dev/pts", "/dev/ptmx"}) {
    for (const keeper::ViewStep when : {kAllowIfPrivate, kAllowIfShared}) open(when, terminals, kToTalk);
  }

  std::string text;
  for (const PrivateView::Step& step : view->steps)
    text += fmt::format("{1}{0}{2}{0}{3}{0}", '\0', static_cast<char>(step.kind), step.path.native(),
                        step.argument);
  UniqueFd file{::memfd_create("stoker-view", MFD_CLOEXEC)};
  if (!file) return fail_errno("confine", "the app");
  STOKER_TRY(write_all(file, text, "the app's list of mounts"));
  return file;
}

}  // namespace

Result<> confinement_available() {
  if (landlock_version() > 0) return {};
  return fail("{}", errno == EOPNOTSUPP
                        ? "Landlock is switched off; add it to the kernel's lsm= parameter"
                        : "this kernel or container offers no Landlock; it needs Linux 5.13 or later");
}

Result<std::map<std::string, std::string>> make_private_folders(const Launch& launch, const Path& data_dir) {
  const Path cache = cache_folder(launch, data_dir);
  for (const std::string_view name : {kTmpName, kVarTmpName}) STOKER_TRY(make_own_folder(launch.slot / name));
  STOKER_TRY(make_folders(cache));
  // Drivers keep compiled kernels below one of the last four. One that hears of none uses /tmp, or no cache.
  return std::map<std::string, std::string>{{"TMPDIR", launch.slot / kTmpName},
                                            {"HOME", cache},
                                            {"XDG_CACHE_HOME", cache},
                                            {"CUDA_CACHE_PATH", cache / "cuda"},
                                            {"POCL_CACHE_DIR", cache / "pocl"}};
}

Result<Bounds> make_bounds(const Launch& launch, const RunnerSettings& settings) {
  const long version = landlock_version();
  const Rights handled = (kRefer - 1) | (version >= 2 ? kRefer : 0) | (version >= 3 ? kTruncate : 0);
  const landlock_ruleset_attr attributes{.handled_access_fs = handled};
  UniqueFd ruleset{
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0))};
  if (!ruleset) return fail_errno("confine", "the app");

  const Grants grants = grants_for(launch, settings);
  for (const Grant& grant : grants.all) allow(ruleset, grant.path, rights_of(grant.access) & handled);
  allow(ruleset, "/dev", LANDLOCK_ACCESS_FS_READ_DIR);
  const auto user_list = write_user_list(cache_folder(launch, settings.data_dir));
  STOKER_TRY(user_list);
  allow(ruleset, *user_list, LANDLOCK_ACCESS_FS_READ_FILE);
  auto view = make_view(launch, grants, *user_list, handled);
  STOKER_TRY(view);
  return Bounds{std::move(ruleset), std::move(*view)};
}

}  // namespace stoker::client
