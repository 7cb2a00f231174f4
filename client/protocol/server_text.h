// Whole records in BOINC's dialect, as in its state and account files, its web pages' answers and our store.
// It looks like XML and is not: it has bare `&` and `<`, and no fixed encoding.
//
// It is cut into top-level pieces by text search, and each piece that matters is repaired and parsed strictly
// on its own, so that damage is noticed and costs one piece. Scheduler replies and preferences, which hold
// what people wrote by hand, go through base/xml/scanner.h.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/xml/element.h"

namespace stoker::client::protocol {

/// One element, as views of the text.
struct Piece {
  std::string_view name;
  std::string_view attributes;
  std::string_view content;
  std::string_view whole;
};

/// The elements that stand directly in `text`. Comments, loose text and unpaired tags are passed over.
[[nodiscard]] Result<std::vector<Piece>> cut_into_pieces(std::string_view text);

/// The same for what is inside the element `root`, whatever surrounds it. Fails if its end tag is missing,
/// or if it passes a limit of docs/limits.md.
[[nodiscard]] Result<std::vector<Piece>> pieces_inside(std::string_view text, std::string_view root);

/// Values hold the bytes that the server meant, which are normally UTF-8.
[[nodiscard]] Result<xml::Element> parse_piece(std::string_view whole);

/// An element whose children are those of `pieces` that can be parsed.
[[nodiscard]] xml::Element parse_pieces(const std::vector<Piece>& pieces);

}  // namespace stoker::client::protocol
