#include "client/history/file/writing.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::client::history {
namespace {

constexpr std::size_t kLongestMessage = 500;

/// A row of `total`.
struct TotalKey {
  Time at;
  coproc::DeviceId card{};
  std::string_view project;
  std::string_view app;
};

struct EndingCounts {
  int done = 0;
  int failed = 0;
  int aborted = 0;
  Seconds run_time{};
  double joules = 0;  ///< Of tasks that were done.
  int metered = 0;
};

Result<> add_to_total(Database& db, const TotalKey& key, const EndingCounts& counts, Seconds done_time) {
  return db.execute(
      R"sql(INSERT INTO total (day, card, project, app, done, failed, aborted, run_seconds,
           done_seconds, task_joules, metered)
         VALUES (date(?1, 'unixepoch', 'localtime'), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
         ON CONFLICT DO UPDATE SET done = done + ?5, failed = failed + ?6, aborted = aborted + ?7,
           run_seconds = run_seconds + ?8, done_seconds = done_seconds + ?9, task_joules = task_joules + ?10,
           metered = metered + ?11)sql",
      {to_unix(key.at), key.card, key.project, key.app, counts.done, counts.failed, counts.aborted,
       counts.run_time.count(), done_time.count(), counts.joules, counts.metered});
}

Result<> write_entry(Database& db, const CardName& card) {
  return db.execute("REPLACE INTO card VALUES (?, ?)", {card.id, card.name});
}

Result<> write_entry(Database& db, const Begun& begun) {
  std::vector<std::string> others;
  for (std::size_t at = 1; at < begun.cards.size(); ++at) others.push_back(to_string(begun.cards[at]));
  return db.execute(
      R"sql(INSERT INTO running (url, name, started, ceased, card, other_cards, mps_percent)
           VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET ceased = ?3, card = ?4, other_cards = ?5, mps_percent = ?6)sql",
      {begun.task.url, begun.task.name, to_unix(begun.at), begun.cards.empty() ? kCpus : begun.cards.front(),
       join(others, " "), begun.mps_percent});
}

Result<> write_entry(Database& db, const Span& span) {
  return db.execute(
      R"sql(INSERT INTO span (card, began, ended, busy, at_once, project, app, task, cause, reason)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
         ON CONFLICT DO UPDATE SET ended = ?3, busy = ?4, at_once = ?5, project = ?6, app = ?7, task = ?8,
           cause = ?9, reason = ?10)sql",
      {span.card, to_unix(span.from), to_unix(span.to), span.busy.count(), span.at_once, span.project,
       span.app, span.task, span.cause, span.reason});
}

Result<> write_entry(Database& db, const Sample& sample) {
  return db.execute(
      R"sql(INSERT INTO sample VALUES (?1, CAST(?2 / 60 AS INTEGER), 1, ?3, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET count = count + 1,
           celsius = coalesce((celsius * count + ?3) / (count + 1), celsius, ?3),
           most_celsius = coalesce(max(most_celsius, ?3), most_celsius, ?3),
           watts = coalesce((watts * count + ?4) / (count + 1), watts, ?4),
           utilisation = coalesce((utilisation * count + ?5) / (count + 1), utilisation, ?5),
           joules = coalesce(joules + ?6, joules, ?6))sql",
      {sample.card, to_unix(sample.at), sample.celsius, sample.watts, sample.utilisation, sample.joules});
}

/// The reading that closes a task's account comes a moment after its end.
Result<> charge_ended_task(Database& db, const Charge& charge) {
  std::optional<std::int64_t> id;
  TotalKey key{{}, {}, charge.task.project, charge.task.app};
  EndingCounts counts{.joules = *charge.joules};
  bool done = false;
  STOKER_TRY(
      db.query("SELECT id, ended, card, outcome = 0, joules IS NULL FROM task WHERE ended > ? - 1 AND name = "
               "? LIMIT 1",
               {to_unix(charge.until), charge.task.name}, [&](Row& row) {
                 id = row.integer();
                 key.at = from_unix(row.real());
                 key.card = row.integer<coproc::DeviceId>();
                 done = row.integer<bool>();
                 counts.metered = row.integer<int>();
               }));
  if (!id) return {};
  STOKER_TRY(db.execute("UPDATE task SET joules = coalesce(joules, 0) + ?, doubt = doubt + ? WHERE id = ?",
                        {charge.joules, charge.doubt, id}));
  return done ? add_to_total(db, key, counts, {}) : Result<>{};
}

