// Each reads an operation's arguments, and returns the question for the worker. docs/history.md has the
// replies.
#pragma once

#include "base/xml/element.h"
#include "client/history/file/history_file.h"

namespace stoker::client::history {

[[nodiscard]] Result<Question> ask_for_tasks(const xml::Element& arguments, Time now);
[[nodiscard]] Result<Question> ask_for_task(const xml::Element& arguments, Time now);
[[nodiscard]] Result<Question> ask_for_stats(const xml::Element& arguments, Time now);
[[nodiscard]] Result<Question> ask_for_timeline(const xml::Element& arguments, Time now);

}  // namespace stoker::client::history
