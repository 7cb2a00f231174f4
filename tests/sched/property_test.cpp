// Random hosts, rules and queues, checked after every event against sums kept here. A seed names each world.
#include <algorithm>
#include <cmath>
#include <random>

#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

struct Kind {
  AppVersion version;
  Bytes memory;
  int limit = 0;
  std::optional<DeviceId> excluded;
  bool gate = false;
  std::optional<Seconds> due;
};

class RandomWorld {
 public:
  explicit RandomWorld(unsigned seed)
      : random_(seed), cards_(make_cards()), cpus_(pick({2, 4, 8})), rig_(cards_, cpus_, kMemory) {
    Rules rules{.hung_after = {}};
    for (int count = pick({2, 3, 5}); count > 0; --count) add_kind(rules);
    rig_.scheduler.set_rules(rules);
  }

  /// With `refill`, each task that ends is replaced, so the first ones run only if nothing starves them.
  void run(int events, bool refill) {
    for (const Kind& kind : kinds_) add_task(kind, 3);
    const std::size_t first_tasks = rig_.tasks.size();
    for (int event = 0; event < events && !testing::Test::HasFailure(); ++event) {
      for (rig_.step(); rig_.plan.wants_readings; rig_.step()) rig_.scheduler.set_readings({}, rig_.moment());
      check_nothing_is_overcommitted();
      check_no_card_idles();
      const bool all_started =
          rig_.since.size() >= first_tasks &&
          raw(std::next(rig_.since.begin(), static_cast<std::ptrdiff_t>(first_tasks) - 1)->first) ==
              static_cast<std::int64_t>(first_tasks);
      if (rig_.live.empty() || (refill && all_started)) break;
      happen(refill);
    }
    for (std::int64_t id = 1; id <= static_cast<std::int64_t>(first_tasks); ++id) {
      const bool started = rig_.since.contains(TaskId{id});
      EXPECT_TRUE(started || !can_ever_run(kind_of(TaskId{id}))) << rig_.why(rig_.tasks.at(TaskId{id}).name);
    }
  }

 private:
  static constexpr Bytes kMemory = gib(16);

  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  std::vector<Device> make_cards() {
    std::vector<Device> cards;
    for (std::uint32_t id = pick({1U, 2U, 3U, 5U}); id > 0; --id) {
      Device& card = cards.emplace_back(gpu(DeviceId{id}, pick({4, 8, 24}), pick({2, 10, 40})));
      card.compute_capability = {pick({6, 8}), 0};
      if (random_() % 6 == 0) card.compute_mode = coproc::ComputeMode::kExclusiveProcess;
    }
    return cards;
  }

  void add_kind(Rules& rules) {
    PlanClass plan_class = cuda(pick({0.25, 0.5, 1.0, 1.0, 2.0}), pick({0, 1, 3, 7}), pick({0.05, 0.1}));
    plan_class.min_nvidia_compcap = pick({0, 0, 700});
    if (random_() % 4 == 0) plan_class = threads(pick({1, 1, 2}));
    const std::string name = fmt::format("app{}", kinds_.size());
    Kind kind{rig_.app(name, plan_class, pick({kP, kQ, kLocal})), gib(pick({0, 1, 1, 6})),
              pick({0, 0, 1, 2})};
    kind.gate = random_() % 2 == 0;
    if (kind.version.project != kLocal && random_() % 3 == 0) kind.due = pick({2, 12}) * kHour;
    if (random_() % 3 == 0) kind.excluded = cards_[random_() % cards_.size()].id;
    if (kind.limit > 0) rules.limits.push_back({{"", name}, kind.limit});
    if (kind.excluded) rules.exclusions.push_back({{.id = kind.excluded}, {"", name}});
    kinds_.push_back(kind);
  }

  void add_task(const Kind& kind, int count) { rig_.add(kind.version, count, {}, kind.due, kind.memory); }

  [[nodiscard]] const Kind& kind_of(TaskId id) const { return kinds_.at(raw(rig_.tasks.at(id).app) - 1); }

