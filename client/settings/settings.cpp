#include "client/settings/settings.h"

#include <algorithm>

#include "base/app_reach.h"
#include "base/xml/repair.h"
#include "client/settings/rules.h"

namespace stoker::client {
namespace {

constexpr const char* kAccountFile = "global_prefs.xml";
constexpr const char* kOverrideFile = "global_prefs_override.xml";

bool has_new_mistake(const xml::Findings& now, const xml::Findings& before) {
  return std::ranges::any_of(now.mistakes, [&](const Diagnostic& mistake) {
    return std::ranges::count(now.mistakes, mistake.problem, &Diagnostic::problem) >
           std::ranges::count(before.mistakes, mistake.problem, &Diagnostic::problem);
  });
}

/// In place of whatever was said to hold until the mistake is mended.
void say_meanwhile(std::vector<Diagnostic>& mistakes, std::string_view what) {
  for (Diagnostic& mistake : mistakes) {
    mistake.mend =
        fmt::format("{} (until then, {})", mistake.mend.substr(0, mistake.mend.find(" (until then, ")), what);
  }
}

/// The ids and addresses of cards are coproc's to read, which config/ does not know.
std::optional<config::StokerConfig> read_stoker_file(std::string_view text, xml::Findings& findings) {
  auto file = config::read_stoker_config(text, findings);
  if (!file) return file;
  std::vector<config::CardSettings> cards;
  for (auto card = file->cards.begin(); card != file->cards.end(); ++card) {
    const sched::CardPattern pattern = pattern_of(*card);
    const bool bad_id = card->id && !pattern.id;
    if (!bad_id && (!card->pci || pattern.pci)) {
      cards.push_back(*card);
      continue;
    }
    const auto& [written, where] = bad_id ? *card->id : *card->pci;
    findings.mistakes.push_back(
        {where, fmt::format("\"{}\" is not {}", written, bad_id ? "a card's id" : "a PCI address"),
         fmt::format("copy one like {} from `stoker devices` (until then, the <card> on line {} is ignored)",
                     bad_id ? "5f3a09c1" : "0000:01:00.0", card->where.line)});
    std::erase_if(findings.taken, [&](const xml::Taken& taken) {
      return taken.path.starts_with("card/") && taken.where.line >= card->where.line &&
             (card + 1 == file->cards.end() || taken.where.line < card[1].where.line);
    });
  }
  file->cards = std::move(cards);
  return file;
}

class SettingsReader {
 public:
  SettingsReader(Path folder, const Settings& before) : folder_(std::move(folder)), before_(before) {}

  void read_cc_config(const Path& name) { out_.options = load(name, config::read_cc_config).options; }
  void read_stoker_config(const Path& name) { out_.stoker = load(name, read_stoker_file); }

  void read_app_config(const Path& name, const std::string& project) {
    if (path_exists(folder_ / name)) out_.app_configs[project] = load(name, config::read_app_config);
  }

  /// Either name may be empty.
  void read_preferences(const Path& account, const Path& local, const config::VenueOf& venue_of) {
    const auto lay_over = [this](std::string_view text, xml::Findings& findings) {
      return config::read_override(text, out_.preferences, findings);
    };
    // The override comes first and last, since it may choose the venue.
    if (!local.empty()) out_.preferences = load(local, lay_over);
    if (account.empty()) return;
    std::string venue = out_.preferences.host_venue;
    out_.preferences = load(account, [&](std::string_view text, xml::Findings& findings) {
      return config::read_account_preferences(
          text, venue.empty() ? venue_of : [&](const std::string&) { return venue; }, findings);
    });
    xml::Findings heard_before;
    if (out_.files.contains(local))
      out_.preferences = lay_over(out_.files.at(local).text, heard_before).value();
  }

  void read_app_configs() {
    auto projects = noting_shortage(read_folder(folder_ / "projects")).value_or(std::vector<Path>{});
    std::ranges::sort(projects);
    for (const Path& project : projects) {
      read_app_config("projects" / project.filename() / "app_config.xml", project.filename());
    }
  }

  Settings finish() {
    out_.rules = make_rules(out_);
    return std::move(out_);
  }

 private:
  template <class Content>
  Result<Content> noting_shortage(Result<Content> read) {
    if (!read && read.error().shortage != Shortage::kNone) out_.shortage = read.error();
    return read;
  }

