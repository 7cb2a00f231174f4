#include "client/submission/books.h"

#include "base/printable.h"
#include "client/batch/collection.h"
#include "client/batch/job.h"
#include "client/runner/slot.h"
#include "client/submission/luggage.h"

namespace stoker::client::submission {
namespace {

/// A task cannot have written to a file of which it had a copy, so any change there is an edit.
std::string with_copies_left_alone(const std::string& before, const std::string& after, const Path& folder) {
  const auto is_copied = [&](const GivenFile& file) {
    return file.role == GivenFile::Role::kOwn || !stays_behind(file.word, folder);
  };
  GivenFiles files = decode_given(after);
  std::erase_if(files, is_copied);
  for (GivenFile& file : decode_given(before)) {
    file.fate = GivenFile::Fate::kSteady;
    if (is_copied(file)) files.push_back(std::move(file));
  }
  return encode_given(files);
}

}  // namespace

Books::Books(Loop& loop, Store& store, Path folder, const BatchRequest& request, const Log& log)
    : loop_(loop),
      store_(store),
      data_dir_(request.out / kRunFolderName),
      folder_(std::move(folder)),
      request_(request),
      tables_(store.db()),
      lists_(
          loop, [this](const std::string& prefix) { return tables_.below(prefix); }, log) {}

Result<bool> Books::awaits(std::int64_t id, const std::string& folder) {
  return tables_.find(folder).map([&](const std::optional<LocalTask>& row) {
    return row && row->id == id && row->state == LocalTask::State::kPending;
  });
}

Result<std::vector<LocalTask>> Books::awaited(std::span<const Piece> pieces) {
  std::vector<LocalTask> rows;
  for (const Piece& piece : pieces) {
    for (const auto& [id, folder] : piece.tasks) {
      auto row = tables_.find(folder);
      STOKER_TRY(row);
      if (*row && (*row)->id == id && (*row)->state == LocalTask::State::kPending)
        rows.push_back(std::move(**row));
    }
  }
  return rows;
}

Result<BatchPlan> Books::plan(const Batch& batch, std::span<const LocalTask> away) {
  UnderWay known{.is_away = true};
  for (const LocalTask& row : away) known.begun.insert(row.name());
  known.is_queued = [&](const LocalTask& row) {
    return row.state == LocalTask::State::kPending && known.begun.contains(row.name());
  };
  return plan_batch(batch, &tables_, data_dir_, known);
}

Result<> Books::record(BatchPlan& plan) {
  const auto save_rows = [&]() -> Result<> {
    for (const LocalTask& row : plan.relisted) STOKER_TRY(tables_.relist(row));
    const auto batch = tables_.add_batch(request_);
    STOKER_TRY(batch);
    for (LocalTask& row : plan.wanted) {
      row.batch = *batch;
      STOKER_TRY(tables_.save(row));
    }
    return tables_.remove_closed_batches();
  };
  STOKER_TRY(store_.db().transaction(save_rows));
  STOKER_TRY(sync());
  for (const std::string& name : plan.taken_over)
    STOKER_TRY(mark_as_own(request_.out, name, kForegroundOwner));
  relist();
  return {};
}

/// Lays the files out as a local task would have left them.
Result<Path> Books::as_slot(const LocalTask& row, const Fetched& fetched) const {
  if (is_anothers(request_.out, row.short_name(), kForegroundOwner)) return fetched.logs;
  STOKER_TRY(mark_as_own(request_.out, row.short_name(), kForegroundOwner));
  const Path gathering = gathering_folder(request_, row);
  if (request_.sweep || row.replaces) STOKER_TRY(remove_stubborn_tree(gathering));
  if (request_.sweep) {
    STOKER_TRY(make_folders(gathering.parent_path()));
    return move_path(fetched.files, gathering).map([&] { return fetched.logs; });
  }
  // In a slot, such names are the delivery's own notes.
  for (const Path& entry : list_folder(fetched.files)) {
    if (is_bookkeeping(entry.filename().native())) STOKER_TRY(remove_tree(entry));
  }
  for (const std::string_view log : {kStdoutName, kStderrName}) {
    STOKER_TRY(remove_tree(fetched.files / log));
    STOKER_TRY(move_path(fetched.logs / log, fetched.files / log));
  }
  return fetched.files;
}

Result<std::optional<LocalResult>> Books::deliver(LocalTask& row, const Fetched& fetched, bool may_retry) {
  const auto slot = as_slot(row, fetched);
  STOKER_TRY(slot);
  Collection collection{request_, std::string{kForegroundOwner}, row, fetched.outcome, *slot, false};
  STOKER_TRY(collection.carry_out());
  const Delivery& delivery = collection.delivery();
  relist();
  if (!delivery.succeeded && may_retry && row.retries < request_.terms.retries) {
    row = collection.row_for_retry();
    return tables_.save(row).map([] { return std::optional<LocalResult>{}; });
  }
  LocalTask ended = collection.ended_row();
  ended.given = with_copies_left_alone(row.given, ended.given, folder_);
  STOKER_TRY(tables_.save(ended));
  LocalResult result{row.short_name(), delivery.place(), collection.outcome(), delivery.last_words,
                     !delivery.succeeded && row.replaces};
  for (std::string& line : result.last_words) line = one_line(line);
  return std::optional{std::move(result)};
}

Result<> Books::sync() {
  std::optional<Result<>> synced;
  store_.sync([&](Result<> result) { synced = std::move(result); });
  while (!synced) loop_.wait();
  return *synced;
}

void Books::relist() {
  if (request_.sweep) lists_.note_change(request_.out, stored_out(request_, data_dir_));
}

void Books::close() {
  lists_.flush();
  while (loop_.working()) loop_.wait();
}

}  // namespace stoker::client::submission
