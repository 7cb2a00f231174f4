#include "client/governor/governor.h"

#include <algorithm>

#include "client/governor/mode_store.h"
#include "client/governor/suspensions.h"
#include "client/loop/lifeline.h"

namespace stoker::client {
namespace {

using sched::Pause;

/// The date can jump, as when the machine wakes, and timers do not follow it.
constexpr Seconds kLongestTrust{60};
/// As long as BOINC Manager's snooze.
constexpr Seconds kBriefPause = std::chrono::hours{1};
constexpr std::array kActivities{Activity::kTasks, Activity::kGpus, Activity::kNetwork};
constexpr std::array<std::string_view, 3> kActivityNames{"Computing", "GPU computing", "Network use"};

std::string by_hand(bool draining, std::optional<Time> until) {
  return fmt::format("you have {} it{}", draining ? "drained" : "paused",
                     until ? " until " + to_string(*until) : "");
}

std::string by_hand(const UserPause& pause) {
  return by_hand(pause.draining, pause.end ? std::optional{pause.end->date()} : std::nullopt);
}

bool is_brief(SuspendReason reason, const ModeState& mode) {
  if (reason == SuspendReason::kUser)
    return mode.until && mode.left <= kBriefPause && mode.lasting != Mode::kNever;
  return reason == SuspendReason::kInUse || reason == SuspendReason::kCpuLoad ||
         reason == SuspendReason::kStartDelay;
}

Pause::Manner manner_of(bool draining) { return draining ? Pause::Manner::kDrain : Pause::Manner::kStop; }

}  // namespace

struct Governor::State {
  State(Governor& owner, Loop& event_loop, Store& store, Engine& own_engine, Loader loader, Log event_log,
        std::unique_ptr<HostSensors> sensors)
      : governor(owner),
        loop(event_loop),
        engine(own_engine),
        load(std::move(loader)),
        log(std::move(event_log)),
        whole(engine.host()),
        modes(loop, store),
        monitor(
            loop, std::move(sensors), [this] { return task_pids(); }, [this] { review(); }),
        timer(loop, [this] { review(); }) {}

  [[nodiscard]] std::vector<int> task_pids() const {
    std::vector<int> pids;
    for (const TaskId id : engine.active_tasks()) pids.push_back(engine.status(id)->pid);
    return pids;
  }

  [[nodiscard]] ModeState mode(Activity activity) const { return modes.mode(activity); }

  [[nodiscard]] std::optional<Expiry> after(Seconds duration) const {
    return duration > Seconds{} ? std::optional{Expiry{loop.moment(), duration}} : std::nullopt;
  }

  Result<> review_after(Result<> stored) {
    review();
    if (stored) return {};
    return fail("that holds only until Stoker restarts: {}", stored.error().message);
  }

  void reload_after(const Error& shortage) {
    if (std::exchange(reload_due, true)) return;
    engine.shortages().wait(shortage, lifeline.guard([this] {
      reload_due = false;
      governor.reload();
    }));
  }

  /// Works out what holds now, and tells the scheduler.
  void review() {
    const auto next_end = modes.expire();
    const bool stopped = mode(Activity::kTasks).now == Mode::kNever;
    monitor.watch(to_watch(settings, mode(Activity::kTasks).now == Mode::kAuto,
                           mode(Activity::kGpus).now == Mode::kAuto && !stopped));
    Suspensions preferred = by_preferences(settings, monitor.host_state(), week_time(loop.now()));
    add_start_delay(settings, loop.uptime() - started, preferred);
    if (governor.traffic) add_quota(settings, governor.traffic, preferred);
    apply_limits(preferred.in_use);
    note_input_source();
    const bool changed = note_suspensions({preferred.tasks, preferred.gpus, preferred.network});
    const bool paused = apply_pauses();
    set_timer(preferred.changes_in, next_end);
    if ((changed || paused) && governor.on_change) governor.on_change();
  }

  void set_timer(std::optional<Seconds> wait, std::optional<Seconds> next_end) {
    if (next_end) wait = std::min(wait.value_or(*next_end), *next_end);
    timer.stop();
    if (wait) timer.start(std::clamp(*wait, Seconds{0.05}, kLongestTrust));
  }

