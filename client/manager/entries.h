// One level of a manager's reply, or of its two files, none of which need be well-formed.
//
// An element that is never closed spoils the whole, as it does for BOINC's client. A scheduler reply's way of
// passing over it was turned down: what it holds could then be taken for an order to detach.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/xml/scanner.h"
#include "client/protocol/request.h"

namespace stoker::client::manager {

/// Views of the text.
struct Entry {
  xml::Tag tag;
  std::string_view raw;  ///< All between its tags.

  [[nodiscard]] std::string_view name() const { return tag.name; }
  /// Trimmed, with entities decoded and without control characters.
  [[nodiscard]] std::string text() const;
  /// True for <name/> and any number but 0.
  [[nodiscard]] bool is_set() const { return tag.is_set(raw); }
};

using Entries = tl::expected<std::vector<Entry>, Diagnostic>;

/// What stands directly in the element `root`, or without one, in `text`. The diagnostic has a line, but
/// neither file nor mend.
[[nodiscard]] Entries read_entries(std::string_view text, std::string_view root = {});

/// From the content of `user_keywords`. Nothing if it names none.
[[nodiscard]] std::optional<protocol::Keywords> read_keywords(std::string_view raw);

}  // namespace stoker::client::manager
