#include "sched/policy/forecast.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <queue>

#include "base/text.h"
#include "sched/policy/estimate.h"
#include "sched/policy/guests.h"
#include "sched/policy/rank.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

constexpr std::size_t kTasksPlayed = 256;
constexpr std::size_t kLumps = 32;
constexpr Seconds kUnknownLength{60};

/// One task, or several taken as alike.
struct Lump {
  double tasks = 1;
  double work = 0;  ///< Of each.
  Time deadline = kNever;
};

/// Something that tasks take shares of, first come first served.
class Timeline {
 public:
  /// Returns the end of the last of `tasks` that each take `share` for `length`.
  Seconds take(double share, Seconds length, double tasks = 1) {
    if (share <= 0) return length;
    const double together = std::min(tasks, std::max(std::floor(1 / share + kSlack), 1.0));
    while (!ends_.empty() && used_ + share * together > 1 + kSlack) {
      at_ = ends_.top().first;
      used_ -= ends_.top().second;
      ends_.pop();
    }
    return occupy(share * together, length * tasks / together);
  }

  /// For a task that is running, whether or not there is room.
  Seconds occupy(double share, Seconds length) {
    used_ += share;
    ends_.emplace(at_ + length, share);
    return at_ + length;
  }

 private:
  using End = std::pair<Seconds, double>;
  Seconds at_{};
  double used_ = 0;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
};

struct Outlet {
  const Offer* offer;
  std::optional<double> pace;
  Seconds* busy;
  Seconds* held;
  Timeline* timeline;
};

struct Stream {
  const Queue* queue = nullptr;
  std::vector<Lump> lumps;  ///< The next one last.
  std::vector<Outlet> outlets;
  double* charged = nullptr;
  double standing = 0;
};

void add_lumps(std::vector<Lump>& lumps, std::size_t tasks, double work, Time first_due, Time last_due) {
  const std::size_t count = std::min(tasks, kLumps);
  for (std::size_t index = 1; index <= count; ++index) {
    const double part = static_cast<double>(index) / static_cast<double>(count);
    lumps.push_back({static_cast<double>(tasks) / static_cast<double>(count),
                     std::max(work, 0.0) / static_cast<double>(tasks),
                     first_due + part * (last_due - first_due)});
  }
}

std::vector<Lump> lumps_of(const Queue& queue, std::size_t most_played, bool with_held) {
  std::vector<Lump> lumps;
  double rest = queue.ready_work;
  auto ticket = queue.ready.begin();
  for (; ticket != queue.ready.end() && lumps.size() < most_played; ++ticket) {
    lumps.push_back({1, ticket->entry->work_left(), ticket->deadline});
    rest -= lumps.back().work;
  }
  if (ticket != queue.ready.end()) {
    add_lumps(lumps, queue.ready.size() - lumps.size(), rest, ticket->deadline,
              queue.ready.rbegin()->deadline);
  }
  if (with_held) {
    add_lumps(lumps, queue.downloading + queue.postponed, queue.downloading_work + queue.postponed_work,
              kNever, kNever);
  }
  std::ranges::reverse(lumps);
  return lumps;
}

class Player {
 public:
  Player(const World& world, Side side, std::optional<Seconds> horizon)
      : world_(world), side_(side), horizon_(horizon), cpus_(std::max(cpus_for_cpu_work(world), 1.0)) {}

