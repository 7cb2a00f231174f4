#include "client/batch/plan_notes.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::client {
namespace {

constexpr std::size_t kMostOutputsNamed = 3;

std::string note_on_outputs(const std::set<std::string>& outputs) {
  std::vector<std::string> named{outputs.begin(), outputs.end()};
  if (named.size() > kMostOutputsNamed) {
    named.resize(kMostOutputsNamed);
    named.push_back(fmt::format("{} more", outputs.size() - kMostOutputsNamed));
  }
  return fmt::format(
      "the tasks seem to write to {}, so an edit of yours there cannot be told from theirs; after one, "
      "add --again",
      join(named, ", "));
}

}  // namespace

void add_notes(const PlanRemarks& remarks, const std::set<std::string>& created, BatchPlan& plan) {
  std::vector<std::string>& notes = plan.admitted.notes;
  if (!plan.stale.empty()) {
    notes.push_back(fmt::format("{} has changed, so {} will be done again; --keep would skip what is done",
                                plan.stale.front().cause, count_of(plan.stale.size(), "task")));
  }
  if (remarks.restarted > 0) {
    notes.push_back(fmt::format("{} has changed, so {} will start over, and not from a checkpoint",
                                remarks.restart_cause, count_of(remarks.restarted, "interrupted task")));
  }
  if (remarks.written_over > 0) {
    notes.push_back(
        fmt::format("this batch did not make the files in {}; those that the new results do not replace "
                    "stay beside them",
                    count_of(remarks.written_over, "folder")));
  }
  if (remarks.kept > 0) {
    notes.push_back(fmt::format("{} has changed, but --keep skips {}", remarks.kept_cause,
                                count_of(remarks.kept, "task")));
  }
  if (!remarks.outputs.empty()) {
    notes.push_back(note_on_outputs(remarks.outputs));
    if (!std::ranges::includes(created, remarks.outputs)) plan.doubt = notes.back();
  }
  if (remarks.unnoted > 0) {
    notes.push_back(fmt::format(
        "an earlier release did {} without noting folders or the files in arguments; if those have "
        "changed, add --again",
        count_of(remarks.unnoted, "task")));
  }
  if (plan.admitted.done > remarks.kept) {
    notes.emplace_back(
        "only the command and the files that it names are compared; if anything else that the skipped "
        "tasks read has changed, add --again");
  }
}

}  // namespace stoker::client
