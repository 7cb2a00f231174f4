#include "client/cli/submit.h"

#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "base/text.h"
#include "client/cli/batch_options.h"
#include "client/cli/callers_cards.h"
#include "client/cli/report.h"

namespace stoker::client {
namespace {

/// The service has a /tmp of its own and no /home. It would miss files that the user can see, and write
/// results where nobody finds them.
Result<> check_daemon_sees(const BatchRequest& request, pid_t daemon) {
  std::error_code error;
  const auto same = [&](const Path& a, const Path& b) { return std::filesystem::equivalent(a, b, error); };
  const Path process = fmt::format("/proc/{}", daemon);
  // Nothing can be told about another user's daemon, or one in a container.
  if (same(process / "ns/mnt", "/proc/self/ns/mnt") || !same(process / "root", "/")) return {};

  std::vector<Path> paths{request.program, request.out, request.classes_file};
  paths.insert(paths.end(), request.inputs.begin(), request.inputs.end());
  if (request.sweep) paths.push_back(request.sweep->folder);
  for (const Path& path : paths) {
    Path real = std::filesystem::weakly_canonical(path, error);
    while (real.has_relative_path() && !path_exists(real)) real = real.parent_path();
    if (real.empty() || same(real, process / "root" / real.relative_path())) continue;
    return fail("the daemon's sandbox hides {}; keep the batch below /srv, or use `stoker run`",
                path.native());
  }
  return {};
}

Variables callers_environment() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t at = text.find('='); at != std::string_view::npos)
      variables.emplace(text.substr(0, at), text.substr(at + 1));
  }
  return variables;
}

}  // namespace

Result<int> submit_to_daemon(BatchRequest request, const std::string& dir, bool json) {
  auto daemon = rpc::Caller::connect(rpc::find_data_dir(dir));
  STOKER_TRY(daemon);
  STOKER_TRY(check_daemon_sees(request, daemon->daemon_pid()));
  STOKER_TRY(keep_to_callers_cards(request));
  if (request.sweep) request.sweep->environment = callers_environment();
  const auto reply = fetch_report(*daemon, to_xml(request));
  STOKER_TRY(reply);
  const auto count = [&](std::string_view name) {
    return static_cast<std::size_t>(reply->integer_of(name).value_or(0));
  };
  Admitted admitted{count("queued"), count("done"), count("done_by_other_build")};
  for (const xml::Element* note : reply->find_all("note")) admitted.notes.push_back(note->text);
  print_batch_notes(request, admitted);
  const std::string name = reply->text_of("name");
  if (json) {
    fmt::print("{{\"queued\": {}, \"skipped\": {}, \"name\": {}}}\n", admitted.queued, admitted.done,
               nlohmann::json(name).dump());
  } else {
    fmt::print("Queued {}{}{}. The results go to {}\n", count_of(admitted.queued, "task"),
               name.empty() ? "" : " as the batch " + name,
               admitted.done > 0 ? fmt::format(", and skipped {} as already done", admitted.done) : "",
               one_line(request.out.native()));
  }
  return 0;
}

Command submit_command() {
  struct SubmitOptions : BatchOptions {
    std::string dir;
    std::string name;
  };
  const auto options = std::make_shared<SubmitOptions>();
  Command command = options->command("submit", "Hand the daemon a batch, as `stoker run` takes it");
  command.options.push_back({"--name", &options->name, "For `stoker batch` (default: that of DIR)", "NAME"});
  command.options.push_back({"--dir", &options->dir, rpc::kDirHelp, "PATH"});
  command.run = [options] {
    return options->request().and_then([&](BatchRequest request) {
      request.name = options->name;
      return submit_to_daemon(std::move(request), options->dir, options->json);
    });
  };
  return command;
}

}  // namespace stoker::client
