#include "config/preferences.h"

#include <algorithm>
#include <set>

#include "base/xml/characters.h"
#include "base/xml/repair.h"
#include "base/xml/scanner.h"
#include "base/xml/writer.h"

namespace stoker::config {
namespace {

using Prefs = Preferences;

template <class Value>
struct Preference {
  xml::FieldSpec spec;
  Value Prefs::*member;
};

constexpr Preference<bool> kSwitchPreferences[] = {
    {{"run_on_batteries", "Compute while the computer runs on its battery."}, &Prefs::run_on_batteries},
    {{"run_if_user_active", "Compute while it is in use."}, &Prefs::run_if_user_active},
    {{"run_gpu_if_user_active", "Run GPU tasks while it is in use."}, &Prefs::run_gpu_if_user_active},
};

constexpr Preference<double> kNumberPreferences[] = {
    {{"idle_time_to_run", "Minutes without input after which it is no longer in use.", 0, 1e6},
     &Prefs::idle_time_to_run},
    {{"suspend_if_no_recent_input", "Stop after this many minutes without input. 0 is never.", 0, 1e6},
     &Prefs::suspend_if_no_recent_input},
    {{"suspend_cpu_usage",
      "Halt tasks while other programs use more than this percentage of the CPUs. 0 is never.", 0, 100},
     &Prefs::suspend_cpu_usage},
    {{"start_hour", "Compute from this local hour; 8.5 is 08:30.", 0, 24}, &Prefs::start_hour},
    {{"end_hour", "Until this one, on the next day if it is lower. The same hour means always.", 0, 24},
     &Prefs::end_hour},
    {{"net_start_hour", "Use the network from this hour.", 0, 24}, &Prefs::net_start_hour},
    {{"net_end_hour", "Until this one.", 0, 24}, &Prefs::net_end_hour},
    {{"max_ncpus_pct", "The percentage of the CPUs to use. 0 is all.", 0, 100}, &Prefs::max_ncpus_pct},
    {{"cpu_usage_limit", "The percentage of the time for which CPU tasks run, in whole seconds. 0 is all.", 0,
      100},
     &Prefs::cpu_usage_limit},
    {{"ram_max_used_busy_pct",
      "The percentage of main memory for tasks while the computer is in use. 0 is all.", 0, 100},
     &Prefs::ram_max_used_busy_pct},
    {{"ram_max_used_idle_pct", "The same while it is not.", 0, 100}, &Prefs::ram_max_used_idle_pct},
    {{"cpu_scheduling_period_minutes", "How long a task runs before another project may have a turn.", 0,
      1e6},
     &Prefs::cpu_scheduling_period_minutes},
    {{"disk_interval", "Seconds between checkpoints.", 0, 1e9}, &Prefs::disk_interval},
    {{"work_buf_min_days", "Fetch work when less than this is queued.", 0, 365}, &Prefs::work_buf_min_days},
    {{"work_buf_additional_days", "Then fetch up to this much more.", 0, 365},
     &Prefs::work_buf_additional_days},
    {{"disk_max_used_gb", "Fetch no work beyond this much disk space. 0 is no limit.", 0, 1e9},
     &Prefs::disk_max_used_gb},
    {{"disk_max_used_pct", "The same as a percentage of the disk.", 0, 100}, &Prefs::disk_max_used_pct},
    {{"disk_min_free_gb", "Disk space to leave free.", 0, 1e9}, &Prefs::disk_min_free_gb},
    {{"max_bytes_sec_up", "The rate of uploads. 0 is no limit."}, &Prefs::max_bytes_sec_up},
    {{"max_bytes_sec_down", "The rate of downloads. 0 is no limit."}, &Prefs::max_bytes_sec_down},
    {{"daily_xfer_limit_mb",
      "Suspend the network once this much has been moved in the period. 0 is no limit.", 0, 1e12},
     &Prefs::daily_xfer_limit_mb},
    {{"daily_xfer_period_days", "The days of that period, today included.", 0, 3650},
     &Prefs::daily_xfer_period_days},
    {{"mod_time", "When the account's preferences were last changed."}, &Prefs::mod_time},
};

/// Each is named after its twin, with "niu_" in front.
constexpr std::pair<Preference<std::optional<double>>, double Prefs::*> kIdleTwins[] = {
    {{{"niu_max_ncpus_pct", "`max_ncpus_pct` while the computer is not in use.", 0, 100},
      &Prefs::niu_max_ncpus_pct},
     &Prefs::max_ncpus_pct},
    {{{"niu_cpu_usage_limit", "`cpu_usage_limit` then.", 0, 100}, &Prefs::niu_cpu_usage_limit},
     &Prefs::cpu_usage_limit},
    {{{"niu_suspend_cpu_usage", "`suspend_cpu_usage` then.", 0, 100}, &Prefs::niu_suspend_cpu_usage},
     &Prefs::suspend_cpu_usage},
};

/// With what is said if no file sets them.
constexpr std::pair<std::string_view, std::string_view> kPassedOn[] = {
    {"max_cpus", ""},
    {"vm_max_used_pct", "100"},
    {"dont_verify_images", "0"},
    {"confirm_before_connecting", "0"},
    {"hangup_if_dialed", "0"},
    {"network_wifi_only", "0"},
    {"battery_charge_min_pct", "90"},
    {"battery_max_temperature", "40"},
};

/// Web forms leave a number empty for 0.
template <class Value>
xml::Field<Prefs> number_field(const Preference<Value>& number) {
  xml::Field<Prefs> field{number.spec, number.member};
  field.read = [read = field.read](xml::Element element, const xml::FieldSpec& spec, Prefs& out,
                                   xml::Findings& findings) {
    if (element.text.empty()) element.text = "0";
    read(element, spec, out, findings);
  };
  return field;
}

xml::Fields<Prefs> preference_fields() {
  xml::Fields<Prefs> table;
  for (const auto& [spec, member] : kSwitchPreferences) table.emplace_back(spec, member);
  table.push_back({{"leave_apps_in_memory",
                    "Whether a CPU task that has to wait stays in memory. Without it, it does in a pause."},
                   &Prefs::leave_apps_in_memory});
  for (const auto& number : kNumberPreferences) table.push_back(number_field(number));
  for (const auto& [number, twin] : kIdleTwins) table.push_back(number_field(number));
  table.push_back({{.name = "day_prefs", .help = "Other hours for one day of the week.", .repeats = true},
                   &Prefs::day_prefs});
  table.push_back(
      {{"host_venue", "Which of the account's sets to use: home, work or school."}, &Prefs::host_venue});
  table.push_back({{"source_project", "Whose account they came from."}, &Prefs::source_project});
  for (const auto& [name, usual] : kPassedOn) {
    table.emplace_back(xml::FieldSpec{.name = name, .holds = xml::Holds::kUnused},
                       [](const xml::Element& element, const xml::FieldSpec&, Prefs& out, xml::Findings&) {
                         if (!element.text.empty()) out.others[element.name] = element.text;
                       });
  }
  return with_unused(with_unused_block(std::move(table), "venue"),
                     "host_specific source_scheduler override_file_present");
}

void put_on_line(xml::Element& element, int line) {
  element.line = line;
  for (xml::Element& child : element.children) put_on_line(child, line);
}

/// Servers store the account's preferences unchecked, so they are read as leniently as BOINC does. A venue
/// that is not closed ends at the next. Nothing if the text is not whole.
std::optional<xml::Element> scan_account_file(std::string_view text) {
  xml::Scanner scanner{text};
  if (!scanner.enter("global_preferences")) return std::nullopt;
  xml::Element root{.name = "global_preferences"};
  bool in_venue = false;
  std::size_t venue = 0;  // Among the root's children.
  int line = 1;
  const char* counted = text.data();
  while (const auto tag = scanner.next()) {
    line += static_cast<int>(std::count(counted, tag->whole.data(), '\n'));
    counted = tag->whole.data();
    if (tag->closes(root.name)) return root;
    std::optional<xml::Element> child;
    if (tag->name == "venue") {
      in_venue = tag->opens("venue");
      if (!in_venue) continue;
      venue = root.children.size();
      root.children.push_back({.name = "venue", .line = line});
      root.children.back().attributes.emplace("name", tag->attribute("name").value_or(""));
    } else if (auto value = scanner.value(*tag)) {
      const auto named = [&](const auto& one) { return one.spec.name == tag->name; };
      const bool says_nothing =
          value->empty() && !tag->is_set("") && std::ranges::any_of(kSwitchPreferences, named);
      if (!says_nothing) child = {.name = std::string{tag->name}, .text = std::move(*value)};
    } else if (tag->kind == xml::Tag::Kind::kStart && tag->name != root.name) {
      if (auto whole = scanner.element(*tag)) child = std::move(*whole);
    }
    if (!child) continue;
    put_on_line(*child, line);
    const bool for_all = child->name == "mod_time" || child->name == "source_project";
    (in_venue && !for_all ? root.children[venue] : root).children.push_back(std::move(*child));
  }
  return std::nullopt;
}

Prefs read_account_set(xml::Element set, xml::Findings& findings) {
  Prefs out{.run_if_user_active = false,
            .run_gpu_if_user_active = false,
            .suspend_cpu_usage = 25,
            .ram_max_used_busy_pct = 50};
  const auto specs = xml::specs_of<Prefs::fields>();
  std::set<std::string> seen;
  set.text.clear();
  set.attributes.clear();
  std::ranges::reverse(set.children);  // The last of a name counts.
  std::erase_if(set.children, [&](const xml::Element& child) {
    const auto spec = std::ranges::find(specs, child.name, &xml::FieldSpec::name);
    return spec == specs.end() || child.name == "venue" ||
           (!seen.insert(child.name).second && !spec->repeats);
  });
  std::ranges::reverse(set.children);
  read_fields(set, Prefs::fields(), out, findings);
  return out;
}

/// One end of a span of hours, without the other that was meant to go with it, is another span.
void drop_half_spans(xml::Element& root, xml::Findings& findings) {
  const auto specs = xml::specs_of<Prefs::fields>();
  std::vector<std::string_view> names;
  for (const xml::FieldSpec& spec : specs) names.push_back(spec.name);
  const auto is_mistaken = [&](const std::string& name) {
    const xml::Element* element = root.find(name);
    if (element == nullptr) {
      return std::ranges::any_of(
          root.children, [&](const xml::Element& one) { return closest_name(one.name, names) == name; });
    }
    xml::Findings ignored;
    double hour = 0;
    return !read_value(*element, *std::ranges::find(specs, name, &xml::FieldSpec::name), hour, ignored);
  };
  for (const std::string prefix : {"", "net_"}) {
    std::string sound = prefix + "start_hour";
    std::string other = prefix + "end_hour";
    if (is_mistaken(sound)) std::swap(sound, other);
    if (root.find(sound) == nullptr || is_mistaken(sound) || !is_mistaken(other)) continue;
    findings.add(*root.find(sound),
                 fmt::format("<{}> is ignored, since its <{}> has a mistake", sound, other), "mend that");
    std::erase_if(root.children, [&](const xml::Element& one) { return one.name == sound; });
  }
}

Hours hours_on(int day, const std::vector<DayPreferences>& days, Hours hours,
               std::optional<double> DayPreferences::*start, std::optional<double> DayPreferences::*end) {
  for (const DayPreferences& own : days) {
    if (own.day_of_week == day && own.*start) hours = {*(own.*start), *(own.*end)};
  }
  return hours;
}

double or_all(double percent) { return percent > 0 ? percent : 100; }

}  // namespace

const xml::Fields<DayPreferences>& DayPreferences::fields() {
  using D = DayPreferences;
  static const xml::Fields<D> table{
      {{.name = "day_of_week", .help = "0 is Sunday.", .max = 6, .required = true}, &D::day_of_week},
      {{"start_hour", "Compute from this hour.", 0, 24}, &D::start_hour},
      {{"end_hour", "Until this one. From 24 to 0 is never.", 0, 24}, &D::end_hour},
      {{"net_start_hour", "Use the network from this hour.", 0, 24}, &D::net_start_hour},
      {{"net_end_hour", "Until this one.", 0, 24}, &D::net_end_hour},
  };
  return table;
}

void DayPreferences::check(const xml::Element& element, xml::Findings& findings) const {
  for (const std::string prefix : {"", "net_"}) {
    if ((element.find(prefix + "start_hour") == nullptr) == (element.find(prefix + "end_hour") == nullptr))
      continue;
    findings.add(element,
                 fmt::format("<day_prefs> has only one of <{0}start_hour> and <{0}end_hour>", prefix),
                 "add the other");
  }
}

const xml::Fields<Preferences>& Preferences::fields() {
  static const auto table = preference_fields();
  return table;
}

Limits Preferences::limits(bool in_use) const {
  if (in_use)
    return {or_all(max_ncpus_pct), or_all(cpu_usage_limit), or_all(ram_max_used_busy_pct), suspend_cpu_usage};
  return {or_all(niu_max_ncpus_pct.value_or(max_ncpus_pct)),
          or_all(niu_cpu_usage_limit.value_or(cpu_usage_limit)), or_all(ram_max_used_idle_pct),
          niu_suspend_cpu_usage.value_or(suspend_cpu_usage)};
}

bool Preferences::keeps_hours() const {
  return start_hour != end_hour || net_start_hour != net_end_hour || !day_prefs.empty();
}

Hours Preferences::task_hours(int day) const {
  return hours_on(day, day_prefs, {start_hour, end_hour}, &DayPreferences::start_hour,
                  &DayPreferences::end_hour);
}

Hours Preferences::network_hours(int day) const {
  return hours_on(day, day_prefs, {net_start_hour, net_end_hour}, &DayPreferences::net_start_hour,
                  &DayPreferences::net_end_hour);
}

std::optional<Preferences> read_account_preferences(std::string_view text, const VenueOf& venue_of,
                                                    xml::Findings& findings) {
  auto root = scan_account_file(xml::with_valid_characters(xml::tidy_typed_file(text)));
  if (!root) root = xml::parse_root(text, "global_preferences", findings);  // It says what is wrong.
  if (!root) return std::nullopt;
  const std::string source = root->text_of("source_project");
  const std::string venue = venue_of ? venue_of(source) : "";
  const xml::Element* set = &*root;
  for (const xml::Element* block : root->find_all("venue")) {
    const auto name = block->attributes.find("name");
    if (name != block->attributes.end() && name->second == venue) set = block;
  }
  Preferences preferences = read_account_set(*set, findings);
  preferences.source_project = source;
  preferences.mod_time = root->real_of("mod_time").value_or(0);
  return preferences;
}

std::optional<Preferences> read_override(std::string_view text, Preferences beneath,
                                         xml::Findings& findings) {
  auto root = xml::parse_root(text, "global_preferences", findings);
  if (!root) return std::nullopt;
  drop_half_spans(*root, findings);
  // Otherwise a limit set here would give way to the account's whenever the computer is idle.
  for (const auto& [number, twin] : kIdleTwins) {
    if (root->find(number.spec.name.substr(4)) != nullptr) (beneath.*number.member).reset();
  }
  // The time tells servers which of the account's preferences the host has, so an override must not move it.
  const double mod_time = beneath.mod_time;
  read_fields(*root, Preferences::fields(), beneath, findings);
  beneath.mod_time = mod_time;
  beneath.others["override_file_present"] = "1";
  return beneath;
}

std::string to_xml(const Preferences& preferences) {
  xml::Writer out{"global_preferences"};
  out.add("source_project", preferences.source_project);
  for (const auto& [spec, member] : kSwitchPreferences) out.add(spec.name, preferences.*member);
  for (const auto& [spec, member] : kNumberPreferences) out.add(spec.name, preferences.*member);
  for (const auto& [number, twin] : kIdleTwins)
    out.add(number.spec.name, (preferences.*number.member).value_or(preferences.*twin));
  out.add("leave_apps_in_memory", preferences.leave_apps_in_memory.value_or(false));
  auto others = preferences.others;
  others.emplace("override_file_present", "0");
  for (const auto& [name, usual] : kPassedOn) {
    if (!usual.empty()) others.emplace(name, usual);
  }
  for (const auto& [name, text] : others) out.add(name, text);
  for (const DayPreferences& day : preferences.day_prefs) {
    out.open("day_prefs").add("day_of_week", day.day_of_week);
    if (day.start_hour) out.add("start_hour", *day.start_hour).add("end_hour", *day.end_hour);
    if (day.net_start_hour)
      out.add("net_start_hour", *day.net_start_hour).add("net_end_hour", *day.net_end_hour);
    out.close();
  }
  return out.finish();
}

}  // namespace stoker::config
