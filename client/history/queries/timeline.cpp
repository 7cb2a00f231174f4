#include <algorithm>
#include <cmath>

#include "client/history/queries/fields.h"
#include "client/history/queries/queries.h"

namespace stoker::client::history {
namespace {

struct TimelineSearch {
  std::optional<coproc::DeviceId> card;
  double since = 0;
  double until = 0;
  double most = 0;
};

/// One or more spans that follow each other.
class Stretch {
 public:
  Stretch(double from, double to) : from_(from), to_(to) {}

  [[nodiscard]] double from() const { return from_; }
  [[nodiscard]] double to() const { return to_; }

  /// `row` is at its column `at_once`.
  void add(Row& row, double from, double to, double busy) {
    to_ = to;
    length_ += to - from;
    busy_ += busy;
    const int at_once = row.integer<int>();
    at_once_ = std::max(at_once_, at_once);
    tasks_ += row.integer();
    failed_ += row.integer();
    Words words{row.text(), row.text()};
    (at_once > 0 ? work_ : gaps_)[std::move(words)] += to - from;
    if (at_once > 0) task_ = ++busy_spans_ == 1 ? row.text() : "";
  }

  void write(xml::Writer& out) const {
    const bool busy = gaps_.empty() || (!work_.empty() && 2 * busy_ >= length_);
    out.open("spans").add("from", from_).add("to", to_).flag("busy", busy).add("busy_share", busy_ / length_);
    if (busy) {
      put_longest(out, work_, "project", "app");
      put(out, "task", task_);
    }
    if (!gaps_.empty()) put_longest(out, gaps_, "cause", "reason");
    if (!work_.empty()) out.add("tasks", tasks_).add("failed", failed_).add("at_once", at_once_);
    out.close();
  }

 private:
  using Words = std::pair<std::string, std::string>;

  static void put_longest(xml::Writer& out, const std::map<Words, double>& times, const char* first,
                          const char* second) {
    const Words& words =
        std::ranges::max_element(times, {}, [](const auto& one) { return one.second; })->first;
    put(out, first, words.first);
    put(out, second, words.second);
  }

  double from_;
  double to_;
  double length_ = 0;
  double busy_ = 0;
  int at_once_ = 0;
  int busy_spans_ = 0;
  std::int64_t tasks_ = 0;
  std::int64_t failed_ = 0;
  std::string task_;
  std::map<Words, double> work_;  ///< By project and app.
  std::map<Words, double> gaps_;  ///< By cause and reason.
};

/// Spans that are shorter than `width` are merged until they are as long. Of two neighbours that are left,
/// one is that long or has such a hole behind it, which bounds their number.
Result<> write_spans(Database& db, xml::Writer& out, coproc::DeviceId card, const TimelineSearch& search,
                     double width) {
  constexpr std::string_view kSpans = R"sql(
    SELECT began, min(ended, ?3), busy / (ended - began), at_once, tasks, failed,
      iif(at_once > 0, project, cause), iif(at_once > 0, app, reason), task
    FROM span WHERE card = ?1 AND ended > ?2 AND began < ?3 ORDER BY began)sql";
  std::optional<Stretch> stretch;
  double watched = 0;
  double all_busy = 0;
  STOKER_TRY(db.query(kSpans, {card, search.since, search.until}, [&](Row& row) {
    // Spans overlap after the clock has been set back.
    const double from = std::max(row.real(), stretch ? stretch->to() : search.since);
    const double to = row.real();
    if (to <= from) return;
    const double busy = std::min(row.real(), 1.0) * (to - from);
    const bool joins = stretch && from - stretch->from() < width && to - from < width;
    if (!joins && stretch) stretch->write(out);
    if (!joins) stretch.emplace(from, to);
    stretch->add(row, from, to, busy);
    watched += to - from;
    all_busy += busy;
  }));
  if (stretch) stretch->write(out);
  if (watched > 0) out.add("busy_share", all_busy / watched);
  return {};
}

Result<> write_readings(Database& db, xml::Writer& out, coproc::DeviceId card, const TimelineSearch& search) {
  constexpr std::string_view kSamples = R"sql(
    WITH own AS NOT MATERIALIZED (SELECT * FROM sample WHERE card = ?1 AND minute BETWEEN ?2 AND ?3),
      extent AS MATERIALIZED (SELECT min(minute) AS first,
        (max(minute) - min(minute)) / ?4 + 1 AS step FROM own)
    SELECT min(minute) * 60, avg(celsius), max(most_celsius), avg(watts), avg(utilisation), sum(joules)
    FROM extent, own GROUP BY (minute - first) / step ORDER BY 1)sql";
  const auto whole = [](double number) { return static_cast<std::int64_t>(number); };
  std::optional<double> joules;
  STOKER_TRY(db.query(kSamples,
                      {card, whole(search.since / 60), whole(search.until / 60), whole(search.most)},
                      [&](Row& row) {
                        out.open("readings").add("time", std::max(row.real(), search.since));
                        for (const char* name :
                             {"temperature_celsius", "max_temperature_celsius", "power_watts", "utilisation"})
                          put(out, name, maybe_real(row));
                        out.close();
                        if (const auto more = maybe_real(row)) joules = joules.value_or(0) + *more;
                      }));
  put(out, "energy_joules", joules);
  return {};
}

Result<std::string> draw_timelines(Database& db, const TimelineSearch& search) {
  const auto names = card_names(db);
  STOKER_TRY(names);
  xml::Writer out{"stoker_report"};
  out.add("since", search.since).add("until", search.until);
  for (const auto& [card, name] : *names) {
    if (search.card.value_or(card) != card) continue;
    double count = 0;
    double extent = 0;
    STOKER_TRY(
        db.query("SELECT count(*), min(max(ended), ?3) - max(min(began), ?2) FROM span WHERE card = ?1 AND "
                 "ended > ?2 AND began < ?3",
                 {card, search.since, search.until}, [&](Row& row) {
                   count = row.real();
                   extent = row.real();
                 }));
    if (count == 0 && !search.card) continue;
    out.open("cards").add("id", to_string(card));
    put(out, "name", name);
    STOKER_TRY(db.query("SELECT min(began) FROM span WHERE card = ?", {card},
                        [&](Row& row) { put(out, "oldest", maybe_real(row)); }));
    const double width = count > search.most ? 2 * extent / std::max(search.most - 1, 1.0) : 0;
    STOKER_TRY(write_spans(db, out, card, search, width));
    STOKER_TRY(write_readings(db, out, card, search));
    out.close();
  }
  return out.finish();
}

}  // namespace

Result<Question> ask_for_timeline(const xml::Element& arguments, Time now) {
  Arguments given{arguments};
  const double until = given.number("until", to_unix(now));
  const TimelineSearch search{given.card(), given.number("since", until - 86400), until,
                              std::floor(given.number("most", 500, 1, 2000))};
  STOKER_TRY(given.check());
  if (search.since > until) return fail("since lies after until; swap them");
  return Question{[search](Database& db) { return draw_timelines(db, search); }};
}

}  // namespace stoker::client::history
