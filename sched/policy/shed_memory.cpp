// When tasks hold more main memory than the owner allows, some give way: where that loses little if they can,
// and in the end whatever it loses. What one held is then its need, so it does not come back to do the same.
//
// A task with unsaved work is only halted while the limit may rise again, as it does when the owner leaves.
// Stopping it each time would keep one that never checkpoints from ever getting done.
#include <fmt/format.h>

#include <tuple>

#include "sched/policy/main_memory.h"
#include "sched/policy/orders.h"
#include "sched/policy/pauses.h"
#include "sched/policy/rank.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

/// Half as long again as apps usually take from one checkpoint to the next.
constexpr Seconds kWaitForCheckpoint{90};
/// For the owner to raise the limit.
constexpr Seconds kRestWhenTooLarge{3600};

using Processes = std::vector<const Process*>;

Bytes measured(const Process& process) { return process.use.held.value_or(Bytes{}); }

class Shedding {
 public:
  explicit Shedding(World& world)
      : world_(world),
        limit_(world.host.memory),
        most_(most_memory(world.host)),
        why_(fmt::format("tasks may now use only {} of main memory", to_string(limit_))) {
    for (const auto& [id, process] : world.bookings.processes()) {
      if (leaves_anyway(process)) continue;
      held_ += process.memory_held();
      measured_ += measured(process);
      if (!process.in_transit()) staying_.push_back(&process);
      // Without a deadline there is no other host to take the task over, so this one is its only chance.
      if (too_large(process) && !process.entry->task.deadline && lone_ == nullptr) lone_ = &process;
    }
  }

  void run() {
    if (measured_ > limit_) {
      const Instant due = world_.memory_excess.note() + kWaitForCheckpoint;
      out_of_patience_ = world_.now() >= due;
      if (!out_of_patience_) world_.plan.wake_at(due);
    } else {
      world_.memory_excess.end();
    }
    stop_those_that_lose_little();
    if (out_of_patience_) stop_those_with_least_to_lose();
    halt_the_rest();
  }

 private:
  [[nodiscard]] bool too_large(const Process& process) const { return measured(process) > most_; }
  [[nodiscard]] bool urgent(const Process& process) const {
    return tier_of(world_, *process.entry, process.side()) == Tier::kUrgent;
  }

  /// Parked tasks are the first to go, in give_up_parked(). One that is too large again is about to fail.
  [[nodiscard]] bool leaves_anyway(const Process& process) const {
    return process.phase == Phase::kStopping || process.phase == Phase::kFinished ||
           process.phase == Phase::kParked || process.in_grace(world_.now()) ||
           (too_large(process) && is_on_last_try(*process.entry));
  }

  [[nodiscard]] bool goes_on_alone(const Process& process) const { return &process == lone_; }

  [[nodiscard]] bool is_left_in_memory(const Process& process) const {
    return world_.rules.leave_in_memory == true && process.cpu_work && most_ > limit_ && measured_ <= most_;
  }

  /// While only guesses exceed the limit, that is not worth any work.
  [[nodiscard]] bool is_cheap_to_stop(const Process& process) const {
    if (goes_on_alone(process) || is_left_in_memory(process)) return false;
    if (measured_ <= limit_) return process.works() && process.just_checkpointed(world_.now());
    return loses_little(world_, process) || saves_when_stopped(world_, process);
  }

  template <class Key>
  [[nodiscard]] Processes in_order(const Key& key) const {
    Processes sorted = staying_;
    std::ranges::stable_sort(sorted, {}, [&](const Process* one) { return key(*one); });
    return sorted;
  }

