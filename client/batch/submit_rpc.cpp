#include "client/batch/submit_rpc.h"

#include "base/xml/characters.h"
#include "base/xml/percent.h"
#include "base/xml/writer.h"

namespace stoker::client {
namespace {

Submitter::Then reply_to_submission(rpc::Respond respond) {
  return [respond = std::move(respond)](const Result<Submitted>& submitted) {
    if (!submitted) return respond(rpc::error_reply(submitted.error().message));
    const Admitted& admitted = submitted->admitted;
    xml::Writer reply{"stoker_submitted"};
    reply.add("name", submitted->name)
        .add("queued", admitted.queued)
        .add("done", admitted.done)
        .add("done_by_other_build", admitted.done_by_other_build);
    for (const std::string& note : admitted.notes) reply.add("note", xml::with_valid_characters(note));
    respond(reply.finish());
  };
}

}  // namespace

void add_submit_operations(rpc::Server& server, Store& store, Submitter& submitter) {
  const auto submit = [&submitter](const rpc::Call& request, const rpc::Respond& respond) {
    submitter.submit(read_batch_request(request.operation), reply_to_submission(respond));
  };
  const auto retry = [&store, &submitter](const rpc::Call& request, const rpc::Respond& respond) {
    const auto batch = BatchNames{store.db()}.find(xml::percent_decode(request.operation.text_of("name")));
    if (!batch) return respond(rpc::error_reply(batch.error().message));
    submitter.retry(*batch, reply_to_submission(respond));
  };
  const auto edits = [&store, &submitter](const rpc::Call& request, const rpc::Respond& respond) {
    const auto batch = BatchNames{store.db()}.find(xml::percent_decode(request.operation.text_of("name")));
    if (!batch) return respond(rpc::error_reply(batch.error().message));
    submitter.find_edits(*batch, [respond](const Result<std::string>& found) {
      if (!found) return respond(rpc::error_reply(found.error().message));
      respond(xml::Writer{"stoker_report"}.add("edits", xml::with_valid_characters(*found)).finish());
    });
  };
  server.add_slow("stoker_batch_edits", {rpc::Access::kLocal, edits});
  server.add_slow("stoker_submit", {rpc::Access::kOwner, submit});
  server.add_slow("stoker_retry_batch", {rpc::Access::kOwner, retry});
}

}  // namespace stoker::client
