#include "sched/state/video_memory.h"

namespace stoker::sched::policy {

void VideoMemory::set_cards(std::span<const Card> cards) {
  std::map<DeviceId, Gauge> gauges;
  for (const Card& card : cards) gauges[card.id()] = gauges_[card.id()];
  gauges_ = std::move(gauges);
  settled_ = false;
}

void VideoMemory::narrow(const Card& card, Bytes least, Bytes most) {
  Bytes& held = gauges_.at(card.id()).taken;
  held = std::max(std::clamp(held, least, most), Bytes{});
}

void VideoMemory::note_readings() {
  for (auto& [id, gauge] : gauges_) gauge = {gauge.taken, clock_.now()};
  settled_ = true;
}

void VideoMemory::catch_up() {
  if (std::exchange(settled_, true)) return;
  for (auto& [id, gauge] : gauges_) {
    if (!gauge.measured_at || (gauge.awaited_until && clock_.now() >= *gauge.awaited_until))
      gauge = {gauge.taken, clock_.now()};
    if (gauge.awaited_until) settled_ = false;
  }
}

bool VideoMemory::await_reading(const Card& card, PlanBuilder& plan) {
  Gauge& gauge = gauges_.at(card.id());
  const bool shared = others_hold(card);
  const Instant due = gauge.measured_at.value_or(clock_.now()) + (shared ? 0.25 : 1) * kFreshReading;
  if (clock_.now() < due) {
    if (shared) plan.wake_at(due);
    return false;
  }
  if (!gauge.awaited_until) gauge.awaited_until = clock_.now() + kReadingWait;
  settled_ = false;
  return true;
}

void VideoMemory::await_reading_at(const Card& card, Instant due, PlanBuilder& plan) {
  if (clock_.now() < due) return plan.wake_at(due);
  Gauge& gauge = gauges_.at(card.id());
  if (gauge.measured_at >= due || gauge.awaited_until) return;
  gauge.awaited_until = clock_.now() + kReadingWait;
  settled_ = false;
}

void VideoMemory::ask_for_readings(PlanBuilder& plan) const {
  if (settled_) return;
  for (const auto& [id, gauge] : gauges_) {
    if (!gauge.awaited_until) continue;
    plan.want_readings();
    plan.wake_at(*gauge.awaited_until);
  }
}

bool VideoMemory::others_hold(const Card& card) const {
  return taken(card) > std::max(mib(640), Bytes{card.device.memory.count / 32});
}

bool VideoMemory::measuring(const Card& card) const {
  return gauges_.at(card.id()).awaited_until.has_value();
}

}  // namespace stoker::sched::policy
