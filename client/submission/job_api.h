// The calls of BOINC's `submit_rpc_handler.php`, under its own names.
#pragma once

#include <map>

#include "client/pack/manifest.h"
#include "client/submission/channel.h"

namespace stoker::client::submission {

/// As its templates describe it.
struct ServerApp {
  std::string name;
  std::optional<pack::Manifest> manifest;
  std::size_t inputs = 0;
  std::vector<std::string> outputs;  ///< As the program names them.
  xml::Element workunit;             ///< Of the input template.

  [[nodiscard]] bool is_wrapped() const { return manifest && manifest->wrapped; }
  /// 0 if it is not known.
  [[nodiscard]] int version() const { return manifest ? manifest->version : 0; }
};

/// BOINC's work unit. Each try at it, on some host, is an instance.
struct ServerJob {
  enum class Status { kQueued, kOnHost, kDone, kFailed };
  std::string name;
  std::int64_t id = 0;
  Status status = Status::kQueued;
  std::int64_t good_instance = 0;
  std::vector<std::string> errors;  ///< Such as "cancelled".

  [[nodiscard]] bool has_ended() const { return status == Status::kDone || status == Status::kFailed; }
  [[nodiscard]] bool was_cancelled() const;
};

struct ServerBatch {
  std::int64_t id = 0;
  bool takes_jobs = false;  ///< It does so only once.
  bool retired = false;
  std::map<std::string, ServerJob> jobs;  ///< By name.
};

struct Instance {
  std::int64_t id = 0;
  std::string name;
  std::string state;  ///< In words, such as "Error while computing".
};

class JobApi {
 public:
  explicit JobApi(Channel& channel) : channel_(channel) {}

  /// This also proves the key, and the account's right to the app.
  [[nodiscard]] Result<ServerApp> get_templates(const std::string& app);

  /// Nothing if there is none of that name.
  [[nodiscard]] Result<std::optional<ServerBatch>> query_batch(const std::string& name);
  [[nodiscard]] Result<> create_batch(const std::string& name, const std::string& app);
  /// `jobs` are `job` elements.
  [[nodiscard]] Result<> submit_batch(std::int64_t batch, const std::string& app, std::string_view jobs,
                                      std::optional<Bytes> memory);
  [[nodiscard]] Result<> abort_batch(std::int64_t batch);
  [[nodiscard]] Result<> abort_jobs(std::span<const std::string> names);
  [[nodiscard]] Result<> retire_batch(std::int64_t batch);

  [[nodiscard]] Result<std::vector<Instance>> query_job(std::int64_t job);
  /// What the host reported with the good instance, as HTML. On a failed job, BOINC 8's script breaks.
  [[nodiscard]] Result<std::string> query_completed_job(const std::string& name);
  [[nodiscard]] Result<> ping();

 private:
  [[nodiscard]] Result<xml::Element> ask(std::string_view operation, xml::Writer& content);
  [[nodiscard]] Result<> tell(std::string_view operation, xml::Writer& content);

  Channel& channel_;
};

/// The first element of that name in a server's answer.
[[nodiscard]] Result<xml::Element> element_in(std::string_view answer, std::string_view name);

}  // namespace stoker::client::submission
