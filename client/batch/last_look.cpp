#include "client/batch/last_look.h"

#include <algorithm>

#include "base/text.h"
#include "client/batch/given.h"
#include "client/batch/job.h"
#include "client/batch/plan.h"

namespace stoker::client {
namespace {

/// Each task that ran has changed its INPUT, and nothing else has changed.
bool works_in_place(std::span<const StaleResult> stale, const std::set<std::string>& ran) {
  const auto is_own_doing = [&](const StaleResult& one) { return one.by_input && ran.contains(one.name); };
  return ran.size() > 1 && stale.size() == ran.size() && std::ranges::all_of(stale, is_own_doing);
}

/// Tasks may use up their inputs, which is no edit.
Result<Batch> check_what_is_left(BatchRequest request) {
  request.again = false;
  if (std::erase_if(request.inputs, [](const Path& input) { return !path_exists(input); }) > 0 &&
      request.inputs.empty())
    return fail("no INPUT is left");
  return check_batch(std::move(request));
}

}  // namespace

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

LastLook look_for_edits(BatchRequest request, const std::set<std::string>& ran, LocalTables& tables,
                        const Path& data_dir) {
  const bool keeps = std::exchange(request.keep, false);
  auto plan = check_what_is_left(std::move(request)).and_then([&](const Batch& batch) {
    return plan_batch(batch, &tables, data_dir, {});
  });
  if (!plan) return {};
  std::vector<StaleResult>& stale = plan->stale;
  std::erase_if(stale, [&](const StaleResult& result) { return keeps && !ran.contains(result.name); });
  if (stale.empty() || works_in_place(stale, ran))
    return {.words = plan->doubt.empty() ? "" : "note: " + plan->doubt};
  std::string words = fmt::format(
      "{} has changed while the batch ran, which outdates {}. The same command{} redoes what is outdated. If "
      "the tasks write there themselves, have them write to their own folders, or add --keep next time.",
      stale.front().cause, count_of(stale.size(), "result"), keeps ? " without --keep" : "");
  return {true, std::move(words)};
}

std::string describe_edits_since(std::vector<BatchRequest> submissions, std::span<const LocalTask> rows,
                                 const Path& data_dir, const std::string& owner) {
  std::vector<StaleResult> stale;
  std::set<std::string> seen;
  for (BatchRequest& request : submissions) {
    const bool keeps = request.keep;
    const auto batch = check_what_is_left(std::move(request));
    if (!batch) continue;
    const auto plan = plan_batch_from_rows(*batch, rows, data_dir, {.owner = owner});
    // The latest submission of a task has the say.
    for (const StaleResult& result :
         plan && !keeps ? std::span{plan->stale} : std::span<const StaleResult>{}) {
      if (!seen.contains(result.name)) stale.push_back(result);
    }
    for (const WorkUnit& unit : batch->units) seen.insert(unit.name);
  }
  if (stale.empty() || works_in_place(stale, seen)) return "";
  return fmt::format(
      "{} has changed since the batch was submitted, which outdates {}. Submit it again to redo what is "
      "outdated, or with --keep to accept it.",
      stale.front().cause, count_of(stale.size(), "result"));
}

}  // namespace stoker::client
