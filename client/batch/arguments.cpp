#include "client/batch/arguments.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace stoker::client {
namespace {

/// Calls `plain` for what is kept, and `braced` for what stands in a pair of braces.
template <class Plain, class Braced>
void scan_braces(std::string_view text, bool sweep, Plain plain, Braced braced) {
  for (std::size_t close = 0; (close = text.find('}')) != std::string_view::npos;) {
    const std::size_t open = text.rfind('{', close);
    const char before = open == std::string_view::npos || open == 0 ? ' ' : text[open - 1];
    const std::string_view name = text.substr(open + 1, close - open - 1);
    if (open == std::string_view::npos || (sweep && before == '$')) {
      plain(text.substr(0, close + 1));
    } else if (sweep && before == '{' && text.substr(close).starts_with("}}") && is_identifier(name)) {
      plain(text.substr(0, open));
      plain(text.substr(open + 1, name.size() + 1));
      ++close;
    } else {
      plain(text.substr(0, open));
      braced(name);
    }
    text.remove_prefix(close + 1);
  }
  plain(text);
}

}  // namespace

bool is_identifier(std::string_view word) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_' || c >= 0x80; };
  const auto is_part = [&](unsigned char c) {
    return is_letter(c) || std::isdigit(c) != 0 || c == '-' || c == '.';
  };
  return !word.empty() && is_letter(static_cast<unsigned char>(word.front())) &&
         std::ranges::all_of(word, is_part) && word.find("..") == std::string_view::npos;
}

std::string fill_in(std::string_view text, const Placeholders& values, bool sweep) {
  std::string filled;
  scan_braces(
      text, sweep, [&](std::string_view piece) { filled += piece; },
      [&](std::string_view name) {
        const auto found = std::ranges::find(values, name, &Placeholders::value_type::first);
        filled += found != values.end() ? found->second : fmt::format("{{{}}}", name);
      });
  return filled;
}

std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  scan_braces(
      text, true, [](std::string_view /*piece*/) {}, [&](std::string_view name) { names.push_back(name); });
  return names;
}

std::vector<std::string> templates_of(const BatchRequest& request) {
  std::vector<std::string> texts = request.arguments;
  for (const auto& [name, value] : request.terms.environment) texts.push_back(value);
  return texts;
}

bool uses_placeholder(const BatchRequest& request, std::string_view name) {
  const bool sweep = request.sweep.has_value();
  return std::ranges::any_of(templates_of(request), [&](const std::string& text) {
    return fill_in(text, {{std::string{name}, ""}}, sweep) != fill_in(text, {}, sweep);
  });
}

bool names_cards(const BatchRequest& request) {
  return std::ranges::any_of(card_placeholders({}), [&](const Placeholders::value_type& card) {
    const bool is_users = request.sweep && std::ranges::count(request.sweep->names, card.first) > 0;
    return !is_users && uses_placeholder(request, card.first);
  });
}

Placeholders card_placeholders(const Assignment& assignment) {
  std::vector<std::string> numbers, addresses, uuids;
  for (const VisibleCard& card : assignment.cards) {
    numbers.push_back(std::to_string(card.number));
    addresses.push_back(card.device.pci ? to_string(*card.device.pci) : "");
    uuids.push_back(card.device.uuid);
  }
  return {{"device", join(numbers, ",")}, {"pci", join(addresses, ",")}, {"uuid", join(uuids, ",")}};
}

}  // namespace stoker::client
