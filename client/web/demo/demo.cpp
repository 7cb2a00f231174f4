#include "client/web/demo/demo.h"

#include <cstdlib>

#include "base/text.h"
#include "client/web/demo/ranges.h"

namespace stoker::client::web {
namespace {

/// Shows the daemons no driver but PoCL, whose CPU device then stands in for a card. False if there is none.
Result<bool> show_only_pocl(const Path& vendors) {
  STOKER_TRY(make_folders(vendors));
  const char* named = std::getenv("OCL_ICD_VENDORS");
  bool found = false;
  for (const Path& file : list_folder(named != nullptr ? named : "/etc/OpenCL/vendors")) {
    const std::string library = read_file(file).value_or("");
    if (found || library.find("pocl") == std::string::npos) continue;
    STOKER_TRY(write_file(vendors / "pocl.icd", library));
    found = true;
  }
  ::setenv("OCL_ICD_VENDORS", vendors.c_str(), 1);
  ::unsetenv("OCL_ICD_FILENAMES");
  ::setenv("CUDA_VISIBLE_DEVICES", "", 1);
  // A task on that device takes as many CPUs as it has. PoCL 4 renamed the variable.
  for (const char* name : {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"}) ::setenv(name, "1", 1);
  return found;
}

}  // namespace

Result<std::unique_ptr<Demo>> Demo::start(const Path& prefix) {
  std::error_code error;
  std::string folder =
      std::filesystem::absolute(std::filesystem::temp_directory_path(error), error) / "stoker-demo-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return fail_errno("make", folder);
  std::unique_ptr<Demo> demo{new Demo{folder}};
  const auto has_card = show_only_pocl(demo->folder_ / "vendors");
  STOKER_TRY(has_card);
  if (!*has_card)
    fmt::print(
        "The demo's hosts have no cards. With pocl-opencl-icd installed, the CPU stands in for one.\n");
  ::setenv("no_proxy", "127.0.0.1", 1);
  ::setenv("STOKER_CLAIMS_DIR", (demo->folder_ / "claims").c_str(), 1);
  STOKER_TRY(demo->serve_projects(prefix));
  STOKER_TRY(demo->start_hosts(prefix, *has_card));
  return demo;
}

Demo::~Demo() {
  hosts_.clear();
  server_.reset();
  if (const Result<> removed = remove_tree(folder_); !removed)
    fmt::print(stderr, "stoker: {}\n", removed.error().message);
}

Result<> Demo::serve_projects(const Path& prefix) {
  const auto program = read_file(prefix / "libexec/stoker" / kDemoProgram);
  STOKER_TRY(program);
  auto server = HttpServer::listen("127.0.0.1", 0);
  STOKER_TRY(server);
  server_ = std::move(*server);
  projects_.emplace_back("Primes@Demo", server_->url() + "primes/", *program);
  projects_.emplace_back("Sieve@Demo", server_->url() + "sieve/", *program);
  return server_->serve([this](const Request& request) -> Response {
    const std::string url = server_->url() + request.path.substr(request.path.empty() ? 0 : 1);
    for (DemoProject& project : projects_) {
      if (url.starts_with(project.url())) return project.answer(url.substr(project.url().size()), request);
    }
    return {.status = Status::kNotFound};
  });
}

Result<> Demo::start_hosts(const Path& prefix, bool has_card) {
  for (const char* name : {"attic", "study", "garage"})
    STOKER_TRY(hosts_.emplace_back(prefix, folder_ / name).start(projects_.front().url()));
  for (DemoHost& host : hosts_) STOKER_TRY(host.await_answer());
  const std::string plan_class = has_card ? "opencl" : "cpu";
  STOKER_TRY(hosts_[0].submit("survey", plan_class, 400, false));
  return hosts_[1].submit("spot-check", plan_class, 8, true);
}

std::vector<Path> Demo::data_dirs() const {
  std::vector<Path> dirs;
  for (const DemoHost& host : hosts_) dirs.push_back(host.dir());
  return dirs;
}

const Path& Demo::switch_one_off() {
  hosts_.back().stop();
  return hosts_.back().dir();
}

}  // namespace stoker::client::web
