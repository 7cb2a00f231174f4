#include "client/project/effort_meter.h"

namespace stoker::client::remote {
namespace {

// BOINC's scale: a day at one GFLOPS earns 200, and a card is taken to reach a fifth of its peak.
constexpr double kCreditPerOperation = 200 / 86400e9;
constexpr double kPartOfPeak = 0.2;

}  // namespace

void EffortMeter::begin(const Assignment& assignment) {
  const auto status = project_.engine.status(assignment.task);
  if (!status) return;
  Run& run = runs_[assignment.task];
  count(run, status->progress.run_time);
  run = {.cpus = assignment.usage.cpus, .counted = status->progress.run_time};
  if (assignment.cards.empty()) return;
  run.cards = assignment.usage.gpus;
  run.card_flops = assignment.cards.front().device.peak_fp32_flops;
}

void EffortMeter::end(TaskId task, Seconds run_time) {
  if (auto ended = runs_.extract(task)) count(ended.mapped(), run_time);
}

void EffortMeter::count_all() {
  std::erase_if(runs_, [this](const auto& entry) { return !project_.engine.status(entry.first); });
  if (runs_.empty()) return;
  for (auto& [task, run] : runs_) count(run, project_.engine.status(task)->progress.run_time);
  project_.save_state();
}

void EffortMeter::count(Run& run, Seconds run_time) {
  if (run_time <= run.counted) return;
  const Seconds span = run_time - std::exchange(run.counted, run_time);
  Effort& effort = project_.state.effort;
  effort.cpu_time += span * run.cpus;
  effort.gpu_time += span * run.cards;
  effort.cpu_credit += span.count() * run.cpus * project_.settings.host.flops * kCreditPerOperation;
  effort.gpu_credit += span.count() * run.cards * run.card_flops * kPartOfPeak * kCreditPerOperation;
}

}  // namespace stoker::client::remote
