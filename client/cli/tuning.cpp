// `stoker tuning`: the records of the daemon, and those of this user's batches in the foreground.
#include "client/cli/tuning.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/report.h"
#include "client/cli/tuning_report.h"
#include "client/tuning/tuning_rpc.h"
#include "client/tuning/user_file.h"

namespace stoker::client {
namespace {

struct TuningFlags : ReportFlags {
  std::vector<std::string> names;
  bool forget = false;
};

/// One place that keeps records.
struct TuningSource {
  bool is_daemon = false;
  std::string place;  ///< A file, a data directory or a host.
  std::vector<sched::TuningReport> reports;
};

/// " app sieve cuda of project ", so that whole words can be looked for.
std::string as_padded_words(std::string_view text) {
  std::string words = " ";
  for (const char c : lower_case(text) + ' ') {
    const bool parts = c == ' ' || c == '(' || c == ')' || c == ',';
    if (!parts || words.back() != ' ') words += parts ? ' ' : c;
  }
  return words;
}

/// Keys each choose a record. Other names narrow the choice, and a program may be named by its path.
bool is_chosen(const sched::TuningReport& report, const std::vector<std::string>& names) {
  const std::string words = as_padded_words(report.app + " " + report.model);
  const auto has = [&](std::string_view name) {
    return !trim(name).empty() && words.find(as_padded_words(name)) != std::string::npos;
  };
  return std::ranges::count(names, report.key) > 0 ||
         std::ranges::all_of(names, [&](const std::string& name) {
           return has(name) || has(Path{name}.filename().native());
         });
}

Result<TuningSource> daemon_source(const TuningFlags& flags, const std::string& place) {
  // Only where there is a data directory can a daemon be starting.
  return flags.connect(Seconds{!flags.is_remote() && path_exists(place) ? 1 : 0})
      .and_then([](rpc::Caller daemon) { return fetch_report(daemon, "<stoker_tuning/>"); })
      .map([&](const xml::Element& reply) {
        return TuningSource{true, place, tuning::read_reports(reply)};
      });
}

Result<TuningSource> file_source() {
  return tuning::user_file_path().and_then([](const Path& file) {
    sched::Scheduler records;
    return tuning::load_user_file(file, records).map([&] {
      return TuningSource{false, file, records.tuning()};
    });
  });
}

/// One that is out of reach does not hide the other.
Result<std::vector<TuningSource>> reach_sources(const TuningFlags& flags) {
  if (flags.is_remote())
    return daemon_source(flags, flags.host).map([](TuningSource only) {
      return std::vector{std::move(only)};
    });
  std::vector<TuningSource> sources;
  if (auto file = file_source()) {
    sources.push_back(std::move(*file));
  } else {
    fmt::print(stderr, "note: what `stoker run` has learnt is left out: {}\n", file.error().message);
  }
  const Path dir = rpc::find_data_dir(flags.dir);
  if (auto daemon = daemon_source(flags, dir)) {
    sources.push_back(std::move(*daemon));
  } else if (path_exists(dir)) {
    fmt::print(stderr, "note: what the daemon has learnt is left out: {}\n", daemon.error().message);
  }
  return sources;
}

Result<> forget_reports(const TuningFlags& flags, const TuningSource& source) {
  if (!source.is_daemon) {
    return tuning::change_user_file(source.place, [&](sched::Scheduler& records) {
      for (const sched::TuningReport& report : source.reports) records.forget_tuning(report.key);
    });
  }
  xml::Writer request{"stoker_forget_tuning"};
  for (const sched::TuningReport& report : source.reports) request.add("key", report.key);
  return flags.connect().and_then(
      [&](rpc::Caller daemon) { return daemon.call(request.finish()).map([](const xml::Element&) {}); });
}

std::string sources_json(const std::vector<TuningSource>& sources) {
  using Json = nlohmann::ordered_json;
  Json records = Json::array();
  for (const TuningSource& source : sources) {
    for (const sched::TuningReport& report : source.reports)
      records.emplace_back(tuning_json(report))["source"] = source.is_daemon ? "daemon" : "run";
  }
  return Json{{"tuning", records}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string source_text(const TuningFlags& flags, const TuningSource& source) {
  const bool forgotten = flags.forget;
  const std::string heading = fmt::format("{} by {} {}", forgotten ? "Forgotten" : "Learnt",
                                          flags.is_remote()  ? "the daemon on"
                                          : source.is_daemon ? "the daemon in"
                                                             : "`stoker run`, in",
                                          source.place);
  std::string text = Palette{}(Palette::Tone::kBold, heading) + "\n";
  for (const sched::TuningReport& report : source.reports)
    text += forgotten ? fmt::format("  {} on {}\n", report.app, report.model) : "\n" + tuning_text(report);
  return text;
}

Result<int> show_tuning(const TuningFlags& flags) {
  if (!flags.dir.empty() && !path_exists(flags.dir)) return fail("there is no folder {}", flags.dir);
  auto reached = reach_sources(flags);
  STOKER_TRY(reached);
  std::vector<TuningSource>& sources = *reached;
  for (TuningSource& source : sources)
    std::erase_if(source.reports, [&](const auto& report) { return !is_chosen(report, flags.names); });
  std::erase_if(sources, [](const TuningSource& source) { return source.reports.empty(); });
  if (sources.empty() && !flags.names.empty())
    return fail("nothing that was tuned is called \"{}\"; `stoker tuning` alone lists it all",
                join(flags.names, " "));

  for (const TuningSource& source : sources) {
    if (flags.forget) STOKER_TRY(forget_reports(flags, source));
    if (!flags.json) print_now((&source == sources.data() ? "" : "\n") + source_text(flags, source));
  }
  if (flags.json) print_now(sources_json(sources));
  if (!flags.json && sources.empty())
    print_now("Nothing has been tuned. That begins once an app has several tasks for a card.\n");
  return 0;
}

}  // namespace

Command tuning_command() {
  const auto flags = std::make_shared<TuningFlags>();
  return {.name = "tuning",
          .help = "Show how many tasks share each card, what else was tried, and why",
          .options = flags->options(
              {{"NAME", &flags->names,
                "A record's key, or words from its app, project or card. Without it, every record"},
               {"--forget", &flags->forget, "Forget those records, so that tuning starts afresh"}}),
          .run = [flags] { return show_tuning(*flags); },
          .footer =
              "It covers the daemon and this user's `stoker run`, and works without a daemon. SPEED is\n"
              "the card's work done, where one task at a time does 1."};
}

}  // namespace stoker::client
