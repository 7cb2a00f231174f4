#pragma once

#include "client/cli/report.h"

namespace stoker::client {

/// The daemon's `stoker_status` report, for people.
[[nodiscard]] std::string status_text(const xml::Element& status, const Palette& paint);

}  // namespace stoker::client
