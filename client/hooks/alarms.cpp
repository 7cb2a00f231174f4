#include "client/hooks/alarms.h"

#include <algorithm>
#include <set>

#include "base/printable.h"
#include "base/text.h"
#include "base/xml/writer.h"

namespace stoker::client::hooks {
namespace {

constexpr Seconds kLongestIdleLook{30};
constexpr int kLooksInIdleTime = 10;
constexpr std::size_t kMostDetailsTold = 3;
/// A line for each: its id, a space and its label.
constexpr std::string_view kUsableCardsName = "usable_cards";

Event about_card(std::string_view name, coproc::DeviceId id, const std::string& label, std::string cause,
                 std::string message) {
  return {name, std::move(message), std::move(cause), label, to_string(id)};
}

/// Nothing if the card is usable.
std::optional<Event> loss_of(coproc::DeviceId id, const std::string& label,
                             const std::vector<coproc::Device>& devices) {
  const auto now = std::ranges::find(devices, id, &coproc::Device::id);
  if (now == devices.end())
    return about_card(config::kCardSetAside, id, label, "gone",
                      label + " has gone; `stoker doctor` may say why.");
  if (now->usable()) return std::nullopt;
  return about_card(config::kCardSetAside, id, label, "unusable",
                    fmt::format("{} cannot be used: {}.", label, now->unusable_because));
}

Seconds idle_time_of(const config::HookSettings& hook) { return Seconds{60 * hook.idle_minutes}; }

}  // namespace

Alarms::Alarms(Loop& loop, Store& store, Engine& engine, const Governor& governor, const Path& data_dir,
               const Log& log)
    : loop_(loop),
      store_(store),
      engine_(engine),
      log_(log),
      governor_(governor),
      queue_(loop, data_dir, log) {
  engine.on_set_aside = std::bind_front(&Alarms::note_set_aside, this);
  engine.on_busy_interval = [this, before = engine.on_busy_interval](const BusyInterval& interval) {
    if (before) before(interval);
    note_use(interval.cards);
  };
  engine.when_devices_known(std::bind_front(&Alarms::recall_cards, this));
}

void Alarms::review() {
  look_for_lost_cards();
  remember_cards();
  look_for_idle_cards();
}

void Alarms::raise(const Event& event) {
  for (const config::HookSettings& hook : configured()) {
    if (hook.wants(event.name)) queue_.run(hook, event);
  }
}

void Alarms::note_set_aside(const sched::Notice& notice) {
  const sched::Culprit& culprit = *notice.set_aside;
  const std::string_view name = culprit.is_card ? config::kCardSetAside : config::kAppFailing;
  const auto card = culprit.card ? cards_.find(*culprit.card) : cards_.end();
  Event event = card != cards_.end()
                    ? about_card(name, card->first, card->second.label, "set_aside", notice.text)
                    : Event{name, notice.text, "set_aside"};
  event.project = culprit.project;
  event.app = culprit.app;
  raise(event);
}

void Alarms::note_use(const std::vector<coproc::DeviceId>& cards) {
  for (const coproc::DeviceId id : cards) {
    const auto card = cards_.find(id);
    if (card == cards_.end()) continue;
    card->second.idle_since = loop_.uptime();
    card->second.told_of = {};
  }
}

void Alarms::recall_cards() {
  stored_ = store_.value(kUsableCardsName).value_or("");
  for (const std::string_view line : split(*stored_, '\n')) {
    const std::size_t space = line.find(' ');
    const auto id = coproc::parse_device_id(line.substr(0, space));
    const auto loss =
        id ? loss_of(*id, std::string{line.substr(space + 1)}, engine_.devices()) : std::nullopt;
    if (!loss) continue;
    log_.notice("Since Stoker last ran, {}", loss->message);
    raise(*loss);
  }
}

void Alarms::remember_cards() {
  std::string text;
  for (const auto& [id, card] : cards_) text += fmt::format("{} {}\n", to_string(id), one_line(card.label));
  if (stored_ && stored_ != text && store_.set_value(kUsableCardsName, text)) stored_ = text;
}

void Alarms::look_for_lost_cards() {
  const std::vector<coproc::Device>& devices = engine_.devices();
  std::erase_if(cards_, [&](const auto& known) {
    const auto loss = loss_of(known.first, known.second.label, devices);
    if (loss) raise(*loss);
    return loss.has_value();
  });
  for (const coproc::Device& card : devices) {
    if (card.usable() && card.kind == coproc::DeviceKind::kGpu)
      cards_.try_emplace(card.id, Watched{label(card), loop_.uptime()});
  }
}

void Alarms::look_for_idle_cards() {
  std::optional<Seconds> shortest;
  for (const config::HookSettings& hook : configured()) {
    if (hook.wants(config::kCardIdle))
      shortest = std::min(shortest.value_or(Seconds::max()), idle_time_of(hook));
  }
  if (!shortest) return timer_.stop();
  std::set<coproc::DeviceId> busy;
  for (const BusyInterval& interval : engine_.open_busy_intervals())
    busy.insert(interval.cards.begin(), interval.cards.end());
  for (auto& [id, card] : cards_) {
    // Whoever has paused a card, or has it left to other programs, knows why it is idle.
    busy.contains(id) || engine_.scheduler().pause_of(id) ? note_use({id}) : tell_of_idleness(id, card);
  }
  timer_.start(std::min(*shortest / kLooksInIdleTime, kLongestIdleLook));
}

void Alarms::tell_of_idleness(coproc::DeviceId id, Watched& card) {
  const auto told = engine_.scheduler().explain(to_string(id), loop_.moment());
  engine_.reconsider();
  if (told.empty() || told.front().summary.cause == sched::Cause::kSwitchedOff) return note_use({id});
  const Seconds idle = loop_.uptime() - card.idle_since;
  const Seconds told_of = std::exchange(card.told_of, idle);
  for (const config::HookSettings& hook : configured()) {
    if (!hook.wants(config::kCardIdle) || idle_time_of(hook) <= told_of || idle_time_of(hook) > idle)
      continue;
    const sched::Explanation& why = told.front();
    std::string message =
        fmt::format("{} has done nothing for {}: {}", why.about, to_string(idle), to_string(why.summary));
    for (const sched::Detail& detail :
         std::span{why.details}.first(std::min(why.details.size(), kMostDetailsTold)))
      message += fmt::format("; {}: {}", detail.about, to_string(detail.reason));
    queue_.run(hook, about_card(config::kCardIdle, id, card.label, std::string{name_of(why.summary.cause)},
                                message + "."));
  }
}

void Alarms::add_operation(rpc::Server& server) {
  const auto test = [this](const rpc::Call&, const rpc::Respond& respond) {
    if (configured().empty())
      return respond(rpc::error_reply("stoker.xml has no <hook>; add one, and run `stoker config reload`"));
    const auto out = std::make_shared<xml::Writer>("stoker_report");
    const auto left = std::make_shared<std::size_t>(configured().size());
    for (const config::HookSettings& hook : configured()) {
      queue_.run(hook, {"test", "this is a test of the hook."},
                 [out, left, respond, command = hook.command](const Result<>& outcome) {
                   out->open("hooks").add("command", command);
                   if (!outcome) out->add("failure", outcome.error().message);
                   out->close();
                   if (--*left == 0) respond(out->finish());
                 });
    }
  };
  server.add_slow("stoker_test_hooks", {rpc::Access::kOwner, test});
}

}  // namespace stoker::client::hooks
