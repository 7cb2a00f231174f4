#include "client/batch/job.h"

#include <algorithm>

#include "base/xml/writer.h"
#include "client/batch/batch.h"
#include "client/batch/points.h"

namespace stoker::client {
namespace {

Placeholders all_placeholders(const BatchRequest& request, const LocalTask& row, const Placeholders& cards) {
  Placeholders values = task_placeholders(row);
  if (request.sweep) values.emplace_back("out", gathering_folder(request, row));
  values.insert(values.end(), cards.begin(), cards.end());
  return values;
}

Result<> place_in_slot(Job& job, const BatchRequest& request, const LocalTask& row,
                       const Assignment& assignment) {
  job.arguments.insert(job.arguments.end(), assignment.usage.arguments.begin(),
                       assignment.usage.arguments.end());
  if (!names_cards(request)) std::ranges::move(device_flags(assignment), std::back_inserter(job.arguments));
  if (row.replaces) job.results_folder = gathering_folder(request, row);
  if (row.input.empty()) return {};
  if (::access(row.input.c_str(), R_OK) != 0) return fail_errno("read", row.input.native());
  job.files.push_back({.name = "in", .target = row.input});
  return {};
}

Result<> place_with_caller(Job& job, const BatchRequest& request, const LocalTask& row,
                           const Assignment& assignment) {
  const Sweep& sweep = *request.sweep;
  if (::access(sweep.folder.c_str(), X_OK) != 0) return fail_errno("enter", sweep.folder.native());
  job.working_folder = sweep.folder;
  job.results_folder = gathering_folder(request, row);
  // Otherwise every task without a card would take the first.
  if (assignment.cards.empty()) job.environment["CUDA_VISIBLE_DEVICES"] = "";
  job.environment.insert(sweep.environment.begin(), sweep.environment.end());
  return {};
}

}  // namespace

Placeholders task_placeholders(const LocalTask& row) {
  if (row.point.empty()) return {{"input", row.input}};
  Placeholders values = decode_point(row.point);
  values.emplace_back("index", std::to_string(row.number));
  return values;
}

Path gathering_folder(const BatchRequest& request, const LocalTask& row) {
  return (row.replaces ? request.out / kRunFolderName / "attempts" : request.out) / row.short_name();
}

std::vector<std::string> task_arguments(const BatchRequest& request, const LocalTask& row,
                                        const Placeholders& cards) {
  const Placeholders values = all_placeholders(request, row, cards);
  std::vector<std::string> arguments;
  for (const std::string& text : request.arguments)
    arguments.push_back(fill_in(text, values, request.sweep.has_value()));
  return arguments;
}

Result<Job> local_job(const BatchRequest& request, const LocalTask& row, const LocalProgram& program,
                      const Assignment& assignment) {
  const Placeholders cards = card_placeholders(assignment);
  Job job{.program = program.file, .arguments = task_arguments(request, row, cards)};
  job.time_limit = request.terms.time_limit;
  job.resumes_by_itself = request.terms.resumable;
  job.orphans = request.sweep ? Orphans::kMustEnd : Orphans::kAwaited;
  for (const auto& [name, text] : request.terms.environment)
    job.environment[name] = fill_in(text, all_placeholders(request, row, cards), request.sweep.has_value());
  STOKER_TRY((request.sweep ? place_with_caller : place_in_slot)(job, request, row, assignment));
  STOKER_TRY(make_folders(program.project_dir));
  if (request.confine)
    job.confinement = {program.project_dir, {request.program, job.program, row.input}, {job.program}};
  job.init_data = xml::Writer{}
                      .add("app_name", program.app_name)
                      .add("project_dir", program.project_dir.native())
                      .add("wu_name", row.short_name())
                      .add("result_name", row.short_name())
                      .finish();
  return job;
}

}  // namespace stoker::client
