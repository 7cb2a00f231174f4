// As much of a BOINC project's server as the demo needs: it hands out ranges in which to count primes, takes
// the counts, and grants credit. Anyone has an account.
#pragma once

#include <mutex>

#include "base/xml/writer.h"
#include "client/web/http/message.h"

namespace stoker::client::web {

class DemoProject {
 public:
  /// `program` is the app's content.
  DemoProject(std::string name, std::string url, std::string program)
      : name_(std::move(name)), url_(std::move(url)), program_(std::move(program)) {}

  [[nodiscard]] const std::string& url() const { return url_; }
  /// `page` is what follows the project's URL.
  [[nodiscard]] Response answer(std::string_view page, const Request& request);

 private:
  [[nodiscard]] std::string schedule(std::string_view request);
  xml::Writer& open_file(xml::Writer& out, const std::string& name, std::string_view content) const;
  void write_app(xml::Writer& out, std::string_view platform) const;
  void write_task(xml::Writer& out, std::string_view platform);

  const std::string name_;
  const std::string url_;
  const std::string program_;
  std::mutex mutex_;
  std::int64_t ranges_sent_ = 0;
  std::map<std::int64_t, double> credit_;  ///< By host.
};

}  // namespace stoker::client::web
