// Preloaded into the daemon, it kills the process just before its CRASH_AT'th change to the world: a commit,
// a write to a file, a change to a folder, a new process, or a message. The daemon itself knows nothing of
// this. With SYNCS_TO, it adds a line to that file for each file that it has synced: the inode and the size.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

std::atomic<long> steps_left{-1};
int syncs_fd = -1;

[[gnu::constructor]] void arm() {
  if (const char* count = std::getenv("CRASH_AT")) steps_left = std::atol(count);
  if (const char* file = std::getenv("SYNCS_TO"))
    syncs_fd = ::open(file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  ::unsetenv("LD_PRELOAD");
}

/// The C library's own function, unless this is the step to die at.
template <class Function>
Function* step(Function* /*ours*/, const char* name, bool counts = true) {
  if (counts && --steps_left == 0) ::kill(::getpid(), SIGKILL);
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

/// SQLite writes each page of its log after a header of 24 bytes, whose second word is set only for a commit.
bool is_commit(const void* bytes, size_t size) {
  return size == 24 && std::memcmp(static_cast<const char*>(bytes) + 4, "\0\0\0", 4) != 0;
}

/// Nothing is read back from the log or from the copies of the latest exchange.
bool is_state_path(const char* path) {
  return std::strstr(path, "/stdoutdae.") == nullptr && std::strstr(path, "/sched_re") == nullptr &&
         std::strstr(path, "/master_") == nullptr;
}

bool is_state_file(int fd) {
  struct stat status {};
  if (fd <= STDERR_FILENO || ::fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  char link[32];
  char path[1024] = {};
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return ::readlink(link, path, sizeof path - 1) < 0 || is_state_path(path);
}

int note_sync(int fd) {
  struct stat status {};
  if (syncs_fd >= 0 && ::fstat(fd, &status) == 0)
    ::dprintf(syncs_fd, "%lu %ld\n", status.st_ino, status.st_size);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones.
extern "C" {

ssize_t pwrite64(int fd, const void* bytes, size_t size, off64_t at) {
  return step(pwrite64, __func__, is_commit(bytes, size))(fd, bytes, size, at);
}
ssize_t write(int fd, const void* bytes, size_t size) {
  return step(write, __func__, is_state_file(fd))(fd, bytes, size);
}
ssize_t send(int fd, const void* bytes, size_t size, int flags) {
  return step(send, __func__)(fd, bytes, size, flags);
}
int rename(const char* from, const char* to) noexcept {
  return step(rename, __func__, is_state_path(to))(from, to);
}
int renameat(int from_dir, const char* from, int to_dir, const char* to) noexcept {
  return step(renameat, __func__)(from_dir, from, to_dir, to);
}
int renameat2(int from_dir, const char* from, int to_dir, const char* to, unsigned flags) noexcept {
  return step(renameat2, __func__)(from_dir, from, to_dir, to, flags);
}
int fsync(int fd) { return step(fsync, __func__, syncs_fd >= 0)(fd) == 0 ? note_sync(fd) : -1; }
int fdatasync(int fd) { return step(fdatasync, __func__, syncs_fd >= 0)(fd) == 0 ? note_sync(fd) : -1; }
int mkdir(const char* path, mode_t mode) noexcept { return step(mkdir, __func__)(path, mode); }
int symlink(const char* target, const char* path) noexcept { return step(symlink, __func__)(target, path); }
int unlink(const char* path) noexcept { return step(unlink, __func__, is_state_path(path))(path); }
int unlinkat(int dir, const char* path, int flags) noexcept {
  return step(unlinkat, __func__)(dir, path, flags);
}
int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* argv, char* const* environment) {
  return step(posix_spawn, __func__)(pid, path, actions, attributes, argv, environment);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
