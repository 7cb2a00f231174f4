#include "client/project/collector.h"

#include <set>

#include "client/project/job.h"
#include "client/protocol/boinc.h"

namespace stoker::client::remote {

std::vector<ExpectedOutput> expected_outputs(const ProjectContext& project, const ProjectFiles& files,
                                             const ProjectTask& task) {
  std::set<std::string_view> inputs;
  for (const protocol::FileRef& ref : task.workunit.inputs) inputs.insert(ref.file);
  std::vector<ExpectedOutput> outputs;
  for (const protocol::FileRef& ref : task.order.outputs) {
    const ProjectFile& file = *files.find(ref.file);
    const bool changed_in_place = file.status == ProjectFile::Status::kPresent && inputs.contains(ref.file);
    // Otherwise the app had it uploaded early.
    if (file.status != ProjectFile::Status::kAbsent && !changed_in_place) continue;
    const SlotFile entry = slot_entry(project, task.version->info, ref, FileRole::kOutput);
    outputs.push_back({file.info, entry.kind == SlotFile::Kind::kNothing ? entry.name : "", ref.optional});
    // Or a sparse file of a petabyte would be hashed and sent.
    if (file.info.max_size <= 0 && task.workunit.disk_bound > Bytes{})
      outputs.back().info.max_size =
          static_cast<double>(task.workunit.disk_bound.count) + static_cast<double>(gib(4).count);
  }
  return outputs;
}

void Collector::collect(const ProjectTask& task, const Outcome& outcome, const Path& slot) {
  if (!task.ending && under_way_.insert(task.order.name).second) attempt(task.order.name, outcome, slot);
}

const ProjectTask* Collector::still_wanted(const std::string& name) {
  const ProjectTask* task = tasks_.find(name);
  if (task == nullptr || task->ending) under_way_.erase(name);
  return under_way_.contains(name) ? task : nullptr;
}

void Collector::attempt(const std::string& name, const Outcome& outcome, const Path& slot) {
  const ProjectTask* task = still_wanted(name);
  if (task == nullptr) return;
  const auto again = lifeline_.guard([this, name, outcome, slot] { attempt(name, outcome, slot); });
  if (const Result<> taken = slot.empty() ? Result<>{} : trickles_.take_from(*task, slot); !taken)
    return project_.engine.shortages().wait(taken.error(), again);

  using Gathered = Result<std::pair<CollectedOutputs, protocol::Ending>>;
  const bool void_outputs =
      outcome.kind == Outcome::Kind::kAborted || outcome.exit_status == boinc::kDiskLimitExceeded;
  const auto outputs =
      void_outputs ? std::vector<ExpectedOutput>{} : expected_outputs(project_, files_, *task);
  const auto work = [outputs, outcome, slot, folder = project_.folder(),
                     head = project_.settings.stderr_head]() -> Gathered {
    const auto said = read_stderr(slot, head);
    STOKER_TRY(said);
    const auto collected = gather_outputs(slot, folder, outputs);
    STOKER_TRY(collected);
    return std::pair{*collected, ending_of(outcome, *collected, *said, head)};
  };
  project_.loop.in_background(work, lifeline_.guard([this, name, outcome, again](const Gathered& gathered) {
    const ProjectTask* own = still_wanted(name);
    if (own == nullptr) return;
    if (!gathered) return project_.engine.shortages().wait(gathered.error(), again);
    finish(*own, outcome, gathered->first, gathered->second);
  }));
}

void Collector::finish(const ProjectTask& task, const Outcome& outcome, const CollectedOutputs& collected,
                       protocol::Ending ending) {
  under_way_.erase(task.order.name);
  if (outcome.kind == Outcome::Kind::kSucceeded && collected.error != 0) {
    project_.log.notice(
        "Task {} has failed: an output is {}", task.order.name,
        collected.error == protocol::kFileTooBig ? "larger than the project allows" : "missing");
  }
  for (const protocol::FileInfo& file : collected.files) files_.produced(file);
  tasks_.end(task, std::move(ending));
}

}  // namespace stoker::client::remote