  static bool allows(const Kind& kind, const Device& card) {
    const PlanClass& c = kind.version.plan_class;
    return c.api != Api::kNone && kind.excluded != card.id && mib(c.gpu_ram_used_mb) <= card.memory &&
           100 * card.compute_capability->major >= c.min_nvidia_compcap;
  }

  [[nodiscard]] bool can_ever_run(const Kind& kind) const {
    const auto able = std::ranges::count_if(cards_, [&](const Device& card) { return allows(kind, card); });
    return kind.version.plan_class.api == Api::kNone ||
           static_cast<double>(able) >= kind.version.plan_class.ngpus;
  }

  [[nodiscard]] bool computes(TaskId id) const {
    return !rig_.live.at(id).standby && !rig_.done_with_cards.contains(id) && !rig_.halted.contains(id);
  }

  [[nodiscard]] std::vector<TaskId> residents(const Device& card) const {
    std::vector<TaskId> found;
    for (const auto& [id, start] : rig_.live) {
      if (std::ranges::count(start.cards, card.id, &AssignedCard::card) > 0) found.push_back(id);
    }
    return found;
  }

  [[nodiscard]] Bytes memory_in_use() const {
    Bytes memory;
    for (const auto& [id, start] : rig_.live) memory += kind_of(id).memory;
    return memory;
  }

  [[nodiscard]] int running(const Kind& kind) const {
    return static_cast<int>(std::ranges::count_if(
        rig_.live, [&](const auto& one) { return computes(one.first) && &kind_of(one.first) == &kind; }));
  }

  void check_nothing_is_overcommitted() const {
    for (const Device& card : cards_) {
      double share = 0;
      Bytes memory;
      for (const TaskId id : residents(card)) {
        const PlanClass& plan_class = kind_of(id).version.plan_class;
        EXPECT_TRUE(allows(kind_of(id), card));
        EXPECT_EQ(rig_.live.at(id).cards.size(), std::ceil(plan_class.ngpus));
        share += computes(id) ? std::min(plan_class.ngpus, 1.0) : 0;
        memory += mib(plan_class.gpu_ram_used_mb);
      }
      EXPECT_LE(share, 1);
      EXPECT_LE(memory, card.memory);
      EXPECT_TRUE(card.compute_mode == coproc::ComputeMode::kDefault || residents(card).size() <= 1);
    }
    double cpus = 0;
    for (const TaskId id : rig_.on(std::nullopt)) cpus += computes(id) ? rig_.live.at(id).usage.cpus : 0;
    EXPECT_LE(cpus, cpus_);
    EXPECT_LE(memory_in_use(), kMemory);
    for (const Kind& kind : kinds_) EXPECT_TRUE(kind.limit == 0 || running(kind) <= kind.limit);
  }

  /// A card may stay empty for a task that needs several, for main memory that is being gathered for a
  /// pressing task or is owed to a neglected CPU task, or because it is too slow for a deadline.
  void check_no_card_idles() {
    const auto waits = [&](const auto& one) { return !rig_.since.contains(one.first); };
    for (const Device& card : cards_) {
      if (!residents(card).empty()) continue;
      for (const auto& one : rig_.tasks) {
        const Kind& kind = kind_of(one.first);
        if (!waits(one) || !allows(kind, card) || kind.version.plan_class.ngpus > 1) continue;
        if ((kind.limit > 0 && running(kind) >= kind.limit) || memory_in_use() + kind.memory > kMemory)
          continue;
        const bool excused = std::ranges::any_of(rig_.tasks, [&](const auto& other) {
          const Kind& its = kind_of(other.first);
          const bool waiting = !rig_.live.contains(other.first) && !ended_.contains(other.first);
          const bool short_of_memory =
              memory_in_use() + its.memory > kMemory && (its.due || rig_.now - began_ > kHour);
          const bool owed = its.version.plan_class.api == Api::kNone && rig_.now - began_ > 6 * kHour &&
                            memory_in_use() + its.memory + kind.memory > kMemory;
          return waiting &&
                 ((its.version.plan_class.ngpus > 1 && allows(its, card)) || short_of_memory || owed);
        });
        const bool too_slow = kind.due && rig_.why(one.second.name).find("would take") != std::string::npos;
        ASSERT_TRUE(excused || too_slow) << rig_.why(card.name);
      }
    }
  }

