#include "client/batch/collection.h"

#include <csignal>

#include "client/batch/folder_owners.h"
#include "client/batch/job.h"
#include "client/protocol/boinc.h"

namespace stoker::client {
namespace {

/// After any other failure, the checkpoint itself may be the cause.
bool was_ended_from_outside(const Outcome& outcome) {
  if (outcome.kind != Outcome::Kind::kFailed) return false;
  const int status = outcome.exit_status;
  const bool by_signal = outcome.message.starts_with("killed by");
  // A shell around the program reports its death as 128 plus the signal.
  const int signal = by_signal ? status & 0x7f : status - 128;
  return status == boinc::kTimeLimitExceeded || signal == SIGKILL || signal == SIGTERM || signal == SIGINT ||
         signal == SIGHUP;
}

}  // namespace

Collection::Collection(const BatchRequest& request, std::string owner, LocalTask row, Outcome outcome,
                       const Path& slot, bool checkpointed)
    : owner_(std::move(owner)),
      row_(std::move(row)),
      outcome_(std::move(outcome)),
      delivery_{.slot = slot,
                .folder = request.out / row_.short_name(),
                .attempt = row_.replaces ? gathering_folder(request, row_) : Path{},
                .stale = row_.delivered,
                .succeeded = outcome_.kind == Outcome::Kind::kSucceeded,
                .written_in_place = request.sweep.has_value(),
                .keeps_slot = (checkpointed || request.terms.resumable) && !slot.empty() &&
                              was_ended_from_outside(outcome_)},
      finder_(request) {}

Result<> Collection::carry_out() {
  given_ = finder_.look_again(decode_given(row_.given), task_placeholders(row_));
  if (is_anothers(delivery_.folder.parent_path(), row_.short_name(), owner_)) {
    delivery_.succeeded = delivery_.keeps_slot = false;
    outcome_.kind = Outcome::Kind::kFailed;
    outcome_.message = kTakenOver;
    return {};
  }
  const bool is_split = delivery_.succeeded && delivery_.written_in_place &&
                        mark_has_gone(delivery_.folder.parent_path(), row_.short_name());
  if (is_split) delivery_.succeeded = false;
  STOKER_TRY(deliver_results(delivery_));
  if (!delivery_.lost && !is_split) return {};
  outcome_.kind = Outcome::Kind::kFailed;
  outcome_.message = "its folder was moved or deleted while it ran";
  return {};
}

LocalTask Collection::row_for_retry() const {
  LocalTask row = row_;
  row.delivered = ended_row().delivered;
  ++row.retries;
  if (!delivery_.keeps_slot) row.id = 0;
  return row;
}

LocalTask Collection::ended_row() const {
  LocalTask row = row_;
  row.state = delivery_.succeeded ? LocalTask::State::kDone : LocalTask::State::kFailed;
  if (!delivery_.keeps_slot) row.batch.reset();
  if (delivery_.place() == delivery_.folder) row.delivered = delivery_.names;
  if (delivery_.succeeded) row.replaces = false;
  if (!row.given.empty()) row.given = encode_given(given_);
  row.run_time = outcome_.run_time;
  row.ran_on = outcome_.ran_on;
  row.message = outcome_.message;
  return row;
}

}  // namespace stoker::client
