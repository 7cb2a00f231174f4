// What a project tells its hosts about files, apps and tasks. Each `fields` is for codec.h.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "client/protocol/file_names.h"

namespace stoker::client::protocol {

struct FileInfo {
  std::string name;
  std::vector<std::string> download_urls;
  std::vector<std::string> gzipped_urls;  ///< Used in place of the plain ones.
  std::vector<std::string> upload_urls;
  Bytes size;       ///< After decompression. 0 if unknown.
  std::string md5;  ///< Empty if unknown.
  std::string signature;
  bool executable = false;
  bool sticky = false;
  Seconds sticky_lifetime{};
  double max_size = 0;      ///< A real, since the certificate covers exactly this number, however large.
  std::string certificate;  ///< Lets this output be uploaded.
  bool gzip_when_done = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("download_url", self.download_urls);
    field("gzipped_url", self.gzipped_urls);
    field("upload_url", self.upload_urls);
    field("nbytes", self.size);
    field("md5_cksum", self.md5);
    field("file_signature", self.signature);
    field("executable", self.executable);
    field("sticky", self.sticky);
    field("sticky_lifetime", self.sticky_lifetime);
    field("max_nbytes", self.max_size);
    field("xml_signature", self.certificate);
    field("gzip_when_done", self.gzip_when_done);
  }
};

struct FileRef {
  std::string file;
  std::string open_name;
  bool main_program = false;
  bool copy = false;
  bool optional = false;

  [[nodiscard]] const std::string& name_in_slot() const { return open_name.empty() ? file : open_name; }

  static void fields(auto& self, auto&& field) {
    field("file_name", self.file);
    field("open_name", self.open_name);
    field("main_program", self.main_program);
    field("copy_file", self.copy);
    field("optional", self.optional);
  }
};

struct App {
  std::string name;
  std::string friendly_name;
  bool non_cpu_intensive = false;
  bool fraction_done_exact = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("user_friendly_name", self.friendly_name);
    field("non_cpu_intensive", self.non_cpu_intensive);
    field("fraction_done_exact", self.fraction_done_exact);
  }
};

struct GpuUse {
  std::string type;  ///< "NVIDIA", "ATI" or "intel_gpu".
  double count = 0;

  static void fields(auto& self, auto&& field) {
    field("type", self.type);
    field("count", self.count);
  }
};

struct AppVersion {
  std::string app_name;
  int number = 0;  ///< 100 is 1.00.
  std::string platform;
  std::string plan_class;
  std::string api_version;
  std::vector<FileRef> files;
  double cpus = 1;
  double flops = 0;
  std::string command_line;
  std::optional<GpuUse> gpu;
  Bytes gpu_ram;
  std::string file_prefix;
  bool is_wrapper = false;
  bool needs_network = false;

  static void fields(auto& self, auto&& field) {
    field("app_name", self.app_name);
    field("version_num", self.number);
    field("platform", self.platform);
    field("plan_class", self.plan_class);
    field("api_version", self.api_version);
    field("file_ref", self.files);
    field("avg_ncpus", self.cpus);
    field("flops", self.flops);
    field("cmdline", self.command_line);
    field("coproc", self.gpu);
    field("gpu_ram", self.gpu_ram);
    field("file_prefix", self.file_prefix);
    field("is_wrapper", self.is_wrapper);
    field("needs_network", self.needs_network);
  }
};

struct Workunit {
  std::string name;
  std::string app_name;
  std::string command_line;
  std::vector<FileRef> inputs;
  double fpops_estimate = 0;
  double fpops_bound = 0;
  Bytes memory_bound;
  Bytes disk_bound;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("app_name", self.app_name);
    field("command_line", self.command_line);
    field("file_ref", self.inputs);
    field("rsc_fpops_est", self.fpops_estimate);
    field("rsc_fpops_bound", self.fpops_bound);
    field("rsc_memory_bound", self.memory_bound);
    field("rsc_disk_bound", self.disk_bound);
  }
};

