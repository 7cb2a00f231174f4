#include "client/runner/stderr_limit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

namespace stoker::client {
namespace {

constexpr Bytes kKeptAtEachEnd = mib(1);

/// The file's size, if it is over the limit. Holes, which an app leaves that does not append, cost nothing.
std::optional<off_t> excessive_size(const UniqueFd& file) {
  struct stat status {};
  ::fstat(file.get(), &status);
  if (std::min<off_t>(status.st_size, status.st_blocks * 512) <= kLargestStderr.count) return std::nullopt;
  return status.st_size;
}

bool cut_out_middle(const UniqueFd& file) {
  const auto size = excessive_size(file);
  std::string end(kKeptAtEachEnd.count, '\0');
  if (!size || ::pread(file.get(), end.data(), end.size(), *size - std::ssize(end)) != std::ssize(end))
    return false;
  end.insert(0, fmt::format("\nstoker: this file passed {}, and its middle was cut out here\n",
                            to_string(kLargestStderr)));
  // In this order, whoever reads the end of the file meanwhile finds the app's last words.
  return ::pwrite(file.get(), end.data(), end.size(), kKeptAtEachEnd.count) == std::ssize(end) &&
         ::ftruncate(file.get(), kKeptAtEachEnd.count + std::ssize(end)) == 0;
}

}  // namespace

void limit_stderr(Loop& loop, const Path& file) {
  auto opened = open_regular(file, O_RDWR);
  if (!opened || !excessive_size(*opened)) return;
  // The worker gets the open file, since the name may be another task's by the time it runs.
  loop.in_background([own = std::make_shared<UniqueFd>(std::move(*opened))] { return cut_out_middle(*own); },
                     [](bool /*cut*/) {});
}

}  // namespace stoker::client
