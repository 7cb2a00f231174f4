#include "client/rpc/operations/why_rpc.h"

#include "base/xml/writer.h"
#include "sched/meaning.h"

namespace stoker::client {
namespace {

void add_quantity(xml::Writer& out, const std::string& name, const sched::Quantity& quantity) {
  if (const auto* number = std::get_if<double>(&quantity)) out.add(name, *number);
  if (const auto* size = std::get_if<Bytes>(&quantity)) out.add(name + "_bytes", size->count);
  if (const auto* span = std::get_if<Seconds>(&quantity)) out.add(name + "_seconds", span->count());
}

void add_reason(xml::Writer& out, std::string_view about, const sched::Reason& reason) {
  out.add("about", about).add("cause", name_of(reason.cause)).add("text", to_string(reason));
  if (const std::string_view meaning = meaning_of(reason.cause); !meaning.empty())
    out.add("meaning", meaning);
  add_quantity(out, "need", reason.need);
  add_quantity(out, "have", reason.have);
  if (reason.where) out.add("file", reason.where->file).add("line", reason.where->line);
  if (reason.until) out.add("until", to_unix(*reason.until));
}

}  // namespace

void add_why_operation(rpc::Server& server, const Loop& loop, sched::Scheduler& scheduler) {
  server.add("stoker_why", rpc::Access::kPassword, [&](const rpc::Call& request) -> Result<std::string> {
    xml::Writer out{"stoker_reasons"};
    for (const sched::Explanation& told :
         scheduler.explain(request.operation.text_of("name"), loop.moment())) {
      add_reason(out.open("explanation"), told.about, told.summary);
      for (const sched::Detail& detail : told.details) {
        add_reason(out.open("detail"), detail.about, detail.reason);
        out.close();
      }
      out.close();
    }
    return out.finish();
  });
}

}  // namespace stoker::client
