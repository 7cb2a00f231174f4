#include <algorithm>

#include "base/diagnostic.h"
#include "client/protocol/app_text.h"
#include "client/protocol/url.h"
#include "client/switching/state_file.h"

namespace stoker::client::switching {
namespace {

using protocol::decoded;
using protocol::Piece;
using protocol::TaskState;
using Status = remote::ProjectFile::Status;

/// Where the stderr that begins `text` ends: at the end tag that follows BOINC's own "]]>".
std::size_t end_of_stderr(std::string_view text) {
  constexpr std::string_view kEnd = "</stderr_out>";
  const bool wrapped = trim(text.substr(0, 100)).starts_with("<![CDATA[");
  auto end = text.find(kEnd);
  while (wrapped && end != std::string_view::npos && !trim(text.substr(0, end)).ends_with("]]>")) {
    end = text.find(kEnd, end + 1);
  }
  return std::min(end, text.size());
}

/// BOINC's form of a task's stderr, made safe to report.
std::string reportable_stderr(std::string_view text) {
  constexpr std::string_view kOpen = "<stderr_txt>";
  if (text.starts_with("<![CDATA[") && text.ends_with("]]>")) text = text.substr(9, text.size() - 12);
  const auto open = std::min(text.find(kOpen), text.size());
  std::string_view app = text.substr(std::min(open + kOpen.size(), text.size()));
  std::string rest{text.substr(0, open)};
  if (const auto close = app.rfind("</stderr_txt>"); close != std::string_view::npos) {
    rest += app.substr(close + kOpen.size() + 1);
    app = app.substr(0, close);
  }
  return protocol::format_stderr(trim(replace_all(replace_all(rest, "<message>", ""), "</message>", "")),
                                 trim(app));
}

/// Keeps every field that can be read, for records that must not be lost over one.
xml::Element lenient(const Piece& piece) {
  return protocol::parse_pieces(protocol::cut_into_pieces(piece.content).value_or(std::vector<Piece>{}));
}

remote::ProjectFile file_of(const xml::Element& record) {
  remote::ProjectFile file{.info = decoded<protocol::FileInfo>(record)};
  for (const xml::Element* url : record.find_all("url")) {
    const bool up = url->text.find("file_upload_handler") != std::string::npos;
    (up ? file.info.upload_urls : file.info.download_urls).push_back(url->text);
  }
  if (record.flag_of("download_gzipped")) file.info.gzipped_urls = std::exchange(file.info.download_urls, {});
  file.output = !file.info.upload_urls.empty();
  const std::int64_t status = record.integer_of("status").value_or(0);
  // An upload that has failed is tried again, and then fails its task if it must.
  if (status == 1 || (status < 0 && file.output)) file.status = Status::kPresent;
  if (record.flag_of("uploaded")) file.status = Status::kUploaded;
  file.signature_checked = status == 1 && record.flag_of("signature_required");
  if (const auto until = record.real_of("sticky_expire_time"); until > 0.0)
    file.sticky_until = from_unix(*until);
  return file;
}

remote::ProjectTask task_of(const xml::Element& record) {
  remote::ProjectTask task{.order = decoded<protocol::TaskOrder>(record),
                           .received = from_unix(record.real_of("received_time").value_or(0)),
                           .completed = from_unix(record.real_of("completed_time").value_or(0)),
                           .reportable = record.flag_of("ready_to_report")};
  const std::int64_t state = record.integer_of("state").value_or(0);
  if (state < static_cast<int>(TaskState::kComputeError) && !task.reportable) {
    task.suspended = record.flag_of("suspended_via_gui");
    return task;
  }
  task.ending = decoded<protocol::Ending>(record);
  if (task.ending->state == TaskState::kUploading) task.ending->state = TaskState::kUploaded;
  task.ending->stderr_out = reportable_stderr(task.ending->stderr_out);
  return task;
}

sched::Progress checkpoint_of(const xml::Element& record, std::string_view fraction) {
  const auto value = [&](std::string_view name) { return std::max(0.0, record.real_of(name).value_or(0)); };
  return {Seconds{value("checkpoint_elapsed_time")}, Seconds{value("checkpoint_cpu_time")},
          std::min(1.0, value(fraction))};
}

/// BOINC describes only a vendor's best card, so that is what the server chose its versions for. It then
/// runs them on as many cards as it counts.
std::map<std::string, remote::StoredModel> described_cards(const xml::Element& coprocs) {
  std::map<std::string, remote::StoredModel> cards;
  for (const auto& [tag, type] :
       {std::pair{"coproc_cuda", "NVIDIA"}, {"coproc_ati", "ATI"}, {"coproc_intel_gpu", "intel_gpu"}}) {
    const xml::Element* card = coprocs.find(tag);
    if (card == nullptr) continue;
    remote::StoredModel& needs = cards[type];
    const xml::Element* opencl = card->find("coproc_opencl");
    // The later, the more trustworthy.
    for (const xml::Element* memory :
         {card->find("available_ram"), opencl != nullptr ? opencl->find("global_mem_size") : nullptr,
          card->find("totalGlobalMem")}) {
      if (memory != nullptr && parse_real(memory->text) > 0.0) protocol::decode(*memory, needs.memory);
    }
    const auto part = [&](const char* name) {
      return static_cast<int>(std::clamp<std::int64_t>(card->integer_of(name).value_or(0), 0, 99));
    };
    needs.compute_capability = 100 * part("major") + part("minor");
    needs.pooled = std::max(part("count"), 1);
    needs.double_precision = opencl != nullptr && opencl->flag_of("double_fp_config");
  }
  return cards;
}

class StateReader {
 public:
  StateReader(std::string_view text, const std::string& file, std::vector<std::string>& remarks)
      : text_(defuse_stderr(text)), file_(file), remarks_(remarks) {}

