// A task's process, as the scheduler has booked it. Only Bookings changes one.
#pragma once

#include <algorithm>

#include "sched/state/headway.h"
#include "sched/state/queues.h"

namespace stoker::sched::policy {

enum class Phase {
  kStandby,
  kRunning,
  kSuspended,
  kParking,  ///< It keeps its share of its cards until its memory has left them.
  kParked,
  kRestoring,          ///< It has that share again.
  kReleased,           ///< It is done with its cards, and computes on a CPU.
  kReleasedSuspended,  ///< The same, but halted.
  kStopping,
  kFinished,  ///< It only has to exit.
};

/// Most tasks exit within moments of releasing their cards. For this long, one is taken to be among them.
constexpr Seconds kReleaseGrace{2};

/// A task that hardly computes takes none.
[[nodiscard]] constexpr double counted_cpus(double cpus) { return cpus > 0.05 ? cpus : 0; }

/// What is known about parking one process.
struct Parking {
  /// The last time that it could not be restored.
  struct NoRoom {
    Instant at;
    Bytes free;
    std::string why;      ///< If the card was not the cause.
    int neighbours = 0;   ///< Our other processes on its cards.
    int times_alone = 0;  ///< In a row, without any.
    Instant since;        ///< The first time.
  };

  Bytes size;              ///< Of its video memory on each card, once the driver has told it.
  Bytes booked;            ///< Of main memory, beyond its own.
  bool off_cards = false;  ///< It is no resident. That lasts while it is being stopped.
  bool inherited = false;  ///< From an earlier client.
  bool restored = false;
  Instant since;  ///< When it left its cards.
  std::string refusal;
  std::optional<NoRoom> no_room;
};

/// What is known about one process's memory.
struct MemoryUse {
  Bytes stated;               ///< By its plan class.
  std::optional<Bytes> held;  ///< Of main memory, when last measured.
  Bytes peak;
  bool settled = false;  ///< It has run for a while, and has been seen not to grow.
  bool halted = false;   ///< It may not go on until the limit rises, or other tasks leave.
  Bytes video_peak;      ///< As the driver has told it.
};

struct Process {
  const Entry* entry = nullptr;
  VersionId version{};
  Phase phase = Phase::kRunning;
  std::vector<DeviceId> cards;
  Usage usage;
  bool computes = false;  ///< Whether it takes its share of cards and CPUs. A stopping task still does.
  bool cpu_work = false;  ///< Also true on an OpenCL CPU device.
  double cpus = 0;        ///< Measured, for a GPU task that has run a while.
  Bytes memory;           ///< Booked: the most that it has held, or is expected to.
  MemoryUse use;
  double peak = 0;
  double rate = 0;  ///< What its project is charged each second.
  std::vector<const Limit*> limits;

  std::optional<Tuned> tuned;           ///< As its offer now has it.
  int mps_percent = 0;                  ///< As it was started.
  std::optional<Sharing> most_crowded;  ///< Unless tuning has only ever given it a card to itself.
  bool reshared = false;                ///< Its share has changed, so its card may be overbooked for a while.
  double slowdown = 1;                  ///< As in Offer.
  Seconds stretch{};  ///< What its run time would be more, had it had that slowdown all along.
  Seconds cpu_time_at_start{};

  int pid = 0;
  bool adopted = false;
  bool at_gate = false;
  bool draining = false;  ///< Being suspended by the user stops it only at a checkpoint.
  Instant spawned;
  Instant since;  ///< When it began to compute.
  Progress first;
  Progress progress;
  Instant progress_at;
  Headway headway;
  bool run_time_known = true;  ///< False from its adoption to its first report.
  std::optional<Instant> checkpoint_at;
  std::string stop_reason;
  Parking parking;

  std::optional<Instant> released_at;  ///< Finishing releases the cards too.
  std::optional<Seconds> run_time_at_release;
  bool failure_counted = false;

  Instant active_at;  ///< Its last sign of life.
  Progress when_active;
  bool hung = false;

  [[nodiscard]] TaskId id() const { return entry->task.id; }
  [[nodiscard]] Side side() const { return cards.empty() ? kCpuSide : kGpuSide; }
  [[nodiscard]] DeviceId place() const { return cards.empty() ? kCpuId : cards.front(); }
  [[nodiscard]] bool is_on(DeviceId card) const { return std::ranges::find(cards, card) != cards.end(); }
  [[nodiscard]] double share() const { return std::min(usage.gpus, 1.0); }
  [[nodiscard]] Tenancy tenancy() const {
    return {share(), tuned ? std::optional{version} : std::nullopt, mps_percent > 0};
  }
  [[nodiscard]] bool runs_as_tuned() const { return tuned && tuned->sharing.mps_percent == mps_percent; }

  [[nodiscard]] Bytes memory_held() const { return use.held.value_or(memory); }

  [[nodiscard]] bool resides_on(DeviceId card) const { return is_on(card) && !parking.off_cards; }
  [[nodiscard]] bool in_transit() const { return phase == Phase::kParking || phase == Phase::kRestoring; }

  /// It is done with its cards, but has work left.
  [[nodiscard]] bool released() const {
    return phase == Phase::kReleased || phase == Phase::kReleasedSuspended;
  }
  [[nodiscard]] bool in_grace(Instant now) const { return released() && now < *released_at + kReleaseGrace; }
  /// Whether its run time grows.
  [[nodiscard]] bool works() const { return (computes && !in_transit()) || phase == Phase::kReleased; }
  [[nodiscard]] Seconds run_time(Instant now) const {
    return progress.run_time + (works() ? std::max(now - progress_at, Seconds{}) : Seconds{});
  }
  /// Its run time as it would be with the card to itself.
  [[nodiscard]] Seconds worked(Instant now) const { return (run_time(now) + stretch) / slowdown; }
  /// What a Stop would throw away, unless the app makes a checkpoint on its way out.
  [[nodiscard]] Seconds unsaved_work(Instant now) const {
    return run_time(now) - entry->task.checkpoint.run_time;
  }
  [[nodiscard]] bool just_checkpointed(Instant now) const {
    return checkpoint_at && now - *checkpoint_at <= Seconds{2};
  }
};

}  // namespace stoker::sched::policy