  void apply_limits(bool in_use) {
    engine.set_cpu_duty(settings.preferences.limits(in_use).cpu_time_pct / 100);
    sched::Host part = settings.usable_part(whole, in_use);
    const bool same = part.cpus == engine.host().cpus && part.memory == engine.host().memory &&
                      part.most_memory == engine.host().most_memory;
    if (std::exchange(host_is_new, false) || !same) engine.set_host(std::move(part));
  }

  void note_input_source() {
    const auto& input = monitor.host_state().input;
    if (!input || std::exchange(input_source, input->source) == input->source) return;
    if (input->idle) return log.info("Idle time comes from {}", input->source);
    log.info("There is no source of idle time, so the computer counts as not in use");
  }

  bool note_suspensions(const std::array<std::optional<Suspension>, 3>& by_preference) {
    bool changed = false;
    for (const Activity activity : kActivities) {
      const ModeState state = mode(activity);
      auto now = state.now == Mode::kAuto ? by_preference.at(raw(activity)) : std::nullopt;
      if (state.now == Mode::kNever) now = {SuspendReason::kUser, by_hand(state.draining, state.until)};
      if (std::exchange(suspensions.at(raw(activity)), now) == now) continue;
      changed = true;
      log.info("{} {}", kActivityNames.at(raw(activity)), now ? "is suspended: " + now->text : "resumes");
    }
    return changed;
  }

  [[nodiscard]] std::optional<Pause> pause_of(Activity activity) const {
    const auto& suspension = suspensions.at(raw(activity));
    if (!suspension) return std::nullopt;
    Pause pause{manner_of(mode(activity).draining),
                fmt::format("{}computing is suspended, because {}", activity == Activity::kGpus ? "GPU " : "",
                            suspension->text),
                is_brief(suspension->reason, mode(activity))};
    // A burst of load is soon over, and a GPU task would lose its work to each.
    if (suspension->reason == SuspendReason::kCpuLoad) pause.manner = Pause::Manner::kHalt;
    // Tasks that outlived the last daemon have been through it.
    if (suspension->reason == SuspendReason::kStartDelay) pause.manner = Pause::Manner::kHold;
    return pause;
  }

  bool apply_pauses() {
    sched::Pauses now{pause_of(Activity::kTasks), pause_of(Activity::kGpus)};
    if (!now.all && settings.shortage)
      now.all = {Pause::Manner::kHold, "Stoker has yet to read its settings"};
    if (!now.all && monitor.unsure())
      now.all = {Pause::Manner::kHold, "Stoker is checking whether it may compute"};
    for (const auto& [card, pause] : modes.cards()) {
      now.cards[card] = {manner_of(pause.draining), "the card takes no work, because " + by_hand(pause),
                         pause.end && pause.end->left(loop.uptime()) <= kBriefPause};
    }
    if (now == pauses) return false;
    pauses = now;
    engine.scheduler().set_pauses(std::move(now));
    engine.reconsider();
    return true;
  }

  /// Apps that use libstoker then checkpoint at their next safe point.
  void hasten_checkpoints(const std::function<bool(const std::vector<coproc::DeviceId>&)>& on) {
    for (const TaskId id : engine.active_tasks()) {
      if (on(engine.status(id)->cards)) engine.request_checkpoint(id);
    }
  }

  Result<> set_card_pause(coproc::DeviceId card, std::optional<UserPause> pause) {
    const auto device = std::ranges::find(engine.devices(), card, &coproc::Device::id);
    const bool known = device != engine.devices().end();
    if (!known && pause) return fail("there is no card {}", to_string(card));
    if (known) log.info("{}: {}", label(*device), pause ? by_hand(*pause) : "you have resumed it");
    return review_after(modes.set_card(card, pause));
  }

