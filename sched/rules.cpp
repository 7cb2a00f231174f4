#include "sched/rules.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace stoker::sched {
namespace {

std::optional<int> boinc_number(const coproc::Device& device) {
  if (device.cuda) return raw(device.cuda->ordinal);
  if (device.opencl.empty()) return std::nullopt;
  const coproc::OpenClRoute& route = device.opencl.front();
  return route.device_num.value_or(static_cast<int>(raw(route.gpu_index)));
}

/// Lower case, with one `_` for each run of punctuation and one at each end.
std::string plain_words(std::string_view text) {
  std::string words = "_";
  for (const char c : lower_case(text) + '_') {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80 || std::isalnum(byte) != 0) {
      words += c;
    } else if (words.back() != '_') {
      words += '_';
    }
  }
  return words;
}

/// The same for a URL with either scheme or none, with or without its last slash, and for its folder.
std::string project_words(std::string_view url) {
  const auto scheme = url.find("://");
  return plain_words(scheme == std::string_view::npos ? url : url.substr(scheme + 3));
}

}  // namespace

bool matches(const CardPattern& pattern, const coproc::Device& device) {
  const bool names_one = pattern.id || pattern.pci || !pattern.model.empty();
  if (device.kind == coproc::DeviceKind::kCpu && !names_one) return false;
  return (!pattern.id || pattern.id == device.id) && (!pattern.pci || pattern.pci == device.pci) &&
         (!pattern.vendor || pattern.vendor == device.vendor) &&
         (!pattern.number || pattern.number == boinc_number(device)) &&
         (pattern.model.empty() ||
          plain_words(device.name).find(plain_words(pattern.model)) != std::string::npos);
}

bool matches(std::string_view pattern, const Project& project) {
  if (pattern.empty()) return true;
  const auto is_named = [words = project_words(pattern)](const std::string& url) {
    return project_words(url) == words;
  };
  return is_named(project.url) || std::ranges::any_of(project.former_urls, is_named) ||
         lower_case(pattern) == lower_case(project.name);
}

bool matches(const WorkPattern& pattern, const Project& project, const AppVersion& version) {
  return (pattern.app.empty() || pattern.app == version.app_name) &&
         (!pattern.plan_class || pattern.plan_class == version.plan_class.name) &&
         matches(pattern.project, project);
}

}  // namespace stoker::sched
