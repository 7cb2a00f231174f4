#include "client/web/reply.h"

#include "base/xml/characters.h"

namespace stoker::client::web {

void copy_element(xml::Writer& out, std::string_view name, const xml::Element& element) {
  if (element.children.empty()) {
    out.add(name, element.text);
    return;
  }
  out.open(name);
  for (const xml::Element& child : element.children) copy_element(out, child.name, child);
  out.close();
}

Response refusal(Status status, std::string_view text) {
  return {.status = status,
          .body = xml::Writer{}.add("error", xml::with_valid_characters(std::string{text})).finish()};
}

Response reply_of(const Result<std::string>& body) {
  return body ? Response{.body = *body} : refusal(Status::kBadGateway, body.error().message);
}

}  // namespace stoker::client::web
