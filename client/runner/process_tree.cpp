#include "client/runner/process_tree.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/files.h"
#include "base/text.h"

namespace stoker::client {
namespace {

Seconds cpu_time_in(const Path& process) {
  // The name may hold spaces and brackets. What follows it begins with field 3 of proc(5).
  const std::string stat = read_file(process / "stat").value_or("");
  const auto fields = split(trim(std::string_view{stat}.substr(stat.rfind(')') + 1)), ' ');
  const auto field = [&](std::size_t number) {
    return number - 3 < fields.size() ? parse_integer(fields[number - 3]).value_or(0) : 0;
  };
  const auto ticks = static_cast<double>(field(14) + field(15) + field(16) + field(17));
  return Seconds{ticks / static_cast<double>(::sysconf(_SC_CLK_TCK))};
}

Bytes kib_after(std::string_view text, std::string_view key) {
  return {1024 * parse_integer(trim(between(text, key, "kB").value_or(""))).value_or(0)};
}

dev_t file_system_of(const Path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_dev : 0;
}

/// What the files in its /dev/shm take, if that is a tmpfs of its own. After a chroot it may be any folder.
Bytes own_shared_memory(const Path& process) {
  const Path folder = process / "root/dev/shm";
  const dev_t own = file_system_of(folder);
  struct statfs use {};
  if (own == file_system_of("/dev/shm") || own == file_system_of(folder.parent_path()) ||
      ::statfs(folder.c_str(), &use) != 0 || use.f_type != TMPFS_MAGIC)
    return {};
  return {static_cast<std::int64_t>(use.f_blocks - use.f_bfree) * use.f_bsize};
}

/// `shares` is its smaps_rollup.
TreeMemory memory_in(const Path& process, std::string_view shares) {
  if (shares.find("\nPss:") != std::string::npos)
    return {kib_after(shares, "\nPss:"), kib_after(shares, "\nSwapPss:")};
  // Kernels before 4.14 lack that file, and a process may close it to others.
  const std::string status = read_file(process / "status").value_or("");
  return {kib_after(status, "\nVmRSS:"), kib_after(status, "\nVmSwap:")};
}

}  // namespace

std::vector<int> process_tree(int root_pid) {
  std::vector<int> pids{root_pid};
  for (std::size_t next = 0; next < pids.size(); ++next) {
    for (const int child : children_of(pids[next])) pids.push_back(child);
  }
  return pids;
}

Seconds cpu_time_of_tree(int root_pid) {
  Seconds sum{};
  for (const int pid : process_tree(root_pid)) sum += cpu_time_in(fmt::format("/proc/{}", pid));
  return sum;
}

TreeMemory memory_of_tree(int root_pid) {
  TreeMemory sum;
  Bytes in_files;
  Bytes mapped;
  for (const int pid : process_tree(root_pid)) {
    const Path process = fmt::format("/proc/{}", pid);
    const std::string shares = read_file(process / "smaps_rollup").value_or("");
    const TreeMemory own = memory_in(process, shares);
    sum.resident += own.resident;
    sum.swapped += own.swapped;
    mapped += kib_after(shares, "\nPss_Shmem:");
    in_files = std::max(in_files, own_shared_memory(process));
  }
  if (in_files > mapped) sum.resident += in_files - mapped;
  return sum;
}

std::vector<int> children_of(int pid) {
  std::vector<int> children;
  for (const Path& thread : list_folder(fmt::format("/proc/{}/task", pid))) {
    const std::string list = read_file(thread / "children").value_or("");
    for (const std::string_view word : split(list, ' ')) {
      if (const auto child = parse_integer(word)) children.push_back(static_cast<int>(*child));
    }
  }
  return children;
}

bool survives_signal(int pid, int signal) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  const auto is_in = [&](std::string_view field) {
    const std::string_view digits = between(status, field, "\n").value_or("0");
    std::uint64_t mask = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), mask, 16);
    return ((mask >> (signal - 1)) & 1) != 0;
  };
  return is_in("\nSigCgt:") || is_in("\nSigIgn:");
}

std::vector<int> ancestors_of(int pid) {
  std::vector<int> ancestors;
  while (pid > 1) {
    const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
    pid = static_cast<int>(parse_integer(between(status, "\nPPid:", "\n").value_or("")).value_or(0));
    if (pid > 0) ancestors.push_back(pid);
  }
  return ancestors;
}

}  // namespace stoker::client
