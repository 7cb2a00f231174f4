#include "client/history/queries/fields.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/characters.h"

namespace stoker::client::history {

double Arguments::number(std::string_view name, double fallback, double least, double most) {
  const std::string text = element_.text_of(name);
  if (text.empty()) return fallback;
  const auto value = parse_real(text);
  if (!value && mistake_) mistake_ = fail("{} cannot be \"{}\"; give a number", name, text);
  return std::clamp(value.value_or(fallback), least, most);
}

std::optional<coproc::DeviceId> Arguments::card() {
  const std::string text = element_.text_of("card");
  if (text.empty()) return std::nullopt;
  const auto id = lower_case(text) == "cpu" ? kCpus : coproc::parse_device_id(text);
  if (!id && mistake_)
    mistake_ = fail("card cannot be \"{}\"; give an id that `stoker devices` shows, or cpu", text);
  return id;
}

unsigned Arguments::choices(std::string_view name, std::span<const std::string_view> words) {
  unsigned chosen = 0;
  for (const xml::Element* given : element_.find_all(name)) {
    const auto word = std::ranges::find(words, lower_case(given->text));
    if (word != words.end()) {
      chosen |= 1U << (word - words.begin());
    } else if (!given->text.empty() && mistake_) {
      const std::vector<std::string> all{words.begin(), words.end()};
      mistake_ = fail("{} cannot be \"{}\"; give one of {}", name, given->text, join(all, ", "));
    }
  }
  return chosen;
}

std::optional<double> maybe_real(Row& row) {
  if (!row.null_follows()) return row.real();
  row.skip(1);
  return std::nullopt;
}

Result<CardNames> card_names(Database& db) {
  CardNames names;
  STOKER_TRY(db.query("SELECT id, name FROM card", {}, [&](Row& row) {
    const auto id = row.integer<coproc::DeviceId>();
    names[id] = row.text();
  }));
  return names;
}

void put(xml::Writer& out, std::string_view name, std::string_view text) {
  if (!text.empty()) out.add(name, xml::with_valid_characters(text));
}

void put(xml::Writer& out, std::string_view name, std::optional<double> number) {
  if (number) out.add(name, *number);
}

}  // namespace stoker::client::history
