#include "sched/state/statistics.h"

#include <fmt/format.h>

#include <cmath>

namespace stoker::sched::policy {
namespace {

constexpr double kNewWeight = 0.25;
constexpr int kMostStandbyFailures = 3;
constexpr Seconds kRestFromStandby{600};

/// A larger task is believed at once, and a smaller one by half.
Bytes after_peak(Bytes known, Bytes peak) {
  return std::max(peak, Bytes{known.count - (known - peak).count / 2});
}

}  // namespace

void Statistics::note_run_time(const Process& process, Seconds run_time) {
  const double sample = (run_time + process.stretch).count() / process.slowdown / process.entry->size();
  if (sample <= 0 || !std::isfinite(sample)) return;
  const bool sized = process.entry->queue->key.sized;
  Pace& known = versions_[process.version].paces[process.place()];
  if (known.mean == 0 || known.sized != sized) known = {sample, sample};
  known = {std::lerp(known.mean, sample, kNewWeight), std::min(sample, known.shortest * 1.05), process.peak,
           sized};
}

void Statistics::note_gate(const Process& process, Instant now) {
  VersionStatistics& known = versions_[process.version];
  known.stands_by = true;
  if (process.at_gate) return;
  if (process.phase == Phase::kStandby) known.standby_failures = 0;
  // A slow start is believed at once, and a quick one little by little.
  const Seconds took = now - process.spawned;
  known.startup = std::max(took, 0.8 * known.startup + 0.2 * took);
}

void Statistics::note_standby_failure(VersionId id, Instant now) {
  VersionStatistics& known = versions_[id];
  if (++known.standby_failures >= kMostStandbyFailures) known.no_standby_until = now + kRestFromStandby;
}

void Statistics::note_video_memory(VersionId id, Bytes held, bool settled) {
  VersionStatistics& known = versions_[id];
  known.gpu_ram = std::max(known.gpu_ram, held);
  known.gpu_ram_settled = known.gpu_ram_settled || (settled && held > Bytes{});
}

void Statistics::infer_video_memory(VersionId id, Bytes held) {
  Bytes& most = versions_[id].gpu_ram_inferred;
  most = std::max(most, held);
}

bool Statistics::note_memory(const Process& process, Bytes held) {
  Bytes& most = versions_[process.version].memory[memory_class(process.entry->task.memory)];
  return std::exchange(most, std::max(most, held)) < held;
}

void Statistics::note_peaks(const Process& process, Bytes memory) {
  VersionStatistics& known = versions_[process.version];
  if (memory > Bytes{}) {
    Bytes& most = known.memory[memory_class(process.entry->task.memory)];
    most = after_peak(most, memory);
  }
  if (process.use.video_peak == Bytes{}) return;
  known.gpu_ram = after_peak(known.gpu_ram, process.use.video_peak);
  known.gpu_ram_settled = true;
}

std::optional<Bytes> Statistics::memory(VersionId id, const Task& task) const {
  const auto& known = of(id).memory;
  const auto found = known.find(memory_class(task.memory));
  return found != known.end() ? std::optional{found->second} : std::nullopt;
}

const VersionStatistics& Statistics::of(VersionId id) const {
  static const VersionStatistics none;
  const auto found = versions_.find(id);
  return found != versions_.end() ? found->second : none;
}

std::optional<Pace> Statistics::pace(VersionId id, DeviceId place, double peak, bool sized) const {
  const std::map<DeviceId, Pace>& paces = of(id).paces;
  if (const auto here = paces.find(place); here != paces.end() && here->second.sized == sized)
    return here->second;
  for (const auto& [other, known] : paces) {
    const double ratio = known.peak / peak;
    if (known.sized == sized) return Pace{known.mean * ratio, known.shortest * ratio};
  }
  return std::nullopt;
}

bool Statistics::any_stands_by() const {
  return std::ranges::any_of(versions_, [](const auto& one) { return one.second.stands_by; });
}

std::set<VersionId> Statistics::versions() const {
  std::set<VersionId> ids;
  for (const auto& [id, known] : versions_) ids.insert(id);
  return ids;
}

std::string Statistics::to_text() const {
  std::string text;
  for (const auto& [id, known] : versions_) {
    for (const auto& [place, one] : known.paces) {
      text += fmt::format("pace {} {} {} {} {} {:d}\n", raw(id), raw(place), one.mean, one.shortest, one.peak,
                          one.sized);
    }
    for (const auto& [declared, held] : known.memory)
      text += fmt::format("memory {} {} {}\n", raw(id), declared, held.count);
    text += fmt::format("habits {} {:d} {} {} {} {:d}\n", raw(id), known.stands_by, known.startup.count(),
                        known.cpus, known.gpu_ram.count, known.gpu_ram_settled);
  }
  return text;
}

void Statistics::load(const StoredLine& line) {
  const std::vector<double>& n = line.numbers;
  if (line.kind == "pace" && n.size() >= 5 && n[0] >= 0 && n[0] <= UINT32_MAX && n[1] > 0 && n[3] > 0) {
    const DeviceId place{static_cast<std::uint32_t>(n[0])};
    versions_[VersionId{line.id}].paces[place] = {n[1], n[2], n[3], n[4] != 0};
  } else if (line.kind == "habits" && n.size() >= 4 && n[3] >= 0 && n[3] < 1e15) {
    VersionStatistics& known = versions_[VersionId{line.id}];
    known.stands_by = n[0] != 0;
    known.startup = Seconds{n[1]};
    known.cpus = n[2];
    known.gpu_ram = Bytes{static_cast<std::int64_t>(n[3])};
    known.gpu_ram_settled = n.size() > 4 && n[4] != 0;
  } else if (line.kind == "memory" && n.size() >= 2 && n[0] >= 0 && n[0] < 1e15 && n[1] > 0 && n[1] < 1e15) {
    versions_[VersionId{line.id}].memory[static_cast<std::int64_t>(n[0])] =
        Bytes{static_cast<std::int64_t>(n[1])};
  }
}

}  // namespace stoker::sched::policy
