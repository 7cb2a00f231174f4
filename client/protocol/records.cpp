#include "client/protocol/records.h"

#include <fmt/format.h>

namespace stoker::client::protocol {

std::string version_key(std::string_view app, std::string_view platform, int number,
                        std::string_view plan_class) {
  return fmt::format("{} {} {} {}", app, platform, plan_class, number);
}

std::string version_key(const AppVersion& version) {
  return version_key(version.app_name, version.platform, version.number, version.plan_class);
}

std::string_view primary_platform() {
#ifdef __aarch64__
  return "aarch64-unknown-linux-gnu";
#else
  return "x86_64-pc-linux-gnu";
#endif
}

}  // namespace stoker::client::protocol
