// Both repairs, and the strict parser behind them.
#include <algorithm>

#include "base/text.h"
#include "base/xml/repair.h"
#include "base/xml/writer.h"
#include "client/protocol/server_text.h"
#include "tests/fuzz/targets/targets.h"

namespace stoker::fuzz {
namespace {

std::string without_controls(std::string_view bytes) {
  std::string text{bytes};
  std::erase_if(text, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; });
  return text;
}

std::size_t text_size(const xml::Element& element) {
  std::size_t size = element.text.size();
  for (const xml::Element& child : element.children) size += text_size(child);
  return size;
}

void check_ampersands(std::string_view bytes) {
  const std::string repaired = xml::escape_bare_ampersands(bytes);
  promise(xml::escape_bare_ampersands(repaired) == repaired, "a second repair changes nothing");
  promise(replace_all(repaired, "&amp;", "&") == replace_all(bytes, "&amp;", "&"),
          "the repair touches only ampersands");
}

void check_strict_parse(std::string_view bytes) {
  const auto root = xml::parse(bytes, "file");
  if (root) {
    // A byte of another encoding takes up to three in UTF-8.
    promise(text_size(*root) <= 3 * bytes.size(), "nothing expands");
  } else {
    promise(root.error().where.file == "file" && !root.error().problem.empty() && !root.error().mend.empty(),
            "a refusal names the file, the problem and the mend");
  }
}

void check_pieces(std::string_view bytes) {
  const char* last_end = bytes.begin();
  for (const auto& piece :
       client::protocol::cut_into_pieces(bytes).value_or(std::vector<client::protocol::Piece>{})) {
    promise(piece.whole.begin() >= last_end && piece.whole.end() <= bytes.end(), "pieces do not overlap");
    last_end = piece.whole.end();
    if (const auto element = client::protocol::parse_piece(piece.whole)) {
      promise(text_size(*element) <= piece.whole.size(), "a server's text never grows");
    }
  }
}

void check_text_survives(std::string_view bytes) {
  const auto read_back = [](const std::string& name, const std::string& content) {
    const auto element = client::protocol::parse_piece("<" + name + ">" + content + "</" + name + ">");
    promise(element && element->children.empty(), "text stays text");
    return element->text;
  };
  std::string text = without_controls(bytes);
  promise(read_back("name", xml::escape(bytes)) == trim(text), "what the writer escapes comes back");
  std::erase_if(text, [](char c) { return c == ';' || c == '\r'; });
  if (holds(text, "</message>") || holds(text, "<![CDATA[")) return;
  promise(read_back("message", text) == trim(text), "free text with bare & and < comes back");
}

}  // namespace

void check_xml(std::string_view bytes) {
  check_ampersands(bytes);
  check_strict_parse(bytes);
  check_pieces(bytes);
  check_text_survives(bytes);
}

}  // namespace stoker::fuzz
