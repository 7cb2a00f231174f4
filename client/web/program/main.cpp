// `stoker-web`, which `stoker web` becomes.
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/prefix.h"
#include "base/user_folders.h"
#include "client/protocol/url.h"
#include "client/web/clock.h"
#include "client/web/demo/demo.h"
#include "client/web/http/server.h"
#include "client/web/site.h"

namespace stoker::client::web {
namespace {

/// The signals that end the server. Every thread that is started later leaves them to sigwait().
sigset_t block_ending_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

Result<SiteSettings> usual_settings(const WebFlags& flags) {
  const auto hosts = find_addresses(flags);
  STOKER_TRY(hosts);
  const auto state = user_state_folder();
  STOKER_TRY(state);
  const auto file = flags.login_file.empty()
                        ? user_config_folder().map([](const Path& folder) { return folder / "web_password"; })
                        : Path{flags.login_file};
  STOKER_TRY(file);
  return SiteSettings{.hosts = *hosts, .state_folder = *state / "last_seen", .password_place = *file};
}

/// One of its hosts is switched off, for the page to show that too.
SiteSettings demo_settings(const WebFlags& flags, Demo& demo) {
  SiteSettings settings{
      .state_folder = demo.folder() / "last_seen",
      .password_place = flags.login_file.empty() ? demo.folder() / "web_password" : Path{flags.login_file},
      .demo_project = demo.spare_project()};
  for (const Path& dir : demo.data_dirs()) settings.hosts.push_back({dir.filename(), dir});
  LastSeen{settings.state_folder, demo.switch_one_off().native()}.save(date_now(), true);
  return settings;
}

/// The password is printed only for a person, since a service's output ends up in a log that others read.
void announce(const HttpServer& server, const SiteSettings& settings, bool show_password) {
  fmt::print("The page is at {}\n", server.url());
  for (const Address& host : settings.hosts) fmt::print("  {} ({})\n", host.name, host.where());
  fmt::print("{} needs the password in {}\n", settings.open_on_loopback ? "Steering" : "It",
             settings.password_place);
  if (show_password)
    fmt::print("This link logs you in: {}#login={}\n", server.url(),
               protocol::percent_encode(settings.password));
  if (!server.is_on_loopback())
    fmt::print("Nothing is encrypted, so serve only a network that you trust, or use a tunnel or a proxy.\n");
  std::fflush(stdout);
}

Result<int> serve_page(const WebFlags& flags) {
  if (flags.demo && !(flags.dirs.empty() && flags.hosts.empty()))
    return fail("--demo shows daemons of its own; leave out --dir and --host");
  const sigset_t ending = block_ending_signals();
  ::mallopt(M_ARENA_MAX, 2);     // Otherwise each thread that has fetched a long list keeps its memory.
  (void)xml::parse("<a/>", "");  // libxml2 sets itself up at its first use, which two threads may not share.
  const Path prefix = install_prefix().parent_path();  // This program is one folder deeper than bin/.
  auto assets = Assets::load(prefix / "share/stoker/web");
  STOKER_TRY(assets);
  auto server = HttpServer::listen(flags.listen, flags.port);
  STOKER_TRY(server);
  auto demo = flags.demo ? Demo::start(prefix) : nullptr;
  STOKER_TRY(demo);
  auto settings = flags.demo ? demo_settings(flags, **demo) : usual_settings(flags);
  STOKER_TRY(settings);
  const auto password = load_page_password(settings->password_place);
  STOKER_TRY(password);
  settings->password = *password;
  settings->open_on_loopback = (*server)->is_on_loopback() && !flags.require_login;

  Site site{*settings, std::move(*assets)};
  STOKER_TRY((*server)->serve([&site](const Request& request) { return site.answer(request); }));
  announce(**server, *settings, ::isatty(STDOUT_FILENO) != 0 || (flags.demo && flags.login_file.empty()));
  int received = 0;
  ::sigwait(&ending, &received);
  // Only the demo has anything to clear away. Otherwise a thread may be waiting for a host that hangs.
  if (!flags.demo) std::_Exit(0);
  server->reset();  // Its threads use the site, whose own write to the demo's folder until they end.
  return 0;
}

}  // namespace
}  // namespace stoker::client::web

int main(int argc, char** argv) {
  stoker::client::web::WebFlags flags;
  stoker::client::Command program = flags.command();
  program.name = "stoker";
  program.run = [&flags] { return stoker::client::web::serve_page(flags); };
  return run_command_line(program, argc, argv);
}
