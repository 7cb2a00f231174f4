#include "client/runner/assignment.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "client/runner/keeper/wire.h"
#include "client/runner/task_cards.h"

namespace stoker::client {
namespace {

/// NVIDIA's CUDA and OpenCL both obey CUDA_VISIBLE_DEVICES, and number what it lists in its order.
bool can_isolate(const coproc::Device& device) { return device.cuda && !device.uuid.empty(); }

/// A server shows its clients only its own card, as number 0.
bool isolates(const sched::Start& start) { return start.isolate || start.mps_percent > 0; }

void renumber(VisibleCard& card, int position) {
  card.number = position;
  card.device.cuda->ordinal = coproc::CudaOrdinal{position};
  for (coproc::OpenClRoute& route : card.device.opencl) {
    route.device_index = route.gpu_index = static_cast<coproc::OpenClIndex>(position);
  }
}

/// BOINC's library looks in the first platform, so a task with one card is shown no other platform. One with
/// several cards needs more than that library anyway.
void mask_other_platforms(std::vector<VisibleCard>& cards) {
  for (VisibleCard& card : cards) {
    if (!card.opencl || card.opencl->affinity_mask.empty()) continue;
    if (cards.size() > 1) {
      card.opencl->affinity_mask.clear();
      continue;
    }
    card.opencl->icd_platform_index = 0;
    card.opencl->device_index = card.opencl->gpu_index = card.opencl->masked_index;
    card.number = static_cast<int>(raw(card.opencl->masked_index));
  }
}

Result<Path> make_vendors_folder(const Path& slot, const coproc::OpenClRoute& route) {
  const Path folder = slot / "stoker_vendors";
  STOKER_TRY(remove_tree(folder));
  STOKER_TRY(make_folders(folder));
  STOKER_TRY(write_file(folder / "task.icd", route.icd_library + "\n"));
  return folder / "";  // Khronos's loader needs the final slash.
}

}  // namespace

Result<Assignment> assign_cards(const sched::Start& start, sched::Api api,
                                std::span<const coproc::Device> devices) {
  Assignment assignment{.task = start.task, .version = start.version, .usage = start.usage};
  for (const sched::AssignedCard& assigned : start.cards) {
    const auto device = std::ranges::find(devices, assigned.card, &coproc::Device::id);
    if (device == devices.end()) return fail("card {} is gone", to_string(assigned.card));
    VisibleCard card{*device};
    if (isolates(start) && can_isolate(*device)) renumber(card, static_cast<int>(assignment.cards.size()));
    if (api != sched::Api::kOpenCl && card.device.cuda) {
      card.number = raw(card.device.cuda->ordinal);
    } else if (assigned.opencl_route < card.device.opencl.size()) {
      card.opencl = card.device.opencl[assigned.opencl_route];
      card.number = static_cast<int>(raw(card.opencl->device_index));
    } else {
      return fail("no driver leads to {}", label(*device));
    }
    assignment.cards.push_back(std::move(card));
  }
  mask_other_platforms(assignment.cards);
  return assignment;
}

bool suits_mps(const Launch& launch, std::span<const coproc::Device> devices) {
  const std::vector<VisibleCard>& cards = launch.assignment.cards;
  if (cards.size() != 1 || cards.front().opencl || !can_isolate(cards.front().device)) return false;
  // BOINC's wrapper may drop the environment, and number 0 would then be another card.
  const bool wrapped = std::ranges::count(launch.job.files, "job.xml", &SlotFile::name) > 0;
  const auto card = std::ranges::find(devices, cards.front().device.id, &coproc::Device::id);
  return !wrapped || launch.start.isolate || card->cuda->ordinal == coproc::CudaOrdinal{0};
}

std::string cards_in_words(const Assignment& assignment) {
  std::vector<std::string> labels;
  for (const VisibleCard& card : assignment.cards) labels.push_back(label(card.device));
  return labels.empty() ? "the CPU" : join(labels, " and ");
}

Result<std::vector<std::string>> task_environment(const Launch& launch,
                                                  std::map<std::string, std::string> own) {
  const std::vector<VisibleCard>& cards = launch.assignment.cards;
  own.insert(launch.job.environment.begin(), launch.job.environment.end());
  own["STOKER_GATE_FD"] = std::to_string(keeper::kAppGateFd);
  own["STOKER_KEEPER_FD"] = std::to_string(keeper::kAppLineFd);
  std::vector<std::string> ids;
  for (const VisibleCard& card : cards) ids.push_back(to_string(card.device.id));
  // A task without cards keeps those of a task that it runs within.
  if (!ids.empty() || std::getenv(kTaskCardsVariable) == nullptr) own[kTaskCardsVariable] = join(ids, ",");
  // An app takes another task by changing its folder, which one that runs in its caller's must not.
  const bool in_slot = launch.job.working_folder.empty();
  own["STOKER_PROGRAM"] = in_slot ? launch.job.program : "";
  own["STOKER_SLOT"] = in_slot ? "" : launch.slot;
  own["STOKER_RESULTS"] = in_slot ? "" : launch.job.results_folder;
  own["PWD"] = in_slot ? launch.slot : launch.job.working_folder;
  if (!cards.empty() && cards.front().opencl) {
    const auto folder = make_vendors_folder(launch.slot, *cards.front().opencl);
    STOKER_TRY(folder);
    own["OCL_ICD_VENDORS"] = *folder;
    own["OCL_ICD_PLATFORM_SORT"] = "none";  // As when the probe numbered them.
    const std::string& mask = cards.front().opencl->affinity_mask;
    if (!mask.empty()) own["ZE_AFFINITY_MASK"] = mask;
  }
  if (isolates(launch.start) && !cards.empty() && can_isolate(cards.front().device)) {
    std::vector<std::string> uuids;
    for (const VisibleCard& card : cards) uuids.push_back(card.device.uuid);
    own["CUDA_VISIBLE_DEVICES"] = join(uuids, ",");
  }
  if (!launch.mps_folder.empty()) {
    own["CUDA_MPS_PIPE_DIRECTORY"] = launch.mps_folder;
    own["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"] = std::to_string(launch.start.mps_percent);
  }

  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name{split(*entry, '=').front()};
    // These would add platforms to the task's only one, or name one that it does not have.
    const bool misleads = (name == "OCL_ICD_FILENAMES" || name == "OCL_ICD_DEFAULT_PLATFORM") &&
                          own.contains("OCL_ICD_VENDORS");
    if (!own.contains(name) && !misleads) environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : own) environment.push_back(fmt::format("{}={}", name, value));
  return environment;
}

}  // namespace stoker::client
