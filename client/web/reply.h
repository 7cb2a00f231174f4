// What the page is sent: XML with the elements of the daemon's reports. JSON was turned down, since the
// server would need every report's types, which the page states anyway.
#pragma once

#include "base/xml/element.h"
#include "base/xml/writer.h"
#include "client/web/http/message.h"

namespace stoker::client::web {

/// Writes `element` under another `name`, and without any attributes.
void copy_element(xml::Writer& out, std::string_view name, const xml::Element& element);

[[nodiscard]] Response refusal(Status status, std::string_view text);

/// An error is the daemon's, or that of the way to it.
[[nodiscard]] Response reply_of(const Result<std::string>& body);

}  // namespace stoker::client::web
