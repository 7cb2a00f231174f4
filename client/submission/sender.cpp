#include "client/submission/sender.h"

#include <algorithm>

#include "client/batch/arguments.h"
#include "client/batch/batch.h"

namespace stoker::client::submission {

Result<std::vector<std::string>> Sender::check(std::span<const LocalTask* const> rows, bool dry_run) {
  std::set<std::string> problems;
  for (const LocalTask* row : rows) {
    if (const auto job = maker_.make(*row, "job"); !job) problems.insert(job.error().message);
  }
  if (!problems.empty()) return fail_listing({problems.begin(), problems.end()});
  if (const auto& largest = maker_.finder().largest(); largest && !dry_run)
    STOKER_TRY(uploads_.ensure({*largest}));
  std::vector<std::string> notes = maker_.finder().notes();
  if (request_.sweep && app_.is_wrapped() && !uses_placeholder(request_, "out"))
    notes.emplace_back("the command does not use {out}, so only what it prints comes back");
  return notes;
}

Result<> Sender::send(const Piece& piece, const OpenRows& rows) {
  auto batch = api_.query_batch(piece.name);
  if (batch && !*batch) {
    // By its name again, since an earlier request may have been slow, and the first of that name counts.
    STOKER_TRY(api_.create_batch(piece.name, piece.app));
    batch = api_.query_batch(piece.name);
  }
  STOKER_TRY(batch);
  if (!*batch) return fail("no such batch, though it has just been made");
  if (!(*batch)->takes_jobs) return {};
  std::string jobs;
  std::vector<InputFile> files;
  for (const auto& [id, folder] : piece.tasks) {
    const auto row = rows.find(id);
    if (row == rows.end() || (*batch)->jobs.contains(piece.job_name(id))) continue;
    auto job = maker_.make(row->second, piece.job_name(id));
    STOKER_TRY(job);
    jobs += job->xml;
    std::ranges::move(job->files, std::back_inserter(files));
  }
  STOKER_TRY(uploads_.ensure(std::move(files)));
  return api_.submit_batch((*batch)->id, piece.app, jobs, request_.terms.memory);
}

}  // namespace stoker::client::submission
