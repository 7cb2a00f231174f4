#include "client/batch/collector.h"

#include "base/text.h"
#include "client/batch/collection.h"
#include "client/batch/folder_owners.h"
#include "client/batch/job.h"
#include "client/engine/rows.h"
#include "client/runner/slot.h"

namespace stoker::client {

LocalCollector::LocalCollector(Loop& loop, Store& store, Engine& engine, LocalQueue& queue, Log log,
                               Hooks hooks)
    : loop_(loop),
      store_(store),
      engine_(engine),
      queue_(queue),
      log_(std::move(log)),
      hooks_(std::move(hooks)),
      tables_(store.db()) {}

void LocalCollector::count_failure(TaskId task) {
  if (!queue_.contains(task)) return;
  BatchOffer& offer = *queue_.at(task).offer;
  const TaskTerms& terms = offer.request.terms;
  if (queue_.at(task).row.retries < terms.retries || ++offer.failures != terms.halt_after) return;
  halt(offer);
  log_.notice("The batch for {} halts after {}: it starts no more tasks", offer.request.out.native(),
              count_of(offer.failures, "failure"));
}

void LocalCollector::halt(BatchOffer& offer) {
  offer.request.halted = true;
  // If this is lost, the batch only goes on after a restart.
  (void)tables_.update_batch(offer.id, offer.request);
  queue_.hold_waiting_tasks(offer);
}

/// Making it again would split the results, or put them on the disk beneath one that is not mounted.
bool LocalCollector::has_lost_folder(const QueuedTask& task) {
  BatchOffer& offer = *task.offer;
  // The first release made no marks, and noted no files.
  if (task.row.given.empty() ? path_exists(offer.request.out) : !mark_has_gone(offer.request.out))
    return false;
  if (offer.request.halted) return true;
  halt(offer);
  log_.notice("{} has been moved or deleted, so its batch halts; put it back, and submit the batch again",
              offer.request.out.native());
  return true;
}

bool LocalCollector::confirm_folder(TaskId task) {
  QueuedTask& own = queue_.at(task);
  if (!hooks_.may_deliver() || !has_lost_folder(own)) return true;
  own.held = true;
  engine_.hold_task(task, own.hold());
  return false;
}

void LocalCollector::collect(TaskId task, const Outcome& outcome, const Path& slot) {
  const QueuedTask& own = queue_.at(task);
  const bool checkpointed = outcome.kind == Outcome::Kind::kFailed && !slot.empty() &&
                            (engine_.status(task)->checkpoint.run_time > Seconds{} || holds_checkpoint(slot));
  const auto collection = std::make_shared<Collection>(own.offer->request, own.offer->owner, own.row, outcome,
                                                       slot, checkpointed);
  if (!collection->replaces_a_result()) return deliver(task, collection);
  store_.sync(lifeline_.guard([this, task, outcome, slot, collection](const Result<>& synced) {
    if (synced) return deliver(task, collection);
    engine_.shortages().wait(synced.error(), lifeline_.guard([this, task, outcome, slot] {
      if (queue_.contains(task)) collect(task, outcome, slot);
    }));
  }));
}

bool LocalCollector::is_still_wanted(TaskId task) {
  if (!queue_.contains(task)) return false;  // A new batch has withdrawn it.
  if (hooks_.may_deliver()) return true;
  // A slot goes wherever DIR goes. But a sweep's task was told a path, and may have written anywhere.
  if (queue_.at(task).offer->request.sweep && engine_.remove_task(task)) queue_.forget(task);
  return false;
}

void LocalCollector::deliver(TaskId task, const std::shared_ptr<Collection>& collection) {
  const auto then = [this, task, collection](const Result<>& tried) {
    if (!is_still_wanted(task)) return;
    const Result<> finished = tried.and_then([&] { return finish(task, *collection); });
    if (finished) return;
    Error error = finished.error();
    error.message += fmt::format(", so the results of {} wait in {}", queue_.at(task).row.short_name(),
                                 collection->delivery().slot.native());
    engine_.shortages().wait(error, lifeline_.guard([this, task, collection] { deliver(task, collection); }));
  };
  if (!is_still_wanted(task)) return;
  QueuedTask& own = queue_.at(task);
  // A sweep's task that has made its folder anew has its results in two places, and cannot be saved.
  own.undelivered = !own.offer->cancelled && has_lost_folder(own) &&
                    !(own.offer->request.sweep && path_exists(gathering_folder(own.offer->request, own.row)));
  if (own.undelivered) {
    const Error gone{fmt::format("{} has been moved or deleted, so results wait in their slots",
                                 own.offer->request.out.native())};
    return engine_.shortages().wait(gone,
                                    lifeline_.guard([this, task, collection] { deliver(task, collection); }));
  }
  loop_.in_background([collection] { return collection->carry_out(); }, lifeline_.guard(then));
}

Result<> LocalCollector::finish(TaskId task, const Collection& collection) {
  const QueuedTask own = queue_.at(task);
  const Delivery& delivery = collection.delivery();
  const Outcome& outcome = collection.outcome();
  const int most_retries = own.offer->request.terms.retries;
  const bool retried = outcome.kind == Outcome::Kind::kFailed && own.row.retries < most_retries;
  LocalTask row = retried ? collection.row_for_retry() : collection.ended_row();
  row.listed = own.row.listed;
  STOKER_TRY(store_.db().transaction([&] {
    return tables_.save(row).and_then([&] {
      return delivery.keeps_slot ? engine_.reopen_task(task) : EngineRows{store_.db()}.remove(task);
    });
  }));
  // The slot goes only now: after a crash, a success without its slot passes for a lost result.
  if (!delivery.keeps_slot) (void)engine_.remove_task(task);
  queue_.forget(task);
  note_changed_files(*own.offer, collection);
  if (delivery.succeeded && !outcome.message.empty()) log_.notice("{} {}", row.short_name(), outcome.message);
  if (!retried) {
    if (engine_.on_task_ended) {
      const std::string local{kLocalUrl};
      engine_.on_task_ended({{local, local, own.offer->app_name, own.offer->request.name, own.name},
                             outcome,
                             join(delivery.last_words, "\n"),
                             delivery.place() / "stderr.txt"});
    }
    hooks_.ended(*own.offer, {row.short_name(), delivery.place(), outcome, delivery.last_words, row.replaces,
                              delivery.keeps_slot});
    return {};
  }
  log_.notice("{}: {}; retry {} of {}", row.short_name(), outcome.message, row.retries, most_retries);
  queue_.add_again(own.offer, std::move(row));
  hooks_.queued_again();
  return {};
}

void LocalCollector::note_changed_files(BatchOffer& offer, const Collection& collection) {
  for (const GivenFile& file : collection.given()) {
    if (file.fate != GivenFile::Fate::kChanged) continue;
    const bool is_news = offer.changed_files.insert_or_assign(file.word, file.stamp).second;
    if (is_news && (file.role == GivenFile::Role::kOwn || file.role == GivenFile::Role::kScript)) {
      log_.notice(
          "{} has changed while the batch ran; the same command again redoes the tasks that it may have "
          "misled",
          file.word);
    }
  }
}

}  // namespace stoker::client
