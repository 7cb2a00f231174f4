#include "client/web/options/web_flags.h"

namespace stoker::client::web {

Command WebFlags::command() {
  return {
      .name = "web",
      .help = "Serve a page that shows and steers this host and others",
      .options =
          {{"--dir", &dirs, "A daemon on this machine, by its data directory. May be repeated", "[NAME=]PATH",
            false, 1},
           {"--host", &hosts, "A daemon on another machine. May be repeated", "[NAME=]HOST[:PORT]", false, 1},
           {"--listen", &listen, "The address to serve at (default: 127.0.0.1)", "ADDRESS"},
           {"--port", &port, "The port to serve at, or 0 for any that is free (default: 31480)", "N"},
           {"--login-file", &login_file,
            "Holds the page's password, and is made if missing (default: ~/.config/stoker/web_password)",
            "FILE"},
           {"--require-login", &require_login, "Show nothing without a login, even on this machine"},
           {"--demo", &demo, "Start daemons with some work in a scratch folder, and show those"}},
      .footer =
          "Without --dir and --host, it shows this machine's daemon and each host that has a file in "
          "~/.config/stoker/passwords."};
}

std::vector<std::string> WebFlags::arguments() const {
  std::vector<std::string> words{"--listen", listen, "--port", std::to_string(port)};
  for (const std::string& dir : dirs) words.insert(words.end(), {"--dir", dir});
  for (const std::string& host : hosts) words.insert(words.end(), {"--host", host});
  if (!login_file.empty()) words.insert(words.end(), {"--login-file", login_file});
  if (require_login) words.emplace_back("--require-login");
  if (demo) words.emplace_back("--demo");
  return words;
}

}  // namespace stoker::client::web
