#include "sched/policy/estimate.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace stoker::sched::policy {
namespace {

constexpr double kNewWeight = 0.25;
/// Below this, progress says more about start-up than about speed.
constexpr double kTellingFraction = 0.02;

double share_or_one(double share) { return share > 0 ? share : 1; }

std::optional<Pace> measured_pace(const World& world, VersionId version, DeviceId place, double peak,
                                  bool sized) {
  const auto& paces = world.experience.paces;
  std::optional<Pace> scaled;
  for (auto one = paces.lower_bound({version, DeviceId{}}); one != paces.end() && one->first.first == version;
       ++one) {
    const Pace& known = one->second;
    if (known.sized != sized) continue;
    if (one->first.second == place) return known;
    const double ratio = known.peak / peak;
    if (!scaled) scaled = Pace{known.mean * ratio, known.shortest * ratio};
  }
  return scaled;
}

const Offer* offer_in_use(const World& world, const Process& process) {
  const auto version = world.versions.find(process.version);
  if (version == world.versions.end()) return nullptr;
  const auto offer = std::ranges::find(version->second.offers, process.place(), &Offer::place);
  return offer != version->second.offers.end() && !offer->refusal ? &*offer : nullptr;
}

std::optional<Seconds> left_by_progress(const Process& process, Time now) {
  const double done = std::min(process.progress.fraction_done, 1.0);
  if (done < kTellingFraction || process.progress.run_time <= Seconds{}) return std::nullopt;
  return std::max(process.progress.run_time / done - process.run_time(now), Seconds{});
}

void read_line(std::string_view kind, std::span<const double> n, Experience& experience) {
  const auto id = static_cast<std::int64_t>(n[0]);
  if (kind == "pace" && n.size() >= 6 && n[1] >= 0 && n[1] <= UINT32_MAX && n[2] > 0 && n[4] > 0) {
    experience.paces[{VersionId{id}, DeviceId{static_cast<std::uint32_t>(n[1])}}] = {n[2], n[3], n[4],
                                                                                     n[5] != 0};
  } else if (kind == "habits" && n.size() >= 5 && n[4] >= 0 && n[4] < 1e15) {
    experience.habits[VersionId{id}] = {n[1] != 0, Seconds{n[2]}, n[3],
                                        Bytes{static_cast<std::int64_t>(n[4])}};
  } else if (kind == "used" && n.size() >= 3) {
    experience.used[ProjectId{id}] = {n[1], n[2]};
  }
}

}  // namespace

std::optional<double> pace(const World& world, const Offer& offer, bool sized) {
  if (const auto known = measured_pace(world, offer.version->facts.id, offer.place(), offer.peak, sized)) {
    return known->mean / share_or_one(offer.share());
  }
  return sized ? std::optional{offer.first_pace} : std::nullopt;
}

std::optional<Seconds> duration(const World& world, const Entry& entry, const Offer& offer) {
  const auto each = pace(world, offer, entry.lane->key.sized);
  return each ? std::optional{Seconds{*each * entry.work_left()}} : std::nullopt;
}

std::optional<Seconds> time_left(const World& world, const Process& process) {
  if (process.phase == Phase::kReleased) return Seconds{};
  const auto by_progress = left_by_progress(process, world.now());
  const Offer* offer = offer_in_use(world, process);
  const auto each = offer != nullptr ? pace(world, *offer, process.entry->lane->key.sized) : std::nullopt;
  if (!each) return by_progress;
  const Seconds whole{*each * process.entry->size()};
  const Seconds run = process.run_time(world.now());
  // A task that overruns without a word is taken to be nine tenths done.
  if (!by_progress) return std::max(whole - run, run / 9);
  const double done = std::min(process.progress.fraction_done, 1.0);
  const double trust = std::sqrt(done);
  return trust * *by_progress + (1 - trust) * (1 - done) * whole;
}

std::optional<Seconds> shortest_run(const World& world, const Process& process) {
  const auto known =
      measured_pace(world, process.version, process.place(), process.peak, process.entry->lane->key.sized);
  if (!known) return std::nullopt;
  return Seconds{known->shortest * process.entry->size() / share_or_one(process.share())};
}

Seconds least_time_left(const World& world, const Process& process) {
  if (const auto by_progress = left_by_progress(process, world.now())) return 0.8 * *by_progress;
  const Seconds shortest = shortest_run(world, process).value_or(Seconds{});
  return std::max(0.9 * shortest - process.run_time(world.now()), Seconds{});
}

std::optional<Seconds> time_limit(const World& world, const Entry& entry,
                                  std::span<const Offer* const> team) {
  if (!entry.task.fpops_bound) return std::nullopt;
  double slowest = 0;
  for (const Offer* offer : team) {
    // What is learnt only ever loosens the bound: a run of quick tasks must not kill a slow one.
    const double learnt = entry.lane->key.sized ? pace(world, *offer, true).value_or(0) : 0;
    slowest = std::max({slowest, offer->bound_pace, learnt});
  }
  return Seconds{*entry.task.fpops_bound * slowest};
}

void learn_pace(World& world, const Process& process, Seconds run_time) {
  const double sample = run_time.count() * share_or_one(process.share()) / process.entry->size();
  if (sample <= 0 || !std::isfinite(sample)) return;
  const bool sized = process.entry->lane->key.sized;
  Pace& known = world.experience.paces[{process.version, process.place()}];
  if (known.mean == 0 || known.sized != sized) known = {sample, sample};
  known = {std::lerp(known.mean, sample, kNewWeight), std::min(sample, known.shortest * 1.05), process.peak,
           sized};
}

void learn_cpu_use(World& world, Process& process) {
  const Seconds run = process.progress.run_time - process.first.run_time;
  const Seconds cpu = process.progress.cpu_time - process.first.cpu_time;
  if (process.cpu_work || run < Seconds{10} || cpu <= Seconds{}) return;
  world.experience.habits[process.version].cpus = process.cpus = cpu / run;
}

std::string to_text(const Experience& experience) {
  std::string text;
  for (const auto& [key, known] : experience.paces) {
    text += fmt::format("pace {} {} {} {} {} {:d}\n", raw(key.first), raw(key.second), known.mean,
                        known.shortest, known.peak, known.sized);
  }
  for (const auto& [version, habits] : experience.habits) {
    text += fmt::format("habits {} {:d} {} {} {}\n", raw(version), habits.stands_by, habits.startup.count(),
                        habits.cpus, habits.gpu_ram.count);
  }
  for (const auto& [project, used] : experience.used) {
    text += fmt::format("used {} {} {}\n", raw(project), used[kCpuSide], used[kGpuSide]);
  }
  return text;
}

void read_text(std::string_view text, Experience& experience) {
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    std::vector<double> numbers;
    for (std::size_t index = 1; index < words.size(); ++index) {
      if (const auto number = parse_real(words[index])) numbers.push_back(*number);
    }
    if (words.size() > 1 && numbers.size() + 1 == words.size() && std::abs(numbers[0]) < 1e15) {
      read_line(words[0], numbers, experience);
    }
  }
}

}  // namespace stoker::sched::policy
