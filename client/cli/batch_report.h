// Asking the daemon about a named batch, and putting its answer into words.
#pragma once

#include "base/xml/writer.h"
#include "client/cli/report.h"

namespace stoker::client {

struct BatchFlags : ReportFlags {
  std::string name;  ///< Or, if it has a slash, the batch's folder of results.

  /// `own`, after the name.
  [[nodiscard]] std::vector<Option> options_with_name(std::vector<Option> own = {});
  /// The beginning of an operation on this batch.
  [[nodiscard]] xml::Writer request(std::string_view operation) const;
};

/// "runs: 12 of 40 done, 1 failed, 2 running, 25 waiting; 5 min left"
[[nodiscard]] std::string batch_line(const xml::Element& batch);
/// That line, the running tasks and the failures.
[[nodiscard]] std::string batch_text(const xml::Element& batch);
[[nodiscard]] std::string batch_table(const xml::Element& report);

}  // namespace stoker::client
