#include "client/protocol/reply.h"

#include <algorithm>

#include "client/protocol/codec.h"
#include "client/protocol/server_text.h"

namespace stoker::client::protocol {
namespace {

constexpr Seconds kLongestRequestDelay = std::chrono::hours{48};

FileInfo read_file_info(const xml::Element& element) {
  auto file = decoded<FileInfo>(element);
  for (const xml::Element* url : element.find_all("url")) {
    const bool upload = url->text.find("file_upload_handler") != std::string::npos;
    (upload ? file.upload_urls : file.download_urls).push_back(url->text);
  }
  file.md5 = file.md5 == "0" ? "" : lower_case(file.md5);
  file.sticky = file.sticky || file.sticky_lifetime > Seconds{};
  return file;
}

AppVersion read_version(const xml::Element& element) {
  auto version = decoded<AppVersion>(element);
  if (version.platform.empty()) version.platform = primary_platform();
  if (version.cpus < 0) version.cpus = 1;
  if (version.gpu && version.gpu->count <= 0) version.gpu.reset();
  if (version.gpu && version.gpu->type == "CUDA") version.gpu->type = "NVIDIA";
  return version;
}

Message read_message(const xml::Element& element) {
  const auto priority = element.attributes.find("priority");
  std::string text = element.text;
  if (text.find("_(\"") != std::string::npos) text = replace_all(replace_all(text, "_(\"", ""), "\")", "");
  return {text, priority != element.attributes.end() && priority->second != "low"};
}

Trickle read_trickle(std::string_view content) {
  Trickle trickle{.task = std::string{between(content, "<result_name>", "</result_name>").value_or("")},
                  .time = parse_integer(between(content, "<time>", "</time>").value_or("")).value_or(0),
                  .text = std::string{content}};
  for (const std::string_view name : {"result_name", "time"}) {
    const auto start = trickle.text.find(fmt::format("<{}>", name));
    const auto end = trickle.text.find(fmt::format("</{}>", name), start);
    if (end != std::string::npos) trickle.text.erase(start, end + name.size() + 3 - start);
  }
  trickle.text = std::string{trim(trickle.text)} + '\n';
  return trickle;
}

/// Takes the pieces that are handed on as they are, and so need not be XML.
bool take_raw(const Piece& piece, Reply& reply) {
  if (piece.name == "global_preferences") {
    reply.global_preferences = trim(piece.content);
  } else if (piece.name == "project_preferences") {
    reply.project_preferences = trim(piece.content);
  } else if (piece.name == "gui_urls") {
    reply.gui_urls = trim(piece.content);
  } else if (piece.name == "trickle_down") {
    reply.trickles.push_back(read_trickle(piece.content));
  } else {
    return false;
  }
  return true;
}

void take_element(xml::Element element, Reply& reply) {
  const std::string& name = element.name;
  if (name == "file_info") {
    reply.files.push_back(read_file_info(element));
  } else if (name == "workunit") {
    decode(element, reply.workunits);
  } else if (name == "result") {
    decode(element, reply.tasks);
  } else if (name == "app") {
    decode(element, reply.apps);
  } else if (name == "app_version") {
    reply.versions.push_back(read_version(element));
  } else if (name == "result_ack") {
    reply.acks.push_back(element.text_of("name"));
  } else if (name == "result_abort") {
    reply.aborts.push_back(element.text_of("name"));
  } else if (name == "result_abort_if_not_started") {
    reply.aborts_if_not_started.push_back(element.text_of("name"));
  } else if (name == "message") {
    reply.messages.push_back(read_message(element));
  } else if (name == "delete_file_info") {
    reply.unstuck_files.push_back(element.text);
  } else if (name == "no_rsc_apps") {
    reply.no_apps_for.push_back(element.text == "CUDA" ? "NVIDIA" : element.text);
  } else if (name == "project_files") {
    reply.project_files.emplace();
    for (const xml::Element* file : element.find_all("file_ref")) decode(*file, *reply.project_files);
  } else if (element.children.empty()) {
    reply.values.children.push_back({.name = name, .text = std::move(element.text)});
  }
}

void read_values(Reply& reply) {
  const xml::Element& values = reply.values;
  reply.master_url = values.text_of("master_url");
  reply.request_delay =
      std::clamp(Seconds{values.real_of("request_delay").value_or(0)}, Seconds{}, kLongestRequestDelay);
  if (const auto delay = values.real_of("next_rpc_delay"); delay > 0) reply.next_contact = Seconds{*delay};
  if (const auto id = values.integer_of("hostid"); id > 0) reply.host_id = id;
  reply.project_is_down = values.flag_of("project_is_down");
  reply.ended = values.flag_of("ended");
  reply.send_full_workload = values.flag_of("send_full_workload");
  reply.non_cpu_intensive = values.flag_of("non_cpu_intensive");
  reply.strict_memory_bound = values.flag_of("strict_memory_bound");
  reply.trickles_acknowledged = values.flag_of("message_ack");
  reply.code_sign_key = values.text_of("code_sign_key");
  reply.code_sign_key_signature = values.text_of("code_sign_key_signature");
  for (const auto& [old_form, resource] :
       {std::pair{"no_cpu_apps", "CPU"}, {"no_cuda_apps", "NVIDIA"}, {"no_ati_apps", "ATI"}}) {
    if (values.flag_of(old_form) && std::ranges::count(reply.no_apps_for, resource) == 0) {
      reply.no_apps_for.emplace_back(resource);
    }
  }
}

bool makes_sense(const Reply& reply) {
  return reply.values.find("scheduler_version") != nullptr || reply.values.find("request_delay") != nullptr ||
         reply.project_is_down || !reply.messages.empty() || !reply.tasks.empty() || !reply.acks.empty();
}

}  // namespace

Result<Reply> read_reply(std::string_view text) {
  const auto pieces = pieces_inside(text, "scheduler_reply");
  if (!pieces) return fail("the answer is no scheduler reply: {}", pieces.error().message);
  Reply reply;
  for (const Piece& piece : *pieces) {
    if (take_raw(piece, reply)) continue;
    if (auto element = parse_piece(piece.whole)) {
      take_element(std::move(*element), reply);
    } else {
      reply.dropped.push_back(fmt::format("<{}>: {}", piece.name, element.error().message));
    }
  }
  read_values(reply);
  if (!makes_sense(reply))
    return fail("the answer is no scheduler reply: it has no version, message or task");
  return reply;
}

void update_profile(Profile& profile, const Reply& reply) { decode(reply.values, profile); }

}  // namespace stoker::client::protocol
