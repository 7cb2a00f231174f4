#include "client/cli/submit.h"

#include "base/text.h"
#include "client/cli/batch_options.h"
#include "client/rpc/caller.h"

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
  for (const Path& path : paths) {
    Path real = std::filesystem::weakly_canonical(path, error);
    while (real.has_relative_path() && !path_exists(real)) real = real.parent_path();
    if (real.empty() || same(real, process / "root" / real.relative_path())) continue;
    return fail("the daemon's sandbox hides {}; keep the batch below /srv, or use `stoker run`",
                path.native());
  }
  return {};
}

Result<int> submit_batch(const BatchOptions& options, const std::string& dir) {
  const auto request = options.request();
  STOKER_TRY(request);
  const auto reply = rpc::Caller::connect(rpc::find_data_dir(dir)).and_then([&](rpc::Caller daemon) {
    return check_daemon_sees(*request, daemon.daemon_pid()).and_then([&] {
      return daemon.call(to_xml(*request));
    });
  });
  STOKER_TRY(reply);
  const auto count = [&](std::string_view name) {
    const xml::Element* counts = reply->find("stoker_submitted");
    return static_cast<std::size_t>(counts == nullptr ? 0 : counts->integer_of(name).value_or(0));
  };
  Admitted admitted{count("queued"), count("done"), count("done_by_other_build")};
  if (const xml::Element* submitted = reply->find("stoker_submitted")) {
    for (const xml::Element* note : submitted->find_all("note")) admitted.notes.push_back(note->text);
  }
  print_batch_notes(*request, admitted);
  if (options.json) {
    fmt::print("{{\"queued\": {}, \"skipped\": {}}}\n", admitted.queued, admitted.done);
  } else {
    fmt::print("Queued {}{}. The results go to {}\n", count_of(admitted.queued, "task"),
               admitted.done > 0 ? fmt::format(", and skipped {} as already done", admitted.done) : "",
               request->out.native());
  }
  return 0;
}

}  // namespace

Command submit_command() {
  const auto options = std::make_shared<BatchOptions>();
  const auto dir = std::make_shared<std::string>();
  Command command = options->command("submit", "Hand the daemon a batch, as `stoker run` takes it");
  command.options.push_back({"--dir", dir.get(), rpc::kDirHelp, "PATH"});
  command.run = [options, dir] { return submit_batch(*options, *dir); };
  return command;
}

}  // namespace stoker::client
