#include "client/cli/project_options.h"

#include <algorithm>
#include <cstdlib>

#include "base/files.h"
#include "base/text.h"
#include "client/cli/prompt.h"

namespace stoker::client {
namespace {

constexpr const char* kKeyVariable = "STOKER_ACCOUNT_KEY";

/// The file may be a client's `account_*.xml`. The error repeats nothing of it.
Result<std::string> key_in(std::string_view text, std::string_view source) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::string_view key = between(text, "<authenticator>", "</authenticator>").value_or(trim(text));
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!key.empty() && std::ranges::all_of(key, is_part)) return std::string{key};
  return fail("{} is no account key; that is one word, from the project's page \"Account keys\"", source);
}

}  // namespace

void ProjectOptions::add_to(Command& command) {
  command.options.insert(
      command.options.end(),
      {{"--project", &url, "Have this BOINC project's hosts do the tasks; see `stoker pack`", "URL"},
       {"--app", &app, "The project's app (default: the program's name)", "NAME"},
       {"--key-file", &key_file,
        "Holds your account key there (default: $STOKER_ACCOUNT_KEY, else asked for)", "FILE"},
       {"--detach", &detach, "Send the tasks, collect those that have ended, and return"},
       {"--cancel", &cancel, "Collect the tasks that have ended, and call off the rest"}});
}

Result<> ProjectOptions::check() const {
  if (detach && cancel) return fail("give --detach or --cancel, not both");
  if (!url.empty() || (app.empty() && key_file.empty() && !detach && !cancel)) return {};
  return fail("--app, --key-file, --detach and --cancel are for a batch on a server; add --project URL");
}

Result<std::string> ProjectOptions::account_key() const {
  if (!key_file.empty() && key_file != "-") {
    // What was typed may be the key itself.
    if (!path_exists(key_file)) return fail("--key-file names no file; it takes a file that holds the key");
    return read_file(key_file).and_then(
        [&](const std::string& text) { return key_in(text, "what " + key_file + " holds"); });
  }
  const char* variable = std::getenv(kKeyVariable);
  if (key_file.empty() && variable != nullptr && *variable != '\0')
    return key_in(variable, fmt::format("${}", kKeyVariable));
  if (key_file.empty() && ::isatty(STDIN_FILENO) == 0)
    return fail("--project needs your account key; give --key-file FILE, or set {}", kKeyVariable);
  return key_in(ask_user("Account key", true), "that");
}

}  // namespace stoker::client
