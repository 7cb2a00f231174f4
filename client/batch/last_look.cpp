#include "client/batch/last_look.h"

#include <algorithm>

#include "base/text.h"
#include "client/batch/given.h"
#include "client/batch/job.h"
#include "client/batch/plan.h"

namespace stoker::client {

Result<> note_files_at_stop(const BatchRequest& request, const LocalTask& row, LocalTables& tables) {
  auto found = tables.find(row.folder);
  STOKER_TRY(found);
  if (!*found || row.given.empty()) return {};
  LocalTask& stored = **found;
  GivenFiles files = decode_given(stored.given);
  for (GivenFile& file : GivenFinder{request}.look_again(decode_given(row.given), task_placeholders(row))) {
    if (file.fate != GivenFile::Fate::kSteady || file.role == GivenFile::Role::kOwn) continue;
    file.fate = GivenFile::Fate::kSteadyUntilStop;
    const auto known = std::ranges::find_if(
        files, [&](const GivenFile& other) { return other.word == file.word && other.role == file.role; });
    (known == files.end() ? files.emplace_back() : *known) = std::move(file);
  }
  stored.given = encode_given(files);
  return tables.save(stored);
}

std::string describe_edits(BatchRequest request, const std::set<std::string>& ran, LocalTables& tables,
                           const Path& data_dir) {
  const bool keeps = std::exchange(request.keep, false);
  request.again = false;
  // It is refused if the tasks have used up their inputs, which is no edit.
  auto plan = check_batch(std::move(request)).and_then([&](const Batch& batch) {
    return plan_batch(batch, &tables, data_dir, {});
  });
  if (!plan) return "";
  std::vector<StaleResult>& stale = plan->stale;
  std::erase_if(stale, [&](const StaleResult& result) { return keeps && !ran.contains(result.name); });
  const auto is_own_doing = [&](const StaleResult& result) {
    return result.by_input && ran.contains(result.name);
  };
  const bool works_in_place =
      ran.size() > 1 && stale.size() == ran.size() && std::ranges::all_of(stale, is_own_doing);
  if (stale.empty() || works_in_place) return "";
  return fmt::format(
      "{} has changed while the batch ran, which outdates {}. The same command{} redoes what is outdated. If "
      "the tasks write there themselves, have them write to their own folders.",
      stale.front().cause, count_of(stale.size(), "result"), keeps ? " without --keep" : "");
}

}  // namespace stoker::client