Result<> write_entry(Database& db, const Charge& charge) {
  const TaskLabel& task = charge.task;
  const double rated = charge.gain ? charge.share.count() : 0;
  const double gained = rated * charge.gain.value_or(0);
  STOKER_TRY(db.execute(
      R"sql(INSERT INTO total (day, card, project, app, share, rated, gained, joules, doubt)
         VALUES (date(?1, 'unixepoch', 'localtime'), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT DO UPDATE SET share = share + ?5, rated = rated + ?6, gained = gained + ?7,
           joules = coalesce(joules + ?8, joules, ?8), doubt = doubt + ?9)sql",
      {to_unix(charge.until), charge.card, task.project, task.app, charge.share.count(), rated, gained,
       charge.joules, charge.doubt}));
  if (task.name.empty()) return {};
  const auto running = db.query_integer(
      R"sql(UPDATE running SET ceased = max(ceased, ?3), held = held + ?4, share = share + ?5,
           rated = rated + ?6, gained = gained + ?7, joules = coalesce(joules + ?8, joules, ?8),
           doubt = doubt + ?9
         WHERE url = ?1 AND name = ?2 RETURNING 1)sql",
      {task.url, task.name, to_unix(charge.until), charge.held.count(), charge.share.count(), rated, gained,
       charge.joules, charge.doubt});
  STOKER_TRY(running);
  return *running || !charge.joules ? Result<>{} : charge_ended_task(db, charge);
}

Result<> keep_stderr(Database& db, std::int64_t id, const EndedTask& task) {
  if (task.outcome.kind == Outcome::Kind::kSucceeded || task.stderr_text.empty()) return {};
  return db.execute("REPLACE INTO stderr VALUES (?, ?)", {id, task.stderr_text});
}

Result<> turn_into_failure(Database& db, const EndedTask& task) {
  std::optional<std::int64_t> id;
  TotalKey key{*task.succeeded_at, {}, task.label.project, task.label.app};
  EndingCounts counts{.done = -1, .failed = 1};
  STOKER_TRY(db.query(
      R"sql(UPDATE task SET outcome = 1, exit_status = ?3, message = ?4
         WHERE ended BETWEEN ?1 - 5 AND ?1 + 5 AND name = ?2 AND outcome = 0
           RETURNING id, card, joules, joules IS NOT NULL)sql",
      {to_unix(key.at), task.label.name, task.outcome.exit_status, task.outcome.message}, [&](Row& row) {
        id = row.integer();
        key.card = row.integer<coproc::DeviceId>();
        counts.joules = -row.real();
        counts.metered = -row.integer<int>();
      }));
  if (!id) return {};
  STOKER_TRY(add_to_total(db, key, counts, -task.outcome.run_time));
  return keep_stderr(db, *id, task);
}

