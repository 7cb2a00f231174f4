#include "client/protocol/file_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"

namespace stoker::client::protocol {
namespace {

constexpr std::size_t kLongestStep = 255;

}  // namespace

std::string plain_name(std::string_view name) {
  if (name != "." && name.find('/') == std::string_view::npos) return std::string{name};
  std::string plain;
  for (const std::string_view step : split(name, '/')) {
    if (!step.empty() && step != ".") plain.append(plain.empty() ? "" : "/").append(step);
  }
  return plain;
}

bool is_safe_name(std::string_view name) {
  // A server that could write app_info.xml could run programs that nobody has signed.
  const bool reserved = name == "app_info.xml" || name.find('%') != std::string_view::npos;
  return !reserved && is_safe_open_name(name) && plain_name(name) == name;
}

bool is_safe_open_name(std::string_view name) {
  if (name.find("..") != std::string_view::npos || plain_name(name).empty()) return false;
  // A line break would end a link file or an upload's header.
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) return false;
  return std::ranges::none_of(split(name, '/'),
                              [](std::string_view step) { return step.size() > kLongestStep; });
}

bool is_safe_prefix(std::string_view prefix) { return is_safe_open_name(fmt::format("{}/file", prefix)); }

std::string marked_name(const std::string& name, std::string_view mark) {
  const std::size_t last_step = name.size() - (name.rfind('/') + 1);
  return fmt::format("{}%{}", last_step + 1 + mark.size() <= kLongestStep ? name : md5_hex(name) + '%', mark);
}

}  // namespace stoker::client::protocol
