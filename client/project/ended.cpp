#include "client/project/ended.h"

#include "base/text.h"
#include "client/project/catalog.h"

namespace stoker::client::remote {
namespace {

/// A report spells each byte above 127 as "&#NNN;".
std::string with_own_bytes(std::string_view report) {
  std::string text;
  while (!report.empty()) {
    const bool spelt = report.size() > 5 && report.starts_with("&#") && report[5] == ';';
    const std::int64_t byte = spelt ? parse_integer(report.substr(2, 3)).value_or(0) : 0;
    const bool high = byte > 127 && byte < 256;
    text += high ? static_cast<char>(byte) : report.front();
    report.remove_prefix(high ? 6 : 1);
  }
  return replace_all(text, "]]&gt;", "]]>");
}

/// The report has trouble with a file as XML, which people need not see.
std::string message_for_people(std::string_view report) {
  const std::string_view head = report.substr(0, report.find("<stderr_txt>"));
  const std::string_view message = between(head, "<message>", "</message>").value_or("");
  const auto file = between(message, "<file_name>", "</file_name>");
  if (!file) return std::string{message};
  return fmt::format("file {}: error {}", *file,
                     between(message, "<error_code>", "</error_code>").value_or(""));
}

std::string_view app_text_in(std::string_view report) {
  constexpr std::string_view kOpening = "<stderr_txt>\n";
  const std::size_t begin = report.find(kOpening);
  const std::size_t end = report.rfind("\n</stderr_txt>");
  if (begin == std::string_view::npos || end == std::string_view::npos) return {};
  return report.substr(0, end).substr(std::min(begin + kOpening.size(), end));
}

}  // namespace

void tell_history(const ProjectContext& project, const ProjectTask& task) {
  using enum protocol::TaskState;
  if (!project.engine.on_task_ended) return;
  const protocol::Ending& ending = *task.ending;
  EndedTask ended{{project.name(), project.account.master_url, task.workunit.app_name, "", task.order.name},
                  {.exit_status = ending.exit_status,
                   .run_time = ending.run_time,
                   .cpu_time = ending.cpu_time,
                   .peak_memory = ending.peak_memory}};
  if (ending.state == kUploaded) {
    const double fpops = task.workunit.fpops_estimate;
    const double flops = task.version != nullptr ? task.version->info.flops : 0;
    ended.job = {project.folder_name, fpops, Seconds{flops > 0 ? fpops / flops : 0}};
  } else {
    ended.outcome.kind = ending.state == kAborted ? Outcome::Kind::kAborted : Outcome::Kind::kFailed;
    ended.outcome.message = with_own_bytes(message_for_people(ending.stderr_out));
    ended.stderr_text = with_own_bytes(app_text_in(ending.stderr_out));
  }
  if (ending.state == kUploadFailed) ended.succeeded_at = task.completed;
  project.engine.on_task_ended(std::move(ended));
}

}  // namespace stoker::client::remote
