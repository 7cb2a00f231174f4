#include "client/cli/config.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "client/cli/report.h"
#include "client/settings/check/check.h"
#include "client/settings/check/listing.h"
#include "coproc/survey.h"

namespace stoker::client {
namespace {

struct ConfigFlags : ReportFlags {
  bool changed = false;
};

void print_config_json(const nlohmann::ordered_json& report) {
  fmt::print("{}\n", report.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

void print_check_json(const CheckReport& report) {
  nlohmann::ordered_json out{{"files", report.files},
                             {"mistakes", nlohmann::json::array()},
                             {"without_effect", nlohmann::json::array()}};
  for (const auto& [where, problem, mend] : report.mistakes) {
    out["mistakes"].push_back(
        {{"file", where.file}, {"line", where.line}, {"problem", problem}, {"mend", mend}});
  }
  for (const auto& [name, where] : report.unused) {
    out["without_effect"].push_back({{"file", where.file}, {"line", where.line}, {"element", name}});
  }
  print_config_json(out);
}

void print_check(const CheckReport& report) {
  for (const auto& [name, where] : report.unused) {
    fmt::print("{}: note: <{}> is valid for BOINC, and Stoker does not act on it\n", to_string(where), name);
  }
  for (const Diagnostic& mistake : report.mistakes) fmt::print("{}\n", to_string(mistake));
  if (report.files.empty() && report.mistakes.empty())
    return fmt::print("There is no file of settings, so the defaults hold.\n");
  fmt::print("{} in {}.\n",
             report.mistakes.empty() ? "No mistakes" : count_of(report.mistakes.size(), "mistake"),
             count_of(report.files.size(), "file"));
}

Result<int> run_config_check(const ConfigFlags& flags) {
  const Path path = flags.dir.empty() ? rpc::find_data_dir("") : Path{flags.dir};
  return check_config(path, [] { return coproc::survey().devices; }).map([&](const CheckReport& report) {
    flags.json ? print_check_json(report) : print_check(report);
    return report.mistakes.empty() ? 0 : 1;
  });
}

std::vector<const xml::Element*> chosen_settings(const xml::Element& listing, const ConfigFlags& flags) {
  auto settings = listing.find_all("setting");
  std::erase_if(settings,
                [&](const xml::Element* one) { return flags.changed && one->find("file") == nullptr; });
  return settings;
}

void print_listing_json(const xml::Element& listing, bool from_daemon, const ConfigFlags& flags) {
  nlohmann::ordered_json out{{"from_daemon", from_daemon},
                             {"settings", nlohmann::json::array()},
                             {"mistakes", nlohmann::json::array()}};
  for (const xml::Element* setting : chosen_settings(listing, flags)) {
    nlohmann::ordered_json one;
    for (const char* key : {"group", "name", "value"}) one[key] = setting->text_of(key);
    one["file"] = one["line"] = nullptr;
    if (setting->find("file") != nullptr) one["file"] = setting->text_of("file");
    if (const auto line = setting->integer_of("line"); line > 0) one["line"] = *line;
    out["settings"].push_back(std::move(one));
  }
  for (const xml::Element* mistake : listing.find_all("mistake")) out["mistakes"].push_back(mistake->text);
  print_config_json(out);
}

void print_listing(const xml::Element& listing, const ConfigFlags& flags) {
  const auto settings = chosen_settings(listing, flags);
  std::vector<std::vector<std::string>> rows;
  for (std::size_t index = 0; index < settings.size(); ++index) {
    const xml::Element& setting = *settings[index];
    const SourceLine from{setting.text_of("file"), static_cast<int>(setting.integer_of("line").value_or(0))};
    rows.push_back({"  " + setting.text_of("name"), setting.text_of("value"),
                    from.file.empty() ? "default" : to_string(from)});
    if (index + 1 < settings.size() && settings[index + 1]->text_of("group") == setting.text_of("group"))
      continue;
    fmt::print("\n{}\n{}", setting.text_of("group"), format_table(std::exchange(rows, {})));
  }
  if (settings.empty()) fmt::print("Every setting has its default.\n");
  if (listing.find("mistake") != nullptr) fmt::print("\nMistakes\n");
  for (const xml::Element* mistake : listing.find_all("mistake")) fmt::print("  {}\n", mistake->text);
}

Result<int> run_config_show(const ConfigFlags& flags) {
  const Path data_dir = rpc::find_data_dir(flags.dir);
  if (!flags.is_remote() && ::access(data_dir.c_str(), R_OK | X_OK) != 0)
    return fail_errno("read", data_dir.native());
  const auto reply =
      flags.connect(Seconds{}).and_then([](rpc::Caller daemon) { return daemon.call("<stoker_settings/>"); });
  if (flags.is_remote()) STOKER_TRY(reply);
  const xml::Element* told = reply ? reply->find("stoker_settings") : nullptr;
  const xml::Element listing =
      told != nullptr ? *told : xml::parse(listing_xml(load_settings(data_dir)), "").value_or(xml::Element{});
  if (flags.json) {
    print_listing_json(listing, told != nullptr, flags);
    return 0;
  }
  fmt::print(
      "{} {}\n",
      told != nullptr ? "In force in the daemon of" : "No daemon answers; this is what the files say in",
      flags.is_remote() ? flags.host : data_dir.native());
  print_listing(listing, flags);
  return 0;
}

Result<int> run_config_reload(const ConfigFlags& flags) {
  auto daemon = flags.connect();
  STOKER_TRY(daemon);
  STOKER_TRY(daemon->call("<read_cc_config/>"));
  const auto reply = daemon->call("<stoker_settings/>");
  STOKER_TRY(reply);
  std::vector<std::string> mistakes;
  for (const xml::Element& listing : reply->children) {
    for (const xml::Element* mistake : listing.find_all("mistake")) mistakes.push_back(mistake->text);
  }
  if (flags.json) {
    print_config_json({{"mistakes", mistakes}});
  } else {
    for (const std::string& mistake : mistakes) fmt::print("{}\n", mistake);
    fmt::print("The daemon has read its settings, and found {}.\n",
               mistakes.empty() ? "no mistakes" : count_of(mistakes.size(), "mistake"));
  }
  return mistakes.empty() ? 0 : 1;
}

}  // namespace

Command config_command() {
  const auto flags = std::make_shared<ConfigFlags>();
  const Option json{"--json", &flags->json, "Report as JSON"};
  const Option dir{"--dir", &flags->dir, rpc::kDirHelp, "PATH"};
  return {
      .name = "config",
      .help = "Check, show or reload the settings",
      .subcommands = {
          {.name = "check",
           .help = "List every mistake, with its line and its mend. Needs no daemon",
           .options = {{"PATH", &flags->dir,
                        "A file, an app's folder or a data directory (default: the daemon's)"},
                       dir,
                       json},
           .run = [flags] { return run_config_check(*flags); },
           .footer = "The exit status is 1 if there is a mistake."},
          {.name = "show",
           .help = "List each setting in force, and where it came from",
           .options = flags->options({{"--changed", &flags->changed, "Leave out the defaults"}}),
           .run = [flags] { return run_config_show(*flags); }},
          {.name = "reload",
           .help = "Have the daemon read its files again",
           .options = flags->options(),
           .run = [flags] { return run_config_reload(*flags); },
           .footer = "A file that has gained a mistake counts as it was before, and the exit status is 1."}}};
}

}  // namespace stoker::client
