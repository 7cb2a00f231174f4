// Writes XML that BOINC's tokenizers read correctly: one element a line, an end tag for every element,
// booleans as 0 or 1, bytes above 127 as they are.
//
// libxml2's writer was turned down because those readers also take parts of a document as raw bytes,
// which need not be XML or even UTF-8.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::xml {

/// `text` as element content. Control characters, which XML cannot hold, are dropped.
[[nodiscard]] std::string escape(std::string_view text);

class Writer {
 public:
  explicit Writer(std::string_view root) { open(root); }
  /// For a run of elements without a root.
  Writer() = default;

  Writer& open(std::string_view name);
  Writer& close();

  Writer& add(std::string_view name, std::string_view text);
  Writer& add(std::string_view name, double value);
  template <std::integral Integer>
  Writer& add(std::string_view name, Integer value) {
    return add(name, std::to_string(+value));
  }

  /// <name/> if `set`, for readers that look only at whether an element is there.
  Writer& flag(std::string_view name, bool set = true);

  /// Bytes exactly as given, on lines of their own.
  Writer& raw(std::string_view bytes);

  /// Closes what is still open and hands over the text.
  [[nodiscard]] std::string finish();

 private:
  std::string text_;
  std::vector<std::string> open_;
};

}  // namespace stoker::xml
