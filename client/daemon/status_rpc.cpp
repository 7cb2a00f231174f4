#include "client/daemon/status_rpc.h"

#include "base/xml/writer.h"

namespace stoker::client {

void add_status_operations(rpc::Server& server, const Journal& journal) {
  server.add("get_cc_status", rpc::Access::kLocal, [](const rpc::Request&) -> Result<std::string> {
    constexpr int kOnline = 0;
    constexpr int kAlways = 1;  // Nothing suspends the host as a whole.
    xml::Writer out{"cc_status"};
    out.add("network_status", kOnline);
    for (const std::string subject : {"task", "gpu", "network"}) {
      out.add(subject + "_suspend_reason", 0).add(subject + "_mode", kAlways);
      out.add(subject + "_mode_perm", kAlways).add(subject + "_mode_delay", 0.0);
    }
    return out.finish();
  });
  server.add("get_message_count", rpc::Access::kLocal, [&](const rpc::Request&) -> Result<std::string> {
    return xml::Writer{}
        .add("seqno", journal.messages().empty() ? 0 : journal.messages().back().number)
        .finish();
  });
  server.add("get_messages", rpc::Access::kLocal, [&](const rpc::Request& request) -> Result<std::string> {
    const auto seen = request.operation.integer_of("seqno").value_or(0);
    xml::Writer out{"msgs"};
    for (const Journal::Message& message : journal.messages()) {
      if (message.number <= seen) continue;
      out.open("msg")
          .add("project", message.entry.project)
          .add("pri", message.entry.severity == Severity::kNotice ? 2 : 1);
      out.add("seqno", message.number).add("body", message.entry.text);
      out.add("time", static_cast<std::int64_t>(to_unix(message.time))).close();
    }
    return out.finish();
  });
}

}  // namespace stoker::client