Result<> write_entry(Database& db, const Ended& ended) {
  if (ended.task.succeeded_at) return turn_into_failure(db, ended.task);
  const TaskLabel& task = ended.task.label;
  const Outcome& outcome = ended.task.outcome;
  const Parameters origin{task.project, task.url, task.app, task.batch};
  STOKER_TRY(
      db.execute("INSERT OR IGNORE INTO origin (project, url, app, batch) VALUES (?, ?, ?, ?)", origin));

  using enum Outcome::Kind;
  EndingCounts counts{outcome.kind == kSucceeded, outcome.kind == kFailed, outcome.kind == kAborted,
                      outcome.run_time};
  TotalKey key{ended.at, kCpus, task.project, task.app};
  std::int64_t id = 0;
  STOKER_TRY(db.query(
      R"sql(INSERT INTO task (ended, origin, outcome, card, other_cards, name, message, exit_status, started,
           run_seconds, cpu_seconds, peak_memory, at_once, mps_percent, gain, joules, doubt)
         SELECT ?6, origin.id, ?7, coalesce(card, 0), coalesce(other_cards, ''), ?5, ?8, ?9,
           started, ?10, ?11, ?12, round(held / share), mps_percent, gained / rated, joules, coalesce(doubt, 0)
         FROM origin LEFT JOIN running ON running.url = ?2 AND name = ?5
         WHERE (project, origin.url, app, batch) = (?1, ?2, ?3, ?4)
         RETURNING id, card, joules, joules IS NOT NULL)sql",
      {task.project, task.url, task.app, task.batch, task.name, to_unix(ended.at), outcome.kind,
       std::string_view{outcome.message}.substr(0, kLongestMessage), outcome.exit_status,
       outcome.run_time.count(), outcome.cpu_time.count(), outcome.peak_memory.count},
      [&](Row& row) {
        id = row.integer();
        key.card = row.integer<coproc::DeviceId>();
        counts.joules = counts.done * row.real();
        counts.metered = counts.done * row.integer<int>();
      }));
  // The next task's span may begin at the very moment at which this one ceased.
  STOKER_TRY(db.execute(
      R"sql(UPDATE span SET tasks = tasks + 1, failed = failed + ?4 WHERE card = ?3 AND began = (
           SELECT began FROM span WHERE card = ?3 AND at_once > 0
             AND began < (SELECT ceased - min(0.005, held / 2) FROM running WHERE url = ?1 AND name = ?2)
           ORDER BY began DESC LIMIT 1))sql",
      {task.url, task.name, key.card, counts.failed}));
  STOKER_TRY(db.execute("DELETE FROM running WHERE url = ? AND name = ?", {task.url, task.name}));
  STOKER_TRY(add_to_total(db, key, counts, counts.done * outcome.run_time));
  return keep_stderr(db, id, ended.task);
}

/// A server does not say which tasks the credit is for, so it goes by the run time of those that were done on
/// the latest day that has any.
Result<> write_entry(Database& db, const Credit& credit) {
  double rise = 0;
  STOKER_TRY(db.query("SELECT total FROM credit WHERE url = ? AND host = ?", {credit.url, credit.host_id},
                      [&](Row& row) { rise = credit.total - row.real(); }));
  STOKER_TRY(db.execute("REPLACE INTO credit VALUES (?, ?, ?, ?)",
                        {credit.url, credit.project, credit.host_id, credit.total}));
  if (rise <= 0) return {};
  return db.execute(
      R"sql(WITH earner AS (
           SELECT card, app, done_seconds AS weight FROM total
             WHERE project = ?2 AND done_seconds > 0 AND day = (
             SELECT day FROM total WHERE project = ?2 AND done_seconds > 0 ORDER BY day DESC LIMIT 1)),
         part AS (SELECT * FROM earner UNION ALL SELECT 0, '', 1.0 WHERE NOT EXISTS (SELECT 1 FROM earner))
         INSERT INTO total (day, card, project, app, credit, credit_divided)
         SELECT date(?1, 'unixepoch', 'localtime'), card, ?2, app,
           ?3 * weight / (SELECT sum(weight) FROM part),
           (SELECT count(*) FROM earner) != 1 FROM part WHERE true
         ON CONFLICT DO UPDATE SET credit = coalesce(credit, 0) + excluded.credit,
           credit_divided = max(credit_divided, excluded.credit_divided))sql",
      {to_unix(credit.at), credit.project, rise});
}

template <class Entry>
Result<> write_each(Database& db, const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) STOKER_TRY(write_entry(db, entry));
  return {};
}

}  // namespace

Result<> write_entries(Database& db, const Entries& entries) {
  STOKER_TRY(write_each(db, entries.cards));
  STOKER_TRY(write_each(db, entries.begun));
  STOKER_TRY(write_each(db, entries.spans));
  STOKER_TRY(write_each(db, entries.samples));
  STOKER_TRY(write_each(db, entries.charges));
  STOKER_TRY(write_each(db, entries.ended));
  return write_each(db, entries.credits);
}

}  // namespace stoker::client::history
