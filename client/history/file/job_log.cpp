#include "client/history/file/job_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace stoker::client::history {
namespace {

std::string job_line(const Ended& ended) {
  const EndedTask& task = ended.task;
  std::string name = task.label.name;  // Readers split the line at spaces.
  std::ranges::replace_if(
      name, [](unsigned char c) { return c <= ' '; }, '_');
  return fmt::format("{:.0f} ue {:f} ct {:f} fe {:.0f} nm {} et {:f} es {}\n", to_unix(ended.at),
                     task.job->estimate.count(), task.outcome.cpu_time.count(), task.job->fpops, name,
                     task.outcome.run_time.count(), task.outcome.exit_status);
}

Result<> append_lines(const Path& path, std::string_view lines) {
  const auto file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  STOKER_TRY(file);
  const off_t size = ::lseek(file->get(), 0, SEEK_END);
  Result<> written = write_all(*file, lines, path);
  // A full disk must not leave half a line.
  if (!written && ::ftruncate(file->get(), size) != 0) return fail_errno("cut back", path.native());
  return written;
}

}  // namespace

Result<> append_to_job_logs(const Path& data_dir, std::span<const Ended> tasks) {
  std::map<std::string, std::string> by_project;
  for (const Ended& ended : tasks) {
    if (ended.task.job) by_project[ended.task.job->project_folder] += job_line(ended);
  }
  Result<> all;
  for (const auto& [folder, lines] : by_project) {
    if (Result<> one = append_lines(data_dir / fmt::format("job_log_{}.txt", folder), lines); !one) all = one;
  }
  return all;
}

}  // namespace stoker::client::history
