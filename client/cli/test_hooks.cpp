#include "client/cli/test_hooks.h"

#include "client/cli/report.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

int print_hook_outcomes(const xml::Element& report, bool json) {
  std::string text;
  bool failed = false;
  for (const xml::Element& hook : report.children) {
    const std::string failure = hook.text_of("failure");
    text += fmt::format("{}: {}\n", hook.text_of("command"), failure.empty() ? "ran" : "failed: " + failure);
    failed = failed || !failure.empty();
  }
  print_now(json ? report_json(ReportKind::kHooks, report) : text);
  return failed ? 1 : 0;
}

}  // namespace

Command test_hooks_command() {
  const auto flags = std::make_shared<ReportFlags>();
  return {.name = "test-hooks",
          .help = "Have the daemon run each <hook> of stoker.xml once",
          .options = flags->options(),
          .run =
              [flags] {
                return flags->ask("<stoker_test_hooks/>").map([&](const xml::Element& report) {
                  return print_hook_outcomes(report, flags->json);
                });
              },
          .footer = "STOKER_EVENT is then `test`. The exit status is 1 if a hook fails."};
}

}  // namespace stoker::client
