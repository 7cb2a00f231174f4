// A project's job API, for the app of one pack. Its answers, errors and limits are those of BOINC 8.3 under
// PHP 8.2, with their faults.
#pragma once

#include "base/xml/element.h"
#include "tests/client/submission/job_host.h"
#include "tests/fakes/web_server.h"

namespace stoker::test {

class JobServer {
 public:
  static constexpr const char* kKey = "0123456789abcdef0123456789abcdef";

  struct Job {
    std::string name;
    std::size_t batch = 0;
    std::string command_line;
    std::map<std::string, std::string> inputs;
    std::optional<JobEnd> end;
    bool cancelled = false;
    int version = 0;  ///< That which did it.

    [[nodiscard]] bool is_done() const { return end && end->status == 0; }
  };
  struct Batch {
    std::string name;
    int state = 0;  ///< 0 new, 1 in progress, 3 aborted, 4 retired.
  };

  JobServer(client::Loop& loop, Path pack);

  [[nodiscard]] std::string url() const { return web_.url("demo/"); }
  [[nodiscard]] const std::vector<WebRequest>& requests() const { return web_.requests; }
  /// Has hosts do up to `most` jobs.
  void work(std::size_t most = SIZE_MAX);

  // An id is an index plus 1. A job has one instance, with the same id.
  std::vector<Batch> batches;
  std::vector<Job> jobs;
  std::map<std::string, std::string> files;
  std::map<std::string, int> calls;  ///< By operation, or by script where it has none.
  std::size_t files_uploaded = 0;

  bool hosts_work = true;  ///< Whenever it is asked about a batch.
  bool may_submit = true;
  bool has_pages = true;
  std::size_t max_file_uploads = 20;
  std::size_t upload_max_filesize = 2 << 20;
  std::size_t post_max_size = 8 << 20;
  /// May change the answer to a call that has been carried out.
  std::function<void(const std::string& call, WebAnswer&)> tamper = [](const std::string&, WebAnswer&) {};
  /// Answers in its place, and nothing is carried out.
  std::optional<WebAnswer> outage;

 private:
  using Parts = std::vector<std::string>;
  using Reply = Result<std::string>;

  [[nodiscard]] WebAnswer answer_call(const WebRequest& request, std::string& call);
  [[nodiscard]] WebAnswer answer_page(const WebRequest& request, const std::string& script);
  [[nodiscard]] Reply carry_out(const xml::Element& request, const Parts& attached);
  [[nodiscard]] Reply upload_files(const xml::Element& request, const Parts& attached);
  [[nodiscard]] Reply submit_batch(const xml::Element& batch);
  [[nodiscard]] Reply query_batch(const std::string& name);
  [[nodiscard]] Reply about_jobs(const xml::Element& request);
  [[nodiscard]] Job* find_job(std::string_view name);
  [[nodiscard]] std::string app() const { return list_folder(pack_ / "apps").at(0).filename(); }
  [[nodiscard]] std::string template_text(std::string_view which) const;

  Path pack_;
  WebServer web_;
};

}  // namespace stoker::test
