#include "sched/state/bookings.h"

#include <fmt/format.h>

#include <cmath>

#include "sched/state/shares.h"

namespace stoker::sched::policy {
namespace {

constexpr double kPartsOfCpu = 1e9;

std::int64_t in_parts(double cpus) { return std::llround(std::min(cpus, 1e6) * kPartsOfCpu); }

bool phase_is_consistent(const Process& process) {
  const bool left = process.released_at.has_value();
  switch (process.phase) {
    case Phase::kRestoring:
    case Phase::kRunning: return process.computes && !left;
    case Phase::kParking: return !left;
    case Phase::kStandby:
    case Phase::kParked:
    case Phase::kSuspended: return !process.computes && !left;
    case Phase::kReleased:
    case Phase::kReleasedSuspended:
    case Phase::kFinished: return !process.computes && left;
    case Phase::kStopping: break;
  }
  return !(process.computes && left);
}

void note_crowding(Process& process, bool has_neighbours) {
  const std::optional<Tuned>& tuned = process.tuned;
  const bool under_mps = process.mps_percent > 0;
  if (!tuned || (tuned->sharing.mps_percent > 0) != under_mps || !(has_neighbours || under_mps)) return;
  if (tuned->sharing > process.most_crowded.value_or(Sharing{})) process.most_crowded = tuned->sharing;
}

}  // namespace

void Bookings::Totals::add(const Process& process, int sign) {
  memory.count += sign * (process.memory + process.parking.booked).count;
  if (process.computes && process.cpu_work) cpu_work += sign * in_parts(counted_cpus(process.cpus));
  if (process.computes && !process.cpu_work) driving += sign * in_parts(process.cpus);
  if (process.released()) released += sign;
}

template <class Edit>
void Bookings::change(const Process& process, const Edit& edit) {
  Process& booked = own(process);
  totals_.add(booked, -1);
  edit(booked);
  totals_.add(booked, 1);
}

void Bookings::set_cards(std::vector<coproc::Device> devices) {
  std::vector<Card> cards;
  for (coproc::Device& device : devices) {
    const Card* known = card(device.id);
    Card& added = cards.emplace_back(Card{std::move(device)});
    if (known != nullptr)
      added = {std::move(added.device), {}, known->used_at, known->turn_of, known->turn_began};
    for (const auto& [id, process] : processes_) {
      if (process.resides_on(added.id())) added.residents.push_back(&process);
    }
  }
  cards_ = std::move(cards);
}

const Process& Bookings::book(const Entry& entry, std::span<const Offer* const> team, Arrival arrival,
                              double measured_cpus, int mps_percent) {
  const Offer& lead = *team.front();
  Process& process = processes_[entry.task.id];
  process.entry = &entry;
  process.version = lead.version->facts.id;
  process.usage = lead.fit.usage;
  process.cpu_work = lead.card == nullptr || lead.card->is_cpu();
  const bool as_measured = !process.cpu_work && !process.usage.cpus_are_stated && measured_cpus >= 0;
  process.cpus = as_measured ? measured_cpus : process.usage.cpus;
  process.use.stated = lead.fit.memory;
  process.peak = lead.peak;
  process.limits = lead.limits;
  process.adopted = arrival == Arrival::kAdopted;
  process.at_gate = process.adopted;  // Its start-up was not ours to time.
  process.run_time_known = !process.adopted;
  process.spawned = clock_.now();
  process.progress = entry.task.checkpoint;
  process.cpu_time_at_start = process.progress.cpu_time;
  process.mps_percent = mps_percent;
  process.slowdown = lead.slowdown();
  // The last client may have been in a trial, or have halted it.
  process.reshared = process.adopted && !process.cpu_work && team.size() == 1;
  process.tuned = lead.tuned;
  begin_computing(process);
  if (arrival == Arrival::kOnStandby) {
    process.phase = Phase::kStandby;
    process.computes = false;
  }
  for (const Offer* offer : team) {
    process.rate += charge_rate(*offer);
    if (offer->card == nullptr) continue;
    process.cards.push_back(offer->place());
    std::ranges::find(cards_, offer->place(), &Card::id)->residents.push_back(&process);
  }
  if (process.computes) note_turn(process);
  totals_.add(process, 1);
  return process;
}

Process Bookings::unbook(TaskId id) {
  auto node = processes_.extract(id);
  Process& process = node.mapped();
  totals_.add(process, -1);
  stop_computing(process);
  for (Card& one : cards_) {
    if (process.is_on(one.id())) std::erase(one.residents, &process);
  }
  return std::move(process);
}

void Bookings::let_run(const Process& process) {
  change(process, [this](Process& one) {
    if (!one.released()) return begin_computing(one);
    one.phase = Phase::kReleased;
    one.progress_at = one.active_at = clock_.now();
  });
  if (process.computes) note_turn(process);
}

void Bookings::suspend(const Process& process, std::string reason) {
  change(process, [&](Process& one) {
    stop_computing(one);
    one.phase = one.released() ? Phase::kReleasedSuspended : Phase::kSuspended;
    one.stop_reason = std::move(reason);
  });
}

void Bookings::stop(const Process& process, std::string reason) {
  change(process, [&](Process& one) {
    one.phase = Phase::kStopping;
    one.stop_reason = std::move(reason);
  });
}

void Bookings::set_parking(const Process& process, Phase phase, Parking parking) {
  change(process, [&](Process& one) {
    one.progress.run_time = one.run_time(clock_.now());
    one.progress_at = clock_.now();
    if (phase == Phase::kParked || phase == Phase::kSuspended) stop_computing(one);
    if (phase == Phase::kRestoring || phase == Phase::kRunning) begin_computing(one);
    one.phase = phase;
    one.parking = std::move(parking);
  });
  for (Card& one : cards_) {
    std::erase(one.residents, &process);
    if (process.resides_on(one.id())) one.residents.push_back(&process);
  }
}

void Bookings::release(const Process& process, double flops_per_cpu) {
  change(process, [&](Process& one) {
    leave_cards(one);
    // What it took to drive a card says little about what it takes without one.
    one.cpus = one.cpu_work ? 1 : std::max(one.usage.cpus, 1.0);
    one.rate = one.cpus * flops_per_cpu;
    one.active_at = clock_.now();
    one.hung = false;
    if (one.phase == Phase::kStopping) return;
    one.phase = one.phase == Phase::kSuspended ? Phase::kReleasedSuspended : Phase::kReleased;
  });
}

void Bookings::finish(const Process& process, bool failure_counted) {
  change(process, [&](Process& one) {
    leave_cards(one);
    one.phase = Phase::kFinished;
    one.failure_counted = failure_counted;
  });
}

void Bookings::reshare(const Process& process, const Offer& offer, double share, double slowdown) {
  Process& one = own(process);
  const Seconds run_time = one.run_time(clock_.now());
  one.stretch = (run_time + one.stretch) * slowdown / one.slowdown - run_time;
  one.slowdown = slowdown;
  one.rate *= share / one.share();
  one.usage.gpus = share;
  one.reshared = true;
  one.tuned = offer.tuned;
  if (one.computes) note_turn(one);
}

void Bookings::note_progress(const Process& process, const Progress& progress) {
  Process& one = own(process);
  one.progress = progress;
  one.progress_at = clock_.now();
  one.run_time_known = true;
  // What it resumes from is no progress of this run.
  if (progress.fraction_done != one.first.fraction_done)
    one.headway.note(progress.fraction_done, one.worked(clock_.now()));
  // The library's own heartbeat thread uses a little CPU time even in a hung app.
  const Seconds busy = progress.cpu_time - one.when_active.cpu_time;
  if (progress.fraction_done > one.when_active.fraction_done ||
      busy > 0.01 * (clock_.now() - one.active_at)) {
    one.when_active = progress;
    note_sign_of_life(one);
  }
}

void Bookings::note_cpu_use(const Process& process, double cpus) {
  change(process, [cpus](Process& one) { one.cpus = cpus; });
}

void Bookings::restate_cpus(const Process& process, const Usage& usage) {
  change(process, [&](Process& one) {
    one.cpus = one.usage.cpus = usage.cpus;
    one.usage.cpus_are_stated = usage.cpus_are_stated;
  });
}

void Bookings::book_memory(const Process& process, Bytes memory) {
  change(process, [memory](Process& one) { one.memory = memory; });
}

void Bookings::note_sign_of_life(const Process& process) {
  Process& one = own(process);
  one.active_at = clock_.now();
  one.hung = false;
}

void Bookings::apply_limits(const Rules& rules, const Catalog& catalog) {
  for (auto& [id, process] : processes_) {
    process.limits.clear();
    const Version* version = catalog.version(process.version);
    if (version == nullptr) continue;
    for (const Limit& limit : rules.limits) {
      if (matches(limit.work, process.entry->project().facts, version->facts))
        process.limits.push_back(&limit);
    }
  }
}

const Card* Bookings::card(DeviceId id) const {
  const auto found = std::ranges::find(cards_, id, &Card::id);
  return found != cards_.end() ? &*found : nullptr;
}

const Process* Bookings::find(TaskId id) const {
  const auto found = processes_.find(id);
  return found != processes_.end() ? &found->second : nullptr;
}

double Bookings::cpus_driving_cards() const { return static_cast<double>(totals_.driving) / kPartsOfCpu; }

double Bookings::cpus_in_cpu_work() const { return static_cast<double>(totals_.cpu_work) / kPartsOfCpu; }

void Bookings::begin_computing(Process& process) {
  process.phase = Phase::kRunning;
  process.computes = true;
  process.since = process.progress_at = process.active_at = clock_.now();
  process.first = process.when_active = process.progress;
}

void Bookings::note_turn(const Process& process) {
  const auto version = process.tenancy().tuned_for;
  for (Card& one : cards_) {
    if (!process.is_on(one.id())) continue;
    if (std::exchange(one.turn_of, version) != version) one.turn_began = clock_.now();
    for (const Process* resident : one.residents) {
      if (resident->computes) note_crowding(own(*resident), one.residents.size() > 1);
    }
  }
}

void Bookings::stop_computing(Process& process) {
  process.progress.run_time = process.run_time(clock_.now());
  process.progress_at = clock_.now();
  if (!std::exchange(process.computes, false)) return;
  for (Card& one : cards_) {
    if (process.is_on(one.id())) one.used_at = clock_.now();
  }
}

void Bookings::leave_cards(Process& process) {
  stop_computing(process);
  if (process.released_at) return;
  process.released_at = clock_.now();
  if (process.run_time_known && process.phase != Phase::kStandby)
    process.run_time_at_release = process.progress.run_time;
}

void Bookings::check_card(const Card& card, Faults& faults) const {
  std::vector<const Process*> residents;
  double share = 0;
  for (const auto& [id, process] : processes_) {
    if (!process.resides_on(card.id())) continue;
    residents.push_back(&process);
    if (process.computes && !process.adopted && !process.reshared) share += process.share();
  }
  if (!std::ranges::is_permutation(residents, card.residents))
    faults.push_back(fmt::format("{} is wrong about its processes", coproc::label(card.device)));
  if (share > 1 + kSlack)
    faults.push_back(fmt::format("{} is booked {} times over", coproc::label(card.device), share));
}

void Bookings::check(Faults& faults) const {
  Totals totals;
  for (const auto& [id, process] : processes_) {
    totals.add(process, 1);
    if (!phase_is_consistent(process))
      faults.push_back(fmt::format("what task {} holds does not suit its phase", raw(id)));
  }
  if (totals != totals_) faults.emplace_back("the sums of CPUs and memory do not agree with the processes");
  for (const Card& one : cards_) check_card(one, faults);
}

}  // namespace stoker::sched::policy
