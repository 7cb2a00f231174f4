#include "client/history/operations.h"

#include "client/history/queries/queries.h"

namespace stoker::client::history {

void add_operations(rpc::Server& server, const Loop& loop, Recorder& recorder, Archive& archive) {
  using Reader = Result<Question> (*)(const xml::Element&, Time);
  const auto add = [&](const char* name, rpc::Access needs, Reader read) {
    server.add_slow(
        name, {needs, [&loop, &recorder, &archive, read](const rpc::Call& call, const rpc::Respond& respond) {
                 auto question = read(call.operation, loop.now());
                 if (!question) return respond(rpc::error_reply(question.error().message));
                 recorder.flush();
                 archive.ask(std::move(*question), [respond](const Result<std::string>& answer) {
                   respond(answer ? *answer : rpc::error_reply(answer.error().message));
                 });
               }});
  };
  add("stoker_history", rpc::Access::kLocal, ask_for_tasks);
  add("stoker_history_task", rpc::Access::kPassword, ask_for_task);
  add("stoker_stats", rpc::Access::kLocal, ask_for_stats);
  add("stoker_timeline", rpc::Access::kLocal, ask_for_timeline);
}

}  // namespace stoker::client::history
