#include "client/cli/quantities.h"

#include <ctime>

#include "base/text.h"

namespace stoker::client {
namespace {

constexpr std::string_view kNumberCharacters = "0123456789.";

std::optional<double> seconds_in_unit(std::string_view unit) {
  for (const auto& [names, seconds] : {std::pair{"s sec secs second seconds", 1},
                                       {"m min mins minute minutes", 60},
                                       {"h hr hrs hour hours", 3600},
                                       {"d day days", 86400}}) {
    for (const std::string_view name : split(names, ' ')) {
      if (name == unit) return seconds;
    }
  }
  return std::nullopt;
}

Time local_time(std::tm parts) {
  parts.tm_isdst = -1;
  return from_unix(static_cast<double>(std::mktime(&parts)));
}

Period whole_day(const std::tm& date, int days_later = 0) {
  std::tm day{.tm_mday = date.tm_mday + days_later, .tm_mon = date.tm_mon, .tm_year = date.tm_year};
  const Time from = local_time(day);
  ++day.tm_mday;
  return {from, local_time(day) - Seconds{0.001}};
}

}  // namespace

Result<Seconds> read_duration(std::string_view flag, std::string_view typed) {
  const std::string text = lower_case(trim(typed));
  double total = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t unit_at = std::min(rest.find_first_not_of(kNumberCharacters), rest.size());
    const std::size_t end = std::min(rest.find_first_of(kNumberCharacters, unit_at), rest.size());
    const auto number = parse_real(rest.substr(0, unit_at));
    const auto unit = seconds_in_unit(trim(rest.substr(unit_at, end - unit_at)));
    if (!number || !unit)
      return fail("{} cannot be \"{}\"; write a time such as 90s, 45min, 2h or 1d", flag, typed);
    total += *number * *unit;
    rest.remove_prefix(end);
  }
  return Seconds{total};
}

Result<Bytes> read_size(std::string_view flag, std::string_view typed) {
  const std::string text = lower_case(trim(typed));
  const std::size_t unit_at = std::min(text.find_first_not_of(kNumberCharacters), text.size());
  const double number = parse_real(text.substr(0, unit_at)).value_or(0);
  const std::string_view unit = trim(std::string_view{text}.substr(unit_at));
  double size = number / 1024;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    const bool meant = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (meant && size > 0 && size < 1e12) return mib(size);
    size *= 1024;
  }
  return fail("{} cannot be \"{}\"; write a size such as 512M or 8G", flag, typed);
}

Result<Period> read_period(std::string_view flag, std::string_view typed, Time now) {
  const std::string text = lower_case(trim(typed));
  std::tm parts{};
  if (text == "today" || text == "yesterday") {
    const auto seconds = static_cast<std::time_t>(to_unix(now));
    return whole_day(*::localtime_r(&seconds, &parts), text == "today" ? 0 : -1);
  }
  for (const std::string_view clock : {"", " %H:%M", " %H:%M:%S", "t%H:%M", "t%H:%M:%S"}) {
    parts = {};
    const char* rest = ::strptime(text.c_str(), fmt::format("%Y-%m-%d{}", clock).c_str(), &parts);
    if (rest == nullptr || *rest != '\0') continue;
    const std::chrono::year_month_day date{std::chrono::year{parts.tm_year + 1900} / (parts.tm_mon + 1) /
                                           parts.tm_mday};
    if (!date.ok() || parts.tm_year < 70) break;
    return clock.empty() ? whole_day(parts) : Period{local_time(parts), local_time(parts)};
  }
  const auto ago = read_duration(flag, text.ends_with("ago") ? text.substr(0, text.size() - 3) : text);
  if (ago) return Period{now - *ago, now - *ago};
  return fail("{} cannot be \"{}\"; write 12h, 3d, today, yesterday, 2026-01-31 or \"2026-01-31 22:00\"",
              flag, typed);
}

std::string energy_in_words(double joules) {
  const double watt_hours = joules / 3600;
  if (watt_hours < 1) return fmt::format("{:.{}f} J", joules, joules < 10 ? 1 : 0);
  return watt_hours < 1000 ? fmt::format("{:.1f} Wh", watt_hours)
                           : fmt::format("{:.2f} kWh", watt_hours / 1000);
}

}  // namespace stoker::client
