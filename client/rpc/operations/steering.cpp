// `stoker_control` and `stoker_cost`. Every name is looked up and checked before anything is changed.
#include <algorithm>

#include "client/rpc/operations/operations.h"
#include "client/rpc/operations/targets.h"

namespace stoker::client::operations {
namespace {

struct Order {
  Verb verb = Verb::kPause;
  Seconds duration{};
  bool confirmed = false;
  std::vector<Target> targets;
};

std::optional<Verb> read_verb(std::string_view word) {
  for (const auto& [name, verb] : {std::pair{"pause", Verb::kPause},
                                   {"suspend", Verb::kPause},
                                   {"resume", Verb::kResume},
                                   {"drain", Verb::kDrain},
                                   {"abort", Verb::kAbort}}) {
    if (word == name) return verb;
  }
  return std::nullopt;
}

Result<> check(const Order& order, const Target& target, const Work& work) {
  const auto* task = std::get_if<TaskRef>(&target);
  if (kind_of(target) == "network" && (order.verb == Verb::kDrain || order.verb == Verb::kAbort)) {
    return fail("the network can only be paused and resumed");
  }
  if (order.duration > Seconds{} && (task != nullptr || std::holds_alternative<ProjectRef>(target))) {
    return fail("--for works on the host, the GPUs, the network and cards, but not on {}", in_words(target));
  }
  if (task != nullptr && task->ended) {
    return fail("{} has ended already", in_words(target));
  }
  if (order.verb != Verb::kAbort || task != nullptr || order.confirmed) return {};
  const std::size_t count = tasks_of(target, work).size();
  if (count == 0) return {};
  return fail("that would throw away {} of {} for good; add --yes to go ahead", count_of(count, "task"),
              in_words(target));
}

Result<Order> read_order(const Parts& parts, const xml::Element& arguments, bool confirmed) {
  const auto verb = read_verb(arguments.text_of("verb"));
  if (!verb) return fail("the verb must be pause, resume, drain or abort");
  Order order{*verb, Seconds{arguments.real_of("duration").value_or(0)}, confirmed};
  if (order.duration < Seconds{} || order.duration > kLongestPause) {
    return fail("a pause can last at most {}", to_string(kLongestPause));
  }
  for (const xml::Element* name : arguments.find_all("name")) {
    const auto found = find_targets(name->text, parts.work, parts.engine.devices());
    STOKER_TRY(found);
    for (const Target& target : *found) {
      STOKER_TRY(check(order, target, parts.work));
      order.targets.push_back(target);
    }
  }
  return order;
}

Result<> steer_activity(Governor& governor, const Order& order, Activity activity) {
  if (order.verb == Verb::kPause) return governor.set_mode(activity, Mode::kNever, order.duration);
  if (order.verb == Verb::kDrain) return governor.drain(activity, order.duration);
  if (governor.mode(activity).now == Mode::kNever) STOKER_TRY(governor.restore_mode(activity));
  return governor.mode(activity).now == Mode::kNever ? governor.set_mode(activity, Mode::kAuto) : Result<>{};
}

Result<> steer(Parts& parts, const Order& order, const Target& target) {
  if (order.verb == Verb::kAbort) {
    for (const TaskRef& task : tasks_of(target, parts.work)) STOKER_TRY(parts.work.apply(order.verb, task));
    return {};
  }
  if (const auto* activity = std::get_if<Activity>(&target))
    return steer_activity(parts.governor, order, *activity);
  if (const auto* project = std::get_if<ProjectRef>(&target)) return parts.work.apply(order.verb, *project);
  if (const auto* task = std::get_if<TaskRef>(&target)) return parts.work.apply(order.verb, *task);
  const coproc::DeviceId card = std::get<coproc::Device>(target).id;
  if (order.verb == Verb::kPause) return parts.governor.pause_card(card, order.duration);
  if (order.verb == Verb::kDrain) return parts.governor.drain_card(card, order.duration);
  return parts.governor.resume_card(card);
}

/// The tasks that the order is about to stop, and for a pause what that costs.
void write_effect(xml::Writer& out, const Parts& parts, Verb verb, const Target& target) {
  if (verb == Verb::kResume) return;
  const std::vector<LostWork> costs = parts.governor.cost_of_pause();
  for (const TaskRef& task : tasks_of(target, parts.work)) {
    const auto status = task.id ? parts.engine.status(*task.id) : std::nullopt;
    if (verb != Verb::kAbort && (!status || status->phase != TaskStatus::Phase::kRunning)) continue;
    out.open("tasks").add("name", task.name);
    const auto cost = std::ranges::find(costs, task.name, &LostWork::task);
    Seconds lost = cost == costs.end() ? Seconds{} : cost->run_time;
    // A pause of the host keeps CPU tasks in memory, but that of a task or a project ends them.
    if (verb == Verb::kPause && status->cards.empty() && !std::holds_alternative<Activity>(target)) {
      lost = std::max(lost, status->progress.run_time - status->checkpoint.run_time);
    }
    if (verb == Verb::kPause)
      out.add("lost_seconds", lost.count()).flag("parks", parts.engine.scheduler().would_park(*task.id));
    out.close();
  }
}

/// So that nobody resumes one thing and is left wondering why nothing runs.
void write_remaining_pauses(xml::Writer& out, const Parts& parts) {
  const auto tell = [&](const Target& target, std::string_view why) {
    out.add("still_paused", fmt::format("{}{}{}", in_words(target), why.empty() ? "" : ": ", why));
  };
  const auto host = parts.governor.suspension(Activity::kTasks);
  for (const Activity activity : {Activity::kTasks, Activity::kGpus, Activity::kNetwork}) {
    const auto own = parts.governor.suspension(activity);
    if (own && (activity != Activity::kGpus || own != host)) tell(activity, own->text);
  }
  for (const coproc::Device& card : parts.engine.devices()) {
    const auto pause = parts.governor.card_pause(card.id);
    // A hold is only the moment that it takes to find out.
    const auto in_force = parts.engine.scheduler().pause_of(card.id);
    if (in_force && in_force->manner == sched::Pause::Manner::kHold) continue;
    if (pause && !parts.governor.suspension(Activity::kGpus)) tell(card, pause->by_user ? "" : pause->text);
  }
  for (const ProjectRef& project : parts.work.projects()) {
    if (project.suspended) tell(project, "");
    std::size_t paused = 0;
    parts.work.each_task(project, [&](const TaskInfo& task, const TaskStatus&) {
      paused += task.suspended && task.ending == nullptr ? 1 : 0;
    });
    if (paused > 0)
      out.add("still_paused", fmt::format("{} of {}", count_of(paused, "task"), in_words(project)));
  }
}

Result<std::string> obey(Parts& parts, const rpc::Call& request) {
  const auto order = read_order(parts, request.operation, request.operation.flag_of("confirmed"));
  STOKER_TRY(order);
  xml::Writer out;
  for (const Target& target : order->targets) {
    out.open("targets")
        .add("kind", kind_of(target))
        .add("name", word_for(target))
        .add("text", in_words(target));
    if (order->duration > Seconds{}) protocol::encode(out, "until", parts.loop.now() + order->duration);
    write_effect(out, parts, order->verb, target);
    out.close();
    STOKER_TRY(steer(parts, *order, target));
  }
  if (order->verb == Verb::kResume) write_remaining_pauses(out, parts);
  LongReply reply{parts.work, "stoker_report"};
  reply.add_wait([&engine = parts.engine] { return !engine.has_aborts_waiting(); });
  reply.add([text = out.finish()](xml::Writer& rest) { rest.raw(text); });
  std::move(reply).send_to(request);
  return {};
}

/// Of the tasks that an abort would end, only those are listed that have work to lose.
void write_cost_of_abort(xml::Writer& out, const Parts& parts, const Target& target) {
  const std::vector<TaskRef> tasks = tasks_of(target, parts.work);
  out.add("count", tasks.size());
  for (const TaskRef& task : tasks) {
    const auto status = task.id ? parts.engine.status(*task.id) : std::nullopt;
    if (status && status->progress.run_time > Seconds{})
      out.open("tasks").add("name", task.name).add("lost_seconds", status->progress.run_time.count()).close();
  }
}

/// An operation of its own, since a daemon that did not know a flag for this would carry the order out.
Result<std::string> foresee(const Parts& parts, const rpc::Call& request) {
  const auto order = read_order(parts, request.operation, true);
  STOKER_TRY(order);
  xml::Writer out{"stoker_report"};
  for (const Target& target : order->targets) {
    out.open("targets").add("kind", kind_of(target)).add("name", word_for(target));
    if (order->verb == Verb::kAbort) {
      write_cost_of_abort(out, parts, target);
    } else {
      write_effect(out, parts, order->verb, target);
    }
    out.close();
  }
  return out.finish();
}

}  // namespace

void add_steering_operation(rpc::Server& server, Parts& parts) {
  server.add("stoker_control", rpc::Access::kPassword, std::bind_front(obey, std::ref(parts)));
  server.add("stoker_cost", rpc::Access::kPassword, std::bind_front(foresee, std::cref(parts)));
}

}  // namespace stoker::client::operations
