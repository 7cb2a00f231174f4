#include "client/hooks/hook_queue.h"

namespace stoker::client::hooks {
namespace {

constexpr std::size_t kMostCallsWaiting = 32;

}  // namespace

void HookQueue::run(const config::HookSettings& hook, Event event, Ended ended) {
  std::vector<std::string> words = hook.arguments;
  words.push_back(hook.command);
  Line& line = lines_[words];
  Call call{hook, std::move(event), std::move(ended)};
  if (line.calls.size() > kMostCallsWaiting)
    return conclude(call, fail("it was not run, since {} events wait for it already", kMostCallsWaiting));
  line.calls.push_back(std::move(call));
  if (!line.run) start_first(words);
}

void HookQueue::start_first(const std::vector<std::string>& words) {
  Line& line = lines_.at(words);
  const Call& first = line.calls.front();
  line.run.emplace(loop_, process_for(first.hook, first.event, data_dir_),
                   Seconds{first.hook.timeout_seconds}, [this, &line, words](const Result<>& outcome) {
                     conclude(line.calls.front(), outcome);
                     line.calls.pop_front();
                     if (!line.calls.empty()) return start_first(words);
                     lines_.erase(words);
                   });
}

void HookQueue::conclude(const Call& call, const Result<>& outcome) const {
  if (outcome) {
    log_.info("Ran the hook {} for {}", call.hook.command, call.event.name);
  } else {
    log_.notice("{}: the hook {} has failed for {}: {}", to_string(call.hook.where), call.hook.command,
                call.event.name, outcome.error().message);
  }
  if (call.ended) call.ended(outcome);
}

}  // namespace stoker::client::hooks
