// What the queries share: reading arguments and columns, and writing a reply's fields.
#pragma once

#include <map>
#include <span>

#include "base/xml/element.h"
#include "base/xml/writer.h"
#include "client/history/entries.h"
#include "client/store/database.h"

namespace stoker::client::history {

/// The end of all ranges: SQLite knows no dates beyond the year 9999.
constexpr double kLastTime = 1e11;

/// Keeps the first mistake, so that a query reads all its arguments and then checks once.
class Arguments {
 public:
  explicit Arguments(const xml::Element& element) : element_(element) {}

  /// One beyond `least` or `most` is taken for that.
  [[nodiscard]] double number(std::string_view name, double fallback, double least = 0,
                              double most = kLastTime);
  /// An id, or "cpu".
  [[nodiscard]] std::optional<coproc::DeviceId> card();
  /// A bit for each of `words` that an element of this name holds.
  [[nodiscard]] unsigned choices(std::string_view name, std::span<const std::string_view> words);

  [[nodiscard]] const Result<>& check() const { return mistake_; }

 private:
  const xml::Element& element_;
  Result<> mistake_;
};

[[nodiscard]] std::optional<double> maybe_real(Row& row);

using CardNames = std::map<coproc::DeviceId, std::string>;
[[nodiscard]] Result<CardNames> card_names(Database& db);

// These leave out what is empty. The text may hold any bytes.
void put(xml::Writer& out, std::string_view name, std::string_view text);
void put(xml::Writer& out, std::string_view name, std::optional<double> number);

}  // namespace stoker::client::history
