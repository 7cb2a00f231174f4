// A report's flat records, to search, sort and cut into pages. It takes the arguments of `stoker_history`, so
// that the page treats every list alike.
#pragma once

#include <span>

#include "base/xml/element.h"
#include "client/web/http/message.h"

namespace stoker::client::web {

struct ListKind {
  std::string_view name;  ///< Also that of the records' element.
  std::string_view operation;
  std::vector<std::string_view> texts;  ///< These are searched, and all other fields sort as numbers.
  /// If there are any, each record gets a `rank`: the place of its `state` among these.
  std::vector<std::string_view> states;
};

/// Tasks, transfers, batches and messages.
[[nodiscard]] std::span<const ListKind> list_kinds();

class Table {
 public:
  /// Reads one record at a time, since a tree of 100,000 takes ten times the memory of their table.
  Table(const ListKind& kind, std::string_view report);

  /// `search`, `sort`, `ascending`, `offset` and `most`. An argument `only_FIELD`, which may repeat, keeps
  /// the records with that value. The page has its own words for states, so `search_state` names each that
  /// the search finds too.
  [[nodiscard]] std::string page(const Pairs& arguments) const;

 private:
  using Row = std::vector<std::string>;  ///< By column, and short of those that no earlier record had.

  void add(const xml::Element& record);
  [[nodiscard]] std::size_t column_of(std::string_view field) const;
  [[nodiscard]] std::vector<std::size_t> select(const Pairs& arguments) const;
  void sort(std::vector<std::size_t>& chosen, std::size_t count, const Pairs& arguments) const;
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;

  const ListKind& kind_;
  std::vector<std::string> columns_;
  std::vector<Row> rows_;
  std::vector<std::string> searched_;  ///< Each row's texts, in lower case.
};

}  // namespace stoker::client::web
