#include "client/protocol/reply.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/xml/scanner.h"
#include "client/protocol/codec.h"

namespace stoker::client::protocol {
namespace {

constexpr Seconds kLongestRequestDelay = std::chrono::hours{48};

// A limit on bytes is not enough: four of them make an element, which takes a few hundred in memory.
constexpr std::ptrdiff_t kMostTagsInReply = 4'000'000;
constexpr std::size_t kMostParts = 250'000;
constexpr int kMostOpenRecords = 100;  // Each is searched to its greatest length for an end.

/// These are handed on as they are, and so need not be XML.
constexpr std::array<std::string_view, 4> kRawParts{"global_preferences", "project_preferences", "gui_urls",
                                                    "trickle_down"};
constexpr std::array<std::string_view, 9> kRecords{
    "file_info",    "workunit",      "result",
    "app",          "app_version",   "result_ack",
    "result_abort", "project_files", "result_abort_if_not_started"};

void make_plain(std::vector<FileRef>& refs) {
  for (FileRef& ref : refs) ref.file = plain_name(ref.file);
}

FileInfo read_file_info(const xml::Element& element) {
  auto file = decoded<FileInfo>(element);
  file.name = plain_name(file.name);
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
  make_plain(version.files);
  if (version.platform.empty()) version.platform = primary_platform();
  if (version.cpus < 0) version.cpus = 1;
  if (version.gpu && version.gpu->count <= 0) version.gpu.reset();
  if (version.gpu && version.gpu->type == "CUDA") version.gpu->type = "NVIDIA";
  return version;
}

Message read_message(const xml::Tag& tag, std::string text) {
  if (text.find("_(\"") != std::string::npos) text = replace_all(replace_all(text, "_(\"", ""), "\")", "");
  return {std::move(text), tag.attribute("priority").value_or("low") != "low"};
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

void take_raw(std::string_view name, std::string_view content, Reply& reply) {
  if (name == "global_preferences") reply.global_preferences = trim(content);
  if (name == "project_preferences") reply.project_preferences = trim(content);
  if (name == "gui_urls") reply.gui_urls = trim(content);
  if (name == "trickle_down") reply.trickles.push_back(read_trickle(content));
}

void take_record(const xml::Element& element, Reply& reply) {
  const std::string& name = element.name;
  if (name == "file_info") {
    reply.files.push_back(read_file_info(element));
  } else if (name == "workunit") {
    decode(element, reply.workunits);
    make_plain(reply.workunits.back().inputs);
  } else if (name == "result") {
    decode(element, reply.tasks);  // An output is uploaded under its name, which cannot be changed.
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
  } else if (name == "project_files") {
    reply.project_files.emplace();
    for (const xml::Element* file : element.find_all("file_ref")) decode(*file, *reply.project_files);
    make_plain(*reply.project_files);
  }
}

/// `flags` names those of the values that are set.
void read_values(Reply& reply, const std::set<std::string_view>& flags) {
  const xml::Element& values = reply.values;
  reply.master_url = values.text_of("master_url");
  reply.request_delay =
      std::clamp(Seconds{values.real_of("request_delay").value_or(0)}, Seconds{}, kLongestRequestDelay);
  if (const auto delay = values.real_of("next_rpc_delay"); delay > 0) reply.next_contact = Seconds{*delay};
  if (const auto id = values.integer_of("hostid"); id > 0) reply.host_id = id;
  reply.project_is_down = flags.contains("project_is_down");
  reply.ended = flags.contains("ended");
  reply.send_full_workload = flags.contains("send_full_workload");
  reply.non_cpu_intensive = flags.contains("non_cpu_intensive");
  reply.strict_memory_bound = flags.contains("strict_memory_bound");
  reply.trickles_acknowledged = flags.contains("message_ack");
  reply.code_sign_key = values.text_of("code_sign_key");
  reply.code_sign_key_signature = values.text_of("code_sign_key_signature");
  for (const auto& [old_form, resource] :
       {std::pair{"no_cpu_apps", "CPU"}, {"no_cuda_apps", "NVIDIA"}, {"no_ati_apps", "ATI"}}) {
    if (flags.contains(old_form) && std::ranges::count(reply.no_apps_for, resource) == 0) {
      reply.no_apps_for.emplace_back(resource);
    }
  }
}

bool makes_sense(const Reply& reply) {
  return reply.values.find("scheduler_version") != nullptr || reply.values.find("request_delay") != nullptr ||
         reply.project_is_down || !reply.messages.empty() || !reply.tasks.empty() || !reply.acks.empty();
}

/// Between the parts, a tag that means nothing here is passed over and what it holds is read, as in BOINC. So
/// the scraps that a server leaves of a template do no harm, closed or not.
class ReplyReader {
 public:
  explicit ReplyReader(std::string_view text) : scanner_(text) {}

  Result<Reply> read() {
    if (!scanner_.enter("scheduler_reply")) return fail("it has no <scheduler_reply>");
    while (const auto tag = scanner_.next()) {
      if (tag->closes("scheduler_reply")) return finish();
      if (tag->opens("scheduler_reply")) return fail("it is cut off by a second <scheduler_reply>");
      STOKER_TRY(take(*tag));
      if (parts_ + values_.size() > kMostParts) return fail("it has more than {} parts", kMostParts);
    }
    return fail("it is cut off before </scheduler_reply>");
  }

 private:
  Result<> take(const xml::Tag& tag) {
    const auto opened = [&](std::string_view name) { return tag.opens(name); };
    if (std::ranges::any_of(kRecords, opened)) return read_record(tag);
    const std::size_t before = scanner_.bytes_left();
    if (std::ranges::any_of(kRawParts, opened)) {
      const auto content = scanner_.raw(tag);
      if (!content) return fail("it is cut off before </{}>", tag.name);
      ++parts_;
      take_raw(tag.name, *content, reply_);
    } else if (auto text = scanner_.value(tag)) {
      take_value(tag, std::move(*text));
    }
    if (before - scanner_.bytes_left() <= xml::Scanner::kLargestElement) return {};
    return fail("one of its parts is larger than {} MiB", xml::Scanner::kLargestElement >> 20);
  }

  Result<> read_record(const xml::Tag& tag) {
    ++parts_;
    const std::size_t before = scanner_.bytes_left();
    if (const auto record = scanner_.element(tag)) {
      take_record(*record, reply_);
    } else {
      reply_.dropped.push_back(fmt::format("<{}>: {}", tag.name, record.error().message));
    }
    if (scanner_.bytes_left() < before || ++open_records_ <= kMostOpenRecords) return {};
    return fail("it has more than {} records that are never closed", kMostOpenRecords);
  }

  void take_value(const xml::Tag& tag, std::string text) {
    if (tag.name == "message") {
      reply_.messages.push_back(read_message(tag, std::move(text)));
    } else if (tag.name == "delete_file_info") {
      reply_.unstuck_files.push_back(plain_name(text));
    } else if (tag.name == "no_rsc_apps") {
      reply_.no_apps_for.push_back(text == "CUDA" ? "NVIDIA" : text);
    } else {
      tag.is_set(text) ? void(flags_.insert(tag.name)) : void(flags_.erase(tag.name));
      values_[tag.name] = std::move(text);
      return;
    }
    ++parts_;
  }

  Result<Reply> finish() {
    for (auto& [name, text] : values_)
      reply_.values.children.push_back({.name = std::string{name}, .text = std::move(text)});
    read_values(reply_, flags_);
    if (!makes_sense(reply_)) return fail("it has no version, message or task");
    return std::move(reply_);
  }

  xml::Scanner scanner_;
  Reply reply_;
  std::map<std::string_view, std::string> values_;  ///< The last of each name counts.
  std::set<std::string_view> flags_;
  std::size_t parts_ = 0;  ///< Besides those.
  int open_records_ = 0;
};

}  // namespace

Result<Reply> read_reply(std::string_view text) {
  auto reply = std::ranges::count(text, '<') > kMostTagsInReply
                   ? fail("it has more than {} tags", kMostTagsInReply)
                   : ReplyReader{text}.read();
  if (!reply) return fail("the answer is no scheduler reply: {}", reply.error().message);
  return reply;
}

void update_profile(Profile& profile, const Reply& reply) { decode(reply.values, profile); }

}  // namespace stoker::client::protocol
