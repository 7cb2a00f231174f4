#include "client/cli/retry.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/project_record.h"
#include "client/cli/report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

struct RetryFlags : ReportFlags {
  std::vector<std::string> names;
};

/// Keeps those that the names stand for. A file's name goes before a project's.
Result<> choose_transfers(rpc::Caller& daemon, const std::vector<std::string>& names,
                          std::vector<xml::Element>& files) {
  std::vector<std::string> urls;
  for (const std::string& name : names) {
    if (std::ranges::any_of(files, [&](const xml::Element& file) { return file.text_of("name") == name; }))
      continue;
    const auto project = find_project_record(daemon, name);
    if (!project) return fail("no transfer or project is called \"{}\"; `stoker transfers` lists them", name);
    urls.push_back(project->text_of("master_url"));
  }
  std::erase_if(files, [&](const xml::Element& file) {
    const bool named = names.empty() || std::ranges::count(names, file.text_of("name")) > 0 ||
                       std::ranges::count(urls, file.text_of("project_url")) > 0;
    return !named || file.find("file_xfer") != nullptr;
  });
  return {};
}

Result<int> retry_transfers(rpc::Caller& daemon, const RetryFlags& flags) {
  auto listed = fetch_report(daemon, "<get_file_transfers/>");
  STOKER_TRY(listed);
  STOKER_TRY(choose_transfers(daemon, flags.names, listed->children));
  xml::Element report;
  for (const xml::Element& file : listed->children) {
    xml::Writer request{"retry_file_transfer"};
    request.add("project_url", file.text_of("project_url")).add("filename", file.text_of("name"));
    const auto retried = daemon.call(request.finish());
    // Retrying one frees its project's others, which may be over by now.
    if (!retried && retried.error().message != "No such transfer waiting") return fail(retried.error());
    report.children.push_back({"retried", file.text_of("name")});
  }
  const auto status = fetch_report(daemon, "<get_cc_status/>");
  const std::size_t count = report.children.size();
  if (count > 0 && status && status->integer_of("network_suspend_reason") > 0)
    fmt::print(stderr,
               "note: nothing moves while the network is suspended; `stoker status` says why it is\n");
  print_now(flags.json   ? report_json(ReportKind::kRetried, report)
            : count == 0 ? "No transfer is waiting.\n"
                         : fmt::format("Retrying {} now. `stoker transfers` shows how that goes.\n",
                                       count_of(count, "transfer")));
  return 0;
}

}  // namespace

Command retry_command() {
  const auto flags = std::make_shared<RetryFlags>();
  return {.name = "retry",
          .help = "Try waiting downloads and uploads again now",
          .options =
              flags->options({{"NAME", &flags->names, "A file, or a project's URL or name (default: all)"}}),
          .run =
              [flags] {
                return flags->connect().and_then(
                    [&](rpc::Caller daemon) { return retry_transfers(daemon, *flags); });
              },
          .footer = "`stoker batch retry` is for a batch's failed tasks.",
          .aliases = {"retry-transfers"}};
}

}  // namespace stoker::client