/// BOINC's `result`, as the server sends it.
struct TaskOrder {
  std::string name;
  std::string workunit;
  Time deadline;
  std::string platform;  ///< Empty for the host's own, with the app's newest version.
  int version_number = 0;
  std::string plan_class;
  std::vector<FileRef> outputs;
  bool report_immediately = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("wu_name", self.workunit);
    field("report_deadline", self.deadline);
    field("platform", self.platform);
    field("version_num", self.version_number);
    field("plan_class", self.plan_class);
    field("file_ref", self.outputs);
    field("report_immediately", self.report_immediately);
  }
};

/// BOINC's `state` of a result.
enum class TaskState {
  kDownloading = 1,  ///< Reported only when a download has failed.
  kReady = 2,
  kComputeError = 3,
  kUploading = 4,
  kUploaded = 5,
  kAborted = 6,
  kUploadFailed = 7,
};

/// How a task ended, as the server is told.
struct Ending {
  TaskState state = TaskState::kUploaded;
  int exit_status = 0;
  Seconds cpu_time{};
  Seconds run_time{};
  Bytes peak_memory;
  Bytes peak_disk;
  std::string stderr_out;  ///< From format_stderr().

  static void fields(auto& self, auto&& field) {
    field("state", self.state);
    field("exit_status", self.exit_status);
    field("final_cpu_time", self.cpu_time);
    field("final_elapsed_time", self.run_time);
    field("final_peak_working_set_size", self.peak_memory);
    field("final_peak_disk_usage", self.peak_disk);
    field("stderr_out", self.stderr_out);
  }
};

/// A message from a running app to its project, or back.
struct Trickle {
  std::string task;
  std::int64_t time = 0;
  std::string text;  ///< Raw bytes.
};

/// The account and the host as the project sees them. A reply changes only what it mentions.
struct Profile {
  std::string project_name;
  std::int64_t user_id = 0;
  std::string user_name;
  std::int64_t team_id = 0;
  std::string team_name;
  std::string venue;
  std::string email_hash;
  std::string cross_project_id;
  std::string external_cpid;
  Time cpid_time;
  Time user_created;
  Time host_created;
  double user_total_credit = 0;
  double user_average_credit = 0;
  double host_total_credit = 0;
  double host_average_credit = 0;

  static void fields(auto& self, auto&& field) {
    field("project_name", self.project_name);
    field("userid", self.user_id);
    field("user_name", self.user_name);
    field("teamid", self.team_id);
    field("team_name", self.team_name);
    field("host_venue", self.venue);
    field("email_hash", self.email_hash);
    field("cross_project_id", self.cross_project_id);
    field("external_cpid", self.external_cpid);
    field("cpid_time", self.cpid_time);
    field("user_create_time", self.user_created);
    field("host_create_time", self.host_created);
    field("user_total_credit", self.user_total_credit);
    field("user_expavg_credit", self.user_average_credit);
    field("host_total_credit", self.host_total_credit);
    field("host_expavg_credit", self.host_average_credit);
  }
};

// BOINC's error numbers, which servers and GUIs put into words.
constexpr int kReadError = -102;
constexpr int kTransferGivenUp = -115;
constexpr int kWrongMd5 = -119;
constexpr int kBadSignature = -120;
constexpr int kNoSignature = -123;
constexpr int kUploadRefused = -127;
constexpr int kFileTooBig = -131;
constexpr int kFileMissing = -161;
constexpr int kDownloadFailed = -186;
constexpr int kUploadFailed = -187;
constexpr int kTransferAborted = -197;
constexpr int kWrongSize = -221;
constexpr int kPermanentHttpError = -224;

/// What tells a project's versions apart.
[[nodiscard]] std::string version_key(std::string_view app, std::string_view platform, int number,
                                      std::string_view plan_class);
[[nodiscard]] std::string version_key(const AppVersion& version);

/// "x86_64-pc-linux-gnu", or the same for ARM.
[[nodiscard]] std::string_view primary_platform();

}  // namespace stoker::client::protocol