  Result<Snapshot> read() {
    if (const auto zero = text_.find('\0'); zero != std::string::npos) {
      return fail("{}: it holds zero bytes, as after a power cut", place(&text_[zero]));
    }
    const auto pieces = protocol::pieces_inside(text_, "client_state");
    if (!pieces) return fail("{}: {}", place(&text_[text_.size()]), pieces.error().message);
    for (const Piece& piece : *pieces) {
      if (const Result<> taken = take(piece); !taken) {
        return fail("{}: {}", place(piece.whole.data()), taken.error().message);
      }
    }
    return std::move(snapshot_);
  }

 private:
  [[nodiscard]] std::string place(const char* at) const {
    return to_string(SourceLine{file_, 1 + static_cast<int>(std::count(text_.data(), at, '\n'))});
  }

  void remark(const Piece& piece, std::string_view text) {
    remarks_.push_back(fmt::format("{}: {}", place(piece.whole.data()), text));
  }

  Result<> take(const Piece& piece) {
    constexpr std::array<std::string_view, 7> kOfProject{"app",      "file",   "file_info",    "app_version",
                                                         "workunit", "result", "project_files"};
    // Position alone ties records to a project, so with its tags in doubt they could go to the wrong one.
    if (piece.name == "master_url") return fail("the <project> around this is not whole");
    if (piece.name == "project") return take_project(piece);
    if (piece.name == "host_info") take_host(lenient(piece));
    if (piece.name == "time_stats") take_time_stats(lenient(piece));
    if (piece.name == "host_venue" && snapshot_.host) snapshot_.host->venue = trim(piece.content);
    if (piece.name == "active_task_set") take_started(lenient(piece));
    if (piece.name == "proxy_info") remark_on_proxy(piece);
    for (std::size_t index = 0; index < kModes.size(); ++index) {
      const std::string_view mode = trim(piece.content);
      const bool is_mode = mode == "1" || mode == "2" || mode == "3";
      if (piece.name == kModes[index].in_state_file && is_mode) snapshot_.modes[index] = mode;
    }
    if (std::ranges::count(kOfProject, piece.name) == 0) return {};
    if (project_ == nullptr) return fail("<{}> stands before any <project>", piece.name);
    const Result<> taken = protocol::parse_piece(piece.whole).and_then([&](const xml::Element& record) {
      return take_record(record);
    });
    if (!taken) remark(piece, fmt::format("this <{}> is left out: {}", piece.name, taken.error().message));
    return {};
  }

  void take_host(const xml::Element& record) {
    if (const std::string cpid = record.text_of("host_cpid"); !cpid.empty()) snapshot_.host = {.cpid = cpid};
    if (const xml::Element* coprocs = record.find("coprocs")) cards_ = described_cards(*coprocs);
  }

  void take_time_stats(const xml::Element& record) {
    if (!snapshot_.host) return;
    protocol::TimeStats& stats = snapshot_.host->stats = decoded<protocol::TimeStats>(record);
    stats.now = std::max(stats.started, from_unix(record.real_of("last_update").value_or(0)));
  }

  void remark_on_proxy(const Piece& piece) {
    const xml::Element proxy = lenient(piece);
    if (!proxy.flag_of("use_http_proxy") && !proxy.flag_of("use_socks_proxy")) return;
    remark(piece, "Stoker reads the proxy only from cc_config.xml; put this <proxy_info> into its <options>");
  }

  Result<> take_project(const Piece& piece) {
    const xml::Element record = lenient(piece);
    if (record.find_all("master_url").size() != 1) return fail("this <project> is not whole");
    const auto url = protocol::canonical_url(record.text_of("master_url"));
    STOKER_TRY(url);
    for (const std::string_view name : {"hostid", "rpc_seqno"}) {
      const bool stated = piece.content.find(fmt::format("<{}>", name)) != std::string_view::npos;
      if (stated && !record.integer_of(name)) return fail("the <{}> of this project is not a number", name);
    }
    project_ = &snapshot_.projects[protocol::escaped_url(*url)];
    workunits_.clear();
    remote::ProjectState& state = project_->state = decoded<remote::ProjectState>(record);
    protocol::decode(record, state.profile);
    project_->url = state.first_url = *url;
    if (state.next_contact == Time{}) state.next_contact.reset();
    if (state.management.share.value_or(0) < 0) state.management.share.reset();
    return {};
  }

