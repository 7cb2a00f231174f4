#include "client/daemon/log_file.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace stoker::client {
namespace {

constexpr off_t kLargestLogFile = 2 << 20;
constexpr const char* kEventLog = "stdoutdae.txt";
constexpr std::pair<int, const char*> kLogFiles[] = {{STDOUT_FILENO, kEventLog},
                                                     {STDERR_FILENO, "stderrdae.txt"}};

/// One that BOINC's client has left is open to all. A device that the user has linked here is left as it is.
Result<UniqueFd> open_log(const Path& file) {
  auto log = open_file(file, O_WRONLY | O_CREAT | O_APPEND, 0600);
  struct stat status {};
  if (log && ::fstat(log->get(), &status) == 0 && S_ISREG(status.st_mode)) ::fchmod(log->get(), 0600);
  return log;
}

Result<> redirect(int fd, const Path& file) {
  return open_log(file).map(
      [&](const UniqueFd& log) { ::dup3(log.get(), fd, fd > STDERR_FILENO ? O_CLOEXEC : 0); });
}

}  // namespace

Result<> redirect_to_log_files(const Path& data_dir) {
  for (const auto& [fd, name] : kLogFiles) STOKER_TRY(redirect(fd, data_dir / name));
  return {};
}

LogFiles::LogFiles(Path data_dir, bool redirected, Shortages& shortages)
    : data_dir_(std::move(data_dir)), redirected_(redirected), shortages_(shortages) {
  // A shell or a service file may have sent stdout there.
  std::error_code unknown;
  copies_ = !redirected && !std::filesystem::equivalent("/proc/self/fd/1", data_dir_ / kEventLog, unknown);
}

std::function<void(std::string_view line)> LogFiles::listener() {
  return lifeline_.guard([this](std::string_view line) { add(line); });
}

void LogFiles::add(std::string_view line) {
  if (redirected_) {
    for (const auto& [fd, name] : kLogFiles) rotate(fd, name);
  }
  if (!copies_) return;
  // What cannot be written is still on stdout.
  if (!copy_) copy_ = open_log(data_dir_ / kEventLog).value_or(UniqueFd{});
  if (!copy_) return;
  rotate(copy_.get(), kEventLog);
  (void)write_all(copy_, line, {});
}

void LogFiles::rotate(int fd, std::string_view name) {
  struct stat status {};
  if (waiting_ || ::fstat(fd, &status) != 0 || status.st_size <= kLargestLogFile) return;
  const Path file = data_dir_ / name;
  Result<> done = path_exists(file) ? move_path(file, Path{file}.replace_extension("old")) : Result<>{};
  if (done) done = redirect(fd, file);
  if (done) return;
  waiting_ = true;  // Set first, since the notice is a line of the log too.
  shortages_.wait(done.error(), lifeline_.guard([this] { waiting_ = false; }));
}

}  // namespace stoker::client
