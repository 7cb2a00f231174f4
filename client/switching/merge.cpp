#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/digest.h"
#include "client/switching/snapshot.h"

namespace stoker::client::switching {
namespace {

std::string roll_entry(std::string_view folder, std::string_view name) {
  return md5_hex(fmt::format("{}/{}", folder, name));
}

/// Leaves in each map only what is new on its side, or is still on both.
template <class Record>
void drop_reported(std::map<std::string, Record>& a, std::map<std::string, Record>& b,
                   std::string_view folder, const Roll& agreed) {
  for (auto [own, other] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
    std::erase_if(*own, [&, theirs = other](const auto& entry) {
      return !theirs->contains(entry.first) && agreed.contains(roll_entry(folder, entry.first));
    });
  }
}

/// Larger for a task that has less left to do. The state file rounds times, hence whole milliseconds.
auto stage_of(const TaskSnapshot& held) {
  const SavedProgress progress = held.progress.value_or(SavedProgress{});
  const bool succeeded = held.task.ending && held.task.ending->state == protocol::TaskState::kUploaded;
  return std::tuple{succeeded,
                    held.task.ending.has_value(),
                    held.task.reportable,
                    progress.outcome.has_value(),
                    !progress.slot.empty(),
                    std::llround(progress.checkpoint.run_time.count() * 1000)};
}

void merge_tasks(ProjectSnapshot& stokers, ProjectSnapshot& boincs) {
  for (auto& [name, theirs] : boincs.tasks) {
    const auto [entry, added] = stokers.tasks.try_emplace(name, theirs);
    TaskSnapshot& ours = entry->second;
    if (added || stage_of(theirs) > stage_of(ours) ||
        (theirs.task.ending && stage_of(theirs) == stage_of(ours))) {
      theirs.task.sent_for = ours.task.sent_for;
      ours = std::move(theirs);
      continue;
    }
    ours.task.suspended = theirs.task.suspended && !ours.task.ending;
    if (stage_of(theirs) == stage_of(ours)) continue;
    // What is known of the outputs goes with the task.
    for (const protocol::FileRef& output : ours.task.order.outputs) boincs.files.erase(output.file);
  }
}

/// A version of which BOINC has fetched tasks has been sent for its cards too.
void note_boincs_cards(ProjectSnapshot& stokers, const ProjectSnapshot& boincs) {
  for (const auto& [name, held] : boincs.tasks) {
    if (stokers.tasks.contains(name)) continue;
    const auto key =
        remote::choose_version(boincs.versions, held.task.workunit.app_name, held.task.order, false);
    if (!key || !stokers.versions.contains(*key)) continue;
    std::vector<remote::StoredModel>& known = stokers.versions.at(*key).sent_for;
    for (const remote::StoredModel& model : boincs.versions.at(*key).sent_for) {
      const auto earlier = std::ranges::find_if(known, [](const auto& one) { return one.pooled > 0; });
      (earlier != known.end() ? *earlier : known.emplace_back()) = model;
    }
  }
}

void merge_project(ProjectSnapshot& stokers, ProjectSnapshot boincs, const Roll& agreed,
                   const std::string& folder) {
  // BOINC was the last to talk to the server, but may have counted from an old number.
  remote::ProjectState& state = boincs.state;
  if (state.host_id == 0) state.host_id = stokers.state.host_id;
  if (state.host_id == stokers.state.host_id) {
    state.sequence_number = std::max(state.sequence_number, stokers.state.sequence_number);
  }
  state.first_url = stokers.state.first_url;
  stokers.state = std::move(state);

  drop_reported(stokers.tasks, boincs.tasks, folder, agreed);
  drop_reported(stokers.trickles, boincs.trickles, folder, agreed);
  note_boincs_cards(stokers, boincs);
  merge_tasks(stokers, boincs);
  stokers.trickles.merge(boincs.trickles);

  // Records that no task needs stay too, so that the project deletes their files in the usual way.
  for (auto& [name, file] : boincs.files) stokers.files[name] = std::move(file);
  for (auto& [name, app] : boincs.apps) stokers.apps[name] = std::move(app);
  // Stoker's own record knows of more cards, and holds no values from an app_config.xml.
  stokers.versions.merge(boincs.versions);
}

}  // namespace

Roll roll_of(const Snapshot& snapshot) {
  Roll roll;
  for (const auto& [folder, project] : snapshot.projects) {
    for (const auto& [name, task] : project.tasks) roll.insert(roll_entry(folder, name));
    for (const auto& [name, trickle] : project.trickles) roll.insert(roll_entry(folder, name));
  }
  return roll;
}

void merge(Snapshot& stokers, Snapshot boincs, const Roll& agreed) {
  if (boincs.host) stokers.host = boincs.host;
  for (std::size_t index = 0; index < kModes.size(); ++index) {
    if (!boincs.modes[index].empty()) stokers.modes[index] = boincs.modes[index];
  }
  for (auto& [folder, project] : boincs.projects) {
    if (const auto known = stokers.projects.find(folder); known != stokers.projects.end()) {
      merge_project(known->second, std::move(project), agreed, folder);
    } else {
      stokers.projects[folder] = std::move(project);
    }
  }
}

}  // namespace stoker::client::switching
