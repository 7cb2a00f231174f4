#include "client/engine/dispatcher.h"

#include <algorithm>

namespace stoker::client {
namespace {

template <class Value, class Hook>
void pass_on(const Value& value, Value& last, const Hook& hook) {
  if (value == last) return;
  last = value;
  if (hook) hook(value);
}

}  // namespace

Dispatcher::Dispatcher(const RunContext& context, Runs& runs, Recovery& recovery, Log log)
    : context_(context),
      runs_(runs),
      recovery_(recovery),
      log_(std::move(log)),
      next_turn_(context.loop, [this] { decide(); }),
      next_look_(context.loop, [this] { decide(); }) {}

void Dispatcher::begin() {
  if (stage_ == Stage::kBefore) stage_ = Stage::kDeciding;
  reconsider();
}

void Dispatcher::reconsider() {
  if (!next_turn_.pending()) next_turn_.start();
}

void Dispatcher::stop() {
  stage_ = Stage::kStopping;
  // Apps that a crashed client left must stop too, even if the cards are not known yet.
  recovery_.recover(Recovery::Aim::kStop);
  for (const TaskId id : runs_.ids()) runs_.stop(id, true);
  context_.launcher.dismiss_idle_workers();
}

void Dispatcher::decide() {
  if (stage_ == Stage::kBefore) return;
  recovery_.recover(stage_ == Stage::kStopping ? Recovery::Aim::kStop : Recovery::Aim::kCarryOn);
  // The exit of a leftover process brings us back here.
  if (stage_ == Stage::kStopping || recovery_.has_leftovers()) return;

  sched::Plan plan = context_.scheduler.decide(context_.loop.moment());
  // Opening a gate takes microseconds and feeds a card; starting a process takes a thousand times longer.
  std::stable_partition(plan.actions.begin(), plan.actions.end(), [this](const sched::Action& action) {
    const auto* promote = std::get_if<sched::Promote>(&action);
    return promote != nullptr && runs_.find(promote->task) != nullptr;
  });
  for (const sched::Action& action : plan.actions)
    std::visit([this](const auto& own) { carry_out(own); }, action);

  if (plan.wants_statistics_saved) context_.save_statistics();
  plan.look_again_in ? next_look_.start(*plan.look_again_in) : next_look_.stop();
  pass_on(plan.wants_readings_soon, wants_readings_soon_, context_.hooks.on_wants_readings_soon);
  pass_on(plan.wants_readings, wants_readings_, context_.hooks.on_wants_readings);
  pass_on(plan.cards_wanted, cards_wanted_, context_.hooks.on_cards_wanted);
  const std::uint64_t revision = context_.scheduler.tuning_revision();
  if (std::exchange(tuning_revision_, revision) != revision && context_.hooks.on_tuning_changed)
    context_.hooks.on_tuning_changed();
}

void Dispatcher::carry_out(const sched::Start& start) { runs_.start(start); }

void Dispatcher::carry_out(const sched::Promote& promote) { runs_.post(promote.task, run::event::Promote{}); }

void Dispatcher::carry_out(const sched::Stop& stop) {
  context_.sources.log_about(stop.task).info("stopping: {}", stop.reason);
  runs_.stop(stop.task);
}

void Dispatcher::carry_out(const sched::Suspend& suspend) {
  context_.sources.log_about(suspend.task).info("suspended: {}", suspend.reason);
  runs_.post(suspend.task, run::event::Halt{});
}

void Dispatcher::carry_out(const sched::Resume& resume) {
  context_.sources.log_about(resume.task).info("resumed");
  runs_.post(resume.task, run::event::Resume{});
}

void Dispatcher::carry_out(const sched::Park& park) {
  if (!park.again) context_.sources.log_about(park.task).info("parking: {}", park.reason);
  runs_.post(park.task, run::event::Park{park.most});
}

void Dispatcher::carry_out(const sched::Restore& restore) {
  runs_.post(restore.task, run::event::Restore{restore.size});
}

void Dispatcher::carry_out(const sched::Notice& notice) const {
  notice.only_for_log ? log_.info("{}", notice.text) : log_.notice("{}", notice.text);
  if (notice.set_aside && context_.hooks.on_set_aside) context_.hooks.on_set_aside(notice);
}

}  // namespace stoker::client
