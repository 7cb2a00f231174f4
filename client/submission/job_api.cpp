#include "client/submission/job_api.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/scanner.h"

namespace stoker::client::submission {
namespace {

constexpr std::string_view kHandler = "submit_rpc_handler.php";

ServerJob read_server_job(const xml::Element& element) {
  using enum ServerJob::Status;
  ServerJob job{.name = element.text_of("name"),
                .id = element.integer_of("id").value_or(0),
                .good_instance = element.integer_of("canonical_instance_id").value_or(0)};
  for (const xml::Element* error : element.find_all("error")) job.errors.push_back(error->text);
  const std::string status = element.text_of("status");
  if (status == "in_progress") job.status = kOnHost;
  if (status == "error") job.status = kFailed;
  // To abort a batch marks the jobs that are done too.
  if (job.good_instance != 0) job.status = kDone;
  return job;
}

/// A template need not have a root.
const xml::Element& template_in(const xml::Element& templates, std::string_view root) {
  const xml::Element* own = templates.find(root);
  return own != nullptr ? *own : templates;
}

}  // namespace

bool ServerJob::was_cancelled() const {
  return status == Status::kFailed && std::ranges::count(errors, "cancelled") > 0;
}

Result<xml::Element> element_in(std::string_view answer, std::string_view name) {
  xml::Scanner scanner{answer};
  while (const auto tag = scanner.next()) {
    if (tag->opens(name)) return scanner.element(*tag);
  }
  return fail("there is no <{}>", name);
}

Result<xml::Element> JobApi::ask(std::string_view operation, xml::Writer& content) {
  const auto answer = channel_.call(kHandler, operation, content.finish());
  STOKER_TRY(answer);
  auto element = element_in(*answer, operation);
  if (element) return element;
  return channel_.fail_as(Trouble::kRefused, fmt::format("its answer to {} cannot be read: {}", operation,
                                                         element.error().message));
}

Result<> JobApi::tell(std::string_view operation, xml::Writer& content) {
  return channel_.call(kHandler, operation, content.finish()).map([](const std::string& /*answer*/) {});
}

Result<ServerApp> JobApi::get_templates(const std::string& app) {
  const auto answer = ask("get_templates", xml::Writer{}.add("app_name", app));
  STOKER_TRY(answer);
  const xml::Element& templates = template_in(*answer, "templates");
  const xml::Element& input = template_in(templates, "input_template");
  const xml::Element* workunit = input.find("workunit");
  const xml::Element* result = template_in(templates, "output_template").find("result");
  if (workunit == nullptr || result == nullptr)
    return channel_.fail_as(Trouble::kRefused, "the app's templates lack <workunit> or <result>");
  ServerApp found{.name = app,
                  .manifest = pack::read_manifest(input),
                  .inputs = workunit->find_all("file_ref").size(),
                  .workunit = *workunit};
  for (const xml::Element* file : result->find_all("file_ref")) {
    const std::string& name = found.outputs.emplace_back(file->text_of("open_name"));
    if (!pack::is_slot_name(name))
      return channel_.fail_as(Trouble::kRefused, fmt::format("a result cannot be called \"{}\"", name));
  }
  return found;
}

Result<std::optional<ServerBatch>> JobApi::query_batch(const std::string& name) {
  constexpr int kInit = 0;
  constexpr int kRetired = 4;
  const auto answer = ask("query_batch", xml::Writer{}.add("batch_name", name).add("get_job_details", 1));
  if (!answer && answer.error().message == "no such batch") return std::optional<ServerBatch>{};
  STOKER_TRY(answer);
  ServerBatch batch{.id = answer->integer_of("id").value_or(0),
                    .takes_jobs = answer->integer_of("state") == kInit,
                    .retired = answer->integer_of("state") == kRetired};
  // With a batch_id of 0, submit_batch would make another batch.
  if (batch.id <= 0) return channel_.fail_as(Trouble::kOutage, "its answer to query_batch names no batch");
  for (const xml::Element* job : answer->find_all("job"))
    batch.jobs[job->text_of("name")] = read_server_job(*job);
  return std::optional{std::move(batch)};
}

Result<> JobApi::create_batch(const std::string& name, const std::string& app) {
  return tell("create_batch",
              xml::Writer{}.add("batch_name", name).add("app_name", app).add("expire_time", 0));
}

Result<> JobApi::submit_batch(std::int64_t batch, const std::string& app, std::string_view jobs,
                              std::optional<Bytes> memory) {
  xml::Writer content;
  content.open("batch").add("batch_id", batch).add("app_name", app);
  // Only the script's count of each job's files goes by this, and is left out if there is no such template.
  // BOINC 8.3 cannot read one that is there, and refuses the batch.
  content.add("workunit_template_file", "stoker_none");
  content.open("job_params").add("rsc_memory_bound", memory.value_or(Bytes{}).count).close();
  return tell("submit_batch", content.raw(jobs));
}

Result<> JobApi::abort_batch(std::int64_t batch) {
  return tell("abort_batch", xml::Writer{}.add("batch_id", batch));
}

Result<> JobApi::abort_jobs(std::span<const std::string> names) {
  xml::Writer content;
  for (const std::string& name : names) content.add("job_name", name);
  return tell("abort_jobs", content);
}

Result<> JobApi::retire_batch(std::int64_t batch) {
  return tell("retire_batch", xml::Writer{}.add("batch_id", batch));
}

Result<std::vector<Instance>> JobApi::query_job(std::int64_t job) {
  return ask("query_job", xml::Writer{}.add("job_id", job)).map([](const xml::Element& answer) {
    std::vector<Instance> instances;
    for (const xml::Element* one : answer.find_all("instance"))
      instances.push_back({one->integer_of("id").value_or(0), one->text_of("name"), one->text_of("state")});
    return instances;
  });
}

Result<std::string> JobApi::query_completed_job(const std::string& name) {
  return channel_.call(kHandler, "query_completed_job", xml::Writer{}.add("job_name", name).finish())
      .map([](const std::string& answer) {
        return std::string{between(answer, "<stderr_out><![CDATA[", "]]></stderr_out>").value_or("")};
      });
}

Result<> JobApi::ping() {
  xml::Writer nothing;
  return tell("ping", nothing);
}

}  // namespace stoker::client::submission
