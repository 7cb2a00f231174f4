#include "base/xml/characters.h"

#include <libxml/chvalid.h>
#include <libxml/xmlstring.h>

#include <algorithm>

namespace stoker::xml {

std::string with_valid_characters(std::string_view bytes) {
  constexpr int kLeastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};  // libxml2 decodes overlong forms too.
  const auto is_plain = [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; };
  std::string text;
  text.reserve(bytes.size());
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if_not(bytes, is_plain) - bytes.begin());
    text += bytes.substr(0, plain);
    bytes.remove_prefix(plain);
    if (bytes.empty()) return text;
    int length = static_cast<int>(std::min<std::size_t>(bytes.size(), 4));
    const int code = xmlGetUTF8Char(reinterpret_cast<const xmlChar*>(bytes.data()), &length);
    const bool valid = (bytes.front() & 0xc0) != 0x80 && code >= kLeastOfLength[length] && xmlIsCharQ(code);
    text += valid ? bytes.substr(0, static_cast<std::size_t>(length)) : "\uFFFD";
    bytes.remove_prefix(valid ? static_cast<std::size_t>(length) : 1);
  }
}

}  // namespace stoker::xml
