#include "client/engine/abort_queue.h"

namespace stoker::client {
namespace {

constexpr std::size_t kAbortsInATurn = 16;

}  // namespace

AbortQueue::AbortQueue(const RunContext& context, Runs& runs)
    : context_(context), runs_(runs), next_turn_(context.loop, [this] {
        done_this_turn_ = 0;
        work_off(kAbortsInATurn);
      }) {}

void AbortQueue::add(TaskId id, Outcome outcome) {
  const OfferedTask* task = context_.records.find(id);
  if (task == nullptr || waiting_.contains(id)) return;
  if (!next_turn_.pending()) next_turn_.start();
  const bool begun = runs_.find(id) != nullptr || task->record.slot;
  if (begun || done_this_turn_++ < kAbortsInATurn) return runs_.abort(id, std::move(outcome));
  context_.scheduler.remove_task(id);
  waiting_.emplace(id, std::move(outcome));
}

void AbortQueue::work_off(std::size_t most) {
  for (; most > 0 && !waiting_.empty(); --most) {
    auto next = waiting_.extract(waiting_.begin());
    runs_.abort(next.key(), std::move(next.mapped()));
  }
  if (!waiting_.empty()) next_turn_.start();
}

}  // namespace stoker::client
