// What the commands that ask the daemon for a report share.
#pragma once

#include "base/units.h"
#include "base/xml/element.h"
#include "client/cli/daemon_flags.h"

namespace stoker::client {

struct ReportFlags : DaemonFlags {
  bool json = false;

  /// `own`, then those that choose the daemon, and `--json`.
  [[nodiscard]] std::vector<Option> options(std::vector<Option> own = {});
  /// Connects for one operation.
  [[nodiscard]] Result<xml::Element> ask(std::string_view operation) const;
};

/// The one element of the reply. Control characters in it are blanked, since servers name most things.
[[nodiscard]] Result<xml::Element> fetch_report(rpc::Caller& daemon, std::string_view operation);

/// False once the reader, such as `head`, has gone.
bool print_now(std::string_view text);

/// "2026-01-31 14:05", or nothing if the record lacks the field. Likewise a span, and a size.
[[nodiscard]] std::string time_in(const xml::Element& record, std::string_view field);
[[nodiscard]] std::string span_in(const xml::Element& record, std::string_view field);
[[nodiscard]] std::string size_in(const xml::Element& record, std::string_view field);

/// The first row is the heading. Columns that are empty below it are left out.
[[nodiscard]] std::string headed_table(std::vector<std::vector<std::string>> rows, std::string_view if_empty);

/// BOINC's words for a task's state, where they are not those of the JSON: "ready to report" for "done".
[[nodiscard]] std::string state_in_words(std::string_view state);
/// "2 running, 40 waiting", or "no tasks".
[[nodiscard]] std::string task_counts_in(const xml::Element& project);
/// "suspended, no new tasks", or "active".
[[nodiscard]] std::string state_in(const xml::Element& project);

/// Colour for standard output, if that is a terminal and NO_COLOR is not set.
class Palette {
 public:
  enum class Tone { kBold = 1, kFaint = 2, kGood = 32, kNotable = 33 };

  Palette();
  [[nodiscard]] std::string operator()(Tone tone, std::string_view text) const;

 private:
  bool on_ = false;
};

/// Whether standard output is a terminal that can move its cursor.
[[nodiscard]] bool has_screen();

}  // namespace stoker::client