  void happen(bool refill) {
    rig_.now += Seconds{pick({1, 60, 900})};
    const auto one = std::next(rig_.live.begin(), static_cast<std::ptrdiff_t>(random_() % rig_.live.size()));
    const TaskId id = one->first;
    const Kind& kind = kind_of(id);
    if (one->second.standby || rig_.halted.contains(id)) return;
    const int event = rig_.done_with_cards.contains(id) ? 0 : pick({0, 0, 0, 0, 1, 2, 3, 4});
    if (event == 1 && kind.gate) rig_.scheduler.task_reached_gate(id, rig_.moment());
    if (event == 2) rig_.checkpoint(id, 0.3);
    if (event == 3) rig_.release(id);
    if (event == 4) rig_.finish(id);
    if (event != 0) return;
    rig_.end(id);
    ended_.insert(id);
    if (refill) add_task(kind, 1);
  }

  std::mt19937 random_;
  std::vector<Device> cards_;
  int cpus_;
  Rig rig_;
  Instant began_ = rig_.now;
  std::vector<Kind> kinds_;
  std::set<TaskId> ended_;
};

void run_worlds(bool refill) {
  const char* asked = std::getenv("STOKER_PROPERTY_WORLDS");
  const unsigned worlds = asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : (refill ? 15 : 100);
  for (unsigned seed = 1; seed <= worlds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomWorld{seed}.run(refill ? 1500 : 2000, refill);
  }
}

/// Tasks declare one size and grow to another, and some never checkpoint.
void run_growing_tasks(unsigned seed) {
  constexpr Bytes kLimit = gib(16);
  constexpr Seconds kTick{30};
  std::mt19937 random{seed};
  Rig rig{{gpu(kA)}, 6, kLimit};
  rig.scheduler.set_rules({.leave_in_memory = random() % 2 == 0, .hung_after = {}});
  for (const char* name : {"a", "b", "c"}) {
    const AppVersion version =
        rig.app(name, random() % 3 == 0 ? cuda(0.5) : threads(1), random() % 2 == 0 ? kP : kQ);
    rig.add(version, 4, {}, 30 * kDay, gib(static_cast<double>(random() % 20)));
  }
  std::map<TaskId, Seconds> done;
  std::map<TaskId, Seconds> saved;
  std::size_t finished = 0;
  Seconds over{};
  for (int tick = 0; tick < 1500 && finished < rig.tasks.size(); ++tick) {
    rig.step();
    rig.now += kTick;
    Bytes held;
    for (const auto& [id, task] : rig.tasks) {
      if (!rig.live.contains(id)) done[id] = saved[id];
      if (!rig.live.contains(id)) continue;
      if (!rig.halted.contains(id)) done[id] += kTick;
      const Bytes size = gib(std::min(done[id] / Seconds{600}, 1.0) *
                             static_cast<double>(1 + (seed * 7 + raw(id) * 5) % 15));
      held += size;
      rig.scheduler.task_progressed(id, {done[id]}, rig.moment());
      rig.scheduler.task_measured(id, size);
      if (raw(task.app) != 1 && tick % 5 == 0)
        rig.scheduler.task_checkpointed(id, {saved[id] = done[id]}, rig.moment());
      if (done[id] < Seconds{1200}) continue;
      rig.end(id);
      ++finished;
      held -= size;
    }
    over = held > kLimit ? over + kTick : Seconds{};
    ASSERT_LE(over, Seconds{300});
  }
  EXPECT_EQ(finished, rig.tasks.size());
  EXPECT_LE(rig.stops.size(), 2 * rig.tasks.size());
}

TEST(Properties, TasksThatGrowAllGetDoneWithinTheLimit) {
  for (unsigned seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    run_growing_tasks(seed);
  }
}

TEST(Properties, HoldWhileAQueueIsWorkedOff) { run_worlds(false); }
TEST(Properties, HoldUnderAnEndlessStreamAndNothingStarves) { run_worlds(true); }

}  // namespace
}  // namespace stoker::sched