  Result<> take_record(const xml::Element& record) {
    if (record.name == "app") {
      project_->apps[record.text_of("name")] = decoded<protocol::App>(record);
    } else if (record.name == "app_version") {
      return take_version(decoded<protocol::AppVersion>(record));
    } else if (record.name == "workunit") {
      workunits_[record.text_of("name")] = decoded<protocol::Workunit>(record);
    } else if (record.name == "result") {
      return record.flag_of("got_server_ack") ? Result<>{} : take_task(task_of(record));
    } else if (record.name == "project_files") {
      for (const xml::Element* ref : record.find_all("file_ref")) {
        protocol::decode(*ref, project_->state.project_files);
      }
    } else {
      const std::string name = record.text_of("name");
      if (!protocol::is_safe_name(name)) return fail("\"{}\" is not allowed as a file name", name);
      project_->files[name] = file_of(record);
    }
    return {};
  }

  Result<> take_version(protocol::AppVersion info) {
    if (!info.files.empty() && std::ranges::none_of(info.files, &protocol::FileRef::main_program)) {
      return fail("it has no main program");
    }
    for (const protocol::FileRef& ref : info.files) {
      if (!project_->files.contains(ref.file)) return fail("there is no record of its file {}", ref.file);
    }
    if (!protocol::is_safe_prefix(info.file_prefix)) {
      return fail("\"{}\" is not allowed as a folder name", info.file_prefix);
    }
    if (info.platform.empty()) info.platform = protocol::primary_platform();
    remote::RemoteVersion& version = project_->versions[version_key(info)];
    if (info.gpu && cards_.contains(info.gpu->type)) version.sent_for = {cards_.at(info.gpu->type)};
    version.info = std::move(info);
    return {};
  }

  Result<> take_task(remote::ProjectTask task) {
    const auto workunit = workunits_.find(task.order.workunit);
    if (task.order.name.empty()) return fail("it has no name");
    if (workunit == workunits_.end())
      return fail("there is no record of the workunit of {}", task.order.name);
    task.workunit = workunit->second;
    if (task.order.platform.empty()) task.order.platform = protocol::primary_platform();
    for (const protocol::FileRef& output : task.order.outputs) {
      if (project_->files.contains(output.file)) project_->files.at(output.file).output = true;
    }
    project_->tasks[task.order.name].task = task;
    return {};
  }

  void take_started(const xml::Element& set) {
    std::set<std::int64_t> claimed;
    for (const xml::Element* record : set.find_all("active_task")) {
      const auto url = protocol::canonical_url(record->text_of("project_master_url"));
      const auto project = snapshot_.projects.find(protocol::escaped_url(url.value_or("")));
      if (project == snapshot_.projects.end()) continue;
      const auto held = project->second.tasks.find(record->text_of("result_name"));
      if (held == project->second.tasks.end() || held->second.task.ending) continue;
      const std::int64_t slot = record->integer_of("slot").value_or(-1);
      if (slot < 0 || !claimed.insert(slot).second) continue;
      held->second.progress = {Path{"slots"} / std::to_string(slot),
                               checkpoint_of(*record, "checkpoint_fraction_done")};
    }
  }

  std::string text_;
  const std::string& file_;
  std::vector<std::string>& remarks_;
  Snapshot snapshot_;
  std::map<std::string, remote::StoredModel> cards_;  ///< By BOINC's name for the type.
  ProjectSnapshot* project_ = nullptr;                ///< The one that records now belong to.
  std::map<std::string, protocol::Workunit> workunits_;
};

}  // namespace

std::string defuse_stderr(std::string_view text) {
  constexpr std::string_view kStart = "<stderr_out>";
  std::string plain;
  for (auto start = text.find(kStart); start != std::string_view::npos; start = text.find(kStart)) {
    plain += text.substr(0, start + kStart.size());
    text.remove_prefix(start + kStart.size());
    const std::size_t end = end_of_stderr(text);
    plain += xml::escape(text.substr(0, end));
    text.remove_prefix(end);
  }
  return plain.append(text);
}

Result<Snapshot> read_state(std::string_view text, const std::string& file,
                            std::vector<std::string>& remarks) {
  return StateReader{text, file, remarks}.read();
}

std::optional<sched::Progress> read_task_state(std::string_view text, std::string_view task) {
  const auto record = protocol::parse_piece(text);
  if (!record || record->text_of("result_name") != task) return std::nullopt;
  return checkpoint_of(*record, "fraction_done");
}

}  // namespace stoker::client::switching
