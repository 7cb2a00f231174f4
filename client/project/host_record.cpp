#include "client/project/host_record.h"

#include <sys/stat.h>

#include <cmath>
#include <ctime>

#include "base/digest.h"

namespace stoker::client::remote {
namespace {

constexpr Seconds kAveragedOver = std::chrono::days{10};
constexpr Seconds kBetweenMeasures = std::chrono::minutes{5};

void blend(double& average, bool value, Seconds span) {
  average += (1 - std::exp(-span / kAveragedOver)) * ((value ? 1 : 0) - average);
}

/// Of these two clocks only the first runs while the machine sleeps, and neither follows the date.
Seconds asleep_since_boot() {
  const auto read = [](clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return Seconds{std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}};
  };
  return read(CLOCK_BOOTTIME) - read(CLOCK_MONOTONIC);
}

void count_as_off(protocol::TimeStats& stats, Seconds off) {
  // A gap of weeks between two starts is more likely a clock being set.
  if (off > Seconds{1} && off < std::chrono::weeks{2}) blend(stats.on, false, off);
}

/// Nothing if a shortage has cut the walk short.
std::optional<std::map<std::string, Bytes>> measure_folders(const Path& data_dir) {
  namespace fs = std::filesystem;
  std::map<std::string, Bytes> used;
  std::string project;
  std::error_code error;
  for (fs::recursive_directory_iterator entry{data_dir, fs::directory_options::skip_permission_denied, error},
       end;
       !error && entry != end; entry.increment(error)) {
    if (entry.depth() <= 1)
      project = entry->path().parent_path() == data_dir / "projects" ? entry->path().filename() : "";
    struct stat status {};
    if (::lstat(entry->path().c_str(), &status) == 0) used[project] += Bytes{status.st_blocks * 512};
  }
  if (shortage_of(error.value()) != Shortage::kNone) return std::nullopt;
  return used;
}

}  // namespace

HostRecord::HostRecord(Loop& loop, RecordStore& records, const RemoteSettings& settings, Path data_dir)
    : loop_(loop),
      settings_(settings),
      data_dir_(std::move(data_dir)),
      table_(records, "", "host"),
      updated_(loop.uptime()),
      asleep_(asleep_since_boot()),
      hourly_(loop, [this] { update(); }) {}

Result<> HostRecord::load() {
  const auto stored = table_.load();
  STOKER_TRY(stored);
  const Time now = loop_.now();
  stored_ = stored->empty() ? Stored{random_hex(), {.started = now, .first_started = now, .now = now}}
                            : stored->front();
  protocol::TimeStats& stats = stored_.stats;
  count_as_off(stats, now - stats.now);
  stats.previous_uptime = stored_.session.value_or(stats.now - stats.started);
  stored_.session = Seconds{};
  stats.started = now;
  stats.session_active = stats.session_gpu_active = {};
  update();
  measure_disk();
  return {};
}

protocol::HostInfo HostRecord::info() const {
  protocol::HostInfo info = settings_.host;
  const DiskUsage usage = disk();
  info.cpid = stored_.cpid;
  info.disk_total = usage.total;
  info.disk_free = usage.free;
  return info;
}

void HostRecord::renew_identity() {
  stored_.cpid = random_hex();
  update();
  on_new_identity();
}

void HostRecord::set_venue(std::string venue) {
  stored_.venue = std::move(venue);
  update();
}

void HostRecord::set_activity(bool cpus, bool gpus) {
  if (cpus == cpus_allowed_ && gpus == gpus_allowed_) return;
  update();
  cpus_allowed_ = cpus;
  gpus_allowed_ = gpus;
}

const protocol::TimeStats& HostRecord::update() {
  protocol::TimeStats& stats = stored_.stats;
  const Seconds on = loop_.uptime() - std::exchange(updated_, loop_.uptime());
  const Seconds asleep = asleep_since_boot();
  count_as_off(stats, asleep - std::exchange(asleep_, asleep));
  stats.now = loop_.now();
  stored_.session = stored_.session.value_or(Seconds{}) + on;
  blend(stats.on, true, on);
  blend(stats.active, cpus_allowed_, on);
  blend(stats.gpu_active, gpus_allowed_, on);
  blend(stats.active_and_online, cpus_allowed_ && settings_.network_allowed, on);
  stats.total += on;
  for (Seconds* sum : {&stats.total_active, &stats.session_active}) *sum += cpus_allowed_ ? on : Seconds{};
  for (Seconds* sum : {&stats.total_gpu_active, &stats.session_gpu_active})
    *sum += gpus_allowed_ ? on : Seconds{};
  table_.put("", stored_);
  hourly_.start(std::chrono::hours{1});
  return stats;
}

DiskUsage HostRecord::disk() const {
  std::error_code error;
  const auto space = std::filesystem::space(data_dir_, error);
  DiskUsage usage;
  if (!error)
    usage = {{static_cast<std::int64_t>(space.capacity)}, {static_cast<std::int64_t>(space.available)}};
  for (const auto& [folder, size] : used_) usage.used += size;
  const Bytes by_fraction{std::llround(static_cast<double>(usage.total.count) * settings_.disk_fraction)};
  usage.allowed =
      std::max(Bytes{}, std::min(by_fraction, usage.used + usage.free - settings_.disk_left_free));
  if (settings_.disk_limit > Bytes{}) usage.allowed = std::min(usage.allowed, settings_.disk_limit);
  return usage;
}

Bytes HostRecord::disk_used_by(const std::string& project_folder) const {
  const auto found = used_.find(project_folder);
  return found == used_.end() ? Bytes{} : found->second;
}

void HostRecord::measure_disk() {
  if (loop_.uptime() < next_measure_) return;
  next_measure_ = loop_.uptime() + kBetweenMeasures;
  loop_.in_background([folder = data_dir_] { return measure_folders(folder); },
                      lifeline_.guard([this](auto used) {
                        if (used) used_ = std::move(*used);
                      }));
}

}  // namespace stoker::client::remote
