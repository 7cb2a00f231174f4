// init_data.xml, read by searching for tags. An XML parser was turned down: BOINC's client writes project
// preferences and names as they come, so its file need not be well-formed.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::api {

[[nodiscard]] std::string_view trimmed(std::string_view text);

/// The whole of `text` as a number, whatever the app's locale.
template <class Number>
[[nodiscard]] std::optional<Number> to_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// The elements of a piece of XML.
class Fields {
 public:
  explicit Fields(std::string xml = {}) : xml_{std::move(xml)} {}

  /// Trimmed, and with entities decoded.
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;

  template <class Number>
  [[nodiscard]] Number number(std::string_view name, Number otherwise) const {
    return to_number<Number>(text(name).value_or("")).value_or(otherwise);
  }

  /// Removes the first such element, and returns its content as it stands.
  std::optional<std::string> cut(std::string_view name);

 private:
  std::string xml_;
};

struct InitData {
  explicit InitData(std::string xml = {});

  /// A field's text, or a block's XML.
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;

  Fields fields;  ///< Without the blocks, whose elements could be mistaken for the task's.
  std::vector<Fields> devices;
  std::vector<std::pair<std::string_view, std::string>> blocks;
};

}  // namespace stoker::api
