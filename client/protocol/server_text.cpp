#include "client/protocol/server_text.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "base/xml/scanner.h"

namespace stoker::client::protocol {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kCdata = "<![CDATA[";

// Each one costs a search to the end of the text.
constexpr int kMostUnclosedTags = 100;

// A limit on bytes is not enough: four of them make an element, which takes a few hundred in memory.
constexpr std::ptrdiff_t kMostTags = 4'000'000;
constexpr std::size_t kMostPieces = 250'000;
constexpr Bytes kLargestPiece = mib(1);

/// `text` starts with `<`.
std::string_view tag_name(std::string_view text) {
  const auto in_name = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= ':') || c == '_' ||
           c == '-' || c == '.';
  };
  return {text.begin() + 1, std::find_if_not(text.begin() + 1, text.end(), in_name)};
}

/// The length of `text` up to and including the first `mark`, or all of it.
std::size_t length_through(std::string_view text, std::string_view mark) {
  const auto found = text.find(mark);
  return found == kNowhere ? text.size() : found + mark.size();
}

/// `text` starts with `&`. BOINC knows the named entities, and decimal references that stand for one byte.
bool starts_known_reference(std::string_view text) {
  const std::string_view name = text.substr(1, text.substr(0, 7).find(';'));
  if (text.substr(0, 7).find(';') == kNowhere) return false;
  if (name == "amp;" || name == "lt;" || name == "gt;" || name == "quot;" || name == "apos;") return true;
  if (!name.starts_with('#') || name.find_first_not_of("0123456789", 1) != name.size() - 1) return false;
  const auto code = parse_integer(name.substr(1, name.size() - 2)).value_or(0);
  return code == '\t' || code == '\n' || code == '\r' || (code >= ' ' && code < 256);
}

std::string repair(std::string_view text) {
  std::string repaired = R"(<?xml version="1.0" encoding="ISO-8859-1"?>)";
  std::string free_text_end;
  while (!text.empty()) {
    const auto* mark = std::ranges::find_if(text, [](char c) { return c == '<' || c == '&' || c == ']'; });
    std::size_t length = std::max<std::size_t>(1, mark - text.begin());
    std::string_view replacement;
    if (text.starts_with(kCdata)) {
      length = length_through(text, "]]>");
    } else if (text.front() == ']') {
      replacement = "&#93;";  // "]]>" is not allowed in text.
    } else if (text.front() == '&') {
      if (!starts_known_reference(text)) replacement = "&amp;";
    } else if (text.front() == '<' && !free_text_end.empty()) {
      if (text.starts_with(free_text_end)) free_text_end.clear();
      if (!free_text_end.empty()) replacement = "&lt;";
    } else if (text.front() == '<' && xml::holds_free_text(tag_name(text))) {
      length = length_through(text, ">");
      if (text[length - 2] != '/') free_text_end = fmt::format("</{}>", tag_name(text));
    }
    repaired += replacement.empty() ? text.substr(0, length) : replacement;
    text.remove_prefix(length);
  }
  std::erase_if(repaired, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; });
  return repaired;
}

/// Undoes the parser's turning of each byte above 127 into two.
void restore_bytes(xml::Element& element) {
  std::string& text = element.text;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    text[kept++] = static_cast<char>(byte < 0x80 ? byte : (byte << 6) | (text[++at] & 0x3f));
  }
  text.resize(kept);
  for (xml::Element& child : element.children) restore_bytes(child);
}

}  // namespace

Result<std::vector<Piece>> cut_into_pieces(std::string_view text) {
  std::vector<Piece> pieces;
  int unclosed = 0;
  for (auto start = text.find('<'); start != kNowhere; start = text.find('<')) {
    text.remove_prefix(start);
    const std::string_view name = tag_name(text);
    std::size_t length = text.starts_with("<!--") ? length_through(text, "-->") : 1;
    if (!name.empty()) {
      const std::string_view tag = text.substr(0, length_through(text, ">"));
      const std::string end_tag = tag.ends_with("/>") ? "" : fmt::format("</{}>", name);
      const auto end = text.find(end_tag, tag.size());
      if (end != kNowhere) {
        if (pieces.size() == kMostPieces) return fail("it has more than {} parts", kMostPieces);
        length = end + end_tag.size();
        pieces.push_back({name, tag.substr(name.size() + 1), text.substr(tag.size(), end - tag.size()),
                          text.substr(0, length)});
      } else if (++unclosed > kMostUnclosedTags) {
        return fail("it has more than {} tags that are never closed", kMostUnclosedTags);
      }
    }
    text.remove_prefix(length);
  }
  return pieces;
}

Result<std::vector<Piece>> pieces_inside(std::string_view text, std::string_view root) {
  const auto start = text.find(fmt::format("<{}>", root));
  if (start == kNowhere) return fail("it has no <{}>", root);
  const auto end = text.rfind(fmt::format("</{}>", root));
  if (end == kNowhere || end < start) return fail("it is cut off before </{}>", root);
  const auto inside = start + root.size() + 2;
  text = text.substr(inside, end - inside);
  if (std::ranges::count(text, '<') > kMostTags) return fail("it has more than {} tags", kMostTags);
  auto pieces = cut_into_pieces(text);
  STOKER_TRY(pieces);
  if (std::ranges::any_of(*pieces,
                          [](const Piece& own) { return std::ssize(own.whole) > kLargestPiece.count; })) {
    return fail("one of its parts is larger than {}", to_string(kLargestPiece));
  }
  return pieces;
}

Result<xml::Element> parse_piece(std::string_view whole) {
  auto element = xml::parse(repair(whole), "");
  if (!element) return fail("{}", element.error().problem);
  restore_bytes(*element);
  return std::move(*element);
}

xml::Element parse_pieces(const std::vector<Piece>& pieces) {
  xml::Element parent;
  for (const Piece& piece : pieces) {
    if (auto child = parse_piece(piece.whole)) parent.children.push_back(std::move(*child));
  }
  return parent;
}

}  // namespace stoker::client::protocol
