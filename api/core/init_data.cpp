#include "api/core/init_data.h"

namespace stoker::api {
namespace {

struct Extent {
  std::size_t begin, content, content_end, end;
};

std::optional<Extent> find_element(std::string_view xml, std::string_view name) {
  const std::string open = "<" + std::string{name} + ">";
  const std::string close = "</" + std::string{name} + ">";
  const std::size_t begin = xml.find(open);
  const std::size_t content_end = xml.find(close, begin);
  if (content_end == std::string_view::npos) return std::nullopt;
  return Extent{begin, begin + open.size(), content_end, content_end + close.size()};
}

// BOINC writes each byte above 127 as a decimal reference of its own.
std::optional<char> entity_byte(std::string_view name) {
  if (name == "lt") return '<';
  if (name == "gt") return '>';
  if (name == "amp") return '&';
  if (name == "quot") return '"';
  if (name == "apos") return '\'';
  const auto byte = name.starts_with('#') ? to_number<unsigned char>(name.substr(1)) : std::nullopt;
  return byte ? std::optional{static_cast<char>(*byte)} : std::nullopt;
}

std::string decode_entities(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end = text[at] == '&' ? text.find(';', at) : std::string_view::npos;
    const auto byte = entity_byte(end == std::string_view::npos ? "" : text.substr(at + 1, end - at - 1));
    decoded += byte.value_or(text[at]);
    if (byte) at = end;
  }
  return decoded;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

std::optional<std::string> Fields::text(std::string_view name) const {
  const auto at = find_element(xml_, name);
  if (!at) return std::nullopt;
  return decode_entities(trimmed(std::string_view{xml_}.substr(at->content, at->content_end - at->content)));
}

std::optional<std::string> Fields::cut(std::string_view name) {
  const auto at = find_element(xml_, name);
  if (!at) return std::nullopt;
  std::string content = xml_.substr(at->content, at->content_end - at->content);
  xml_.erase(at->begin, at->end - at->begin);
  return content;
}

InitData::InitData(std::string xml) : fields{std::move(xml)} {
  for (const char* name : {"project_preferences", "host_info", "proxy_info", "global_preferences"}) {
    if (auto block = fields.cut(name)) blocks.emplace_back(name, std::move(*block));
  }
  while (auto device = fields.cut("stoker_device")) devices.emplace_back(std::move(*device));
}

std::optional<std::string> InitData::find(std::string_view name) const {
  for (const auto& [block, xml] : blocks) {
    if (block == name) return xml;
  }
  return fields.text(name);
}

}  // namespace stoker::api
