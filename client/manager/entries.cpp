#include "client/manager/entries.h"

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace stoker::client::manager {

std::string Entry::text() const {
  // Under this name, the scanner takes any markup in it for text.
  const std::string wrapped = fmt::format("<message>{}</message>", raw);
  xml::Scanner scanner{wrapped};
  return scanner.value(*scanner.next()).value_or("");
}

Entries read_entries(std::string_view text, std::string_view root) {
  xml::Scanner scanner{text};
  const auto mistake = [&](std::string problem) {
    const std::string_view read = text.substr(0, text.size() - scanner.bytes_left());
    const int line = 1 + static_cast<int>(std::ranges::count(read, '\n'));
    return tl::make_unexpected(Diagnostic{{"", line}, std::move(problem)});
  };
  if (!root.empty() && !scanner.enter(root)) return mistake(fmt::format("it has no <{}>", root));
  std::vector<Entry> entries;
  while (const auto tag = scanner.next()) {
    if (!root.empty() && tag->closes(root)) return entries;
    if (tag->kind == xml::Tag::Kind::kEnd) continue;
    const auto raw = tag->kind == xml::Tag::Kind::kEmpty ? std::string_view{} : scanner.raw(*tag);
    if (!raw) return mistake(fmt::format("<{}> is never closed", tag->name.substr(0, 40)));
    entries.push_back({*tag, *raw});
  }
  if (root.empty()) return entries;
  return mistake(fmt::format("it is cut off before </{}>", root));
}

std::optional<protocol::Keywords> read_keywords(std::string_view raw) {
  protocol::Keywords keywords;
  for (const Entry& entry : read_entries(raw).value_or(std::vector<Entry>{})) {
    const std::int64_t id = parse_integer(entry.raw).value_or(-1);
    if (id < 0 || id > std::numeric_limits<int>::max()) continue;
    if (entry.name() == "yes") keywords.yes.push_back(static_cast<int>(id));
    if (entry.name() == "no") keywords.no.push_back(static_cast<int>(id));
  }
  if (keywords.yes.empty() && keywords.no.empty()) return std::nullopt;
  return keywords;
}

}  // namespace stoker::client::manager
