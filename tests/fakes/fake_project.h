// A project's server that says what a test tells it to. Its programs are shell scripts.
#pragma once

#include <deque>
#include <map>

#include "base/xml/element.h"
#include "tests/fakes/signing_key.h"
#include "tests/fakes/web_server.h"

namespace stoker::test {

/// Writes the logical file `out`, and ends as BOINC's library does.
constexpr std::string_view kAppThatSucceeds = "echo result > $(resolve out); touch boinc_finish_called";
/// The same, once the file `go` is in the project's folder.
constexpr std::string_view kAppThatWaits =
    "touch started; until [ -e ${0%/*}/go ]; do sleep 0.01; done\n"
    "echo result > $(resolve out); touch boinc_finish_called";

/// Elements to add to each part of a task.
struct TaskExtras {
  std::string workunit;
  std::string result;
  std::string output_info;
  std::string output_ref;
};

class FakeProject {
 public:
  explicit FakeProject(client::Loop& loop);

  [[nodiscard]] std::string url() const { return server.url("p/"); }

  // Each returns a part of a reply.
  std::string file(const std::string& name, const std::string& content, std::string_view extras = "");
  /// The app `app`, whose script can call `resolve NAME`.
  std::string version(std::string_view script, std::string_view extras = "", int number = 100);
  [[nodiscard]] std::string task(const std::string& name, const TaskExtras& extras = {}) const;

  /// The latest report of a task; empty if there has been none.
  [[nodiscard]] xml::Element report(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> held() const;

  SigningKey key;
  std::deque<std::string> to_say;  ///< One for each reply, on top of the usual.
  std::deque<WebAnswer> mishaps;   ///< One for each request, in place of a reply.
  bool acknowledges = true;
  int upload_status = 0;
  std::function<void()> on_request = [] {};

  std::vector<xml::Element> requests;
  std::map<std::string, std::string> uploads;
  WebServer server;

 private:
  WebAnswer answer(const WebRequest& request);
  WebAnswer schedule(const std::string& text);

  std::map<std::string, std::string> files_;
};

}  // namespace stoker::test
