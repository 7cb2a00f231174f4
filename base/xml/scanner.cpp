#include "base/xml/scanner.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace stoker::xml {
namespace {

constexpr std::size_t kMostOpenTags = 64;
constexpr std::size_t kMostInVain = 32 << 20;
constexpr std::size_t kShortSearch = 4096;
constexpr std::string_view kCommentOpening = "<!--";
constexpr std::string_view kCdataOpening = "<![CDATA[";
constexpr std::string_view kCdataClosing = "]]>";

bool is_text_byte(unsigned char c) { return c >= ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// Of the comment or CDATA section with which `text` starts, or 0.
std::size_t section_length(std::string_view text) {
  const bool comment = text.starts_with(kCommentOpening);
  if (!comment && !text.starts_with(kCdataOpening)) return 0;
  const auto end = text.find(comment ? "-->" : kCdataClosing, kCommentOpening.size());
  return end == std::string_view::npos ? text.size() : end + 3;
}

/// `text` starts with `<`.
std::optional<Tag> tag_at(std::string_view text) {
  const auto* end = std::find_if(text.begin() + 1, text.end(), [](char c) { return c == '<' || c == '>'; });
  if (end == text.end() || *end != '>') return std::nullopt;
  const bool closing = text[1] == '/';
  const auto* name = text.begin() + (closing ? 2 : 1);
  const auto first = static_cast<unsigned char>(*name);
  if (first < 'A') return std::nullopt;  // As in "<?xml", "<!DOCTYPE" and "a <5 or >7".
  const auto* name_end = std::find_if(name, end, [](unsigned char c) { return c <= ' ' || c == '/'; });
  Tag tag{.name = {name, name_end}, .attributes = {name_end, end}, .whole = {text.begin(), end + 1}};
  if (trim(tag.attributes).ends_with('/')) tag.kind = Tag::Kind::kEmpty;
  if (closing) tag.kind = Tag::Kind::kEnd;
  return tag;
}

/// `name` is what stands between `&` and `;`. To BOINC a decimal reference is one byte, and not a character.
std::optional<char> referenced_byte(std::string_view name) {
  constexpr std::pair<std::string_view, char> kNamed[] = {{"amp", '&'},  {"lt", '<'},    {"gt", '>'},
                                                          {"quot", '"'}, {"apos", '\''}, {"#xA", '\n'},
                                                          {"#xa", '\n'}, {"#xD", '\r'},  {"#xd", '\r'}};
  for (const auto& [known, byte] : kNamed) {
    if (name == known) return byte;
  }
  if (!name.starts_with('#') || name.find_first_not_of("0123456789", 1) != std::string_view::npos)
    return std::nullopt;
  const std::int64_t code = parse_integer(name.substr(1)).value_or(0);
  if (code > 255 || !is_text_byte(static_cast<unsigned char>(code))) return std::nullopt;
  return static_cast<char>(code);
}

std::string meant_text(std::string_view written) {
  constexpr std::size_t kLongestReference = 12;
  std::string text;
  while (!written.empty()) {
    const auto* mark =
        std::find_if(written.begin() + 1, written.end(), [](char c) { return c == '<' || c == '&'; });
    auto length = static_cast<std::size_t>(mark - written.begin());
    const auto semicolon = written.front() == '&' ? written.substr(0, kLongestReference).find(';') : 0;
    const bool may_refer = semicolon != 0 && semicolon != std::string_view::npos;
    if (const std::size_t section = section_length(written); section != 0) {
      if (written.starts_with(kCdataOpening))
        text += written.substr(kCdataOpening.size(), section - kCdataOpening.size() - kCdataClosing.size());
      length = section;
    } else if (const auto byte =
                   may_refer ? referenced_byte(written.substr(1, semicolon - 1)) : std::nullopt) {
      text += *byte;
      length = semicolon + 1;
    } else {
      text += written.substr(0, length);
    }
    written.remove_prefix(length);
  }
  std::erase_if(text, [](unsigned char c) { return !is_text_byte(c); });
  return std::string{trim(text)};
}

}  // namespace

bool holds_free_text(std::string_view name) {
  constexpr std::array<std::string_view, 9> kNames{"command_line", "cmdline",     "message",
                                                   "project_name", "user_name",   "team_name",
                                                   "error_msg",    "description", "user_friendly_name"};
  return std::ranges::find(kNames, name) != kNames.end();
}

std::optional<std::string_view> Tag::attribute(std::string_view key) const {
  const auto at = attributes.find(key);
  const auto open = attributes.find_first_of("\"'", at);
  if (open == std::string_view::npos) return std::nullopt;
  const auto close = attributes.find(attributes[open], open + 1);
  if (close == std::string_view::npos) return std::nullopt;
  return attributes.substr(open + 1, close - open - 1);
}

bool Tag::is_set(std::string_view value) const {
  return kind == Kind::kEmpty || parse_real(value).value_or(0) != 0;
}

std::optional<Tag> Scanner::next() {
  while (true) {
    rest_.remove_prefix(std::min(rest_.find('<'), rest_.size()));
    if (rest_.empty()) return std::nullopt;
    const std::optional<Tag> tag = tag_at(rest_);
    rest_.remove_prefix(tag ? tag->whole.size() : std::max<std::size_t>(section_length(rest_), 1));
    if (tag) return tag;
  }
}

bool Scanner::enter(std::string_view name) {
  while (const auto tag = next()) {
    if (tag->opens(name)) return true;
  }
  return false;
}

std::optional<std::string> Scanner::value(const Tag& tag) {
  if (tag.kind == Tag::Kind::kEmpty) return std::string{};
  if (tag.kind == Tag::Kind::kEnd) return std::nullopt;
  // Text that makes one search after another fail would take quadratic time.
  const std::string_view window = searched_in_vain_ > kMostInVain ? rest_.substr(0, kShortSearch) : rest_;
  Scanner ahead{window};
  auto end = ahead.next();
  if (end && end->name != tag.name && holds_free_text(tag.name)) {
    while (end && end->name != tag.name) end = ahead.next();
  }
  const std::size_t searched = window.size() - ahead.rest_.size();
  if (!end || !end->closes(tag.name)) {
    if (searched > kShortSearch) searched_in_vain_ += searched;
    return std::nullopt;
  }
  const std::string_view written{rest_.begin(), end->whole.begin()};
  rest_.remove_prefix(searched);
  return meant_text(written);
}

std::optional<std::string_view> Scanner::raw(const Tag& tag) {
  const std::string end_tag = fmt::format("</{}>", tag.name);
  const auto end = rest_.find(end_tag);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view content = rest_.substr(0, end);
  rest_.remove_prefix(end + end_tag.size());
  return content;
}

Result<Element> Scanner::element(const Tag& tag) {
  const std::string_view window = rest_.substr(0, kLargestElement);
  Scanner inside{window};
  std::vector<Element> open{{.name = std::string{tag.name}}};
  while (const auto found = inside.next()) {
    // BOINC lets its two names for a file's record close each other.
    const bool closes_file = open.size() == 1 && tag.name == "file_info" && found->closes("file");
    const auto is_closed = [&](const Element& one) { return one.name == found->name; };
    if (auto text = inside.value(*found)) {
      open.back().children.push_back({.name = std::string{found->name}, .text = std::move(*text)});
    } else if (found->kind == Tag::Kind::kStart) {
      // To BOINC any tag with a slash in it is empty, so <a href="http://..."> needs no end.
      if (found->attributes.find('/') != std::string_view::npos) continue;
      if (open.size() == kMostOpenTags) return fail("elements are nested more than {} deep", kMostOpenTags);
      open.push_back({.name = std::string{found->name}});
    } else if (const auto inner = std::find_if(open.rbegin(), open.rend() - 1, is_closed);
               inner != open.rend() - 1) {
      open.erase(inner.base(), open.end());  // Such as a <br> in a value.
      open[open.size() - 2].children.push_back(std::move(open.back()));
      open.pop_back();
    } else if (found->name == tag.name || closes_file) {
      rest_.remove_prefix(window.size() - inside.rest_.size());
      if (open.size() > 1) return fail("<{}> is never closed", open.back().name);
      return std::move(open.front());
    }
  }
  return fail("it is never closed, or is larger than {} MiB", kLargestElement >> 20);
}

}  // namespace stoker::xml
