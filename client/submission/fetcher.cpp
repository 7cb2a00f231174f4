#include "client/submission/fetcher.h"

#include <fcntl.h>

#include <algorithm>

#include "base/text.h"
#include "client/runner/slot.h"
#include "client/submission/archive.h"

namespace stoker::client::submission {
namespace {

/// "NUMBER_INDEX": its number among the files that came back, and its index in the template.
std::optional<std::size_t> template_index(const Path& arrived) {
  const std::string name = arrived.filename();
  const std::size_t mark = name.rfind('_');
  const auto index = mark == std::string::npos ? std::nullopt : parse_integer(name.substr(mark + 1));
  return index && *index >= 0 ? std::optional{static_cast<std::size_t>(*index)} : std::nullopt;
}

Result<> append_to(const Path& file, std::string_view text) {
  return open_file(file, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW).and_then([&](const UniqueFd& open) {
    return write_all(open, text, file);
  });
}

/// To BOINC, a wrapped program that fails has succeeded.
Result<> take_exit_status(Fetched& fetched) {
  const Path file = fetched.logs / "status";
  const auto status = parse_integer(read_tail(file, 10).value_or(""));
  if (!status) return fail("it has no exit status");
  if (*status != 0) {
    fetched.outcome.kind = Outcome::Kind::kFailed;
    fetched.outcome.message = fmt::format("exit status {}", *status);
  }
  return remove_tree(file);
}

/// The archive may have put anything under these names.
Result<> check_layout(const Fetched& fetched) {
  std::error_code error;
  if (!is_directory(std::filesystem::symlink_status(fetched.files, error))) return fail("it has no files/");
  for (const Path& entry : list_folder(fetched.logs)) {
    if (entry != fetched.files && entry.filename() != kStdoutName && entry.filename() != kStderrName)
      return fail("\"{}\" would lie outside the task's folder", entry.filename().native());
  }
  return append_to(fetched.logs / kStdoutName, "");
}

/// The one that says most: the last that a host reported, or else the last that was sent.
const Instance* telling_instance(const std::vector<Instance>& instances) {
  const Instance* best = nullptr;
  for (const Instance& instance : instances) {
    if (instance.state == "Unsent" || instance.state == "Didn't need") continue;
    if (best == nullptr || instance.state.starts_with("Error") || !best->state.starts_with("Error"))
      best = &instance;
  }
  return best;
}

}  // namespace

Result<> Fetcher::prepare(std::span<const ServerJob> jobs) {
  std::vector<std::int64_t> instances;
  for (const ServerJob& job : jobs) {
    if (job.good_instance != 0) instances.push_back(job.good_instance);
  }
  return inquiry_.prepare(instances);
}

Result<bool> Fetcher::download(const std::string& instance, const Path& to) {
  const std::vector<Path> earlier = list_folder(to);
  const Path partial = to.parent_path() / "partial";
  for (std::size_t number = 0; number < app_.outputs.size(); ++number) {
    const std::string prefix = fmt::format("{}_", number);
    if (std::ranges::any_of(earlier,
                            [&](const Path& file) { return file.filename().native().starts_with(prefix); }))
      continue;
    const auto name = channel_.download_output(instance, number, partial);
    // Optional files that were not written have no number.
    if (!name && name.error().message.starts_with("bad file num")) break;
    if (!name && name.error().message.starts_with("no such file")) return false;
    STOKER_TRY(name);
    STOKER_TRY(sync_path(partial));
    STOKER_TRY(move_path(partial, to / (prefix + std::to_string(template_index(*name).value_or(number)))));
  }
  return true;
}

Result<> Fetcher::lay_out(const Path& arrived, Fetched& fetched) const {
  if (app_.is_wrapped()) {
    const auto left_out = unpack_archive(arrived / "0_0", fetched.logs);
    STOKER_TRY(left_out);
    STOKER_TRY(take_exit_status(fetched));
    STOKER_TRY(check_layout(fetched));
    std::string notes;
    for (const std::string& name : *left_out) {
      notes += fmt::format("stoker: {} was left out, since it is no file or may lead out of this folder\n",
                           short_line(Path{name}.lexically_normal().lexically_relative("files").native()));
    }
    return append_to(fetched.logs / kStderrName, notes);
  }
  for (const Path& file : list_folder(arrived)) {
    const std::size_t index = template_index(file).value_or(app_.outputs.size());
    if (index >= app_.outputs.size()) return fail("it has a file that the app's template does not");
    const std::string& name = app_.outputs[index];
    const Path to = (name == kStdoutName ? fetched.logs : fetched.files) / name;
    STOKER_TRY(make_folders(to.parent_path()));
    std::error_code error;
    if (::link(file.c_str(), to.c_str()) != 0) std::filesystem::copy_file(file, to, error);
    if (error) return fail_code(error, "write", to.native());
  }
  return {};
}

Result<> Fetcher::fetch_success(const ServerJob& job, Fetched& fetched) {
  auto run = inquiry_.run_of(job.good_instance);
  STOKER_TRY(run);
  fetched.outcome = {.ran_on = run->host, .run_time = run->time};
  fetched.version = run->version;
  if (run->instance.empty()) {
    const auto instances = JobApi{channel_}.query_job(job.id);
    STOKER_TRY(instances);
    const auto good = std::ranges::find(*instances, job.good_instance, &Instance::id);
    if (good == instances->end())
      return channel_.fail_as(Trouble::kRefused, "a job that is done has no result");
    run->instance = good->name;
  }
  const Path arrived = folder_ / job.name / "arrived";
  STOKER_TRY(make_folders(arrived));
  const auto whole = download(run->instance, arrived);
  STOKER_TRY(whole);
  Result<> laid = *whole ? lay_out(arrived, fetched) : fail("the server has deleted it");
  if (!laid && laid.error().shortage != Shortage::kNone) return laid;
  if (!laid) {
    fetched.outcome.kind = Outcome::Kind::kFailed;
    fetched.outcome.message = "its result cannot be used: " + short_line(laid.error().message);
    return remove_tree(fetched.logs).and_then([&] { return make_folders(fetched.files); });
  }
  if (app_.is_wrapped()) return {};
  return inquiry_.report_of_success(job.name).and_then(
      [&](const HostReport& report) { return append_to(fetched.logs / kStderrName, report.err); });
}

Result<> Fetcher::fetch_failure(const ServerJob& job, Fetched& fetched) {
  Outcome& outcome = fetched.outcome = {.kind = Outcome::Kind::kFailed};
  if (job.was_cancelled()) {
    outcome.message = "it was cancelled on the server";
    return {};
  }
  const auto instances = JobApi{channel_}.query_job(job.id);
  STOKER_TRY(instances);
  outcome.message = "the server gave it up: " + short_line(replace_all(join(job.errors, ", "), "_", " "));
  const Instance* instance = telling_instance(*instances);
  if (instance == nullptr) return {};
  const auto run = inquiry_.run_of(instance->id);
  STOKER_TRY(run);
  const auto report = inquiry_.report_of_failure(instance->id);
  STOKER_TRY(report);
  outcome.ran_on = run->host;
  outcome.run_time = run->time;
  outcome.message = report->message.empty() ? lower_case(short_line(instance->state)) : report->message;
  STOKER_TRY(append_to(fetched.logs / kStdoutName, report->out));
  return append_to(fetched.logs / kStderrName, report->err);
}

Result<Fetched> Fetcher::fetch(const ServerJob& job) {
  const Path logs = folder_ / job.name / "unpacked";
  Fetched fetched{.logs = logs, .files = logs / "files"};
  STOKER_TRY(remove_stubborn_tree(logs));
  STOKER_TRY(make_folders(fetched.files));
  const bool done = job.status == ServerJob::Status::kDone;
  STOKER_TRY(done ? fetch_success(job, fetched) : fetch_failure(job, fetched));
  for (const std::string_view log : {kStdoutName, kStderrName}) STOKER_TRY(append_to(logs / log, ""));
  if (done && fetched.outcome.ran_on.empty()) fetched.outcome.ran_on = "an unnamed host";
  return fetched;
}

Result<> Fetcher::forget(const ServerJob& job) const { return remove_tree(folder_ / job.name); }

Result<> Fetcher::tidy() const { return remove_tree(folder_); }

}  // namespace stoker::client::submission
