#include "client/cli/quantities.h"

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

}  // namespace stoker::client
