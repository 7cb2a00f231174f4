// What `stoker history` and `stoker stats` share: their filters, and their CSV.
#pragma once

#include "base/xml/writer.h"
#include "client/cli/report.h"

namespace stoker::client {

struct HistoryFlags : ReportFlags {
  std::string project;
  std::string app;
  std::string card;
  std::string since;
  std::string until;
  bool csv = false;

  /// `own`, then these, and those of any report.
  [[nodiscard]] std::vector<Option> options(std::vector<Option> own);
  /// Adds the filters to an operation. The daemon is asked which card an address or a model's name means.
  [[nodiscard]] Result<> add_filters(xml::Writer& request, rpc::Caller& daemon) const;
};

/// A line of CSV with these fields of the record. `names` are parted by spaces, as are a list's items.
[[nodiscard]] std::string csv_record(const xml::Element& record, std::string_view names);
[[nodiscard]] std::string csv_heading(std::string_view names);

/// As energy_in_words(), with "~" before an estimate; nothing if the record lacks the field.
[[nodiscard]] std::string energy_in(const xml::Element& record, std::string_view field);

}  // namespace stoker::client
