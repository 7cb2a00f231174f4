// Reads what looks like XML and need not be, tag by tag and with the same leniency as BOINC's client. Servers
// pass hand-written templates and preferences on unchecked, and a project learns only of the mistakes that
// this client trips over.
//
// Repairing such text for the strict parser was turned down: whether a tag that is never closed matters
// depends on where it stands, which only the caller knows.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/xml/element.h"

namespace stoker::xml {

/// Views of the text.
struct Tag {
  enum class Kind { kStart, kEnd, kEmpty };
  Kind kind = Kind::kStart;
  std::string_view name;
  std::string_view attributes;
  std::string_view whole;

  [[nodiscard]] bool opens(std::string_view element) const { return kind == Kind::kStart && name == element; }
  [[nodiscard]] bool closes(std::string_view element) const { return kind == Kind::kEnd && name == element; }
  [[nodiscard]] std::optional<std::string_view> attribute(std::string_view key) const;
  /// For a switch with this `value`: true for <name/> and any number but 0.
  [[nodiscard]] bool is_set(std::string_view value) const;
};

class Scanner {
 public:
  static constexpr std::size_t kLargestElement = 1 << 20;

  explicit Scanner(std::string_view text) : rest_(text) {}

  /// Passes over text, comments, declarations and a `<` that starts no tag.
  [[nodiscard]] std::optional<Tag> next();
  /// Goes to just after the next start tag of that name. False if there is none.
  [[nodiscard]] bool enter(std::string_view name);

  // Each of these reads the rest of the element whose `tag` has just been returned, if it can.

  /// If it holds only text: the bytes that were meant, trimmed and without control characters.
  [[nodiscard]] std::optional<std::string> value(const Tag& tag);
  /// All up to its end tag, untouched.
  [[nodiscard]] std::optional<std::string_view> raw(const Tag& tag);
  /// With its children, but no attributes. Stray text and stray end tags in it do no harm. A child that is
  /// left open does, since what it was to say is lost; the scanner then goes past the element if that has an
  /// end.
  [[nodiscard]] Result<Element> element(const Tag& tag);

  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }

 private:
  std::string_view rest_;
  std::size_t searched_in_vain_ = 0;
};

/// Whether servers paste free text into elements of this name, so that a `<` in one starts no tag.
[[nodiscard]] bool holds_free_text(std::string_view name);

}  // namespace stoker::xml
