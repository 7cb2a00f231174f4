#include "client/cli/daemon_flags.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "client/cli/prompt.h"

namespace stoker::client {
namespace {

bool is_flag(std::string_view word, std::string_view name) { return word.substr(0, word.find('=')) == name; }

Result<rpc::RemoteHost> resolve_host(const DaemonFlags& flags) {
  auto host = rpc::parse_host(flags.host);
  STOKER_TRY(host);
  const auto password = rpc::find_password(*host, flags.password_file);
  STOKER_TRY(password);
  host->password = *password;
  if (!host->password && ::isatty(STDIN_FILENO) != 0 && ::isatty(STDERR_FILENO) != 0) {
    const std::string typed{
        trim(ask_user(fmt::format("Password of {} (its {})", to_string(*host), rpc::kPasswordName), true))};
    if (!typed.empty()) host->password = typed;
  }
  return host;
}

}  // namespace

std::vector<Option> DaemonFlags::options(std::vector<Option> own) {
  own.push_back({"--dir", &dir, rpc::kDirHelp, "PATH"});
  own.push_back({"--host", &host, "The daemon on this other host instead", "HOST[:PORT]"});
  own.push_back({"--password-file", &password_file,
                 "Holds that host's password (default: $STOKER_RPC_PASSWORD, else "
                 "~/.config/stoker/passwords/HOST, else you are asked)",
                 "FILE"});
  return own;
}

Result<rpc::Caller> DaemonFlags::connect(std::optional<Seconds> patience) const {
  if (!is_remote()) {
    if (!password_file.empty()) return fail("--password-file is for another host; name it with --host");
    return rpc::Caller::connect(rpc::find_data_dir(dir), patience.value_or(Seconds{1}));
  }
  if (!dir.empty()) return fail("give --dir or --host, not both");
  if (!resolved)
    STOKER_TRY(resolve_host(*this).map([&](rpc::RemoteHost found) { resolved = std::move(found); }));
  return rpc::Caller::connect(*resolved, patience.value_or(Seconds{}));
}

Result<std::vector<std::string>> place_host_flags(const Command& program,
                                                  std::vector<std::string> arguments) {
  auto names = arguments.begin();
  while (names != arguments.end() &&
         (is_flag(*names, "--host") || is_flag(*names, "--dir") || is_flag(*names, "--password-file")))
    names += names->find('=') == std::string::npos && names + 1 != arguments.end() ? 2 : 1;
  const Command* chosen = &program;
  auto rest = names;
  while (rest != arguments.end() && chosen->subcommand(*rest) != nullptr)
    chosen = chosen->subcommand(*rest++);
  const std::string typed = join({names, rest}, " ");
  std::rotate(arguments.begin(), names, rest);
  if (!chosen->run) {  // What is wrong with the command's name goes first.
    if (rest != arguments.end()) arguments.erase(arguments.begin() + (rest - names), rest);
    return arguments;
  }

  const auto end = std::ranges::find(arguments, "--");
  const auto flag =
      std::find_if(arguments.begin(), end, [](const std::string& word) { return is_flag(word, "--host"); });
  if (flag == end) return arguments;
  if (std::ranges::count(chosen->options, "--host", &Option::name) == 0) {
    return fail(
        "`stoker {0}` works with this machine's own files or cards, so it has no --host; run it on the other "
        "machine, as in `ssh HOST stoker {0}`",
        typed);
  }
  if (*flag == "--host=" || (*flag == "--host" && (flag + 1 == end || flag[1].empty())))
    return fail("--host lacks the host's name");
  return arguments;
}

}  // namespace stoker::client
