// A local task's command line. No shell reads it, so whatever is filled in stays one argument.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "client/batch/request.h"
#include "client/runner/job.h"

namespace stoker::client {

/// Names, without their braces, and what they stand for. Of two with one name, the first counts.
using Placeholders = std::vector<std::pair<std::string, std::string>>;

/// Whether a sweep would take `{word}` for a name that somebody meant.
[[nodiscard]] bool is_identifier(std::string_view word);

/// One pass, so that a file called "{device}" keeps its name. Other braces are the program's own. In a sweep,
/// so are those of `${NAME}`, and `{{NAME}}` gives `{NAME}`.
[[nodiscard]] std::string fill_in(std::string_view text, const Placeholders& values, bool sweep);

/// What stands in braces in a sweep's `text`, and would be filled in if it were a name.
[[nodiscard]] std::vector<std::string_view> names_in(std::string_view text);

/// The texts in which placeholders are filled in: the arguments, and the values of `--env`.
[[nodiscard]] std::vector<std::string> templates_of(const BatchRequest& request);
[[nodiscard]] bool uses_placeholder(const BatchRequest& request, std::string_view name);

/// Whether it uses `{device}`, `{pci}` or `{uuid}`, which take the place of `--device`.
[[nodiscard]] bool names_cards(const BatchRequest& request);

/// Those three.
[[nodiscard]] Placeholders card_placeholders(const Assignment& assignment);

}  // namespace stoker::client
