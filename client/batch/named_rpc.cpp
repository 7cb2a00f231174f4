#include "client/batch/named_rpc.h"

#include "base/xml/characters.h"
#include "base/xml/percent.h"
#include "base/xml/writer.h"
#include "client/batch/standing.h"
#include "client/batch/task_output.h"
#include "client/runner/slot.h"

namespace stoker::client {
namespace {

constexpr std::size_t kTasksCountedInATurn = 100;

void write_standing(xml::Writer& out, const NamedBatch& batch, const BatchStanding& standing) {
  out.add("name", batch.name)
      .add("out", xml::with_valid_characters(batch.out.native()))
      .add("state", standing.state())
      .flag("ended", standing.ended())
      .add("submitted", to_unix(batch.submitted))
      .add("total", standing.total())
      .add("done", standing.done)
      .add("failed", standing.failed)
      .add("cancelled", standing.cancelled)
      .add("running", standing.running.size())
      .add("waiting", standing.waiting)
      .add("paused", standing.paused)
      .add("held", standing.held);
  if (const auto left = standing.time_left()) out.add("seconds_left", left->count());
}

class BatchOperations {
 public:
  BatchOperations(Loop& loop, Store& store, Engine& engine, LocalProject& project)
      : loop_(loop), db_(store.db()), engine_(engine), project_(project) {}

  [[nodiscard]] Result<std::string> report(const rpc::Call& call) const {
    const bool one = call.operation.find("name") != nullptr;
    const auto batches = one ? named_in(call).map([](const NamedBatch& batch) { return std::vector{batch}; })
                             : BatchNames{db_}.all();
    STOKER_TRY(batches);
    std::vector<BatchCount> counts;
    for (const NamedBatch& batch : *batches) counts.emplace_back(batch, db_, project_, engine_);
    call.rest = [this, one, counts, whole = std::size_t{0}]() mutable -> rpc::Piece {
      for (std::size_t room = kTasksCountedInATurn; whole < counts.size(); ++whole) {
        const Result<std::size_t> counted = counts[whole].count_more(room);
        if (!counted) return {rpc::error_reply(counted.error().message), true};
        room -= *counted;
        if (room == 0) return {};
      }
      const Result<std::string> text = one ? report_on(counts.front()) : report_on_all(counts);
      return {text ? *text : rpc::error_reply(text.error().message), true};
    };
    return {};
  }

  [[nodiscard]] Result<std::string> control(const rpc::Call& call) const {
    const std::string verb = call.operation.text_of("verb");
    if (verb != "pause" && verb != "resume" && verb != "cancel")
      return fail("a batch can be told to pause, resume or cancel");
    const auto batch = named_in(call);
    STOKER_TRY(batch);
    const auto tasks = verb == "cancel" ? project_.cancel_below(batch->prefix)
                                        : project_.suspend_below(batch->prefix, verb == "pause");
    STOKER_TRY(tasks);
    return xml::Writer{"stoker_report"}.add("name", batch->name).add("tasks", *tasks).finish();
  }

  void send_output(const rpc::Call& call, const rpc::Respond& respond) const {
    const auto place = named_in(call).and_then([&](const NamedBatch& batch) {
      return find_output(batch, xml::percent_decode(call.operation.text_of("task")), db_, project_, engine_);
    });
    if (!place) return respond(rpc::error_reply(place.error().message));
    const std::string_view stream = call.operation.flag_of("stderr") ? kStderrName : kStdoutName;
    loop_.in_background(
        [file = place->folder.empty() ? Path{} : place->folder / stream,
         offset = call.operation.integer_of("offset").value_or(0)] { return read_output(file, offset); },
        [place = *place, respond](const Result<OutputPiece>& piece) {
          if (!piece) return respond(rpc::error_reply(piece.error().message));
          respond(xml::Writer{"stoker_output"}
                      .add("task", xml::percent_encode(place.task))
                      .flag("ended", place.ended)
                      .add("bytes", to_hex_digits(piece->bytes))
                      .add("offset", piece->next)
                      .finish());
        });
  }

 private:
  [[nodiscard]] Result<NamedBatch> named_in(const rpc::Call& call) const {
    return BatchNames{db_}.find(xml::percent_decode(call.operation.text_of("name")));
  }

  [[nodiscard]] static Result<std::string> report_on_all(std::span<const BatchCount> counts) {
    xml::Writer out{"stoker_report"};
    for (const BatchCount& count : counts) {
      write_standing(out.open("batches"), count.batch(), count.standing());
      out.close();
    }
    return out.finish();
  }

  [[nodiscard]] Result<std::string> report_on(const BatchCount& count) const {
    const NamedBatch& batch = count.batch();
    const BatchStanding& standing = count.standing();
    const auto failures = standing.failed > 0 ? failures_of(batch, db_) : std::vector<FailedTask>{};
    STOKER_TRY(failures);
    xml::Writer out{"stoker_report"};
    write_standing(out, batch, standing);
    for (const auto& [name, status] : standing.running) {
      out.open("tasks")
          .add("name", xml::with_valid_characters(name))
          .add("fraction_done", status.progress.fraction_done)
          .add("run_seconds", status.progress.run_time.count());
      for (const coproc::DeviceId card : status.cards) out.add("cards", to_string(card));
      out.close();
    }
    for (const FailedTask& task : *failures) {
      out.open("failures")
          .add("name", xml::with_valid_characters(task.name))
          .add("message", xml::with_valid_characters(task.message))
          .add("ran_on", task.ran_on)
          .close();
    }
    return out.finish();
  }

  Loop& loop_;
  Database& db_;
  Engine& engine_;
  LocalProject& project_;
};

}  // namespace

void add_batch_operations(rpc::Server& server, Loop& loop, Store& store, Engine& engine,
                          LocalProject& project) {
  const BatchOperations operations{loop, store, engine, project};
  server.add("stoker_batches", rpc::Access::kLocal, std::bind_front(&BatchOperations::report, operations));
  server.add("stoker_control_batch", rpc::Access::kPassword,
             std::bind_front(&BatchOperations::control, operations));
  server.add_slow("stoker_task_output",
                  {rpc::Access::kOwner, std::bind_front(&BatchOperations::send_output, operations)});
}

}  // namespace stoker::client
