#include <array>
#include <tuple>

#include "client/history/queries/fields.h"
#include "client/history/queries/projects.h"
#include "client/history/queries/queries.h"
#include "client/rpc/wire.h"

namespace stoker::client::history {
namespace {

constexpr std::array<std::string_view, 4> kGroupWords{"day", "card", "project", "app"};
enum Grouping : unsigned { kByDay = 1, kByCard = 2, kByProject = 4, kByApp = 8 };

struct StatsSearch {
  unsigned by = 0;
  double since = 0;
  double until = 0;
  std::optional<coproc::DeviceId> card;
  std::string project;
  std::string app;

  /// Whether its rows are about whole cards, whose idle time then belongs to them.
  [[nodiscard]] bool has_whole_cards(unsigned grouping) const {
    return (grouping & (kByProject | kByApp)) == 0 && project.empty() && app.empty();
  }
};

void add_maybe(std::optional<double>& sum, std::optional<double> more) {
  if (more) sum = sum.value_or(0) + *more;
}

/// One or more rows of `total`.
struct Sums {
  std::int64_t done = 0, failed = 0, aborted = 0, metered = 0;
  double run_seconds = 0, done_seconds = 0, share = 0, rated = 0, gained = 0, doubt = 0, task_joules = 0;
  std::optional<double> joules, credit;
  bool credit_divided = false;

  static Sums read(Row& row) {
    return {row.integer(), row.integer(),   row.integer(),   row.integer(),      row.real(),
            row.real(),    row.real(),      row.real(),      row.real(),         row.real(),
            row.real(),    maybe_real(row), maybe_real(row), row.integer<bool>()};
  }

  void add(const Sums& more) {
    for (const auto count : {&Sums::done, &Sums::failed, &Sums::aborted, &Sums::metered})
      this->*count += more.*count;
    for (const auto sum : {&Sums::run_seconds, &Sums::done_seconds, &Sums::share, &Sums::rated, &Sums::gained,
                           &Sums::doubt, &Sums::task_joules})
      this->*sum += more.*sum;
    add_maybe(joules, more.joules);
    add_maybe(credit, more.credit);
    credit_divided = credit_divided || more.credit_divided;
  }
};

/// All the time for which some cards were watched, whatever ran on them.
struct Watched {
  double seconds = 0;
  std::optional<double> idle_joules;
};

std::optional<double> quotient(double sum, double among) {
  return among > 0 ? std::optional{sum / among} : std::nullopt;
}

void write_sums(xml::Writer& out, const Sums& sums, const Watched& watched, const StatsSearch& search,
                unsigned by) {
  out.add("tasks", sums.done + sums.failed + sums.aborted);
  out.add("done", sums.done).add("failed", sums.failed).add("aborted", sums.aborted);
  out.add("run_seconds", sums.run_seconds);
  put(out, "seconds_per_task", quotient(sums.done_seconds, static_cast<double>(sums.done)));
  put(out, "credit", sums.credit);
  const bool parts_a_project = (by & (kByCard | kByApp)) != 0 || search.card || !search.app.empty();
  out.flag("credit_estimated", sums.credit_divided && parts_a_project);
  if (sums.share > 0 || search.has_whole_cards(by))
    put(out, "busy_share", quotient(sums.share, watched.seconds));
  put(out, "energy_joules", sums.joules);
  put(out, "joules_per_task", quotient(sums.task_joules, static_cast<double>(sums.metered)));
  out.flag("energy_estimated", sums.joules && sums.doubt > kTolerableDoubt * *sums.joules);
  if (search.has_whole_cards(by)) put(out, "idle_energy_joules", watched.idle_joules);
  put(out, "tuning_gain", quotient(sums.gained, sums.rated));
}

Result<std::string> sum_up(Database& db, const StatsSearch& search) {
  const auto projects = find_projects_meant(db, search.project);
  STOKER_TRY(projects);
  if (!projects->mistake.empty()) return rpc::error_reply(projects->mistake);
  using When = std::pair<std::string, coproc::DeviceId>;
  std::map<std::tuple<When, std::string, std::string>, Sums> groups;
  std::map<When, Watched> watched;
  Sums all;
  Watched all_watched;
  constexpr std::string_view kTotals = R"sql(
    SELECT day, card, project, app,
      (?4 = '' OR instr(?4, char(10) || project || char(10))) AND (?5 = '' OR app = ?5 COLLATE NOCASE),
      done, failed, aborted, metered, run_seconds, done_seconds, share, rated, gained, doubt,
      task_joules, joules, credit, credit_divided
    FROM total WHERE day BETWEEN date(?1, 'unixepoch', 'localtime') AND date(?2, 'unixepoch', 'localtime')
      AND (?3 IS NULL OR card = ?3))sql";
  const unsigned by = search.by;
  STOKER_TRY(db.query(
      kTotals, {search.since, search.until, search.card, projects->names, search.app}, [&](Row& row) {
        const std::string day = row.text();
        const auto card = row.integer<coproc::DeviceId>();
        const When when{(by & kByDay) != 0 ? day : "", (by & kByCard) != 0 ? card : kCpus};
        const std::string project = row.text();
        const std::string app = row.text();
        const bool wanted = row.integer<bool>();
        const Sums sums = Sums::read(row);
        for (Watched* some : {&watched[when], &all_watched}) {
          some->seconds += sums.share;
          if (project.empty()) add_maybe(some->idle_joules, sums.joules);
        }
        if (project.empty() ? !search.has_whole_cards(by) : !wanted) return;
        Sums& group = groups[{when, (by & kByProject) != 0 ? project : "", (by & kByApp) != 0 ? app : ""}];
        if (project.empty()) return;
        group.add(sums);
        all.add(sums);
      }));
  auto names = card_names(db);
  STOKER_TRY(names);

  xml::Writer out{"stoker_report"};
  if (by == 0) groups.clear();
  for (const auto& [key, sums] : groups) {
    const auto& [when, project, app] = key;
    put(out.open("rows"), "day", when.first);
    if ((by & kByCard) != 0) {
      out.add("card", when.second == kCpus ? "cpu" : to_string(when.second));
      put(out, "card_name", (*names)[when.second]);
    }
    put(out, "project", project);
    put(out, "app", app);
    write_sums(out, sums, watched[when], search, by);
    out.close();
  }
  write_sums(out.open("total"), all, all_watched, search, 0);
  return out.finish();
}

}  // namespace

Result<Question> ask_for_stats(const xml::Element& arguments, Time /*now*/) {
  Arguments given{arguments};
  StatsSearch search{given.choices("by", kGroupWords), given.number("since", 0),
                     given.number("until", kLastTime), given.card(),
                     arguments.text_of("project"),     arguments.text_of("app")};
  STOKER_TRY(given.check());
  if ((search.by & kByApp) != 0) search.by |= kByProject;
  return Question{[search](Database& db) { return sum_up(db, search); }};
}

}  // namespace stoker::client::history