  void stop_those_that_lose_little() {
    const auto order = in_order([this](const Process& one) {
      return std::tuple{measured(one) <= limit_, one.works(), one.side(), urgent(one),
                        -one.memory_held().count};
    });
    // What will have to go in any case, or sooner than a card's task, is waited for.
    Bytes awaited;
    Bytes on_cpus;
    const Bytes slight{held_.count / std::max(std::ssize(order), std::ptrdiff_t{1}) / 4};
    for (const Process* process : order) {
      const Bytes own = process->memory_held();
      const bool spared =
          process->side() == kGpuSide && process->works() && !out_of_patience_ && measured_ > limit_;
      if (held_ - awaited - (spared ? on_cpus : Bytes{}) <= limit_) return;
      if (own > slight && is_cheap_to_stop(*process)) {
        turn_out(*process);
      } else if (measured(*process) > limit_ && !goes_on_alone(*process)) {
        awaited += own;
      } else if (process->side() == kCpuSide) {
        on_cpus += own;
      }
    }
  }

  /// The task that has come furthest stays, so that something always gets done.
  void stop_those_with_least_to_lose() {
    const auto order = in_order([this](const Process& one) {
      return std::tuple{!too_large(one), urgent(one), one.unsaved_work(world_.now())};
    });
    const Bytes slight{measured_.count / std::max(std::ssize(order), std::ptrdiff_t{1}) / 4};
    for (const Process* process : order) {
      if (measured_ > most_ && measured(*process) > slight && !goes_on_alone(*process)) turn_out(*process);
    }
  }

  void halt_the_rest() {
    const auto order = in_order([this](const Process& one) {
      return std::tuple{one.entry->suspended(), one.use.halted, one.side() == kCpuSide, !urgent(one),
                        -one.unsaved_work(world_.now())};
    });
    Bytes at_work;
    for (const Process* process : order) {
      const bool fits = at_work + measured(*process) <= limit_;
      if (fits) at_work += measured(*process);
      if (goes_on_alone(*process)) tell_of_lone_task(*process);
      const bool halts = !fits && !goes_on_alone(*process) && process->phase != Phase::kStandby &&
                         (process->use.halted || out_of_patience_ || is_left_in_memory(*process));
      world_.bookings.memory_use(*process).halted = halts;
      if (halts && process->works()) suspend(world_, *process, why_);
    }
  }

  void turn_out(const Process& process) {
    const Task& task = process.entry->task;
    Outgrowth outgrowth{.need = process.use.peak};
    if (too_large(process) && !task.deadline) outgrowth.need = limit_;
    if (too_large(process) && task.deadline) {
      outgrowth.too_large_at = task.checkpoint.run_time;
      outgrowth.next_try = world_.now() + kRestWhenTooLarge;
      world_.plan.notify(fmt::format("{} It waits for {}, and fails if it then needs as much again.",
                                     about_too_large(process), to_string(kRestWhenTooLarge)));
    }
    world_.queues.note_outgrowth(task.id, outgrowth);
    held_ -= process.memory_held();
    measured_ -= measured(process);
    std::erase(staying_, &process);
    stop(world_, process, why_);
  }

  void tell_of_lone_task(const Process& process) {
    if (world_.memory_excess.take_turn_to_tell())
      world_.plan.notify(about_too_large(process) + " It goes on, and other tasks give way to it.");
  }

  [[nodiscard]] std::string about_too_large(const Process& process) const {
    return fmt::format(
        "Task {} holds {} of main memory, but ram_max_used_busy_pct and ram_max_used_idle_pct allow at most "
        "{}.",
        process.entry->task.name, to_string(measured(process)), to_string(most_));
  }

  World& world_;
  Bytes limit_;
  Bytes most_;
  std::string why_;
  Processes staying_;
  const Process* lone_ = nullptr;  ///< Goes on although it is too large.
  Bytes held_;                     ///< With what is booked for those that have yet to be measured.
  Bytes measured_;                 ///< Without.
  bool out_of_patience_ = false;
};

}  // namespace

void shed_memory(World& world) {
  for (const auto& [key, queue] : world.queues.all()) {
    if (key.outgrown_class == 0 || queue.ready.empty()) continue;
    if (const Instant due = queue.head().outgrowth.next_try; due > world.now()) world.plan.wake_at(due);
  }
  if (world.host.memory > Bytes{} && world.bookings.memory() > world.host.memory)
    return Shedding{world}.run();
  world.memory_excess.end();
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.use.halted) world.bookings.memory_use(process).halted = false;
  }
}

}  // namespace stoker::sched::policy
