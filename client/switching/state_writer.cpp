#include <algorithm>

#include "client/protocol/url.h"
#include "client/switching/state_file.h"

namespace stoker::client::switching {
namespace {

using Names = std::set<std::string_view>;
using Pieces = std::vector<protocol::Piece>;
using protocol::encode;

Pieces pieces_of(std::string_view text) { return protocol::cut_into_pieces(text).value_or(Pieces{}); }

std::string_view content_of(const Pieces& pieces, std::string_view name) {
  const auto piece = std::ranges::find(pieces, name, &protocol::Piece::name);
  return piece == pieces.end() ? "" : piece->content;
}

/// BOINC's own text, as it wrote it.
void carry_over(xml::Writer& out, const Pieces& earlier, const Names& except) {
  for (const protocol::Piece& piece : earlier) {
    if (!except.contains(piece.name)) out.raw(piece.whole);
  }
}

template <class Record>
void encode_except(xml::Writer& out, const Record& record, const Names& except) {
  Record::fields(record, [&](std::string_view name, const auto& member) {
    if (!except.contains(name)) encode(out, name, member);
  });
}

template <class Record>
void add_field_names(Names& names, const Record& record) {
  Record::fields(record, [&](std::string_view name, const auto& /*member*/) { names.insert(name); });
}

void write_host(xml::Writer& out, const remote::HostRecord::Stored& host, const Pieces& earlier) {
  out.open("host_info").add("host_cpid", host.cpid);
  carry_over(out, pieces_of(content_of(earlier, "host_info")), {"host_cpid"});
  out.close().open("time_stats");
  encode_except(out, host.stats, {"now", "session_active_duration", "session_gpu_active_duration"});
  out.add("last_update", to_unix(host.stats.now)).close();
}

void write_project_record(xml::Writer& out, const ProjectSnapshot& project, const Pieces& earlier) {
  out.open("project").add("master_url", project.url);
  encode_except(out, project.state,
                {"first_url", "moving_to", "former_url", "unanswered_for", "sched_req_no_work", "profile",
                 "project_file"});
  encode_except(out, project.state.profile, {});
  out.flag("trickle_up_pending", !project.trickles.empty());
  Names written{"master_url", "trickle_up_pending"};
  add_field_names(written, project.state);
  add_field_names(written, project.state.profile);
  for (const protocol::Piece& piece : earlier) {
    if (piece.name != "project") continue;
    const Pieces fields = pieces_of(piece.content);
    if (protocol::same_project(trim(content_of(fields, "master_url")), project.url)) {
      carry_over(out, fields, written);
    }
  }
  out.close();
}

/// `never_coming` is for an output that its task has ended without. BOINC would wait for its upload for ever.
void write_file_record(xml::Writer& out, const remote::ProjectFile& file, bool never_coming) {
  Names except{"sticky_lifetime"};
  // BOINC wants to know a compressed download's size, which Stoker does not keep.
  if (!file.info.download_urls.empty()) except.insert("gzipped_url");
  if (never_coming) except.insert("upload_url");
  encode_except(out.open("file"), file.info, except);
  using enum remote::ProjectFile::Status;
  out.add("status", file.status == kPresent || (file.status == kUploaded && file.info.sticky))
      .flag("uploaded", file.status == kUploaded)
      .flag("signature_required", file.signature_checked);
  encode(out, "sticky_expire_time", file.sticky_until);
  out.close();
}

void write_workunit(xml::Writer& out, const remote::ProjectTask& task) {
  const protocol::Workunit& unit = task.workunit;
  // To BOINC a bound of 0 is a bound.
  Names unstated;
  if (unit.fpops_estimate <= 0) unstated.insert("rsc_fpops_est");
  if (unit.fpops_bound <= 0) unstated.insert("rsc_fpops_bound");
  if (unit.memory_bound <= Bytes{}) unstated.insert("rsc_memory_bound");
  if (unit.disk_bound <= Bytes{}) unstated.insert("rsc_disk_bound");
  encode_except(out.open("workunit"), unit, unstated);
  out.add("version_num", task.order.version_number).close();
}

void write_result(xml::Writer& out, const TaskSnapshot& held) {
  using enum protocol::TaskState;
  const remote::ProjectTask& task = held.task;
  encode_except(out.open("result"), task.order, {});
  out.add("received_time", to_unix(task.received)).flag("suspended_via_gui", task.suspended);
  if (!task.ending) {
    // BOINC moves a task on from downloading as soon as it finds all its files.
    encode(out, "state", held.progress ? kReady : kDownloading);
    out.close();
    return;
  }
  encode(out, "state", task.state());
  encode_except(out, *task.ending, {"state", "stderr_out"});
  // BOINC puts its own version in front when it reports.
  const std::string_view text = task.ending->stderr_out;
  const std::string_view wrapped = text.substr(std::min(text.find("<![CDATA["), text.size()));
  if (!wrapped.empty()) out.open("stderr_out").raw(wrapped).close();
  out.add("completed_time", to_unix(task.completed))
      .flag("ready_to_report", task.state() != kUploading)
      .close();
}

void write_project(xml::Writer& out, const ProjectSnapshot& project, const Pieces& earlier) {
  write_project_record(out, project, earlier);
  for (const auto& [name, app] : project.apps) encode(out, "app", app);
  Names of_ended_tasks;
  std::map<std::string_view, const remote::ProjectTask*> workunits;
  for (const auto& [name, held] : project.tasks) {
    workunits[held.task.workunit.name] = &held.task;
    if (!held.task.ending) continue;
    for (const protocol::FileRef& output : held.task.order.outputs) of_ended_tasks.insert(output.file);
  }
  for (const auto& [name, file] : project.files) {
    write_file_record(out, file,
                      file.status == remote::ProjectFile::Status::kAbsent && of_ended_tasks.contains(name));
  }
  for (const auto& [key, version] : project.versions) encode(out, "app_version", version.info);
  for (const auto& [name, task] : workunits) write_workunit(out, *task);
  for (const auto& [name, held] : project.tasks) write_result(out, held);
  if (project.state.project_files.empty()) return;
  encode(out.open("project_files"), "file_ref", project.state.project_files);
  out.close();
}

void write_started(xml::Writer& out, const ProjectSnapshot& project) {
  for (const auto& [name, held] : project.tasks) {
    if (!held.progress) continue;
    const sched::Progress& at = held.progress->checkpoint;
    out.open("active_task")
        .add("project_master_url", project.url)
        .add("result_name", name)
        .add("active_task_state", 0)
        .add("app_version_num", held.task.order.version_number)
        .add("slot", held.progress->slot.filename().native())
        .add("checkpoint_cpu_time", at.cpu_time.count())
        .add("checkpoint_elapsed_time", at.run_time.count())
        .add("checkpoint_fraction_done", at.fraction_done)
        .add("checkpoint_fraction_done_elapsed_time", at.run_time.count())
        .add("current_cpu_time", at.cpu_time.count())
        .close();
  }
}

}  // namespace

std::string write_state(const Snapshot& snapshot, std::string_view earlier_text) {
  const std::string plain = defuse_stderr(earlier_text);
  const Pieces earlier = protocol::pieces_inside(plain, "client_state").value_or(Pieces{});
  xml::Writer out{"client_state"};
  if (snapshot.host) write_host(out, *snapshot.host, earlier);
  for (const auto& [folder, project] : snapshot.projects) write_project(out, project, earlier);
  out.open("active_task_set");
  for (const auto& [folder, project] : snapshot.projects) write_started(out, project);
  // BOINC resets every project if this differs from its own.
  out.close().add("platform_name", protocol::primary_platform());
  Names written{"host_info", "time_stats",    "project",         "app",
                "file",      "file_info",     "app_version",     "workunit",
                "result",    "project_files", "active_task_set", "platform_name"};
  if (snapshot.host && !snapshot.host->venue.empty()) {
    out.add("host_venue", snapshot.host->venue);
    written.insert("host_venue");
  }
  for (std::size_t index = 0; index < kModes.size(); ++index) {
    if (snapshot.modes[index].empty()) continue;
    out.add(kModes[index].in_state_file, snapshot.modes[index]);
    written.insert(kModes[index].in_state_file);
  }
  carry_over(out, earlier, written);
  return out.finish();
}

}  // namespace stoker::client::switching