  Forecast play(Order order) && {
    for (const bool computing : {true, false}) {
      for (const auto& [id, process] : world_.bookings.processes()) {
        if (!process.computes && process.entry->suspended()) continue;
        if (process.side() == side_ && process.computes == computing && !process.released_at)
          add_running(process);
      }
    }
    std::vector<Stream> streams = open_streams();
    while (!streams.empty()) {
      const auto next =
          std::ranges::min_element(streams, {}, [&](const Stream& one) { return turn(one, order); });
      add_lump(*next, next->lumps.back(), order);
      next->lumps.pop_back();
      if (next->lumps.empty()) streams.erase(next);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] double share_of(const Usage& usage) const {
    return std::min(side_ == kGpuSide ? usage.gpus : counted_cpus(usage.cpus) / cpus_, 1.0);
  }

  [[nodiscard]] Seconds within_horizon(Seconds span) const { return std::min(span, horizon_.value_or(span)); }

  [[nodiscard]] std::pair<double, double> turn(const Stream& stream, Order order) const {
    const double due = to_unix(stream.lumps.back().deadline);
    if (order == Order::kByDeadline) return {stream.queue->key.late ? 1 : 0, due};
    if (order == Order::kFewestCardsFirst) return {static_cast<double>(stream.outlets.size()), due};
    const double share = stream.queue->project->share[side_];
    return {share > 0 ? stream.standing + *stream.charged / share : 1e300, due};
  }

  void note_end(ProjectId project, Seconds end, const Lump& lump) {
    Seconds& reach = result_.reach[project];
    reach = std::max(reach, end);
    const Seconds available = lump.deadline - world_.clock.date();
    if (available < Seconds{}) return;  // No order of tasks can save it.
    result_.slack = std::min(result_.slack, available - with_margin(end));
    if (is_in_time(end, available)) return;
    result_.latest_missed = std::max(result_.latest_missed.value_or(lump.deadline), lump.deadline);
    result_.missed[project] += static_cast<std::size_t>(lump.tasks);
  }

  void add_running(const Process& process) {
    const Task& task = process.entry->task;
    const Seconds left = within_horizon(time_left(world_, process).value_or(kUnknownLength));
    const double share = share_of(process.usage);
    Seconds end = left;
    for (const DeviceId place : process.cards.empty() ? std::vector{kCpuId} : process.cards) {
      end = std::max(
          end, process.computes ? places_[place].occupy(share, left) : places_[place].take(share, left));
      result_.busy[place] += left * share;
      result_.held[{task.project, place}] += left * share;
    }
    for (const Limit* limit : process.limits) {
      const auto key = limit_key(*limit, process.place());
      result_.limited[key] += left / limit->most;
      limits_[key].take(1.0 / limit->most, left);
    }
    note_end(task.project, end, {1, 0, process.entry->deadline()});
  }

  std::vector<Stream> open_streams() {
    std::vector<Stream> streams;
    for (const auto& [key, queue] : world_.queues.all()) {
      const bool waiting = !queue.ready.empty() || (horizon_ && queue.downloading + queue.postponed > 0);
      const bool on_this_side =
          side_ == kGpuSide ? !queue.on_cards.empty() : queue.on_cards.empty() && queue.on_cpus;
      if (!waiting || !on_this_side || queue.project->facts.suspended) continue;
      Stream& stream = streams.emplace_back(Stream{&queue, {}, {}, &charged_[key.project]});
      stream.standing = world_.shares.standing(*queue.project, side_);
      for (const Offer* offer : side_ == kGpuSide ? queue.on_cards : std::vector{queue.on_cpus}) {
        stream.outlets.push_back({offer, pace(world_, *offer, key.sized), &result_.busy[offer->place()],
                                  &result_.held[{key.project, offer->place()}], &places_[offer->place()]});
      }
    }
    for (Stream& stream : streams) {
      stream.lumps =
          lumps_of(*stream.queue, std::max(kTasksPlayed / streams.size(), kLumps), horizon_.has_value());
    }
    return streams;
  }

  static Seconds length_on(const Outlet& outlet, const Lump& lump) {
    return outlet.pace ? Seconds{*outlet.pace * lump.work} : kUnknownLength;
  }

  /// As placement does: the first cards to come free, apart from those that are too slow for the deadline.
  std::span<Outlet> choose_outlets(Stream& stream, const Lump& lump, Order order) const {
    const Queue& queue = *stream.queue;
    const bool stays_home = !queue.as_guest.empty() && order != Order::kByDeadline &&
                            !too_slow_at_home(world_, queue, lump.work, lump.deadline);
    const auto key = [&](const Outlet& outlet) {
      const Seconds end = *outlet.busy + length_on(outlet, lump);
      const bool late =
          world_.clock.date() + *outlet.busy + with_margin(length_on(outlet, lump)) > lump.deadline;
      return std::tuple{stays_home && queue.is_guest(*outlet.offer), late,
                        late || lump.tasks > 1 ? end : *outlet.busy, end};
    };
    auto& outlets = stream.outlets;
    std::iter_swap(outlets.begin(), std::ranges::min_element(outlets, {}, key));
    const auto count = std::min(static_cast<std::size_t>(outlets.front().offer->cards()), outlets.size());
    if (count > 1) std::ranges::sort(outlets, {}, key);
    return std::span{outlets}.first(count);
  }

  void add_lump(Stream& stream, const Lump& lump, Order order) {
    const auto team = choose_outlets(stream, lump, order);
    const Offer& offer = *team.front().offer;
    const Seconds each = within_horizon(length_on(team.front(), lump));
    const Seconds all = each * lump.tasks;
    const Seconds load = all * share_of(offer.fit.usage);
    Seconds end{};
    double counted = 1;
    for (const Limit* limit : offer.limits) {
      Seconds& limited = result_.limited[limit_key(*limit, offer.place())];
      const Seconds span = all / limit->most;
      if (horizon_ && span > Seconds{})
        counted = std::min(counted, std::max((*horizon_ - limited) / span, 0.0));
      end =
          std::max(end, limits_[limit_key(*limit, offer.place())].take(1.0 / limit->most, each, lump.tasks));
      limited += span;
    }
    for (const Outlet& outlet : team) {
      end = std::max(end, outlet.timeline->take(share_of(offer.fit.usage), each, lump.tasks));
      *outlet.busy += counted * load;
      *outlet.held += counted * load;
      *stream.charged += charge_rate(*outlet.offer) * all.count();
    }
    note_end(stream.queue->key.project, end, lump);
  }

  const World& world_;
  Side side_;
  std::optional<Seconds> horizon_;
  double cpus_;
  std::map<ProjectId, double> charged_;
  std::map<DeviceId, Timeline> places_;
  std::map<std::pair<const Limit*, DeviceId>, Timeline> limits_;
  Forecast result_;
};

DeadlineForecast forecast_deadlines(const World& world) {
  DeadlineForecast found;
  for (const Side side : {kCpuSide, kGpuSide}) {
    const Forecast usual = forecast(world, side, Order::kByShare);
    found.urgent_until[side] = usual.latest_missed;
    if (side == kGpuSide) found.slack = usual.slack;
    if (!found.urgent_until[side]) continue;
    const Forecast best = forecast(world, side, Order::kByDeadline);
    if (side == kGpuSide) found.slack = best.slack;
    found.at_risk[side] = best.latest_missed.has_value();
    for (const auto& [project, count] : best.missed) found.late[project] += count;
  }
  return found;
}

void tell_of_late_tasks(World& world) {
  const auto& late = world.deadlines.forecast().late;
  if (late.empty() || !world.deadlines.take_turn_to_warn()) return;
  std::vector<std::string> parts;
  for (const auto& [id, count] : late) {
    parts.push_back(fmt::format("{} of {}", count_of(count, "task"), world.catalog.project(id).facts.name));
  }
  world.plan.notify(fmt::format("Deadlines are at risk for {}, even though the earliest now go first.",
                                join(parts, " and ")));
}

}  // namespace

std::pair<const Limit*, DeviceId> limit_key(const Limit& limit, DeviceId place) {
  return {&limit, limit.on_each ? place : kCpuId};
}

Forecast forecast(const World& world, Side side, Order order, std::optional<Seconds> horizon) {
  return Player{world, side, horizon}.play(order);
}

void watch_deadlines(World& world) {
  const bool any_waits = std::ranges::any_of(world.queues.all(), [](const auto& one) {
    return !one.second.ready.empty() && one.second.head().task.deadline;
  });
  const bool any_runs = std::ranges::any_of(world.bookings.processes(), [](const auto& one) {
    return one.second.entry->task.deadline.has_value();
  });
  if (!any_waits && !any_runs) return world.deadlines.clear();
  if (!world.deadlines.holds_for(world.queues.revision())) {
    world.deadlines.set(forecast_deadlines(world), world.queues.revision());
    tell_of_late_tasks(world);
  }
  if (any_waits) world.plan.wake_at(world.deadlines.expiry());
}

}  // namespace stoker::sched::policy
