#include "client/batch/submit_rpc.h"

#include "base/xml/characters.h"
#include "base/xml/writer.h"
#include "client/batch/host_fit.h"

namespace stoker::client {
namespace {

std::string submitted_reply(const Admitted& admitted) {
  xml::Writer reply{"stoker_submitted"};
  reply.add("queued", admitted.queued)
      .add("done", admitted.done)
      .add("done_by_other_build", admitted.done_by_other_build);
  for (const std::string& note : admitted.notes) reply.add("note", xml::with_valid_characters(note));
  return reply.finish();
}

}  // namespace

void add_submit_operation(rpc::Server& server, Loop& loop, Store& store, Engine& engine,
                          LocalProject& project) {
  const auto take = [&](Result<Batch> batch, const rpc::Respond& respond) {
    const Result<Admitted> admitted = batch.and_then([&](Batch& own) {
      return fit_to_host(own, engine.host(), engine.devices()).and_then([&] { return project.submit(own); });
    });
    if (!admitted) return respond(rpc::error_reply(admitted.error().message));
    store.sync([respond, reply = submitted_reply(*admitted)](const Result<>& synced) {
      respond(synced ? reply : rpc::error_reply(synced.error().message));
    });
  };
  const auto handle = [&loop, &engine, take](const rpc::Call& request, const rpc::Respond& respond) {
    engine.when_devices_known([&loop, take, respond, batch = read_batch_request(request.operation)] {
      loop.in_background([batch] { return check_batch(batch); },
                         [take, respond](Result<Batch> checked) { take(std::move(checked), respond); });
    });
  };
  server.add_slow("stoker_submit", {rpc::Access::kOwner, handle});
}

}  // namespace stoker::client
