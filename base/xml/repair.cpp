#include "base/xml/repair.h"

#include <algorithm>
#include <array>

namespace stoker::xml {
namespace {

/// `rest` is what follows an ampersand.
bool continues_reference(std::string_view rest) {
  constexpr std::array<std::string_view, 5> kNamed{"amp;", "lt;", "gt;", "quot;", "apos;"};
  if (std::ranges::any_of(kNamed, [&](std::string_view name) { return rest.starts_with(name); })) return true;
  if (!rest.starts_with('#')) return false;
  const bool hex = rest.starts_with("#x");
  rest.remove_prefix(hex ? 2 : 1);
  const auto end = rest.find_first_not_of(hex ? "0123456789abcdefABCDEF" : "0123456789");
  return end != 0 && end != std::string_view::npos && rest[end] == ';';
}

}  // namespace

std::string escape_bare_ampersands(std::string_view bytes) {
  // Bytes cannot be inserted into UTF-16; there, the parser reports a bare ampersand with its line.
  if (bytes.find('\0') != std::string_view::npos) return std::string{bytes};
  std::string repaired;
  repaired.reserve(bytes.size());
  while (!bytes.empty()) {
    std::size_t length = 1;
    if (bytes.starts_with("<![CDATA[")) length = std::min(bytes.find("]]>"), bytes.size());
    const bool bare = bytes.front() == '&' && !continues_reference(bytes.substr(1));
    repaired += bare ? "&amp;" : bytes.substr(0, length);
    bytes.remove_prefix(length);
  }
  return repaired;
}

}  // namespace stoker::xml
