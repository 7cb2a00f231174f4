#include "client/batch/submitter.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "client/batch/host_fit.h"
#include "client/batch/last_look.h"

namespace stoker::client {
namespace {

/// The folders' names, apart for points and for inputs.
struct Unsuccessful {
  std::size_t points = 0;
  std::set<std::string> inputs;
};

Result<Unsuccessful> find_unsuccessful(const NamedBatch& batch, Database& db, const LocalProject& project) {
  std::set<std::string> under_way;
  project.each_unfinished([&](const OpenTask& task) {
    if (!task.held && task.row.prefix() == batch.prefix) under_way.insert(task.row.short_name());
  });
  Unsuccessful found;
  STOKER_TRY(db.query(
      fmt::format("SELECT folder, point <> '' FROM local_task WHERE {} AND state <> ?2", kRowsOfBatch),
      {batch.prefix, LocalTask::State::kDone}, [&](Row& row) {
        std::string name = row.text().substr(batch.prefix.size());
        if (under_way.contains(name)) return;
        if (row.integer<bool>()) {
          ++found.points;
        } else {
          found.inputs.insert(std::move(name));
        }
      }));
  return found;
}

/// Cuts the request down to its part of what is `left`, and takes that out. False if it has no part.
bool take_part(BatchRequest& request, Unsuccessful& left) {
  request.again = false;
  request.keep = true;
  // A sweep is submitted whole, or its other points would leave `tasks.csv`.
  if (request.sweep) return std::exchange(left.points, 0) > 0;
  if (request.inputs.empty()) return left.inputs.erase(request.program.filename()) > 0;
  std::erase_if(request.inputs, [&](const Path& input) { return left.inputs.erase(input.filename()) == 0; });
  return !request.inputs.empty();
}

}  // namespace

Submitter::Submitter(Loop& loop, Store& store, Engine& engine, LocalProject& project, Path data_dir)
    : loop_(loop),
      store_(store),
      engine_(engine),
      project_(project),
      data_dir_(std::move(data_dir)),
      names_(store.db()) {}

void Submitter::submit(BatchRequest request, Then then) {
  BatchRequest whole = request;
  check(std::move(request), [this, whole = std::move(whole), then = std::move(then)](Result<Batch> batch) {
    answer_once_synced(batch.and_then([&](Batch& own) { return queue(std::move(own), whole); }), then);
  });
}

void Submitter::retry(const NamedBatch& batch, const Then& then) {
  auto left = find_unsuccessful(batch, store_.db(), project_);
  if (!left) return then(fail(left.error()));
  auto requests = names_.submissions(batch);
  if (!requests) return then(fail(requests.error()));
  const std::size_t wanted = left->points + left->inputs.size();
  std::vector<BatchRequest> parts;
  for (BatchRequest& request : *requests) {
    if (take_part(request, *left)) parts.push_back(std::move(request));
  }
  const std::size_t unknown = left->points + left->inputs.size();
  Submitted submitted{batch.name, {.queued = wanted - unknown}};
  if (unknown > 0) {
    const std::string note = fmt::format("the daemon no longer has the command behind {}; submit that again",
                                         count_of(unknown, "task"));
    if (parts.empty()) return then(fail(Error{note}));
    submitted.admitted.notes.push_back(note);
  }
  // Whoever retries has accepted what is done, whatever has been mended since.
  if (const Result<> kept = parts.empty() ? Result<>{} : names_.keep_submissions(batch); !kept)
    return then(fail(kept.error()));
  submit_again(std::move(parts), std::move(submitted), then);
}

void Submitter::find_edits(const NamedBatch& batch, std::function<void(const Result<std::string>&)> then) {
  auto requests = names_.submissions(batch);
  if (!requests) return then(fail(requests.error()));
  auto rows = LocalTables{store_.db()}.below(batch.prefix);
  if (!rows) return then(fail(rows.error()));
  auto owner = owner_name(store_, data_dir_);
  if (!owner) return then(fail(owner.error()));
  loop_.in_background(
      [requests = std::move(*requests), rows = std::move(*rows), data_dir = data_dir_,
       owner = std::move(*owner)] { return describe_edits_since(requests, rows, data_dir, owner); },
      [then = std::move(then)](const std::string& edits) { then(edits); });
}

Result<> Submitter::name_the_nameless() {
  const auto open = LocalTables{store_.db()}.open_batches();
  STOKER_TRY(open);
  for (const auto& [id, request] : *open) {
    if (names_.find(request.out) || !request.name.empty()) continue;
    STOKER_TRY(name_for(request).and_then([&](const NamedBatch& named) { return names_.put(named); }));
  }
  return {};
}

void Submitter::check(BatchRequest request, std::function<void(Result<Batch>)> then) {
  const auto fit = [this, then = std::move(then)](Result<Batch> batch) {
    if (const Result<> fits = batch ? fit_to_host(*batch, engine_.host(), engine_.devices()) : Result<>{};
        !fits)
      return then(fail(fits.error()));
    then(std::move(batch));
  };
  engine_.when_devices_known([this, fit, request = std::move(request)] {
    loop_.in_background([request] { return check_batch(request); }, fit);
  });
}

Result<Submitted> Submitter::queue(Batch batch, BatchRequest whole) {
  const auto named = name_for(whole);
  STOKER_TRY(named);
  whole.name = batch.request.name = named->name;
  STOKER_TRY(names_.drop_spent_submissions(*named));
  auto admitted = project_.submit(batch);
  STOKER_TRY(admitted);
  STOKER_TRY(store_.db().transaction(
      [&] { return names_.put(*named).and_then([&] { return names_.add_submission(*named, whole); }); }));
  return Submitted{named->name, std::move(*admitted)};
}

void Submitter::answer_once_synced(Result<Submitted> submitted, Then then) {
  if (!submitted) return then(submitted);
  store_.sync([submitted = std::move(submitted), then = std::move(then)](const Result<>& synced) {
    then(synced ? submitted : fail(synced.error()));
  });
}

void Submitter::submit_again(std::vector<BatchRequest> requests, Submitted so_far, Then then) {
  if (requests.empty()) return answer_once_synced(std::move(so_far), std::move(then));
  BatchRequest oldest = std::move(requests.back());
  requests.pop_back();
  check(std::move(oldest), [this, requests = std::move(requests), so_far = std::move(so_far),
                            then = std::move(then)](const Result<Batch>& batch) {
    const auto admitted = batch.and_then([&](const Batch& own) { return project_.submit(own); });
    if (!admitted) return then(fail(admitted.error()));
    Submitted further = so_far;
    std::vector<std::string>& notes = further.admitted.notes;
    for (const std::string& note : admitted->notes) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
    submit_again(requests, std::move(further), then);
  });
}

Result<NamedBatch> Submitter::name_for(const BatchRequest& request) {
  return names_.choose(request).map([&](std::string name) {
    return NamedBatch{std::move(name), request.out, stored_out(request, data_dir_) / "", loop_.now()};
  });
}

}  // namespace stoker::client
