#include "base/xml/percent.h"

#include <libxml/uri.h>

namespace stoker::xml {
namespace {

std::string take_string(void* owned) {
  std::string text = owned == nullptr ? "" : static_cast<const char*>(owned);
  xmlFree(owned);
  return text;
}

}  // namespace

std::string percent_encode(const std::string& bytes) {
  return take_string(xmlURIEscapeStr(reinterpret_cast<const xmlChar*>(bytes.c_str()),
                                     reinterpret_cast<const xmlChar*>("/")));
}

std::string percent_decode(const std::string& text) {
  return take_string(xmlURIUnescapeString(text.c_str(), 0, nullptr));
}

}  // namespace stoker::xml
