// `stoker web --demo`: three real daemons, a project on loopback, and primes to count. Recorded or invented
// reports were turned down, since nothing could then be steered. All of it ends with this object.
#pragma once

#include <deque>

#include "client/web/demo/demo_host.h"
#include "client/web/demo/demo_project.h"
#include "client/web/http/server.h"

namespace stoker::client::web {

class Demo {
 public:
  /// Changes the environment, so no other thread may run yet. `prefix` holds bin/ and libexec/.
  [[nodiscard]] static Result<std::unique_ptr<Demo>> start(const Path& prefix);
  ~Demo();

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] std::vector<Path> data_dirs() const;
  /// The URL of a project that no daemon is attached to.
  [[nodiscard]] const std::string& spare_project() const { return projects_.back().url(); }
  /// Stops a daemon, and returns its data directory.
  const Path& switch_one_off();

 private:
  explicit Demo(Path folder) : folder_(std::move(folder)) {}
  [[nodiscard]] Result<> serve_projects(const Path& prefix);
  [[nodiscard]] Result<> start_hosts(const Path& prefix, bool has_card);

  Path folder_;
  std::deque<DemoProject> projects_;
  std::unique_ptr<HttpServer> server_;
  std::deque<DemoHost> hosts_;
};

}  // namespace stoker::client::web
