#include "client/host/cgroup.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::client {
namespace {

/// Version 1 writes "no limit" as the largest multiple of a page.
constexpr std::int64_t kNoMemoryLimitFrom = std::int64_t{1} << 62;

bool lists(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, ','), word) > 0;
}

Path unescaped(std::string_view field) {
  return replace_all(replace_all(field, "\\040", " "), "\\134", "\\");
}

/// The group of this process for `controller`, which is empty for version 2.
std::optional<Path> own_group(std::string_view memberships, std::string_view controller) {
  for (const std::string_view line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && lists(fields[1], controller))
      return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return std::nullopt;
}

/// The folders of that group and of those above it, as far as they are mounted.
std::vector<Path> group_folders(const Path& root, std::string_view controller) {
  const auto group = own_group(read_file(root / "proc/self/cgroup").value_or(""), controller);
  const std::string mounts = group ? read_file(root / "proc/self/mountinfo").value_or("") : "";
  std::vector<Path> folders;
  for (const std::string_view line : split(mounts, '\n')) {
    // See proc(5). The type, the source and the options come last.
    const auto fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !lists(fields.back(), controller))
      continue;
    const Path below = group->lexically_relative(unescaped(fields[3]));
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / unescaped(fields[4]).relative_path());
    for (const Path& part : below) folders.push_back(folders.back() / part);
  }
  return folders;
}

std::string setting(const Path& file) { return std::string{trim(read_file(file).value_or(""))}; }

void note_quota(std::string_view quota, std::string_view period, CgroupLimits& limits) {
  const double time = parse_real(quota).value_or(0);
  const double every = parse_real(period).value_or(0);
  if (time > 0 && every > 0) limits.cpus = std::min(limits.cpus.value_or(time / every), time / every);
}

void note_memory_limit(const Path& file, CgroupLimits& limits) {
  const Bytes most{parse_integer(setting(file)).value_or(0)};
  if (most.count > 0 && most.count < kNoMemoryLimitFrom)
    limits.memory = std::min(limits.memory.value_or(most), most);
}

}  // namespace

CgroupLimits read_cgroup_limits(const Path& root) {
  CgroupLimits limits;
  for (const Path& folder : group_folders(root, "")) {
    const std::string quota = setting(folder / "cpu.max");
    note_quota(split(quota, ' ').front(), split(quota, ' ').back(), limits);
    note_memory_limit(folder / "memory.max", limits);
    note_memory_limit(folder / "memory.high", limits);
  }
  for (const Path& folder : group_folders(root, "cpu"))
    note_quota(setting(folder / "cpu.cfs_quota_us"), setting(folder / "cpu.cfs_period_us"), limits);
  for (const Path& folder : group_folders(root, "memory"))
    note_memory_limit(folder / "memory.limit_in_bytes", limits);
  return limits;
}

}  // namespace stoker::client
