#include "client/history/recorder.h"

#include <algorithm>

#include "client/history/scheduler_facts.h"

namespace stoker::client::history {
namespace {

constexpr Seconds kTick{60};
constexpr Seconds kAfterHandOff{0.05};
constexpr Seconds kBetweenFlushes{1};

/// A card without a counter is read again once its new task has got going.
constexpr Seconds kReadWhenWarm{4};
/// A reading wakes a card that sleeps.
constexpr Seconds kReadWhenIdle{600};
/// When tasks end more often than this, a probe that stays costs less than one for each.
constexpr Seconds kQuickTurnover{30};

}  // namespace

Recorder::Recorder(Loop& loop, Engine& engine, Archive& archive)
    : loop_(loop),
      engine_(engine),
      archive_(archive),
      meter_(loop, engine.shortages(), std::bind_front(&Recorder::take_readings, this)),
      flush_timer_(loop, [this] { flush(); }),
      gap_timer_(loop, [this] { explain_idle_cards(); }),
      tick_timer_(loop, [this] { tick(); }) {
  engine.on_work_began = std::bind_front(&Recorder::work_began, this);
  engine.on_work_ceased = std::bind_front(&Recorder::work_ceased, this);
  engine.on_task_ended = std::bind_front(&Recorder::task_ended, this);
  tick_timer_.start(kTick);
}

void Recorder::set_bounds(Bounds bounds) {
  archive_.set_bounds(bounds);
  if (std::exchange(watches_cards_, !bounds.keeps_nothing()) != watches_cards_) take_devices();
}

void Recorder::take_devices() {
  if (closed_) return;
  const Moment now = loop_.moment();
  std::vector<coproc::Device> devices = engine_.devices();
  std::erase_if(devices, [this](const auto& one) {
    return !watches_cards_ || (one.kind == coproc::DeviceKind::kCpu && !cpu_is_card_);
  });
  for (auto& [id, card] : cards_) drain(card);
  std::erase_if(cards_, [&](const auto& one) {
    return std::ranges::count(devices, one.first, &coproc::Device::id) == 0;
  });
  for (const coproc::Device& device : devices) {
    // An integrated card that no task can use would only dilute the others' busy share.
    if (!device.usable() && !cards_.contains(device.id)) continue;
    Card fresh{device.name, {device.id, now.uptime}, {device.id, now}, EnergyCounter{now.uptime}};
    Card& card = cards_.try_emplace(device.id, std::move(fresh)).first->second;
    card.part = part_of_card(device, devices);
    entries_.cards.push_back({device.id, device.name});
  }
  meter_.set_devices(devices);
  cards_.empty() ? meter_.stop() : cards_changed();
}

void Recorder::take_credit(Credit credit) {
  entries_.credits.push_back(std::move(credit));
  flush_soon();
}

void Recorder::work_began(const sched::Start& start, const TaskLabel& label) {
  const auto is_given_cpu = [&](const coproc::Device& one) {
    return one.kind == coproc::DeviceKind::kCpu &&
           std::ranges::count(start.cards, one.id, &sched::AssignedCard::card) != 0;
  };
  if (!cpu_is_card_ && std::ranges::any_of(engine_.devices(), is_given_cpu)) {
    cpu_is_card_ = true;
    take_devices();
  }
  const Moment now = loop_.moment();
  Begun begun{label, now.date, {}, start.mps_percent};
  for (const sched::AssignedCard& assigned : start.cards) {
    const auto card = cards_.find(assigned.card);
    if (card == cards_.end()) continue;
    begun.cards.push_back(assigned.card);
    card->second.book.begin(start.task, {label, start.version, start.mps_percent}, now.uptime);
    card->second.spans.begin(start.task, label, now);
    card->second.steady = false;
  }
  if (!begun.cards.empty()) cards_changed();
  entries_.begun.push_back(std::move(begun));
}

void Recorder::work_ceased(TaskId task) {
  const Moment now = loop_.moment();
  bool on_card = false;
  for (auto& [id, card] : cards_) {
    if (!card.book.cease(task, now.uptime)) continue;
    card.spans.cease(task, now);
    card.steady = false;
    on_card = true;
  }
  if (!on_card) return;
  const auto before = std::exchange(last_ceased_, now.uptime);
  if (before && now.uptime - *before < kQuickTurnover) meter_.stay_for(kQuickTurnover);
  cards_changed();
}

void Recorder::task_ended(EndedTask task) {
  std::string& text = task.stderr_text;
  if (text.size() > kStderrKept) text = text.substr(text.size() - kStderrKept);
  entries_.ended.push_back({std::move(task), loop_.now()});
  closed_ ? flush() : flush_soon();
}

void Recorder::cards_changed() {
  if (closed_) return;
  meter_.read_within(kReadAfterChange);
  if (!gap_timer_.pending()) gap_timer_.start(kShortestGap);
}

void Recorder::take_readings(const std::vector<coproc::Reading>& readings) {
  const Instant now = loop_.uptime();
  Seconds next = kReadWhenIdle;
  for (auto& [id, card] : cards_) {
    const auto reading = std::ranges::find(readings, id, &coproc::Reading::device);
    if (card.book.is_busy()) next = std::min(next, kTick);
    if (reading != readings.end()) {
      if (!card.steady && !reading->energy_joules && card.book.is_busy()) next = kReadWhenWarm;
      take_reading(card, *reading);
    } else if (!card.watts || now - card.book.last_divided() > kReadWhenIdle) {
      card.book.divide(std::nullopt, now);
      card.counter = EnergyCounter{now};
      card.watts.reset();
    }
  }
  meter_.read_within(next);
}

void Recorder::take_reading(Card& card, const coproc::Reading& reading) {
  const Moment now = loop_.moment();
  auto energy = card.counter.take(reading, now.uptime, std::exchange(card.steady, true));
  if (energy && card.part < 1) energy = Energy{energy->joules * card.part, false, energy->over};
  card.book.divide(energy, now.uptime);
  card.watts = reading.power_watts;
  if (energy && energy->counted && energy->over > Seconds{})
    card.watts = energy->joules / energy->over.count();
  entries_.samples.push_back({reading.device, now.date, reading.temperature_celsius, card.watts,
                              reading.utilisation, energy ? std::optional{energy->joules} : std::nullopt});
}

void Recorder::explain_idle_cards() {
  if (std::ranges::all_of(cards_, [](const auto& one) { return one.second.book.is_busy(); })) return;
  const Moment now = loop_.moment();
  auto explained = engine_.scheduler().explain("", now);
  // Slices of one card share a label, and come in the order of the devices.
  for (const coproc::Device& device : engine_.devices()) {
    const auto found = cards_.find(device.id);
    const auto told = std::ranges::find(explained, label(device), &sched::Explanation::about);
    if (told == explained.end()) continue;
    IdleReason reason = idle_reason(*told);
    explained.erase(told);
    if (found == cards_.end()) continue;
    found->second.spans.explain(std::move(reason.cause), std::move(reason.text), now);
    if (found->second.spans.lacks_reason()) gap_timer_.start(kShortestGap);
  }
}

void Recorder::drain(Card& card) {
  const auto gain = [&](VersionId version, sched::Sharing sharing) {
    const std::uint64_t revision = engine_.scheduler().tuning_revision();
    if (sharing != sched::Sharing{} && std::exchange(tuning_revision_, revision) != revision)
      tuning_ = engine_.scheduler().tuning();
    return gain_of(tuning_, version, card.name, sharing);
  };
  card.spans.drain(loop_.moment(), entries_.spans);
  card.book.drain(loop_.moment(), gain, entries_.charges);
}

void Recorder::flush_soon() {
  if (!flush_timer_.pending())
    flush_timer_.start(std::max(kAfterHandOff, last_flush_ + kBetweenFlushes - loop_.uptime()));
}

void Recorder::flush() {
  flush_timer_.stop();
  last_flush_ = loop_.uptime();
  for (auto& [id, card] : cards_) drain(card);
  archive_.add(std::exchange(entries_, {}));
}

void Recorder::tick() {
  tick_timer_.start(kTick);
  tuning_revision_.reset();  // A new version may have joined an old study.
  explain_idle_cards();
  flush();
}

void Recorder::close(std::function<void()> then) {
  closed_ = true;
  meter_.stop();
  gap_timer_.stop();
  tick_timer_.stop();
  // An exit waits for no driver, so the last power stands for the rest.
  const Instant now = loop_.uptime();
  for (auto& [id, card] : cards_) {
    const Seconds rest = now - card.book.last_divided();
    if (card.watts) card.book.divide(Energy{*card.watts * card.part * rest.count(), false, rest}, now);
  }
  flush();
  archive_.when_written(std::move(then));
}

}  // namespace stoker::client::history
