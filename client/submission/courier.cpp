#include "client/submission/courier.h"

#include <algorithm>

#include "base/digest.h"
#include "client/pack/folder.h"
#include "client/protocol/url.h"
#include "client/submission/travel_check.h"

namespace stoker::client::submission {

Courier::Courier(Channel& channel, Books& books, const Batch& batch, const ServerApp& app,
                 const Path& data_dir, const Path& folder)
    : channel_(channel),
      books_(books),
      batch_(batch),
      app_(app),
      data_dir_(data_dir),
      files_(data_dir / "pieces"),
      sender_(channel, batch.request, app, folder),
      fetcher_(channel, app, data_dir / "incoming") {}

Result<std::vector<LocalTask>> Courier::load_pieces() {
  auto pieces = files_.load();
  STOKER_TRY(pieces);
  for (const Piece& piece : *pieces) {
    if (piece.app != app_.name || !protocol::same_project(piece.url, channel_.url())) {
      return fail(
          "{} has tasks at {}, for the app {}; collect those first, or call them off with --cancel. If that "
          "project is gone, delete {}",
          batch_.request.out.native(), piece.url, piece.app, (data_dir_ / "pieces").native());
    }
    pieces_.push_back({piece});
  }
  return books_.awaited(*pieces);
}

Result<Admitted> Courier::admit() {
  const auto away = load_pieces();
  STOKER_TRY(away);
  auto plan = books_.plan(batch_, *away);
  STOKER_TRY(plan);
  std::set<std::int64_t> in_pieces;
  for (const LocalTask& row : *away) in_pieces.insert(row.id);
  std::vector<const LocalTask*> fresh;
  for (const LocalTask& row : plan->wanted) {
    if (!in_pieces.contains(row.id)) fresh.push_back(&row);
  }
  const Result<> fits = check_app_fits(app_, batch_);
  app_fits_ = fits.has_value() && !batch_.request.keep;
  if (!fresh.empty()) {
    STOKER_TRY(fits);
    std::ranges::move(notes_on_app(app_, batch_), std::back_inserter(plan->admitted.notes));
    auto notes = sender_.check(fresh, false);
    STOKER_TRY(notes);
    std::ranges::move(*notes, std::back_inserter(plan->admitted.notes));
  }
  STOKER_TRY(books_.record(*plan));
  for (LocalTask& row : plan->wanted) {
    if (!in_pieces.contains(row.id)) loose_.insert(row.id);
    rows_[row.id] = std::move(row);
  }
  return plan->admitted;
}

Result<Admitted> Courier::admit_sent() {
  return load_pieces().map([&](std::vector<LocalTask> away) {
    for (LocalTask& row : away) rows_[row.id] = std::move(row);
    return Admitted{.queued = rows_.size()};
  });
}

std::size_t Courier::unsent() const {
  std::size_t count = loose_.size();
  for (const OpenPiece& piece : pieces_) count += piece.sent ? 0 : piece.tasks.size();
  return count;
}

Result<> Courier::cut_pieces() {
  // After a power cut, an id must not stand for another task than its job does.
  if (!loose_.empty()) STOKER_TRY(books_.sync());
  while (!loose_.empty()) {
    Piece piece{"stoker_" + random_hex().substr(0, 16), channel_.url(), app_.name, app_.version()};
    auto end = loose_.begin();
    for (; end != loose_.end() && piece.tasks.size() < most_jobs_; ++end)
      piece.tasks[*end] = rows_.at(*end).folder;
    STOKER_TRY(files_.save(piece));
    loose_.erase(loose_.begin(), end);
    pieces_.push_back({std::move(piece)});
  }
  return {};
}

Result<> Courier::take_out(OpenPiece& piece, const std::vector<std::int64_t>& ids) {
  Piece smaller = piece;
  for (const std::int64_t id : ids) smaller.tasks.erase(id);
  STOKER_TRY(files_.save(smaller));
  piece.tasks = std::move(smaller.tasks);
  for (const std::int64_t id : ids) {
    if (rows_.contains(id)) loose_.insert(id);
  }
  return {};
}

Result<> Courier::halve(OpenPiece& piece) {
  const auto batch = api_.query_batch(piece.name);
  STOKER_TRY(batch);
  std::vector<std::int64_t> lacking;
  for (const auto& [id, folder] : piece.tasks) {
    if (!*batch || !(*batch)->jobs.contains(piece.job_name(id))) lacking.push_back(id);
  }
  if (lacking.size() < 2)
    return fail("one task is more than the server takes at once; raise post_max_size in its php.ini");
  most_jobs_ = std::min(most_jobs_, lacking.size() / 2);
  lacking.erase(lacking.begin(), lacking.begin() + static_cast<std::ptrdiff_t>(most_jobs_));
  return take_out(piece, lacking).and_then([&] { return cut_pieces(); });
}

Result<> Courier::send() {
  STOKER_TRY(cut_pieces());
  for (OpenPiece& piece : pieces_) {
    while (!piece.sent) {
      Result<> sent = sender_.send(piece, rows_);
      piece.sent = sent.has_value();
      if (sent) break;
      if (channel_.trouble() != Trouble::kTooLarge) return sent;
      STOKER_TRY(halve(piece));
    }
  }
  return {};
}

Result<> Courier::bring_back(const Piece& piece, const ServerJob& job, std::int64_t id) {
  if (!path_exists(data_dir_ / kStoreName)) {
    return fail("{} has been moved or deleted; to carry on, give --out its new name",
                batch_.request.out.native());
  }
  auto fetched = fetcher_.fetch(job);
  STOKER_TRY(fetched);
  // A server gives each job the newest version that it has when a host asks.
  if (const int ran = fetched->version;
      ran != 0 && piece.version != 0 && ran != piece.version && !(app_fits_ && ran == app_.version())) {
    fetched->outcome.kind = Outcome::Kind::kFailed;
    fetched->outcome.message = fmt::format("it was sent for version {} of the app, but ran under {}",
                                           pack::version_text(piece.version), pack::version_text(ran));
  }
  LocalTask row = rows_.at(id);
  const auto result = books_.deliver(row, *fetched, !job.was_cancelled());
  STOKER_TRY(result);
  rows_.erase(id);
  if (*result) {
    goes_on_ = on_result(**result);
  } else {
    loose_.insert(row.id);
    rows_[row.id] = std::move(row);
  }
  return fetcher_.forget(job);
}

Result<> Courier::close(const Piece& piece, const std::optional<ServerBatch>& batch) {
  // The server may delete the results once the batch is retired.
  STOKER_TRY(books_.sync());
  if (batch && !batch->retired) STOKER_TRY(api_.retire_batch(batch->id));
  return files_.remove(piece);
}

Result<bool> Courier::look_at(OpenPiece& piece) {
  const auto batch = api_.query_batch(piece.name);
  STOKER_TRY(batch);
  const ServerBatch nothing;
  const auto& jobs = (*batch ? **batch : nothing).jobs;
  std::vector<ServerJob> ended;
  std::vector<std::int64_t> ended_ids, lacking;
  std::vector<std::string> unwanted;
  std::size_t awaited = 0;
  for (const auto& [id, folder] : piece.tasks) {
    // The command may have left out a task that an earlier one sent, or have replaced it.
    const auto is_awaited = rows_.contains(id) ? true : books_.awaits(id, folder);
    STOKER_TRY(is_awaited);
    const auto job = jobs.find(piece.job_name(id));
    if (!*is_awaited) {
      if (job != jobs.end() && !job->second.has_ended()) unwanted.push_back(job->first);
    } else if (job == jobs.end()) {
      lacking.push_back(id);
    } else if (job->second.has_ended() && rows_.contains(id)) {
      ended.push_back(job->second);
      ended_ids.push_back(id);
    } else {
      ++awaited;
      on_hosts_ += job->second.status == ServerJob::Status::kOnHost ? 1 : 0;
    }
  }
  if (!unwanted.empty()) STOKER_TRY(api_.abort_jobs(unwanted));
  STOKER_TRY(fetcher_.prepare(ended));
  for (std::size_t at = 0; at < ended.size() && goes_on_; ++at)
    STOKER_TRY(bring_back(piece, ended[at], ended_ids[at]));
  // A server whose database fails in the middle of an answer lists no jobs, so once is no proof.
  if (std::exchange(piece.lacked_jobs, !lacking.empty()) && !lacking.empty() && piece.sent) {
    STOKER_TRY(take_out(piece, lacking));
    lacking.clear();
  }
  if (awaited > 0 || !lacking.empty() || !goes_on_) return false;
  return close(piece, *batch).map([] { return true; });
}

Result<> Courier::collect() {
  on_hosts_ = 0;
  for (auto piece = pieces_.begin(); piece != pieces_.end() && goes_on_;) {
    const auto closed = look_at(*piece);
    STOKER_TRY(closed);
    piece = *closed ? pieces_.erase(piece) : std::next(piece);
  }
  return pieces_.empty() ? fetcher_.tidy() : Result<>{};
}

Result<> Courier::cancel() {
  for (; !pieces_.empty(); pieces_.pop_front()) {
    const auto batch = api_.query_batch(pieces_.front().name);
    STOKER_TRY(batch);
    if (*batch && !(*batch)->retired) STOKER_TRY(api_.abort_batch((*batch)->id));
    STOKER_TRY(close(pieces_.front(), *batch));
  }
  return fetcher_.tidy();
}

}  // namespace stoker::client::submission
