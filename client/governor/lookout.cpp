#include "client/governor/lookout.h"

#include <utility>

namespace stoker::client {
namespace {

constexpr Seconds kUsualRound{10};
/// While tasks run, the owner is kept waiting for as long as this.
constexpr Seconds kQuickRound{3};
/// Where no one is logged in at a seat.
constexpr Seconds kSlowRound{60};

}  // namespace

Lookout::Round::Round(Loop& loop, std::function<void()> ask)
    : timer(loop, [this, ask = std::move(ask)] {
        asking = true;
        ask();
      }) {}

void Lookout::Round::set_wanted(bool now_wanted) {
  if (std::exchange(wanted, now_wanted) == now_wanted) return;
  answered = false;
  timer.stop();
  if (wanted && !asking) timer.start();
}

Lookout::Lookout(Loop& loop, std::unique_ptr<Senses> senses, std::function<std::vector<int>()> task_pids,
                 std::function<void()> seen)
    : senses_(std::move(senses)),
      task_pids_(std::move(task_pids)),
      seen_(std::move(seen)),
      input_(loop, [this] { ask_input(); }),
      battery_(loop, [this] { ask_battery(); }),
      programs_(loop, [this] { ask_programs(); }),
      cpu_(loop, [this] { ask_cpu_times(); }) {}

void Lookout::set_interests(Interests interests) {
  if (interests.programs != interests_.programs) programs_.set_wanted(false);
  interests_ = std::move(interests);
  input_.set_wanted(interests_.input);
  battery_.set_wanted(interests_.battery);
  programs_.set_wanted(!interests_.programs.empty());
  cpu_.set_wanted(interests_.cpu_load);
  if (!input_.wanted) surroundings_.input.reset();
  if (!battery_.wanted) surroundings_.on_battery = false;
  if (!programs_.wanted) surroundings_.programs.clear();
  if (cpu_.wanted) return;
  surroundings_.cpu_load = 0;
  cpu_times_.reset();
}

bool Lookout::unsure() const {
  const auto open = [](const Round& round) { return round.wanted && !round.answered; };
  return open(input_) || open(battery_) || open(programs_);
}

bool Lookout::take(Round& round, std::optional<Seconds> next) {
  round.asking = false;
  round.answered = round.wanted;
  if (round.wanted && next) round.timer.start(*next);
  return round.wanted;
}

void Lookout::ask_input() {
  senses_->ask_input([this](IdleTime answer) {
    if (!take(input_, !answer.idle ? kSlowRound : task_pids_().empty() ? kUsualRound : kQuickRound)) return;
    surroundings_.input = std::move(answer);
    seen_();
  });
}

void Lookout::ask_battery() {
  senses_->ask_battery([this](std::optional<bool> on_battery) {
    if (!take(battery_, on_battery ? std::optional{kUsualRound} : std::nullopt)) return;
    surroundings_.on_battery = on_battery.value_or(false);
    seen_();
  });
}

void Lookout::ask_programs() {
  senses_->ask_programs(interests_.programs,
                        [this, asked = interests_.programs](std::vector<std::string> running) {
                          const Seconds next = task_pids_().empty() ? kUsualRound : kQuickRound;
                          if (!take(programs_, asked == interests_.programs ? next : Seconds{})) return;
                          surroundings_.programs = std::move(running);
                          seen_();
                        });
}

void Lookout::ask_cpu_times() {
  senses_->ask_cpu_times(task_pids_(), [this](CpuTimes now) {
    if (!take(cpu_, kUsualRound)) return;
    const auto before = std::exchange(cpu_times_, now);
    if (!before || now.all <= before->all) return;
    const double load = (now.others - before->others) / (now.all - before->all);
    // More than there is means that the time of a task which has ended is no longer counted as ours.
    if (load <= 1.05) surroundings_.cpu_load = 100 * load;
    seen_();
  });
}

}  // namespace stoker::client
