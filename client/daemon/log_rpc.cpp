#include "client/daemon/log_rpc.h"

#include <algorithm>
#include <set>

#include "client/rpc/operations/operations.h"

namespace stoker::client {
namespace {

using Message = Journal::Message;

constexpr std::int64_t kMostNotices = 50;
constexpr std::int64_t kAllMessages = 1'000'000;

bool is_notice(const Message& message) { return message.entry.severity == Severity::kNotice; }

int latest_number(const Journal& journal) {
  return journal.messages().empty() ? 0 : journal.messages().back().number;
}

/// The latest `most` above `after`, oldest first. Each reload repeats its notices, and only the last counts.
std::vector<const Message*> select_messages(const Journal& journal, std::int64_t after, std::int64_t most,
                                            bool notices_only) {
  std::vector<const Message*> chosen;
  std::set<std::pair<std::string_view, std::string_view>> said;
  const auto& all = journal.messages();
  for (auto one = all.rbegin(); one != all.rend() && one->number > after && std::ssize(chosen) < most;
       ++one) {
    if (notices_only && !(is_notice(*one) && said.emplace(one->entry.project, one->entry.text).second))
      continue;
    chosen.push_back(&*one);
  }
  std::ranges::reverse(chosen);
  return chosen;
}

void write_messages(const Journal& journal, xml::Writer& out, const xml::Element& arguments) {
  const auto seen = arguments.integer_of("seqno").value_or(0);
  for (const Message* message : select_messages(journal, seen, kAllMessages, false)) {
    out.open("msg")
        .add("project", message->entry.project)
        .add("pri", is_notice(*message) ? 2 : 1)
        .add("seqno", message->number)
        // BoincTasks for Windows reads the line between the two tags.
        .add("body", fmt::format("\n{}\n", message->entry.text))
        .add("time", static_cast<std::int64_t>(to_unix(message->time)))
        .close();
  }
}

void write_notices(const Journal& journal, xml::Writer& out, const xml::Element& arguments) {
  const auto seen = arguments.integer_of("seqno").value_or(0);
  // The Manager then drops what it has from an earlier run of the daemon.
  const bool stale = seen > latest_number(journal);
  if (stale) out.open("notice").add("seqno", -1).close();
  for (const Message* message : select_messages(journal, stale ? 0 : seen, kMostNotices, true)) {
    out.open("notice")
        .add("title", "")
        .add("description", xml::escape(message->entry.text))  // The Manager shows it as HTML.
        .add("create_time", to_unix(message->time))
        .add("arrival_time", to_unix(message->time))
        .add("is_private", false)
        .add("project_name", message->entry.project)
        .add("category", "client")
        .add("link", "")
        .add("seqno", message->number)
        .close();
  }
}

void write_log(const Journal& journal, xml::Writer& out, const xml::Element& arguments) {
  out.add("latest", latest_number(journal));
  for (const Message* message : select_messages(journal, arguments.integer_of("after").value_or(0),
                                                arguments.integer_of("most").value_or(kAllMessages),
                                                arguments.flag_of("notices_only"))) {
    out.open("messages").add("number", message->number).add("time", to_unix(message->time));
    protocol::encode(out, "project", message->entry.project);
    out.add("text", message->entry.text).flag("notice", is_notice(*message)).close();
  }
}

}  // namespace

void add_log_operations(rpc::Server& server, const Journal& journal) {
  server.add("get_message_count", rpc::Access::kLocal, [&](const rpc::Call&) -> Result<std::string> {
    return xml::Writer{}.add("seqno", latest_number(journal)).finish();
  });
  operations::add_report(server, "get_messages", "msgs", std::bind_front(write_messages, std::cref(journal)));
  operations::add_report(server, "stoker_log", "stoker_report",
                         std::bind_front(write_log, std::cref(journal)));
  for (const char* name : {"get_notices", "get_notices_public"}) {
    operations::add_report(server, name, "notices", std::bind_front(write_notices, std::cref(journal)));
  }
}

}  // namespace stoker::client
