#include "client/daemon/log_file.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace stoker::client {
namespace {

constexpr off_t kLargestLogFile = 2 << 20;
constexpr std::pair<int, const char*> kLogFiles[] = {{STDOUT_FILENO, "stdoutdae.txt"},
                                                     {STDERR_FILENO, "stderrdae.txt"}};

Result<> redirect(int fd, const Path& file) {
  return open_file(file, O_WRONLY | O_CREAT | O_APPEND).map([&](const UniqueFd& log) {
    ::dup2(log.get(), fd);
  });
}

}  // namespace

Result<> redirect_to_log_files(const Path& data_dir) {
  for (const auto& [fd, name] : kLogFiles) STOKER_TRY(redirect(fd, data_dir / name));
  return {};
}

void rotate_log_files(const Path& data_dir) {
  for (const auto& [fd, name] : kLogFiles) {
    struct stat status {};
    if (::fstat(fd, &status) != 0 || status.st_size <= kLargestLogFile) continue;
    // If either step fails, the lines go on into the old file, and the next line brings another try.
    (void)move_path(data_dir / name, (data_dir / name).replace_extension("old"));
    (void)redirect(fd, data_dir / name);
  }
}

}  // namespace stoker::client
