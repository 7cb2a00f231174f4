#include "client/settings/edit.h"

#include <algorithm>

#include "base/app_reach.h"
#include "base/text.h"
#include "base/xml/element.h"
#include "base/xml/repair.h"

namespace stoker::client {
namespace {

constexpr std::size_t kNowhere = std::string::npos;

std::size_t find_outside_comments(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  while (true) {
    const std::size_t found = text.find(wanted, from);
    const std::size_t comment = text.find("<!--", from);
    if (found <= comment) return found;
    from = text.find("-->", comment);
  }
}

void set_element(std::string& text, std::string_view root, const std::string& name,
                 const std::optional<std::string>& value) {
  const std::string close = fmt::format("</{}>", name);
  const std::string element = value ? fmt::format("<{}>{}{}", name, *value, close) : "";
  const std::size_t begin = find_outside_comments(text, fmt::format("<{}>", name));
  const std::size_t end = find_outside_comments(text, close, begin);
  if (end != kNowhere) {
    const std::size_t before = text.find_last_not_of(" \t", begin - 1);
    const bool drops_line = !value && before != kNowhere && text[before] == '\n';
    const std::size_t from = drops_line ? before : begin;
    text.replace(from, end + close.size() - from, element);
  } else if (const std::size_t last = find_outside_comments(text, fmt::format("</{}", root));
             value && last != kNowhere) {
    text.insert(last, fmt::format("  {}\n", element));
  }
}

bool holds_values(const xml::Element& root, const ElementValues& values) {
  return std::ranges::all_of(values, [&](const auto& one) {
    const auto found = root.find_all(one.first);
    return one.second ? found.size() == 1 && found.front()->text == *one.second : found.empty();
  });
}

}  // namespace

Result<> edit_settings_file(const Path& file, std::string_view root, const ElementValues& values) {
  const auto old = path_exists(file) ? read_file(file) : Result<std::string>{};
  STOKER_TRY(old);
  const std::string name = file.filename();
  std::string text = *old;
  if (const std::string tidy = xml::tidy_typed_file(text);
      trim(tidy).empty() || trim(tidy) == fmt::format("<{}/>", root))
    text = fmt::format("<{0}>\n</{0}>\n", root);
  const auto before = xml::parse(xml::tidy_typed_file(text), name);
  if (!before) return fail("{}", to_string(before.error()));
  if (holds_values(*before, values)) return {};
  for (const auto& [element, value] : values) set_element(text, root, element, value);
  const auto after = xml::parse(xml::tidy_typed_file(text), name);
  if (after && after->name == root && holds_values(*after, values)) return rewrite_settings_file(file, text);
  return fail("{} is left as it is; it must be UTF-8, with <{}> as its root and each element in it once",
              name, root);
}

Result<> rewrite_settings_file(const Path& file, std::string_view text) {
  std::error_code error;
  // An app may have made the link.
  if (app_can_replace(file) && (is_debris(file) || std::filesystem::is_symlink(file, error)))
    return replace_file(file, text);
  const auto status = std::filesystem::status(file, error);
  const mode_t mode = error ? 0666 : static_cast<mode_t>(status.permissions());  // It may hold a password.
  return std::filesystem::is_symlink(file, error) ? write_file(file, text, mode)
                                                  : replace_file(file, text, mode);
}

}  // namespace stoker::client