  /// A file that is missing or blank gives the defaults.
  template <class Read,
            class Record = typename std::invoke_result_t<Read, std::string_view, xml::Findings&>::value_type>
  Record load(const Path& name, const Read& read) {
    if (!path_exists(folder_ / name)) return {};
    const auto text = noting_shortage(read_settings_file(folder_ / name));
    if (text && trim(xml::tidy_typed_file(*text)).empty()) return {};
    xml::Findings findings{name.native()};
    if (!text)
      findings.mistakes.push_back({{findings.file}, text.error().message, mend_for_unread(folder_ / name)});
    std::optional<Record> record = text ? read(*text, findings) : std::nullopt;
    std::ranges::stable_sort(findings.mistakes, {}, [](const Diagnostic& one) { return one.where.line; });

    const auto earlier = before_.files.find(name);
    // One odd value from a server must not hold up all later changes to the account.
    if (earlier != before_.files.end() &&
        (!record || (name != kAccountFile && has_new_mistake(findings, earlier->second.findings)))) {
      say_meanwhile(findings.mistakes, "the file counts as it was before");
      FileInForce& kept = out_.files[name] = {earlier->second.text, {name.native()}};
      record = read(kept.text, kept.findings);
    } else if (record) {
      out_.files[name] = {*text, findings};
    } else {
      say_meanwhile(findings.mistakes, "nothing in this file is taken up");
    }
    out_.mistakes.insert(out_.mistakes.end(), findings.mistakes.begin(), findings.mistakes.end());
    return record.value_or(Record{});
  }

  Path folder_;
  const Settings& before_;
  Settings out_;
};

}  // namespace

sched::Host Settings::usable_part(sched::Host whole, bool in_use) const {
  const config::Limits limits = preferences.limits(in_use);
  if (options.ncpus > 0) whole.cpus = options.ncpus;
  whole.cpus = std::max(static_cast<int>(whole.cpus * limits.cpus_pct / 100 + 1e-9), 1);
  const auto part = [all = static_cast<double>(whole.memory.count)](double percent) {
    return Bytes{static_cast<std::int64_t>(all * percent / 100)};
  };
  whole.memory = part(limits.memory_pct);
  whole.most_memory = std::max(whole.memory, part(preferences.limits(!in_use).memory_pct));
  return whole;
}

bool Settings::runs_unconfined(const sched::Project& project, const sched::AppVersion& version) const {
  return std::ranges::any_of(stoker.unconfined, [&](const auto& work) {
    return matches(sched::WorkPattern{work.project, work.app}, project, version);
  });
}

std::optional<SourceLine> Settings::origin_of_preference(std::string_view name) const {
  for (const char* file : {kOverrideFile, kAccountFile}) {
    if (!files.contains(file)) continue;
    const auto& taken = files.at(file).findings.taken;
    auto found = std::ranges::find(taken, name, &xml::Taken::path);
    if (found == taken.end() && name.starts_with("niu_")) {
      found = std::ranges::find(taken, name.substr(4), &xml::Taken::path);
    }
    if (found != taken.end()) return found->where;
  }
  // There, a switch that is left out is off.
  return name.starts_with("run_") && files.contains(kAccountFile) ? std::optional{SourceLine{kAccountFile}}
                                                                  : std::nullopt;
}

bool Settings::forces_device_flag(const sched::Project& project, const sched::AppVersion& version) const {
  return stoker.force_device_flag || std::ranges::any_of(stoker.force_device_flag_for, [&](const auto& work) {
           return matches(sched::WorkPattern{work.project, work.app}, project, version);
         });
}

bool Settings::reports_at_once(const sched::Project& project, const sched::AppVersion& version) const {
  const auto for_app = [&](const config::AppSettings& app) {
    return app.report_results_immediately && app.name == version.app_name;
  };
  return options.report_results_immediately || std::ranges::any_of(app_configs, [&](const auto& one) {
           const config::AppConfig& file = one.second;
           return (file.report_results_immediately || std::ranges::any_of(file.apps, for_app)) &&
                  sched::matches(one.first, project);
         });
}

Settings load_settings(const Path& data_dir, const Settings& before, const config::VenueOf& venue_of) {
  SettingsReader reader{data_dir, before};
  reader.read_cc_config("cc_config.xml");
  reader.read_preferences(kAccountFile, kOverrideFile, venue_of);
  reader.read_app_configs();
  reader.read_stoker_config("stoker.xml");
  return reader.finish();
}

Settings load_one_file(const Path& file, std::string_view kind) {
  const Settings none;
  SettingsReader reader{"", none};
  if (kind == "cc_config.xml") reader.read_cc_config(file);
  if (kind == "stoker.xml") reader.read_stoker_config(file);
  if (kind == "app_config.xml")
    reader.read_app_config(file, std::filesystem::absolute(file).lexically_normal().parent_path().filename());
  if (kind == kAccountFile) reader.read_preferences(file, "", {});
  if (kind == kOverrideFile) reader.read_preferences("", file, {});
  return reader.finish();
}

}  // namespace stoker::client
