#include <algorithm>
#include <array>
#include <bit>

#include "base/text.h"
#include "client/history/queries/fields.h"
#include "client/history/queries/projects.h"
#include "client/history/queries/queries.h"
#include "client/rpc/wire.h"
#include "sched/tuning.h"

namespace stoker::client::history {
namespace {

/// In the order of Outcome::Kind.
constexpr std::array<std::string_view, 3> kOutcomeWords{"done", "failed", "aborted"};

constexpr std::array<std::string_view, 10> kSortWords{
    "ended",       "name",        "project",           "app",          "card", "outcome",
    "run_seconds", "cpu_seconds", "peak_memory_bytes", "energy_joules"};
constexpr std::array<std::string_view, kSortWords.size()> kSortTerms{
    "ended",
    "name",
    "(SELECT lower(project) FROM origin WHERE origin.id = origin)",
    "(SELECT lower(app) FROM origin WHERE origin.id = origin)",
    "card",
    "outcome",
    "run_seconds",
    "cpu_seconds",
    "peak_memory",
    "joules"};

constexpr std::string_view kTaskFilter = R"sql(
  FROM task WHERE {}ended BETWEEN ?1 AND ?2 AND (?3 = 0 OR ?3 >> outcome & 1)
  AND (?4 IS NULL OR card = ?4 OR (other_cards != '' AND instr(other_cards, printf('%08x', ?4))))
  AND (?5 || ?6 || ?7 = '' OR origin IN (SELECT id FROM origin
    WHERE (?5 = '' OR instr(?5, char(10) || url || char(10)))
    AND (?6 = '' OR app = ?6 COLLATE NOCASE) AND (?7 = '' OR batch = ?7)))
  AND (?8 = '' OR name LIKE ?8 ESCAPE '\' OR (outcome != 0 AND message LIKE ?8 ESCAPE '\')
    OR origin IN (SELECT id FROM origin
      WHERE project || char(10) || app || char(10) || batch LIKE ?8 ESCAPE '\')))sql";

struct TaskSearch {
  double since = 0;
  double until = 0;
  unsigned outcomes = 0;
  std::optional<coproc::DeviceId> card;
  std::string project;
  std::string project_urls;  ///< See ProjectsMeant.
  std::string app;
  std::string batch;
  std::string pattern;
  std::int64_t most = 0;
  std::int64_t offset = 0;
  std::size_t sort = 0;
  bool ascending = false;
  bool counts = true;

  /// The index on `ended` only slows down what has to read every row.
  [[nodiscard]] Result<> run(Database& db, std::string_view columns, std::string_view tail, bool by_index,
                             const std::function<void(Row&)>& each) const {
    return db.query(
        fmt::format("SELECT {} {} {}", columns, replace_all(kTaskFilter, "{}", by_index ? "" : "+"), tail),
        {since, until, outcomes, card, project_urls, app, batch, pattern, most, offset}, each);
  }
};

std::string pattern_for(std::string_view part) {
  if (part.empty()) return "";
  return '%' +
         replace_all(replace_all(replace_all(part.substr(0, 1000), "\\", "\\\\"), "%", "\\%"), "_", "\\_") +
         '%';
}

Result<> write_task(Database& db, xml::Writer& out, std::int64_t id) {
  constexpr std::string_view kOne = R"sql(
    SELECT task.name, project, url, app, batch, outcome, exit_status, message, started, ended,
      run_seconds, cpu_seconds, task.card, other_cards, card.name, at_once, mps_percent, peak_memory,
      joules, doubt > ?2 * joules, gain, EXISTS (SELECT 1 FROM stderr WHERE stderr.task = ?1)
    FROM task JOIN origin ON origin.id = origin LEFT JOIN card ON card.id = task.card WHERE task.id = ?1)sql";
  return db.query(kOne, {id, kTolerableDoubt}, [&](Row& row) {
    out.add("id", id);
    for (const char* name : {"name", "project", "project_url", "app", "batch"}) put(out, name, row.text());
    out.add("outcome", kOutcomeWords[row.integer<std::size_t>() % kOutcomeWords.size()]);
    out.add("exit_status", row.integer());
    put(out, "message", row.text());
    for (const char* name : {"started", "ended", "run_seconds", "cpu_seconds"})
      put(out, name, maybe_real(row));
    if (const auto card = row.integer<coproc::DeviceId>(); card != kCpus) out.add("cards", to_string(card));
    const std::string others = row.text();
    for (const std::string_view other : split(others, ' ')) put(out, "cards", other);
    put(out, "card_name", row.text());
    const sched::Sharing sharing{row.integer<int>(), row.integer<int>()};
    if (sharing.at_once > 0)
      out.add("setting", to_string(sharing))
          .add("at_once", sharing.at_once)
          .add("mps_percent", sharing.mps_percent);
    if (const std::int64_t peak = row.integer(); peak > 0) out.add("peak_memory_bytes", peak);
    put(out, "energy_joules", maybe_real(row));
    out.flag("energy_estimated", row.integer<bool>());
    put(out, "tuning_gain", maybe_real(row));
    out.flag("has_stderr", row.integer<bool>());
  });
}

Result<std::string> list_tasks(Database& db, TaskSearch search) {
  const auto projects = find_projects_meant(db, search.project);
  STOKER_TRY(projects);
  if (!projects->mistake.empty()) return rpc::error_reply(projects->mistake);
  search.project_urls = projects->urls;
  xml::Writer out{"stoker_report"};
  const bool narrow = search.since > 0;
  if (search.counts) {
    STOKER_TRY(search.run(db, "count(*), sum(joules), sum(doubt)", "", narrow, [&](Row& row) {
      out.add("total", row.integer());
      const auto joules = maybe_real(row);
      put(out, "energy_joules", joules);
      out.flag("energy_estimated", joules && row.real() > kTolerableDoubt * *joules);
    }));
  }
  STOKER_TRY(
      db.query("SELECT min(ended) FROM task", {}, [&](Row& row) { put(out, "oldest", maybe_real(row)); }));
  const char* way = search.ascending ? "ASC" : "DESC";
  const std::string order =
      fmt::format("ORDER BY {0} {1}, id {1} LIMIT ?9 OFFSET ?10", kSortTerms[search.sort], way);
  std::vector<std::int64_t> ids;
  STOKER_TRY(search.run(db, "id", order, narrow || search.sort == 0,
                        [&](Row& row) { ids.push_back(row.integer()); }));
  for (const std::int64_t id : ids) {
    STOKER_TRY(write_task(db, out.open("tasks"), id));
    out.close();
  }
  return out.finish();
}

Result<std::string> show_task(Database& db, std::int64_t wanted, const std::string& name) {
  // A local task's name ends in "#NUMBER", which a user may leave out.
  std::optional<std::int64_t> id;
  std::int64_t named = 0;
  STOKER_TRY(db.query(
      R"sql(WITH wanted(name) AS (SELECT coalesce((SELECT name FROM task WHERE id = ?1), ?2))
            SELECT coalesce((SELECT id FROM task WHERE id = ?1), max(id)), count(*) FROM task
            WHERE name = (SELECT name FROM wanted) OR (?1 = 0 AND name > ?2 || '#' AND name < ?2 || '$'))sql",
      {wanted, name}, [&](Row& row) {
        id = row.maybe<std::int64_t>();
        named = row.integer();
      }));
  if (!id) {
    return rpc::error_reply(
        fmt::format("the history has no task {}; `stoker history --search TEXT` looks for a part of a name, "
                    "and `stoker tasks` "
                    "lists those that have not ended",
                    wanted != 0 ? fmt::format("with the id {}", wanted) : '"' + name + '"'));
  }
  xml::Writer out{"stoker_report"};
  STOKER_TRY(write_task(db, out, *id));
  out.add("namesakes", named - 1);
  STOKER_TRY(db.query("SELECT text FROM stderr WHERE task = ?", {id},
                      [&](Row& row) { put(out, "stderr", row.text()); }));
  return out.finish();
}

}  // namespace

Result<Question> ask_for_tasks(const xml::Element& arguments, Time /*now*/) {
  Arguments given{arguments};
  const TaskSearch search{
      .since = given.number("since", 0),
      .until = given.number("until", kLastTime),
      .outcomes = given.choices("outcome", kOutcomeWords),
      .card = given.card(),
      .project = arguments.text_of("project"),
      .app = arguments.text_of("app"),
      .batch = arguments.text_of("batch"),
      .pattern = pattern_for(arguments.text_of("search")),
      .most = static_cast<std::int64_t>(given.number("most", 100, 0, 1000)),
      .offset = static_cast<std::int64_t>(given.number("offset", 0)),
      .sort = static_cast<std::size_t>(std::bit_width(given.choices("sort", kSortWords) >> 1)),
      .ascending = arguments.flag_of("ascending"),
      .counts = !arguments.flag_of("without_total")};
  STOKER_TRY(given.check());
  return Question{[search](Database& db) { return list_tasks(db, search); }};
}

Result<Question> ask_for_task(const xml::Element& arguments, Time /*now*/) {
  Arguments given{arguments};
  const auto id = static_cast<std::int64_t>(given.number("id", 0));
  STOKER_TRY(given.check());
  const std::string name = id == 0 ? arguments.text_of("name") : "";
  if (id == 0 && name.empty()) return fail("give the task's id or name");
  return Question{[id, name](Database& db) { return show_task(db, id, name); }};
}

}  // namespace stoker::client::history
