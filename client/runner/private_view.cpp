#include "client/runner/private_view.h"

#include <algorithm>
#include <map>
#include <set>

#include "client/runner/slot.h"

namespace stoker::client {
namespace {

using keeper::ViewStep;

/// Each may take three steps. The grants that matter most come first.
constexpr std::size_t kMostKept = keeper::kMostViewSteps / 3 - 20;

/// By where it is to appear, so that a folder comes before what it holds.
using KeptPaths = std::map<Path, PrivateView::Step>;

void note_kept(KeptPaths& kept, const Path& path, const Grant& grant) {
  if (kept.size() >= kMostKept) return;
  const bool whole = grant.access == Grant::Access::kOwn;
  kept.try_emplace(path,
                   PrivateView::Step{whole ? ViewStep::kKeep : ViewStep::kKeepReadOnly, path, grant.path});
  if (grant.access != Grant::Access::kUse) return;
  // Sockets and pipes work on a read-only mount.
  for (const Path& file : list_folder(grant.path)) {
    std::error_code error;
    if (std::filesystem::is_regular_file(std::filesystem::symlink_status(file, error)))
      note_kept(kept, path / file.filename(), {file, file, Grant::Access::kOwn});
  }
}

KeptPaths kept_below(std::span<const Path> covered, std::span<const Grant> grants) {
  KeptPaths kept;
  for (const Grant& grant : grants) {
    for (const Path& path : {grant.path, grant.named}) {
      const auto hides = [&](const Path& folder) { return path != folder && lies_within(path, folder); };
      if (std::ranges::any_of(covered, hides)) note_kept(kept, path, grant);
    }
  }
  KeptPaths needed;
  for (const auto& entry : kept) {
    const auto brings_it = [&](const auto& outer) {
      return lies_within(entry.first, outer.first) &&
             (outer.second.kind == ViewStep::kKeep || entry.second.kind == ViewStep::kKeepReadOnly);
    };
    if (std::ranges::none_of(needed, brings_it)) needed.insert(entry);
  }
  return needed;
}

/// The folders that lead to what is kept are read-only, or a write to the data directory would seem to work.
Result<> add_kept(PrivateView& view, const KeptPaths& kept, const Path& folder, const Path& cover) {
  std::set<Path> tops;
  std::vector<Path> to_seal;
  for (const auto& [path, step] : kept) {
    if (!lies_within(path, folder)) continue;
    const Path name = *path.lexically_relative(folder).begin();
    const bool first = tops.insert(name).second;
    if (first && !cover.empty()) STOKER_TRY(remove_stubborn_tree(cover / name));
    if (first && folder / name != path) {
      view.steps.push_back({ViewStep::kMemory, folder / name, "mode=0111"});
      to_seal.push_back(folder / name);
    }
    view.steps.push_back(step);
  }
  for (const Path& top : to_seal) view.steps.push_back({ViewStep::kSeal, top});
  return {};
}

}  // namespace

Result<PrivateView> plan_private_view(const Launch& launch, std::span<const Grant> grants) {
  const Path memory = real_path("/dev/shm");
  PrivateView view{.covered = temporary_folders()};
  std::erase_if(view.covered, [&](const Path& folder) {
    // The owner may have asked for the host's, and NVIDIA's manual has an MPS server share memory there.
    const auto is_opened = [&](const Grant& grant) {
      return grant.access == Grant::Access::kOwn && grant.path == folder;
    };
    return std::ranges::any_of(grants, is_opened) || (folder == memory && !pipe_folder(launch).empty());
  });
  const KeptPaths kept = kept_below(view.covered, grants);
  for (const Path& folder : view.covered) {
    Path cover;
    if (folder == memory) {
      const auto bound = launch.job.memory_bound;
      view.steps.push_back({ViewStep::kMemory, folder, bound ? fmt::format("size={}", bound->count) : ""});
    } else {
      cover = launch.slot / (folder == real_path("/tmp") ? kTmpName : kVarTmpName);
      view.steps.push_back({ViewStep::kCover, folder, cover});
    }
    STOKER_TRY(add_kept(view, kept, folder, cover));
  }
  if (path_exists("/dev/pts/ptmx")) view.steps.push_back({ViewStep::kTerminals, "/dev/pts"});
  return view;
}

}  // namespace stoker::client
