#pragma once

#include "client/engine/source.h"

namespace stoker::test {

/// The base of a test's source that only the engine talks to. It shows nothing, and refuses every control.
class UnlistedSource : public client::WorkSource {
 public:
  [[nodiscard]] client::SourceInfo info() const override { return {.listed = false}; }
  [[nodiscard]] std::optional<client::ServerInfo> server() const override { return std::nullopt; }
  [[nodiscard]] client::AppList apps() const override { return {}; }
  Result<> set_suspended(bool /*suspended*/) override { return fail("it takes no controls"); }
  [[nodiscard]] std::vector<client::TaskInfo> next_tasks(client::TaskPlace& /*place*/,
                                                         std::size_t /*most*/) const override {
    return {};
  }
  [[nodiscard]] std::optional<client::TaskInfo> find_task(const std::string& /*name*/) const override {
    return std::nullopt;
  }
  Result<> suspend_task(const std::string& /*name*/, bool /*suspended*/) override { return {}; }
  void abort_task(const std::string& /*name*/, int /*exit_status*/, const std::string& /*why*/) override {}
};

}  // namespace stoker::test
