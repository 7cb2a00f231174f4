// A scheduler's reply, read in full before any of it is applied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/xml/element.h"
#include "client/protocol/records.h"

namespace stoker::client::protocol {

struct Message {
  std::string text;
  bool notice = false;  ///< For the user, and not only for the log.
};

struct Reply {
  std::string master_url;
  std::vector<Message> messages;
  Seconds request_delay{};
  std::optional<Seconds> next_contact;
  bool project_is_down = false;
  bool ended = false;
  bool send_full_workload = false;
  bool non_cpu_intensive = false;
  bool strict_memory_bound = false;
  std::optional<std::int64_t> host_id;
  std::vector<std::string> no_apps_for;  ///< "CPU", "NVIDIA", ...

  // Raw text, without the element around it.
  std::optional<std::string> global_preferences;
  std::optional<std::string> project_preferences;
  std::optional<std::string> gui_urls;

  std::string code_sign_key;
  std::string code_sign_key_signature;

  std::vector<App> apps;
  std::vector<FileInfo> files;
  std::vector<AppVersion> versions;
  std::vector<Workunit> workunits;
  std::vector<TaskOrder> tasks;
  std::optional<std::vector<FileRef>> project_files;
  std::vector<std::string> unstuck_files;

  std::vector<std::string> acks;
  std::vector<std::string> aborts;
  std::vector<std::string> aborts_if_not_started;
  bool trickles_acknowledged = false;
  std::vector<Trickle> trickles;

  std::vector<std::string> dropped;  ///< Each part that was left out, and why.

  /// The elements that hold one value each. update_profile() reads them.
  xml::Element values;
};

/// Fails if the text is cut off, is not a reply, or says nothing that a reply could say.
[[nodiscard]] Result<Reply> read_reply(std::string_view text);

void update_profile(Profile& profile, const Reply& reply);

}  // namespace stoker::client::protocol