  Governor& governor;
  Loop& loop;
  Engine& engine;
  Loader load;
  Log log;
  sched::Host whole;
  bool host_is_new = true;
  Instant started = loop.uptime();
  Settings settings;
  bool loaded = false;
  bool reload_due = false;
  ModeStore modes;
  HostMonitor monitor;
  Timer timer;
  std::array<std::optional<Suspension>, 3> suspensions;
  sched::Pauses pauses;
  std::optional<std::string> input_source;
  Lifeline lifeline;
};

Governor::Governor(Loop& loop, Store& store, Engine& engine, Loader load, Log log)
    : Governor(loop, store, engine, std::move(load), std::move(log),
               system_sensors(loop, engine.shortages())) {}

Governor::Governor(Loop& loop, Store& store, Engine& engine, Loader load, Log log,
                   std::unique_ptr<HostSensors> sensors)
    : state_(std::make_unique<State>(*this, loop, store, engine, std::move(load), std::move(log),
                                     std::move(sensors))) {}

Governor::~Governor() = default;

void Governor::set_host(sched::Host whole) {
  state_->whole = std::move(whole);
  state_->host_is_new = true;
  if (state_->loaded) state_->review();
}

void Governor::reload() {
  State& state = *state_;
  const bool first = !std::exchange(state.loaded, true);
  if (first) {
    if (const Result<> read = state.modes.load(); !read) state.log.notice("{}", read.error().message);
  }
  Settings fresh = state.load(state.settings);
  if (fresh.shortage) {
    state.reload_after(*fresh.shortage);
    if (!first) return;
    fresh.mistakes.clear();
  }
  state.settings = std::move(fresh);
  for (const Diagnostic& mistake : state.settings.mistakes) state.log.notice("{}", to_string(mistake));
  state.engine.scheduler().set_rules(state.settings.rules);
  state.engine.reconsider();
  state.review();
  if (on_settings) on_settings();
}

const Settings& Governor::settings() const { return state_->settings; }

ModeState Governor::mode(Activity activity) const { return state_->mode(activity); }

Result<> Governor::set_mode(Activity activity, Mode mode, Seconds duration) {
  return state_->review_after(state_->modes.set_mode(activity, mode, false, state_->after(duration)));
}

Result<> Governor::drain(Activity activity, Seconds duration) {
  if (activity == Activity::kNetwork) return set_mode(activity, Mode::kNever, duration);
  state_->hasten_checkpoints(
      [&](const auto& cards) { return activity == Activity::kTasks || !cards.empty(); });
  return state_->review_after(state_->modes.set_mode(activity, Mode::kNever, true, state_->after(duration)));
}

Result<> Governor::restore_mode(Activity activity) {
  return state_->review_after(state_->modes.restore_mode(activity));
}

Result<> Governor::pause_card(coproc::DeviceId card, Seconds duration) {
  return state_->set_card_pause(card, UserPause{false, state_->after(duration)});
}

Result<> Governor::drain_card(coproc::DeviceId card, Seconds duration) {
  state_->hasten_checkpoints([&](const auto& cards) { return std::ranges::count(cards, card) > 0; });
  return state_->set_card_pause(card, UserPause{true, state_->after(duration)});
}

Result<> Governor::resume_card(coproc::DeviceId card) { return state_->set_card_pause(card, std::nullopt); }

std::vector<LostWork> Governor::cost_of_pause(std::optional<coproc::DeviceId> card) const {
  std::vector<LostWork> lost;
  for (auto& [task, run_time] : state_->engine.scheduler().cost_of_stop(card, state_->loop.moment())) {
    lost.push_back({std::move(task), run_time});
  }
  return lost;
}

std::optional<Suspension> Governor::suspension(Activity activity) const {
  const auto& own = state_->suspensions.at(raw(activity));
  return !own && activity == Activity::kGpus ? state_->suspensions.at(raw(Activity::kTasks)) : own;
}

std::optional<CardPause> Governor::card_pause(coproc::DeviceId card) const {
  const auto pause = state_->engine.scheduler().pause_of(card);
  if (!pause) return std::nullopt;
  const auto computes_there = [&](TaskId id) {
    const TaskStatus task = *state_->engine.status(id);
    return task.phase == TaskStatus::Phase::kRunning && std::ranges::count(task.cards, card) > 0;
  };
  return CardPause{pause->why, state_->pauses.cards.contains(card),
                   pause->manner == Pause::Manner::kDrain &&
                       std::ranges::any_of(state_->engine.active_tasks(), computes_there)};
}

std::optional<IdleTime> Governor::idle_time() const { return state_->monitor.host_state().input; }

}  // namespace stoker::client
