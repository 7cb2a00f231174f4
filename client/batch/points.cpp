#include "client/batch/points.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "base/digest.h"
#include "base/text.h"

namespace stoker::client {
namespace {

constexpr std::size_t kLongestFolderName = 100;
constexpr std::size_t kDigestLength = 12;

/// Leaves what needs no quotes in a shell, and what every file system takes.
std::string plain_text(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-' && c != '+'; }, '_');
  return text;
}

std::string folder_for(const Sweep& sweep, const std::vector<std::string>& point,
                       std::span<const std::size_t> columns) {
  std::string plain;
  std::string exact;
  bool is_exact = true;
  for (const std::size_t column : columns) {
    const std::string name = plain_text(sweep.names[column]);
    const std::string value = plain_text(point[column]);
    is_exact = is_exact && name == sweep.names[column] && value == point[column];
    plain.append(plain.empty() ? "" : ",").append(name).append("=").append(value);
    exact.append(sweep.names[column]).append(1, '\0').append(point[column]).append(1, '\0');
  }
  if (plain.empty()) return "task";
  if (is_exact && plain.size() <= kLongestFolderName) return plain;
  return fmt::format("{}@{}", plain.substr(0, kLongestFolderName), md5_hex(exact).substr(0, kDigestLength));
}

}  // namespace

std::vector<std::string> point_folders(const Sweep& sweep) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < sweep.names.size(); ++column) {
    if (std::ranges::count(sweep.telling_names, sweep.names[column]) > 0) columns.push_back(column);
  }
  std::ranges::sort(columns, {}, [&](std::size_t column) { return sweep.names[column]; });
  std::vector<std::string> folders;
  std::unordered_map<std::string, int> uses;
  for (const std::vector<std::string>& point : sweep.points) {
    std::string folder = folder_for(sweep, point, columns);
    if (const int use = ++uses[folder]; use > 1) folder += fmt::format("~{}", use);
    folders.push_back(std::move(folder));
  }
  return folders;
}

std::string encode_point(const Placeholders& values) {
  std::string text = "1";
  for (const auto& [name, value] : values) text.append(1, '\0').append(name).append(1, '\0').append(value);
  return text;
}

Placeholders decode_point(std::string_view text) {
  Placeholders values;
  const std::vector<std::string_view> fields = split(text, '\0');
  for (std::size_t at = 1; at + 1 < fields.size(); at += 2) values.emplace_back(fields[at], fields[at + 1]);
  return values;
}

}  // namespace stoker::client
